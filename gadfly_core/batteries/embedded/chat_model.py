"""Chat models built like Llama, such as SmolLM2 and Granite."""

from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

from ctranslate2 import Generator
from jinja2.sandbox import ImmutableSandboxedEnvironment

from gadfly_core.batteries.embedded.converting import converted, llama_spec
from gadfly_core.batteries.embedded.files import Files
from gadfly_core.batteries.embedded.model import Model, Tokenized, Tokens, spelled
from gadfly_core.batteries.embedded.question import chat_task

_SETTINGS, _TEMPLATE = "tokenizer_config.json", "chat_template.jinja"
# Attention's memory grows with the square of a prompt's length.
_LONGEST_PROMPT = 8192


def is_chat_model(config: Mapping[str, Any]) -> bool:
    """Whether the network is one that `llama_spec` builds whole."""
    extras = "rope_scaling", "attention_bias", "mlp_bias", "num_local_experts"
    width = config.get("hidden_size", 0) / config.get("num_attention_heads", 1)
    return (
        config.get("model_type") in ("llama", "granite", "granitemoehybrid")
        and not any(map(config.get, extras))
        and set(config.get("layer_types", ())) <= {"attention"}
        and config.get("head_dim", width) == width
    )


class ChatModel(Model):
    """It reads a conversation through its own chat template, and runs at 8 bits."""

    def __init__(self, files: Files) -> None:
        super().__init__(files)
        settings = files.json(_SETTINGS)
        source = settings.get("chat_template") or files.path(_TEMPLATE).read_text("utf-8")
        marks = {name: settings.get(name) or "" for name in ("bos_token", "eos_token")}
        jinja = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        self._template = jinja.from_string(source, marks | {"raise_exception": _refuse})
        self.question = chat_task
        self.served = files.version(_SETTINGS, *[_TEMPLATE] * ("chat_template" not in settings))
        self.window = min(files.config["max_position_embeddings"], _LONGEST_PROMPT)
        (self.end,) = self.read(marks["eos_token"]).tokens
        self._network = Generator(converted(files, self.served, llama_spec, "int8"))

    def read(self, text: str) -> Tokenized:
        return Tokenized(tuple(self._tokenizer.encode(text, add_special_tokens=False).ids))

    def prompt(self, messages: Sequence[Mapping[str, str]]) -> Tokenized:
        return self.read(self._template.render(messages=messages, add_generation_prompt=True))

    def log_likelihoods(self, prompt: Tokens, answers: Sequence[Tokens]) -> list[float]:
        wholes = [spelled([*prompt, *answer, self.end]) for answer in answers]
        scored = self._network.score_batch(wholes, max_input_length=0)
        return [sum(one.log_probs[len(prompt) - 1 :]) for one in scored]

    def _write(self, prompt: Tokens, cap: int, sampling: Mapping[str, Any]) -> list[str]:
        (written,) = self._network.generate_batch(
            [spelled(prompt)],
            max_length=min(cap, self.window + 1 - len(prompt)),
            end_token=[self.end],
            return_end_token=True,
            include_prompt_in_result=False,
            **sampling,
        )
        return list(written.sequences[0])


def _refuse(reason: str) -> NoReturn:
    raise ValueError(reason)
