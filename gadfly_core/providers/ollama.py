"""Ollama's own wire. Only here does it refuse a long prompt: at /v1 it cuts one, and answers."""

from gadfly_core._support.members import counts_in, given, member, served_at, text_at
from gadfly_core.providers.base import (
    Fields,
    Message,
    Provider,
    arguments_of,
    function_tools,
    parts_of,
    text_of,
    tool_calls_of,
)
from gadfly_core.types import Completion, Request

_TOP_LEVEL = ("think", "format", "keep_alive", "logprobs", "top_logprobs")


class Ollama(Provider):
    path = "/api/chat"

    def fields(self, request: Request) -> Fields:
        names = {call.id: call.name for one in request.messages for call in tool_calls_of(one)}
        return given(
            model=self.model,
            messages=[_message(message, names) for message in request.messages],
            tools=function_tools(request),
            format=self.schema,
            options=given(num_predict=self.cap, temperature=self.temperature),
            stream=False,
            truncate=False,
            shift=False,
        )

    def body(self, request: Request) -> Fields:
        """The user's options go where Ollama reads them, which for most is under `options`."""
        body, options = self.fields(request), dict(self.options)
        if effort := options.pop("reasoning_effort", self.reasoning):
            body["think"] = effort != "none" and effort
        if form := options.pop("response_format", None):
            body["format"] = member(form, "json_schema", "schema") or "json"
        body |= {name: options.pop(name) for name in _TOP_LEVEL if name in options}
        body["options"] |= options.pop("options", {}) | options
        return body

    def completion(self, reply: object) -> Completion:
        read, written = member(reply, "prompt_eval_count"), member(reply, "eval_count")
        return Completion(
            text_at(reply, "message", "content"),
            tool_calls_of(member(reply, "message")),
            text_at(reply, "done_reason"),
            counts_in({"input_tokens": read, "output_tokens": written}),
            served_at(reply, "model"),
            text_at(reply, "message", "thinking"),
        )


def _message(message: Message, tool_names: dict[str, str]) -> Fields:
    calls = [
        {"id": call.id, "function": {"name": call.name, "arguments": arguments_of(call)}}
        for call in tool_calls_of(message)
    ]
    urls = (text_at(part, "image_url", "url") for part in parts_of(message.get("content")))
    return dict(message) | given(
        role="system" if message["role"] == "developer" else None,
        content=text_of(message.get("content")),
        images=[url.rpartition(";base64,")[2] for url in urls if url] or None,
        tool_calls=calls or None,
        tool_name=tool_names.get(text_at(message, "tool_call_id")),
    )
