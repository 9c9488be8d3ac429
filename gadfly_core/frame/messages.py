"""The messages of a conversation, in OpenAI's chat form."""

from collections.abc import Iterable, Mapping
from typing import Any

from gadfly_core.errors import brief

Message = Mapping[str, Any]
ROLES = ("system", "developer", "user", "assistant", "tool")
_FORM = "Write a conversation in OpenAI's form, such as {role: user, content: Hello}."
_OTHER_FORMS = ("tool_use", "tool_result")


def checked_message(message: Any) -> Any:
    """The message itself. Raises `ValueError(fault, remedy)` if no model would take it."""
    if not (isinstance(message, Mapping) and message.get("role") in ROLES):
        raise ValueError(f"has no known role: {brief(message)}", _FORM)
    content, calls = message.get("content"), message.get("tool_calls") or []
    if not (isinstance(content, str) or _is_parts(content) or (content is None and calls)):
        raise ValueError(f"has the content {brief(content)}", _FORM)
    if not (isinstance(calls, list) and all(map(_is_call, calls))):
        raise ValueError(
            f"has the tool calls {brief(calls)}",
            "Write each as {id: c1, type: function, function: {name: NAME, arguments: JSON}}.",
        )
    if message["role"] == "tool" and not isinstance(message.get("tool_call_id"), str):
        raise ValueError("is a tool's result with no `tool_call_id`", "Give it its call's id.")
    return message


def _is_parts(content: object) -> bool:
    return isinstance(content, list) and all(
        isinstance(part, Mapping)
        and part.get("type") not in (None, *_OTHER_FORMS)
        and isinstance(part.get("text", ""), str)
        for part in content
    )


def _is_call(call: object) -> bool:
    match call:
        case {"id": str(), "function": {"name": str(), "arguments": str()}}:
            return True
    return False


def content_text(message: Message) -> str:
    """A message's words, whether its content is a string or a list of parts."""
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text") or f"[{part.get('type')}]" for part in content)


def call_text(name: str, arguments: str) -> str:
    return f"[calls {name} with {arguments}]"


def transcript(messages: Iterable[Message]) -> str:
    """A conversation as one text."""
    turns = []
    for message in messages:
        calls = [one["function"] for one in message.get("tool_calls") or ()]
        lines = [content_text(message), *(call_text(c["name"], c["arguments"]) for c in calls)]
        turns.append(f"{message['role']}: " + "\n".join(filter(None, lines)))
    return "\n\n".join(turns)
