"""Finding things in a reply: JSON, a pattern's match, whole words."""

import csv
import json
import re
import unicodedata
from functools import lru_cache
from typing import Any

import msgspec

from gadfly_core.frame.messages import call_text
from gadfly_core.types import Completion

NOTHING: Any = object()  # where None is a value
_FENCED = re.compile(r"\s*```\w*\s(.*)```\s*", re.DOTALL)
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR")
# JavaScript would take these for plain letters and slashes, and so never match.
_OTHER_DIALECT = re.compile(
    r"(?<!\\)(?:\\\\)*(\\[AZz]|\\[pP]\{|\[:[a-z]+:\])|^/.+(/[gms]*i[gms]*)$"
)
_NUMBER_GOES_ON = re.compile(r"\d[.,]\d")


def said(reply: Completion) -> str:
    """The reply's text, and then its tool calls."""
    calls = [call_text(call.name, call.arguments) for call in reply.tool_calls]
    return "\n".join(filter(None, [reply.text.strip(), *calls]))


def json_in(text: str) -> Any:
    """The value that the whole text is, or NOTHING."""
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError):
        return NOTHING


def json_at(text: str, pointer: str) -> Any:
    """The value at a JSON pointer, or NOTHING. A code fence may surround the JSON."""
    from jsonpointer import resolve_pointer

    whole = json_in(fenced[1] if (fenced := _FENCED.fullmatch(text)) else text)
    if whole is NOTHING or not pointer:
        return whole
    parent = resolve_pointer(whole, pointer.rpartition("/")[0], NOTHING)
    is_member = isinstance(parent, dict | list) and not pointer.endswith("/-")
    return resolve_pointer(whole, pointer, NOTHING) if is_member else NOTHING


def check_pointer(pointer: object) -> None:
    if not (isinstance(pointer, str) and re.fullmatch(r"(/([^/~]|~[01])*)*", pointer)):
        raise ValueError(f"{pointer!r} is not a JSON pointer", "Write such as /order/status.")


def same_json(one: object, other: object) -> bool:
    """As `==`, but true is not 1."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same_json(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same_json, one, other))
    return one == other and isinstance(one, bool) == isinstance(other, bool)


def as_text(value: object) -> str:
    """A check's value as JavaScript, and so promptfoo, would write it."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def comma_separated(text: str) -> list[str]:
    """The items of `a, "b, c"`. Inside quotes, a backslash escapes a quote or a backslash."""
    doubled = re.sub(r'"(?:\\.|[^"\\])*"', _with_doubled_quotes, text)
    rows = csv.reader(doubled.splitlines(keepends=True), skipinitialspace=True)
    return [item.strip() for row in rows for item in row if item.strip()]


def _with_doubled_quotes(quoted: re.Match[str]) -> str:
    return re.sub(r'\\(["\\])', lambda escape: escape[1].replace('"', '""'), quoted[0])


@lru_cache(maxsize=1024)
def compiled(pattern: str) -> Any:
    """A regular expression in JavaScript's dialect, which is promptfoo's."""
    from regress import Regex, RegressError

    if other := _OTHER_DIALECT.search(pattern):
        raise ValueError(
            f"{pattern!r} has {other[1] or other[2]}, which in a JavaScript pattern is only text",
            "Write ^ and $ for the ends, (?i:words) to ignore case, and a class such as [a-z].",
        )
    try:
        return Regex(pattern)
    except RegressError as error:
        raise ValueError(
            f"{pattern!r} is not a regular expression ({error})",
            "Patterns are JavaScript's: (?i:words) ignores case, and (?<name>...) names a group.",
        ) from None


def match_in(text: str, pattern: str) -> str | None:
    """The first match's first group if it has one, else all of it."""
    data = text.encode(errors="replace")
    if (match := compiled(pattern).find(data.decode())) is None:
        return None
    found: slice = match.group(1) or match.range()
    return data[found].decode()


def has_words(text: str, words: str) -> bool:
    """True if `words` are in the text, in any letter case, and not as part of a longer word."""
    text, words = f"  {_folded(text)}  ", _folded(words)
    at = text.find(words)
    while at >= 0:
        if not (_is_joined(text, at) or _is_joined(text, at + len(words))):
            return True
        at = text.find(words, at + 1)
    return False


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).casefold().replace("\u2019", "'").split())


def _is_joined(text: str, at: int) -> bool:
    """True if one word or number runs on across this place."""
    if _NUMBER_GOES_ON.match(text, at - 1) or _NUMBER_GOES_ON.match(text, at - 2):
        return True
    return all(
        (char == "_" or unicodedata.category(char)[0] in "LMN")
        and not unicodedata.name(char, "").startswith(_UNSPACED)
        for char in text[at - 1 : at + 1]
    )
