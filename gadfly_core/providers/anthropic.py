"""Anthropic's Messages."""

from itertools import groupby, takewhile

from gadfly_core._support.members import (
    count_at,
    counts_in,
    given,
    list_at,
    member,
    served_at,
    text_at,
)
from gadfly_core.providers.base import (
    Fields,
    Message,
    Provider,
    arguments_of,
    parts_of,
    text_of,
    tool_calls_of,
    tool_uses_in,
)
from gadfly_core.types import Completion, Request

_VERSION, _VERSION_WITH_SAMPLING = "2026-10-21", "2023-06-01"
_SAMPLING = {"temperature", "top_p", "top_k"}
_ENDINGS = {"end_turn": "stop", "tool_use": "stop", "stop_sequence": "stop", "max_tokens": "length"}


class Anthropic(Provider):
    path = "/v1/messages"

    def headers(self) -> dict[str, str]:
        """The current version has no temperature, top_p or top_k."""
        samples = self.temperature is not None or _SAMPLING & self.options.keys()
        return {"anthropic-version": _VERSION_WITH_SAMPLING if samples else _VERSION}

    def fields(self, request: Request) -> Fields:
        leading = list(takewhile(_is_system, request.messages))
        turns: list[Fields] = []
        for is_result, run in groupby(request.messages[len(leading) :], _is_result):
            if is_result:  # all the results of one turn's calls are one turn
                turns.append({"role": "user", "content": list(map(_result, run))})
            else:
                turns += ({"role": one["role"], "content": _content(one)} for one in run)
        thinks = self.reasoning != "none"
        output = given(
            format=self.schema and {"type": "json_schema", "schema": self.schema},
            effort=self.reasoning if thinks else None,
        )
        return given(
            model=self.model,
            system=_content(*leading) or None,
            messages=turns,
            tools=list(map(_tool, request.tools)) or None,
            max_tokens=self.cap,
            temperature=self.temperature,
            thinking=None if thinks else {"type": "disabled"},
            output_config=output or None,
        )

    def completion(self, reply: object) -> Completion:
        blocks, ending = list_at(reply, "content"), text_at(reply, "stop_reason")
        read, written, rest = (
            count_at(reply, "usage", f"{name}input_tokens")
            for name in ("cache_read_", "cache_creation_", "")
        )
        counts = {
            "input_tokens": None if rest is None else rest + (read or 0) + (written or 0),
            "output_tokens": member(reply, "usage", "output_tokens"),
            "cached_tokens": read,
            "cache_write_tokens": written,
        }
        has_thought = any("thinking" in text_at(block, "type") for block in blocks)
        return Completion(
            text_of(blocks),
            tool_uses_in(blocks),
            _ENDINGS.get(ending, ending),
            counts_in(counts),
            served_at(reply, "model"),
            text_of(blocks, "thinking", "thinking") or ("(not shown)" if has_thought else ""),
        )

    def cache_mark(self) -> Fields:
        return {"cache_control": {"type": "ephemeral"}}


def _is_system(message: Message) -> bool:
    return message["role"] in ("system", "developer")


def _is_result(message: Message) -> bool:
    return bool(message["role"] == "tool")


def _content(*messages: Message) -> str | list[Fields]:
    """Plain text stays so. Anything more is a list of blocks."""
    text = member(list(messages), 0, "content")
    if len(messages) == 1 and isinstance(text, str) and not messages[0].get("tool_calls"):
        return text
    return [_block(part) for one in messages for part in parts_of(one.get("content"))] + [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments_of(call)}
        for one in messages
        for call in tool_calls_of(one)
    ]


def _block(part: Fields) -> Fields:
    if not (url := text_at(part, "image_url", "url")):
        return part
    kind, is_inline, data = url.removeprefix("data:").partition(";base64,")
    inline = {"type": "base64", "media_type": kind, "data": data}
    return {"type": "image", "source": inline if is_inline else {"type": "url", "url": url}}


def _result(message: Message) -> Fields:
    call_id = message.get("tool_call_id")
    return {"type": "tool_result", "tool_use_id": call_id, "content": _content(message)}


def _tool(tool: Message) -> Fields:
    rest = {key: value for key, value in tool.items() if key != "parameters"}
    return rest | {"input_schema": tool.get("parameters") or {"type": "object"}}
