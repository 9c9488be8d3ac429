"""When to ask for a provider's prompt cache, which charges a quarter more to write a prompt."""

import json
import time
from dataclasses import dataclass, replace
from math import inf

from gadfly_core.providers.base import Fields, parts_of, text_of
from gadfly_core.types import Request

_LEAST_CHARACTERS = 2_000  # no model caches fewer than 512 tokens
_SHARE_THAT_PAYS = 0.3  # a write costs 0.25 of the price, and a read saves 0.9
_WRITE_SECONDS = 60  # a write that has not ended by then has failed
_LIFE_SECONDS = 300
_MOST_PREFIXES = 10_000


@dataclass
class _Prefix:
    is_answered: bool = False
    is_reused: bool = False
    writing_until: float = -inf
    warm_until: float = -inf


class PromptCache:
    """What one model's cache holds, as far as the calls made from here show.

    A request's prefix runs to the end of its first long message. It is written at its first use
    while enough prefixes turn out to be used again, and otherwise only once it has been. Calls that
    start during the write could not read it, so they are sent unmarked, at the plain price.
    """

    def __init__(self) -> None:
        self._prefixes: dict[int, _Prefix] = {}
        self._answered, self._reused = 2, 1  # even odds, to start with

    def marked(self, request: Request, mark: Fields) -> Request | None:
        """The request, with `mark` if that should pay. None if it is too short to be cached."""
        if not (found := _prefix_of(request)):
            return None
        key, end = found
        if len(self._prefixes) >= _MOST_PREFIXES:
            self._prefixes.clear()
        prefix, now = self._prefixes.setdefault(key, _Prefix()), time.monotonic()
        if prefix.is_answered and not prefix.is_reused:
            prefix.is_reused = True
            self._reused += 1
        if now >= prefix.warm_until:
            may_pay = prefix.is_reused or self._reused >= _SHARE_THAT_PAYS * self._answered
            if now < prefix.writing_until or not may_pay:
                return request
            prefix.writing_until = now + _WRITE_SECONDS
        messages = list(request.messages)
        *parts, last = parts_of(messages[end]["content"])
        messages[end] = {**messages[end], "content": [*parts, last | mark]}
        return replace(request, messages=messages)

    def answered(self, request: Request, usage: dict[str, int]) -> None:
        if not (self._prefixes and (found := _prefix_of(request))):
            return
        prefix = self._prefixes.setdefault(found[0], _Prefix())
        self._answered += not prefix.is_answered
        prefix.is_answered = True
        if usage.get("cached_tokens") or usage.get("cache_write_tokens"):
            prefix.warm_until = time.monotonic() + _LIFE_SECONDS


def _prefix_of(request: Request) -> tuple[int, int] | None:
    """A hash of the shortest start that can be cached, and the index of its last message."""
    start = json.dumps(request.tools)
    for index, message in enumerate(request.messages):
        start += (text := text_of(message.get("content")))
        if (
            text
            and len(start) >= _LEAST_CHARACTERS
            and message["role"] not in ("assistant", "tool")
        ):
            return hash(start), index
    return None
