"""Which chat server is at an address, and how many tokens fit in its context."""

import re
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from gadfly_core._support.members import count_at, given, list_at, member, text_at
from gadfly_core.batteries.http import bearer
from gadfly_core.calls.address import Address
from gadfly_core.calls.questions import ask, fetch
from gadfly_core.calls.wire import json_object
from gadfly_core.errors import BatteryError, brief, suggestion

_QUESTION_SECONDS = 5
_LOOK_SECONDS = 0.2
_DIGEST_CHARACTERS = 12  # as `ollama list` shows it
_USUAL_CONTEXTS = frozenset(2**power for power in range(11, 21))
_API_PATH = re.compile(r"(/v1)?(/chat/completions)?/*\Z")


class LocalServer:
    """One model on one server. Making it asks the server questions, none of which is scored."""

    def __init__(self, url: Address, model: str, key: str | None, timeout: float) -> None:
        self.key = key
        self.root = replace(url, path=_API_PATH.sub("", url.path))
        self._model, self._timeout = model, timeout
        self._question_timeout = min(timeout, _QUESTION_SECONDS)
        self._context = count_at(self._props_once_loaded(), "default_generation_settings", "n_ctx")
        self.is_llama_cpp = self._context is not None
        self.is_ollama = not self.is_llama_cpp and bool(
            text_at(self._ask("/api/version"), "version")
        )
        self._digests = self._installed_in_ollama() if self.is_ollama else None
        self.has_ollama_api = self.is_ollama and self._load_in_ollama()
        self._has_asked_context = False

    def context(self) -> int | None:
        """Ask only after a reply: servers that load a model on demand know the size only then."""
        # Ollama lists only what is loaded, and another model may have just taken this one's place.
        if not self._context and (self.is_ollama or not self._has_asked_context):
            self._has_asked_context = True
            self._context = next(filter(None, self._reported_contexts()), None)
        return self._context

    def identified(self, served: str) -> str:
        """Ollama's reply repeats the name asked for, which `ollama pull` may give another model."""
        model = served.partition(" via ")[0]
        digest = (self._digests or {}).get(_ollama_name(model))
        return (
            served.replace(model, f"{model}@{digest[:_DIGEST_CHARACTERS]}", 1) if digest else served
        )

    def switches(self, reasoning: str | None) -> dict[str, object]:
        # --cache-reuse keeps the state of the lines after a cut, which had read the cut line.
        thinking = reasoning and {"enable_thinking": reasoning != "none"}
        return given(n_cache_reuse=0, chat_template_kwargs=thinking) if self.is_llama_cpp else {}

    def cut(self, usage: dict[str, int]) -> str | None:
        """A server makes room by dropping the start of the prompt, even in mid-answer."""
        read = usage.get("input_tokens", 0)
        if context := self.context():
            return self.overflow() if read + usage.get("output_tokens", 0) >= context else None
        # The mark of an Ollama behind a proxy that hides its context size.
        return self.overflow(read) if read in _USUAL_CONTEXTS and not self.is_llama_cpp else None

    def overflow(self, context: int | None = None) -> str:
        size = f" of {context} tokens" if (context := context or self.context()) else ""
        setting = "llama-server's --ctx-size" if self.is_llama_cpp else "the server's context size"
        setting = "OLLAMA_CONTEXT_LENGTH" if self.is_ollama else setting
        return f"the prompt and its answer do not fit the context{size}: raise {setting}"

    def _reported_contexts(self) -> Iterator[int | None]:
        for loaded in list_at(self._ask("/api/ps"), "models"):  # Ollama
            if _ollama_name(text_at(loaded, "name")) == _ollama_name(self._model):
                yield count_at(loaded, "context_length")
        for listed in list_at(self._ask("/v1/models"), "data"):  # vLLM
            if self._model in ("", member(listed, "id")):
                yield count_at(listed, "max_model_len")
        for listed in list_at(self._ask("/api/v1/models"), "models"):  # LM Studio
            for instance in list_at(listed, "loaded_instances"):
                if self._model in ("", member(listed, "key"), member(instance, "id")):
                    yield count_at(instance, "config", "context_length")

    def _props_once_loaded(self) -> dict[str, Any] | None:
        """llama-server listens while it loads its model, and turns every request away till then."""
        deadline = time.monotonic() + self._timeout
        while reply := fetch(self.root.joined("/props"), self._question_timeout, bearer(self.key)):
            props = json_object(reply.body)
            if member(props, "error", "type") != "unavailable_error":
                return props
            if time.monotonic() > deadline:
                raise BatteryError(
                    f"{self.root.service} is still loading its model after {self._timeout:g} s",
                    "Run again when it is ready, or raise battery.timeout.",
                )
            time.sleep(_LOOK_SECONDS)
        return None

    def _installed_in_ollama(self) -> dict[str, str] | None:
        """Each model's digest, by name."""
        if (models := member(self._ask("/api/tags"), "models")) is None:
            return None
        return {
            _ollama_name(text_at(one, "name")): text_at(one, "digest") for one in list_at(models)
        }

    def _load_in_ollama(self) -> bool:
        """A chat with no messages loads the model, and shows that Ollama's own API is served."""
        if not self._model:
            raise BatteryError("battery.model: is missing", "Name one that `ollama list` shows.")
        loading = {"model": self._model, "messages": [], "stream": False}
        answer = ask(self.root.joined("/api/chat"), self._timeout, bearer(self.key), loading)
        if member(answer, "done_reason") == "load":
            return True
        if self._digests is not None and _ollama_name(self._model) not in self._digests:
            raise BatteryError(
                f"battery.model: Ollama at {self.root.service} has no model {brief(self._model)}",
                suggestion(self._model, self._digests) if self._digests else "",
                "`ollama pull` fetches a model.",
            )
        return False

    def _ask(self, path: str) -> dict[str, Any] | None:
        return ask(self.root.joined(path), self._question_timeout, bearer(self.key))


def _ollama_name(name: str) -> str:
    return name.lower().removesuffix(":latest")
