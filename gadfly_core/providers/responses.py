"""OpenAI's Responses. Its current models take tools only here."""

import re
from collections.abc import Iterator

from gadfly_core._support.members import given, list_at, member, served_at, text_at
from gadfly_core.providers.base import (
    Fields,
    Message,
    Provider,
    openai_usage,
    text_of,
    tool_call,
    tool_calls_of,
)
from gadfly_core.types import Completion, Request

_ENDINGS = {"completed": "stop", "max_output_tokens": "length"}
_FIRST_TO_CHARGE_FOR_CACHING = (5, 6)


class Responses(Provider):
    path = "/responses"

    def fields(self, request: Request) -> Fields:
        form = {"type": "json_schema", "name": "observation", "schema": self.schema, "strict": True}
        return given(
            model=self.model,
            input=[item for message in request.messages for item in _items(message)],
            tools=[{"type": "function", **tool} for tool in request.tools] or None,
            text={"format": form} if self.schema else None,
            temperature=self.temperature,
            reasoning=self.reasoning and {"effort": self.reasoning},
            max_output_tokens=self.cap,
            store=False,  # or OpenAI keeps the reply for a month
        )

    def completion(self, reply: object) -> Completion:
        output = list_at(reply, "output")
        parts = [part for item in output for part in list_at(item, "content")]
        calls = (item for item in output if member(item, "type") == "function_call")
        ending = text_at(reply, "incomplete_details", "reason") or text_at(reply, "status")
        refusal = text_of(parts, "refusal", "refusal")
        usage = openai_usage(member(reply, "usage"), "input_tokens", "output_tokens")
        # llama-server and Ollama call a reply completed even where the cap cut it.
        if ending == "completed" and usage.get("output_tokens", 0) >= self.cap:
            ending = "max_output_tokens"
        return Completion(
            refusal or text_of(parts, "output_text"),
            tuple(tool_call(call, text_at(call, "call_id")) for call in calls),
            "refusal" if refusal else _ENDINGS.get(ending, ending),
            usage,
            served_at(reply, "model"),
            text_of(parts, "reasoning_text"),
        )

    def cache_mark(self) -> Fields:
        return {"prompt_cache_breakpoint": {"mode": "explicit"}} if self.marks_only() else {}

    def marks_only(self) -> Fields:
        """Older models cache for free, and take neither field."""
        named = re.match(r"gpt-(\d\d?)(?:\.(\d+))?\b", self.model or "")
        if named and (int(named[1]), int(named[2] or 0)) >= _FIRST_TO_CHARGE_FOR_CACHING:
            return {"prompt_cache_options": {"mode": "explicit"}}
        return {}


def _items(message: Message) -> Iterator[Fields]:
    role, content = message["role"], message.get("content")
    if role == "tool":
        call_id = message.get("tool_call_id")
        yield {"type": "function_call_output", "call_id": call_id, "output": text_of(content)}
    elif role != "assistant":
        parts = list(map(_part, content)) if isinstance(content, list) else content
        yield {"role": role, "content": parts}
    elif text := text_of(content):
        yield {"role": role, "content": text}
    for name, arguments, call_id in tool_calls_of(message):
        yield {"type": "function_call", "call_id": call_id, "name": name, "arguments": arguments}


def _part(part: Fields) -> Fields:
    if part.get("type") == "image_url":
        url, detail = member(part, "image_url", "url"), member(part, "image_url", "detail")
        return given(type="input_image", image_url=url, detail=detail)
    return part | {"type": "input_text"} if part.get("type") == "text" else part
