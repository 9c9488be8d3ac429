"""Which self-hosted server is at an address, and how many tokens fit in its context."""

import re
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from gadfly_core._support.members import count_at, given, list_at, member, text_at
from gadfly_core.batteries.chat.options import ChatOptions
from gadfly_core.batteries.http import bearer
from gadfly_core.calls.address import Address
from gadfly_core.calls.questions import ask, fetch
from gadfly_core.calls.wire import json_object
from gadfly_core.errors import BatteryError, brief, suggestion
from gadfly_core.providers.base import Provider
from gadfly_core.providers.chat_completions import ChatCompletions

_QUESTION_SECONDS = 5
_LOOK_SECONDS = 0.2
_DIGEST_CHARACTERS = 12  # as `ollama list` shows it
_VERSION_PATH = re.compile(r"(/v1)?/*\Z")


class LocalServer:
    """What llama-server, Ollama, vLLM or LM Studio says of itself and of one model.

    Until `identify` is called it is asked nothing, and is known only by its replies.
    """

    def __init__(self, base: Address, options: ChatOptions) -> None:
        self.root = replace(base, path=_VERSION_PATH.sub("", base.path, 1))
        self.is_llama_cpp = self.is_ollama = self.has_ollama_api = False
        self._options, self._model = options, options.model or ""
        self._headers: dict[str, str] = {}
        self._context: int | None = None
        self._may_tell_context = self._is_vllm = False
        self._installed: dict[str, object] | None = None

    def identify(self, key: str | None, *, own_api: bool) -> None:
        """Question the server, which scores nothing. With `own_api`, Ollama's own wire will do."""
        self._headers = bearer(key)
        self._context = count_at(self._props_once_loaded(), "default_generation_settings", "n_ctx")
        self.is_llama_cpp, self._may_tell_context = self._context is not None, True
        if not self.is_llama_cpp and text_at(self._ask("/api/version"), "version"):
            self.is_ollama = True
            if isinstance(models := member(self._ask("/api/tags"), "models"), list):
                self._installed = {_ollama_name(text_at(one, "name")): one for one in models}
            self.has_ollama_api = own_api and self._load_in_ollama()

    def answered(self, reply: object) -> None:
        """A llama-server that is behind a proxy, or was not yet up, first shows itself here."""
        self.is_llama_cpp |= member(reply, "timings", "cache_n") is not None

    @property
    def refuses_long_prompts(self) -> bool:
        return self.is_llama_cpp or self._is_vllm

    @property
    def remote_host(self) -> str:
        """Where Ollama sends the model's prompts on to, if it does."""
        return text_at(self._installed, _ollama_name(self._model), "remote_host")

    def context(self) -> int | None:
        """Ask only after a reply: servers that load a model on demand know the size only then."""
        if not self._context and self._may_tell_context:
            # Ollama lists only what is loaded, and another model may have just taken its place.
            self._may_tell_context = self.is_ollama and not self.remote_host
            self._context = next(filter(None, self._reported_contexts()), None)
        return self._context

    def identified(self, served: str) -> str:
        """Ollama's reply repeats the name asked for, which `ollama pull` may give another model."""
        model, via, by = served.partition(" via ")
        digest = text_at(self._installed, _ollama_name(model), "digest")
        return f"{model}@{digest[:_DIGEST_CHARACTERS]}{via}{by}" if digest else served

    def switches(self, provider: Provider) -> dict[str, object]:
        if not self.is_llama_cpp:
            return {}
        is_told = provider.reasoning and isinstance(provider, ChatCompletions)
        thinking = {"enable_thinking": provider.reasoning != "none"} if is_told else None
        # --cache-reuse keeps the state of the lines after a cut, which had read the cut line.
        return given(n_cache_reuse=0, chat_template_kwargs=thinking)

    def overflow(self, context: int | None = None) -> str:
        size = f" of {context} tokens" if (context := context or self.context()) else ""
        setting = "llama-server's --ctx-size" if self.is_llama_cpp else "the server's context size"
        setting = "OLLAMA_CONTEXT_LENGTH" if self.is_ollama else setting
        return f"the prompt and its answer do not fit the context{size}: raise {setting}"

    def _reported_contexts(self) -> Iterator[int | None]:
        for loaded in list_at(self._ask("/api/ps"), "models"):  # Ollama
            if _ollama_name(text_at(loaded, "name")) == _ollama_name(self._model):
                yield count_at(loaded, "context_length")
        for listed in list_at(self._ask("/v1/models"), "data"):
            if self._model in ("", member(listed, "id")):
                self._is_vllm = bool(size := count_at(listed, "max_model_len"))
                yield size
        for listed in list_at(self._ask("/api/v1/models"), "models"):  # LM Studio
            for instance in list_at(listed, "loaded_instances"):
                if self._model in ("", member(listed, "key"), member(instance, "id")):
                    yield count_at(instance, "config", "context_length")

    def _props_once_loaded(self) -> dict[str, Any] | None:
        """llama-server listens while it loads its model, and turns every request away till then."""
        timeout, address = self._options.seconds, self.root.joined("/props")
        deadline = time.monotonic() + timeout
        while reply := fetch(address, min(timeout, _QUESTION_SECONDS), self._headers):
            props = json_object(reply.body)
            if member(props, "error", "type") != "unavailable_error":
                return props
            if time.monotonic() > deadline:
                raise BatteryError(
                    f"{self.root.service} is still loading its model after {timeout:g} s",
                    "Run again when it is ready, or raise its `timeout`.",
                )
            time.sleep(_LOOK_SECONDS)
        return None

    def _load_in_ollama(self) -> bool:
        """A chat with no messages loads the model, and shows that Ollama's own API is served."""
        if not self._model:
            raise BatteryError("battery.model: is missing", "Name one that `ollama list` shows.")
        # With `shift` or `num_ctx` other than the calls', Ollama would load the model again.
        loading = {"model": self._model, "messages": [], "stream": False, "shift": False}
        if size := self._options.options.get("num_ctx"):
            loading["options"] = {"num_ctx": size}
        answer = ask(self.root.joined("/api/chat"), self._options.seconds, self._headers, loading)
        if member(answer, "done_reason") == "load":
            return True
        if self._installed is not None and _ollama_name(self._model) not in self._installed:
            raise BatteryError(
                f"battery.model: Ollama at {self.root.service} has no model {brief(self._model)}",
                suggestion(self._model, self._installed) if self._installed else "",
                "`ollama pull` fetches a model.",
            )
        return False

    def _ask(self, path: str) -> dict[str, Any] | None:
        timeout = min(self._options.seconds, _QUESTION_SECONDS)
        return ask(self.root.joined(path), timeout, self._headers)


def _ollama_name(name: str) -> str:
    return name.lower().removesuffix(":latest")
