"""What an HTTP status means for a call, in the service's own words."""

import time
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from gadfly_core._support.members import text_at
from gadfly_core.calls.wire import (
    ERROR_BYTES,
    Busy,
    Outcome,
    Reply,
    ServerFault,
    Unavailable,
    json_object,
    unscored,
)
from gadfly_core.types import Observation

_QUOTED_CHARACTERS = 200
_BUSY = (429, 503, 529)
_WILL_NOT_SERVE = (401, 402, 403, 404, 405)
_GATEWAY = (502, 504)


def json_reader(
    read: Callable[[dict[str, Any], Reply], Outcome],
    refused: Callable[[Reply], Outcome] | None = None,
) -> Callable[[Reply], Outcome]:
    """A wire's `read` that hands on only a successful reply that is a JSON object."""

    def reader(reply: Reply) -> Outcome:
        if not reply.succeeded:
            return (refused or refusal)(reply)
        document = json_object(reply.body)
        if document is None:
            return Observation(opening="the reply is not a JSON object", raw=reply.text)
        return read(document, reply)

    return reader


def refusal(reply: Reply, wait: float | None = None) -> Outcome:
    """What a status other than 2xx means. `wait` is the pause to take if no header names one."""
    status, text = reply.status, reply.body[:ERROR_BYTES].decode(errors="replace")
    said = complaint(json_object(text)) or quote(text)
    if 300 <= status < 400:
        said = "a redirect, which is never followed"
    reason = f"HTTP {status}: {said}".removesuffix(": ")
    if status in _BUSY or status in _WILL_NOT_SERVE:
        opening = unscored(reason, text)
        if status in _WILL_NOT_SERVE:
            return Unavailable(opening, may_return=False, scored=False)
        asked = (seconds for seconds in (_retry_after(reply), wait) if seconds is not None)
        return Busy(next(asked, 1.0), opening)
    opening = Observation(opening=reason, raw=text)
    if status in _GATEWAY:
        return Unavailable(opening, may_return=True, scored=True)
    return ServerFault(opening) if status >= 500 else opening


def complaint(document: object) -> str:
    """The words of an error, in any of the forms that these services write one."""
    places = (("error", "message"), ("error",), ("detail",), ("message",))
    return quote(next(filter(None, (text_at(document, *path) for path in places)), ""))


def quote(text: str) -> str:
    """A service's words, short and on one line, for an opening."""
    return " ".join(text.split())[:_QUOTED_CHARACTERS]


def _retry_after(reply: Reply) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(ValueError):
            if (seconds := float(reply.header(name) or "") * unit) >= 0:
                return seconds
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(reply.header("retry-after") or "")
        return max(moment.timestamp() - time.time(), 0)
    return None
