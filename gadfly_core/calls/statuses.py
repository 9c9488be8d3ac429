"""What an HTTP status means for a call, in the service's own words."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any

from gadfly_core._support.members import member, text_at
from gadfly_core.calls.wire import (
    ERROR_BYTES,
    Busy,
    HTTPReply,
    Later,
    Outcome,
    Rejected,
    Unavailable,
    json_object,
    unscored,
)
from gadfly_core.types import Observation

_QUOTED_CHARACTERS = 200
BUSY = (429, 503, 529)
_WILL_NOT_SERVE = (401, 402, 403, 404, 405)
_GATEWAY = (502, 504)
_PASSING = (408, 409)
_RETRIES = 4
_NO_CREDIT_CODE = re.compile(
    r"insufficient_quota|credit_balance_exhausted|billing_error|(usage|spend)_limit_(exceeded|reached)"
)
_NO_CREDIT_WORDS = re.compile(r"credit balance is too low|reached your .{0,30}usage limit")
_DURATION = re.compile(r"(\d{1,9}(?:\.\d+)?)(ms|s|m|h)")
_UNIT_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_LIMIT_HEADERS = [
    *(f"x-ratelimit-{{}}-{what}" for what in ("requests", "tokens")),
    *(
        f"anthropic-ratelimit-{what}-{{}}"
        for what in ("requests", "tokens", "input-tokens", "output-tokens")
    ),
]


def json_reader(
    read: Callable[[dict[str, Any], HTTPReply], Outcome | Later],
    refused: Callable[[HTTPReply], Outcome] | None = None,
) -> Callable[[HTTPReply], Outcome | Later]:
    """A wire's `read` that hands on only a successful reply that is a JSON object."""

    def reader(reply: HTTPReply) -> Outcome | Later:
        if not reply.succeeded:
            return (refused or refusal)(reply)
        document = json_object(reply.body)
        if document is None:
            return Observation(opening="the reply is not a JSON object", raw=reply.text)
        return read(document, reply)

    return reader


def refusal(reply: HTTPReply, *, again: bool = False) -> Outcome:
    """What a status other than 2xx means. With `again`, a server's fault is tried again."""
    status, text = reply.status, reply.body[:ERROR_BYTES].decode(errors="replace")
    document = json_object(text.strip().removeprefix("[").removesuffix("]"))  # Gemini's is a list
    said = complaint(document) or quote(text)
    if 300 <= status < 400:
        said = "a redirect, which is never followed"
    reason = f"HTTP {status}: {said}".removesuffix(": ")
    error = member(document, "error")
    if status in _WILL_NOT_SERVE or _has_no_credit(error):
        return Unavailable(unscored(reason, text), may_return=False, scored=False)
    if status in BUSY:
        return Busy(_asked_wait(reply, error), unscored(reason, text), is_limit=status == 429)
    may_pass = status >= 500 or status in _PASSING
    opening = Observation(opening=reason, raw=text) if may_pass else unscored(reason, text)
    if again and {"true": True, "false": False}.get(reply.header("x-should-retry") or "", may_pass):
        return Rejected(opening, True, _RETRIES, _retry_after(reply))
    if status in _GATEWAY:
        return Unavailable(opening, may_return=True, scored=True)
    return Rejected(opening, may_pass)


def complaint(document: object) -> str:
    """The words of an error, in any of the forms that these services write one."""
    places = (("error", "message"), ("error",), ("detail",), ("message",))
    return quote(next(filter(None, (text_at(document, *path) for path in places)), ""))


def quote(text: str) -> str:
    """A service's words, short and on one line, for an opening."""
    return " ".join(text.split())[:_QUOTED_CHARACTERS]


def _has_no_credit(error: object) -> bool:
    places = (("type",), ("code",), ("details", "error_code"))
    codes = " ".join(text_at(error, *path) for path in places)
    return bool(_NO_CREDIT_CODE.search(codes) or _NO_CREDIT_WORDS.search(text_at(error, "message")))


def _asked_wait(reply: HTTPReply, error: object) -> float | None:
    """The seconds until a busy service will take a call, in any of the ways that it may say."""
    if (seconds := _retry_after(reply)) is not None:
        return seconds
    details = member(error, "details")
    for detail in details if isinstance(details, list) else ():
        if delay := _seconds_until(text_at(detail, "retryDelay")):
            return delay
    return _reset(reply) if reply.status == 429 else None


def _reset(reply: HTTPReply) -> float | None:
    """The seconds until the limit that is most used up is renewed."""
    limits = []
    for pattern in _LIMIT_HEADERS:
        most, left, reset = (
            reply.header(pattern.format(part)) or "" for part in ("limit", "remaining", "reset")
        )
        with suppress(ValueError, ZeroDivisionError):
            share = int(left) / int(most or 1)
            if int(left) >= 0 and share < 0.5 and (seconds := _seconds_until(reset)):
                limits.append((share, -seconds))
    return -min(limits)[1] if limits else None


def _seconds_until(text: str) -> float:
    """Read a duration such as `6m0s`, or a moment in RFC 3339. Anything else is 0."""
    with suppress(ValueError, OverflowError):
        return max(datetime.fromisoformat(text).timestamp() - time.time(), 0)
    return sum(float(count) * _UNIT_SECONDS[unit] for count, unit in _DURATION.findall(text))


def _retry_after(reply: HTTPReply) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(ValueError):
            if (seconds := float(reply.header(name) or "") * unit) >= 0:
                return seconds
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(reply.header("retry-after") or "")
        return max(moment.timestamp() - time.time(), 0)
    return None
