"""Turning whatever a battery gave back into an observation that a record can hold."""

from collections.abc import Callable, Collection
from dataclasses import replace

from gadfly_core.errors import brief
from gadfly_core.types import Completion, Observation, ToolCall

RAW_CHARACTERS = 2_000
_MOST_COUNTS = 64
_COUNT_RANGE = range(-(2**53), 2**53)


def recordable(answer: object, labels: Collection[str]) -> Observation:
    """An answer with just one of a label, an opening and a reply, and each field in its bounds."""
    if not isinstance(answer, Observation):
        return Observation(opening=f"the battery returned {_text(brief(answer))}, no Observation")
    if _is_usual(answer, labels):
        return answer
    label, opening, reply = answer.label, answer.opening, answer.reply
    if wrong := _mistyped_field(answer):
        opening = f"the battery gave {brief(getattr(answer, wrong))} as `{wrong}`"
    elif not opening and label is None and reply is not None:
        return Observation(
            usage=_counts(answer.usage),
            served=_text(answer.served),
            reply=with_texts(reply, _unicode),
        )
    elif not opening and label is None:
        opening = "the battery gave neither a label nor an opening"
    elif not opening and label not in labels:
        opening = f"the answer {brief(label)} is not one of the labels"
    chances = {} if wrong else answer.probabilities or {}
    known = {_text(one): float(chance) for one, chance in chances.items() if one in labels}
    return Observation(
        None if opening else _text(label),
        _text(opening) or None,
        _text(answer.raw),
        _counts(answer.usage),
        _text(answer.served),
        known or None,
    )


def _is_usual(answer: Observation, labels: Collection[str]) -> bool:
    """The quick test that nearly every answer passes. It saves an eighth of a fast call's time."""
    label, raw, served, usage = answer.label, answer.raw, answer.served, answer.usage
    if not (type(label) is type(raw) is type(served) is str and type(usage) is dict):
        return False
    text = raw + served
    for name, count in usage.items():
        if type(name) is not str or type(count) is not int or count not in _COUNT_RANGE:
            return False
        text += name
    fits = text.isascii() and len(text) <= RAW_CHARACTERS and len(usage) <= _MOST_COUNTS
    if (chances := answer.probabilities) is not None:
        fits = fits and type(chances) is dict and bool(chances)
        fits = fits and all(
            type(one) is str and one in labels and type(p) is float and 0 <= p <= 1
            for one, p in chances.items()
        )
    return fits and label in labels and answer.opening is None and answer.reply is None


def _mistyped_field(answer: Observation) -> str | None:
    chances = answer.probabilities
    well_typed = {
        "label": isinstance(answer.label, str | None),
        "opening": isinstance(answer.opening, str | None),
        "raw": isinstance(answer.raw, str),
        "served": isinstance(answer.served, str),
        "reply": answer.reply is None or _is_reply(answer.reply),
        "usage": isinstance(answer.usage, dict)
        and all(isinstance(name, str) and type(n) is int for name, n in answer.usage.items()),
        "probabilities": chances is None
        or (isinstance(chances, dict) and all(map(_is_chance, chances.values()))),
    }
    return next((name for name, right in well_typed.items() if not right), None)


def _is_chance(value: object) -> bool:
    return isinstance(value, int | float) and 0 <= value <= 1


def _is_reply(reply: object) -> bool:
    if not (isinstance(reply, Completion) and isinstance(reply.text, str)):
        return False
    calls = reply.tool_calls
    return all(type(call) is ToolCall and all(type(one) is str for one in call) for call in calls)


def with_texts(reply: Completion, change: Callable[[str], str]) -> Completion:
    calls = tuple(ToolCall(*map(change, call)) for call in reply.tool_calls)
    return replace(reply, text=change(reply.text), tool_calls=calls)


def _text(value: object) -> str:
    return _unicode(value[:RAW_CHARACTERS]) if isinstance(value, str) else ""


def _unicode(text: str) -> str:
    if text.isascii():
        return str.__str__(text)  # a subclass, such as an enum's member, becomes plain text
    # The round trip joins surrogate pairs and turns a lone one into U+FFFD.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _counts(usage: object) -> dict[str, int]:
    if not isinstance(usage, dict):
        return {}
    # The budget reads `output_tokens`, so it is the last that may be dropped.
    names = sorted(usage, key=lambda name: name != "output_tokens")[:_MOST_COUNTS]
    return {
        _text(name): max(_COUNT_RANGE[0], min(usage[name], _COUNT_RANGE[-1]))
        for name in names
        if isinstance(name, str) and type(usage[name]) is int
    }
