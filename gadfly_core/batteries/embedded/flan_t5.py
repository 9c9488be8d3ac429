"""FLAN-T5: an encoder and a decoder, which read one line of plain English."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ctranslate2 import Translator

from gadfly_core.batteries.embedded.converting import converted, flan_t5_spec
from gadfly_core.batteries.embedded.files import Files
from gadfly_core.batteries.embedded.model import Model, Tokenized, Tokens, spelled
from gadfly_core.batteries.embedded.question import inference_task

# Marks that it has no token for, but that have a plainer twin.
_TWINS = {
    "'": "`\u201a\u2039\u203a",
    "-": "\u2010\u2011\u2012\u2015\u2212",
    "\u2022": "\u00b7\u2023\u25aa\u25cf\u25e6",
    "x": "\u00d7",
    "->": "\u2192",
    " section ": "\u00a7",
    "(c)": "\u00a9",
}
_PLAIN = {ord(mark): twin for twin, marks in _TWINS.items() for mark in marks}
# The tokenizer flattens raised and lowered digits, and so would read ten squared as 102.
_POWER = re.compile(r"\d[\u00b2\u00b3\u00b9\u2070\u2074-\u2079\u2080-\u2089]")
_LONGEST_TOKEN = 64


def is_flan_t5(config: Mapping[str, Any]) -> bool:
    scaled = config.get("scale_decoder_outputs", config.get("tie_word_embeddings", True))
    kind = config.get("model_type"), config.get("feed_forward_proj")
    return kind == ("t5", "gated-gelu") and not scaled


class FlanT5(Model):
    """It runs in full precision: at 8 bits, some labels change."""

    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self.question = inference_task
        self.served = files.version()
        self.window = files.config.get("n_positions", 512)
        self.end = files.config["eos_token_id"]
        added = self._tokenizer.get_added_tokens_decoder()
        self._reserved = {number for number, token in added.items() if token.special}
        self._network = Translator(converted(files, self.served, flan_t5_spec, "float32"))

    def read(self, text: str) -> Tokenized:
        """No token spans a space, so texts joined by spaces read as the sum of their parts."""
        flat = self._tokenizer.normalizer.normalize_str(text.translate(_PLAIN))
        # What is left of a longer text is still past the window, so the rest need not be read.
        flat = " ".join(flat.split())[: self.window * _LONGEST_TOKEN]
        encoding = self._tokenizer.encode(flat, add_special_tokens=False)
        placed = zip(encoding.ids, encoding.offsets, strict=True)
        lost = [flat[start:end] for token, (start, end) in placed if token in self._reserved]
        return Tokenized(tuple(encoding.ids), tuple(dict.fromkeys(lost + _POWER.findall(text))))

    def prompt(self, messages: Sequence[Mapping[str, str]]) -> Tokenized:
        """It knows no roles, so it reads the messages' texts one after another."""
        tokens, lost = self.read(" ".join(message["content"] for message in messages))
        return Tokenized((*tokens, self.end), lost)

    def log_likelihoods(self, prompt: Tokens, answers: Sequence[Tokens]) -> list[float]:
        scored = self._network.score_batch(
            [spelled(prompt)] * len(answers), list(map(spelled, answers)), max_input_length=0
        )
        return [sum(one.log_probs) for one in scored]

    def _write(self, prompt: Tokens, cap: int, sampling: Mapping[str, Any]) -> list[str]:
        (written,) = self._network.translate_batch(
            [spelled(prompt)],
            beam_size=1,
            max_input_length=0,
            min_decoding_length=0,
            max_decoding_length=min(cap, self.window),
            return_end_token=True,
            **sampling,
        )
        return list(written.hypotheses[0])
