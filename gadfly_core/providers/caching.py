"""When to ask for a provider's prompt cache, which charges a quarter more to write a prompt."""

import json
import time
from dataclasses import dataclass, replace
from math import inf

from gadfly_core.providers.base import Fields, parts_of, text_of
from gadfly_core.types import Request

_LEAST_CHARACTERS = 2_000  # no model caches fewer than 512 tokens
_USES_TO_WRITE = 3
_WRITE_SECONDS = 60  # a write that has not ended by then has failed
_LIFE_SECONDS = 300
_MOST_PREFIXES = 10_000


@dataclass
class _Prefix:
    uses: int = 0
    writing_until: float = -inf
    warm_until: float = -inf


class PromptCache:
    """What one model's cache holds, as far as the calls made from here show.

    The part of a request up to its first long message is written when it is used for the third
    time, or at once if it is the whole document, which every case is asked on. Calls that start
    while it is being written could not read it, so they are sent unmarked, at the plain price.
    """

    def __init__(self) -> None:
        self._prefixes: dict[int, _Prefix] = {}

    def marked(self, request: Request, mark: Fields, *, is_whole: bool) -> Request | None:
        """The request, with `mark` if that should pay. None if it is too short to be cached."""
        if not (found := _prefix_of(request)):
            return None
        key, end = found
        if len(self._prefixes) >= _MOST_PREFIXES:
            self._prefixes.clear()
        prefix, now = self._prefixes.setdefault(key, _Prefix()), time.monotonic()
        prefix.uses += 1
        if now >= prefix.warm_until:
            if now < prefix.writing_until or not (is_whole or prefix.uses >= _USES_TO_WRITE):
                return request
            prefix.writing_until = now + _WRITE_SECONDS
        messages = list(request.messages)
        *parts, last = parts_of(messages[end]["content"])
        messages[end] = {**messages[end], "content": [*parts, last | mark]}
        return replace(request, messages=messages)

    def answered(self, request: Request, usage: dict[str, int]) -> None:
        used = usage.get("cached_tokens") or usage.get("cache_write_tokens")
        if used and (found := _prefix_of(request)) and (prefix := self._prefixes.get(found[0])):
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
