"""Keeping keys out of answers, and so out of records, pages and the terminal."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TypeVar

from gadfly_core.calls.answers import with_texts
from gadfly_core.calls.wire import Busy, Rejected, Unavailable
from gadfly_core.types import Observation

TELLING_CHARACTERS = 12  # so many characters of a key are no accident
_Outcome = TypeVar("_Outcome", Observation, Busy, Rejected, Unavailable)
_ANY_SECRET = ("KEY", "TOKEN", "SECRET", "PASSWORD")


def keys_in_environment(endings: tuple[str, ...] = _ANY_SECRET) -> list[str]:
    """The keys that a user's code may hold, by the endings of their variables. A path is none."""
    values = (os.environ[name].strip() for name in os.environ if name.endswith(endings))
    return [one for one in values if len(one) >= TELLING_CHARACTERS and one[0] not in "/~"]


def without_keys(said: str) -> str:
    """What a user's code said as it failed. Clients often repeat a header or an address."""
    return _blanked(said, keys_in_environment())


def without_secrets(outcome: _Outcome, secrets: Sequence[str]) -> _Outcome:
    """The outcome with each key blanked in its text, even where cut short or JSON-escaped."""
    if not secrets:
        return outcome
    seen: Observation = outcome if isinstance(outcome, Observation) else outcome.opening
    whole = "\n".join([seen.opening or "", seen.raw, seen.served, *seen.usage])
    if not seen.reply and _blanked(whole, secrets) == whole:
        return outcome
    # A short key may be a word, such as `llama`. In a name or a reply it is that word, and no leak.
    telling = [secret for secret in secrets if len(secret) >= TELLING_CHARACTERS]
    seen = replace(
        seen,
        opening=seen.opening and _blanked(seen.opening, secrets),
        raw=_blanked(seen.raw, secrets),
        served=_blanked(seen.served, telling),
        reply=seen.reply and with_texts(seen.reply, lambda text: _blanked(text, telling)),
        usage={name: n for name, n in seen.usage.items() if _blanked(name, telling) == name},
    )
    return seen if isinstance(outcome, Observation) else replace(outcome, opening=seen)


def _blanked(text: str, secrets: Sequence[str]) -> str:
    for secret in secrets:
        text = _pattern(secret).sub("[key]", text)
    return text


@lru_cache
def _pattern(secret: str) -> re.Pattern[str]:
    start = r"\\*".join(map(re.escape, secret[:TELLING_CHARACTERS]))
    if len(secret) < TELLING_CHARACTERS:
        return re.compile(rf"(?<![A-Za-z]){start}(?![A-Za-z])")
    # The whole key, or else whatever follows its start.
    rest = re.escape(secret[TELLING_CHARACTERS:])
    return re.compile(rf"{start}(?:{rest}|[^\s\"']*)")
