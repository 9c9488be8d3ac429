"""Finding a FLAN-T5 model, in a folder or on the Hugging Face hub, and loading it."""

import json
import re
from functools import lru_cache
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any, NamedTuple

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from gadfly_core.batteries.embedded.question import plain_punctuation
from gadfly_core.batteries.embedded.t5 import T5
from gadfly_core.errors import BatteryError, brief

FILES = CONFIG, TOKENIZER, WEIGHTS = "config.json", "tokenizer.json", "model.safetensors"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
# The tokenizer flattens raised and lowered digits, and so would read ten squared as 102.
_POWER = re.compile(r"\d[\u00b2\u00b3\u00b9\u2070\u2074-\u2079\u2080-\u2089]")
_LONGEST_TOKEN = 64


class Tokenized(NamedTuple):
    """A text's tokens, and the pieces of it that they fail to stand for."""

    tokens: tuple[int, ...]
    lost: tuple[str, ...]


class Model:
    """A network and its tokenizer. `served` says exactly which."""

    def __init__(self, folder: Path, served: str) -> None:
        config = _config(folder)
        self.served = served
        self.window: int = config.get("n_positions", 512)
        self.end: int = config["eos_token_id"]
        self.network = T5(config, load_file(folder / WEIGHTS))
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        added = self._tokenizer.get_added_tokens_decoder()
        self._reserved = {number for number, token in added.items() if token.special}
        self.read_cached = lru_cache(maxsize=1 << 16)(self.read)
        # Weights that do not fit the config fail here, and not in every call.
        self.network.log_likelihoods([self.end], [[self.end]])

    def read(self, text: str) -> Tokenized:
        """No token spans a space, so texts joined by spaces read as the sum of their parts."""
        flat = self._tokenizer.normalizer.normalize_str(plain_punctuation(text))
        # What is left of a longer text is still past the window, so the rest need not be read.
        flat = " ".join(flat.split())[: self.window * _LONGEST_TOKEN]
        encoding = self._tokenizer.encode(flat, add_special_tokens=False)
        placed = zip(encoding.ids, encoding.offsets, strict=True)
        lost = [flat[start:end] for token, (start, end) in placed if token in self._reserved]
        return Tokenized(tuple(encoding.ids), tuple(dict.fromkeys(lost + _POWER.findall(text))))


def load(name: str, revision: str | None) -> Model:
    """The model in the folder `name` if there is one, else the hub's model of that name."""
    try:
        if (folder := Path(name).expanduser()).is_dir():
            if revision:
                raise ValueError("a folder has no revisions, so leave battery.revision out")
            return Model(folder, f"{folder.resolve().name}@sha256:{_fingerprint(folder)}")
        if not _HUB_NAME.fullmatch(name):
            raise ValueError("there is no such folder")
        folder = _fetched(name, revision)
        return Model(folder, f"{name}@{folder.name}")
    except Exception as error:  # tokenizers and safetensors raise nothing narrower
        cause = f"its files lack {error}" if isinstance(error, KeyError) else str(error)
        raise BatteryError(
            f"battery.model: {brief(name)} cannot be loaded: {' '.join(cause.split())[:300]}",
            "Name a FLAN-T5 model on the Hugging Face hub, such as google/flan-t5-base (the "
            f"first use needs a network), or a folder that holds its {', '.join(FILES)}.",
        ) from error


def _fetched(name: str, revision: str | None) -> Path:
    """The cache's folder for one commit. Once that is whole, the hub is not asked again."""
    config = try_to_load_from_cache(name, CONFIG, revision=revision)
    if not isinstance(config, str):
        config = hf_hub_download(name, CONFIG, revision=revision)
    folder = Path(config).parent
    _config(folder)  # Refuse another kind of model before fetching its weights.
    for file in FILES:
        if not (folder / file).exists():
            hf_hub_download(name, file, revision=folder.name)
    return folder


def _config(folder: Path) -> dict[str, Any]:
    config = dict(json.loads((folder / CONFIG).read_bytes()))
    scaled = config.get("scale_decoder_outputs", config.get("tie_word_embeddings", True))
    if (config.get("model_type"), config.get("feed_forward_proj")) != (
        "t5",
        "gated-gelu",
    ) or scaled:
        raise ValueError("it is not a FLAN-T5 model")
    return config


def _fingerprint(folder: Path) -> str:
    whole = sha256()
    for name in FILES:
        with (folder / name).open("rb") as file:
            whole.update(file_digest(file, "sha256").digest())
    return whole.hexdigest()[:16]
