"""Which chat server is at an address, and how many tokens fit in its context."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from gadfly_core.batteries.chat.options import ChatOptions
from gadfly_core.batteries.http import bearer
from gadfly_core.batteries.members import count_at, list_at, member, text_at
from gadfly_core.calls.questions import ask
from gadfly_core.errors import BatteryError, brief, suggestion

_QUESTION_SECONDS = 5
_API_PATH = re.compile(r"(/v1)?(/chat/completions)?/*\Z")


class Server:
    """One model on one server. Making it asks the server questions, none of which is scored."""

    def __init__(self, options: ChatOptions, key: str | None) -> None:
        self.key = key
        self.root = replace(options.url, path=_API_PATH.sub("", options.url.path))
        self._model, self._timeout = options.model or "", options.timeout
        self._context = count_at(self._ask("/props"), "default_generation_settings", "n_ctx")
        self.is_llama_cpp = self._context is not None
        self.is_ollama = not self.is_llama_cpp and bool(
            text_at(self._ask("/api/version"), "version")
        )
        self.has_ollama_api = self.is_ollama and self._load_in_ollama()
        self._has_asked_context = False

    def context(self) -> int | None:
        """Ask only after a reply: servers that load a model on demand know the size only then."""
        # Ollama lists only what is loaded, and another model may have just taken this one's place.
        if not self._context and (self.is_ollama or not self._has_asked_context):
            self._has_asked_context = True
            self._context = next(filter(None, self._reported_contexts()), None)
        return self._context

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

    def _load_in_ollama(self) -> bool:
        """A chat with no messages loads the model, and shows that Ollama's own API is served."""
        if not self._model:
            raise BatteryError("battery.model: is missing", "Name one that `ollama list` shows.")
        loading = {"model": self._model, "messages": [], "stream": False}
        answer = ask(self.root.joined("/api/chat"), self._timeout, bearer(self.key), loading)
        if member(answer, "done_reason") == "load":
            return True
        installed = member(self._ask("/api/tags"), "models")
        names = [text_at(one, "name") for one in list_at(installed)]
        if installed is not None and _ollama_name(self._model) not in map(_ollama_name, names):
            raise BatteryError(
                f"battery.model: Ollama at {self.root.service} has no model {brief(self._model)}",
                suggestion(self._model, names) if names else "",
                "`ollama pull` fetches a model.",
            )
        return False

    def _ask(self, path: str) -> dict[str, Any] | None:
        timeout = min(self._timeout, _QUESTION_SECONDS)
        return ask(self.root.joined(path), timeout, bearer(self.key))


def _ollama_name(name: str) -> str:
    return name.lower().removesuffix(":latest")
