"""What every provider does, and what a reply that is not whole amounts to."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from gadfly_core._support.members import counts_in, list_at, member, text_at
from gadfly_core.calls.statuses import quote
from gadfly_core.errors import brief
from gadfly_core.providers import merged
from gadfly_core.types import Completion, Request, ToolCall

Message = Mapping[str, Any]
Fields = dict[str, Any]


@dataclass(frozen=True)
class Provider(ABC):
    """One wire, set up for one frame's calls.

    With a `schema`, the answer is held to it. `options` are the user's, and are sent as they are.
    `cap_field` is what the server calls the cap, on a wire that has more than one name for it.
    """

    path: ClassVar[str]  # under the base that the provider's own client takes
    model: str | None
    cap: int
    schema: dict[str, Any] | None = None
    temperature: float | None = None
    reasoning: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    cap_field: str = "max_tokens"

    @abstractmethod
    def fields(self, request: Request) -> Fields:
        """The request in this wire's form, with no field that nobody set."""

    @abstractmethod
    def completion(self, reply: object) -> Completion:
        """The reply's `usage` has `input_tokens` as the whole, of which the cache's are parts."""

    def body(self, request: Request) -> Fields:
        return merged(self.fields(request), self.options)

    def headers(self) -> dict[str, str]:
        return {}

    def cache_mark(self) -> Fields:
        """What to add to a text part to have the prompt up to it cached, if one must ask."""
        return {}

    def marks_only(self) -> Fields:
        """What to add to a long request so that nothing unmarked is cached, at a price."""
        return {}


def unfinished(completion: Completion, cap: int, setting: str = "--output-tokens") -> str | None:
    """Why the reply is not a whole answer, if it is not. `setting` is what set the cap."""
    if completion.ending == "stop":
        return None
    if completion.ending in ("refusal", "content_filter"):
        words = quote(completion.text)
        return f"the model refused to answer ({completion.ending}): {words}".removesuffix(": ")
    if completion.ending != "length":
        return f"the answer did not end with `stop`, but with {brief(completion.ending)}"
    has_thought = completion.thought or completion.usage.get("reasoning_tokens")
    if has_thought or completion.text.lstrip().startswith("<think>"):
        remedy = f"raise {setting}, or turn the model's reasoning down"
        return f"thinking used up the cap of {cap:,} tokens: {remedy}"
    return f"the answer was cut at the cap of {cap:,} tokens: raise {setting}"


def parts_of(content: object) -> list[Any]:
    """A message's content as a list of parts, whether it is that or plain text."""
    if isinstance(content, str):
        return [{"type": "text", "text": content}] if content else []
    return list_at(content)


def text_of(content: object, kind: str = "text", key: str = "text") -> str:
    """The text in a message's content, which may be a list of parts of several kinds."""
    if isinstance(content, str) and kind == "text":
        return content
    return "".join(text_at(part, key) for part in parts_of(content) if member(part, "type") == kind)


def openai_usage(usage: object, read: str, written: str) -> dict[str, int]:
    """The counts of either of OpenAI's wires, which name the tokens `read` and `written` apart."""
    if not isinstance(usage, dict):
        return {}
    cache = counts_in(usage.get(f"{read}_details"))
    counts = {
        "input_tokens": usage.get(read),
        "output_tokens": usage.get(written),
        "cached_tokens": cache.get("cached_tokens"),
        "cache_write_tokens": cache.get("cache_write_tokens"),
        "reasoning_tokens": member(usage, f"{written}_details", "reasoning_tokens"),
    }
    return counts_in(counts)


def served_via(model: str, provider: str) -> str:
    return f"{model} via {provider}" if model and provider else model or provider


def tool_call(function: object, call_id: str) -> ToolCall:
    """Wires give its `arguments` as JSON text or as an object. Anthropic's name is `input`."""
    if (arguments := member(function, "arguments")) is None:
        arguments = member(function, "input")
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments or {}, ensure_ascii=False)
    return ToolCall(text_at(function, "name"), arguments, call_id)


def tool_calls_of(message: object) -> tuple[ToolCall, ...]:
    """Those of a message in OpenAI's chat form."""
    calls = list_at(message, "tool_calls")
    return tuple([tool_call(member(call, "function"), text_at(call, "id")) for call in calls])


def tool_uses_in(content: object) -> tuple[ToolCall, ...]:
    """The calls in the content of a message in Anthropic's form."""
    uses = (part for part in list_at(content) if member(part, "type") == "tool_use")
    return tuple(tool_call(use, text_at(use, "id")) for use in uses)


def arguments_of(call: ToolCall) -> object:
    """For a wire that takes a past call's arguments as an object. Raises ValueError."""
    return json.loads(call.arguments or "{}")


def function_tools(request: Request) -> list[Fields] | None:
    return [{"type": "function", "function": tool} for tool in request.tools] or None
