"""OpenAI's Chat Completions, which nearly every server and gateway speaks."""

from gadfly_core._support.members import counts_in, given, member, served_at, text_at
from gadfly_core.providers.base import Provider
from gadfly_core.types import Completion, Request


class ChatCompletions(Provider):
    path = "/v1/chat/completions"

    def body(self, request: Request) -> dict[str, object]:
        form = {"name": "observation", "strict": True, "schema": self.schema}
        return given(
            model=self.model,
            messages=request.messages,
            response_format={"type": "json_schema", "json_schema": form},
            max_tokens=self.cap,
            stream=False,
            temperature=self.temperature,
            reasoning_effort=self.reasoning,
        )

    def completion(self, reply: object) -> Completion:
        message, usage = member(reply, "choices", 0, "message"), member(reply, "usage")
        counts = {
            "input_tokens": member(usage, "prompt_tokens"),
            "output_tokens": member(usage, "completion_tokens"),
            "cached_tokens": member(usage, "prompt_tokens_details", "cached_tokens"),
            "reasoning_tokens": member(usage, "completion_tokens_details", "reasoning_tokens"),
        }
        served = served_at(reply, "model"), served_at(reply, "system_fingerprint")
        return Completion(
            text_at(message, "content"),
            ending=text_at(reply, "choices", 0, "finish_reason"),
            usage=counts_in(counts),
            served=" via ".join(filter(None, served)),
            thought=text_at(message, "reasoning_content") or text_at(message, "reasoning"),
        )
