"""Ollama's own wire. Only here does it refuse a long prompt: at /v1 it cuts one, and answers."""

from gadfly_core._support.members import counts_in, given, member, served_at, text_at
from gadfly_core.providers.base import Provider
from gadfly_core.types import Completion, Request


class Ollama(Provider):
    path = "/api/chat"

    def body(self, request: Request) -> dict[str, object]:
        return given(
            model=self.model,
            messages=request.messages,
            format=self.schema,
            options=given(num_predict=self.cap, temperature=self.temperature),
            think=False if self.reasoning == "none" else self.reasoning,
            stream=False,
            truncate=False,
            shift=False,
        )

    def completion(self, reply: object) -> Completion:
        read, written = member(reply, "prompt_eval_count"), member(reply, "eval_count")
        return Completion(
            text_at(reply, "message", "content"),
            ending=text_at(reply, "done_reason"),
            usage=counts_in({"input_tokens": read, "output_tokens": written}),
            served=served_at(reply, "model"),
            thought=text_at(reply, "message", "thinking"),
        )
