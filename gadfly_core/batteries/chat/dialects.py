"""The two ways to ask a chat server: OpenAI's, which all of them take, and Ollama's own."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from gadfly_core._support.members import counts_in, given, member, served_at, text_at
from gadfly_core.batteries.chat.options import ChatOptions
from gadfly_core.batteries.chat.server import LocalServer
from gadfly_core.calls.address import Address

Messages = list[dict[str, str]]


@dataclass(frozen=True)
class Completion:
    """A reply in either dialect. `ending` is `stop` for a whole answer, `length` for a cut one."""

    text: str
    has_thought: bool
    ending: str
    usage: dict[str, int]
    served: str
    error: object


@dataclass(frozen=True)
class Dialect(ABC):
    path: ClassVar[str]
    server: LocalServer
    options: ChatOptions
    schema: dict[str, Any]
    cap: int

    @property
    def address(self) -> Address:
        return self.server.root.joined(self.path)

    @abstractmethod
    def request(self, messages: Messages) -> dict[str, object]: ...

    @abstractmethod
    def completion(self, document: dict[str, Any]) -> Completion: ...


class OpenAIDialect(Dialect):
    path = "/v1/chat/completions"

    def request(self, messages: Messages) -> dict[str, object]:
        options = self.options
        form = {"name": "observation", "strict": True, "schema": self.schema}
        request = given(
            model=options.model,
            messages=messages,
            response_format={"type": "json_schema", "json_schema": form},
            max_tokens=self.cap,
            stream=False,
            temperature=options.temperature,
            reasoning_effort=options.reasoning,
        )
        if self.server.is_llama_cpp:
            # --cache-reuse keeps the state of the lines after a cut, which had read the cut line.
            request["n_cache_reuse"] = 0
            if options.reasoning:
                request["chat_template_kwargs"] = {"enable_thinking": options.reasoning != "none"}
        return request

    def completion(self, document: dict[str, Any]) -> Completion:
        # A llama-server that is behind a proxy, or was not yet up, first shows itself here.
        self.server.is_llama_cpp |= member(document, "timings", "cache_n") is not None
        choice, usage = member(document, "choices", 0), document.get("usage")
        message = member(choice, "message")
        counts = {
            "input_tokens": member(usage, "prompt_tokens"),
            "output_tokens": member(usage, "completion_tokens"),
            "cached_tokens": member(usage, "prompt_tokens_details", "cached_tokens"),
            "reasoning_tokens": member(usage, "completion_tokens_details", "reasoning_tokens"),
        }
        model = self.server.identified(served_at(document, "model"))
        return Completion(
            text_at(message, "content"),
            bool(text_at(message, "reasoning_content") or text_at(message, "reasoning")),
            text_at(choice, "finish_reason"),
            counts_in(counts),
            " via ".join(filter(None, [model, served_at(document, "system_fingerprint")])),
            document.get("error"),
        )


class OllamaDialect(Dialect):
    """Only here can Ollama be told to refuse a long prompt. At /v1 it cuts one, and answers."""

    path = "/api/chat"

    def request(self, messages: Messages) -> dict[str, object]:
        options = self.options
        return given(
            model=options.model,
            messages=messages,
            format=self.schema,
            options=given(num_predict=self.cap, temperature=options.temperature),
            think=False if options.reasoning == "none" else options.reasoning,
            stream=False,
            truncate=False,
            shift=False,
        )

    def completion(self, document: dict[str, Any]) -> Completion:
        counts = {
            "input_tokens": document.get("prompt_eval_count"),
            "output_tokens": document.get("eval_count"),
        }
        return Completion(
            text_at(document, "message", "content"),
            bool(text_at(document, "message", "thinking")),
            text_at(document, "done_reason"),
            counts_in(counts),
            self.server.identified(served_at(document, "model")),
            document.get("error"),
        )
