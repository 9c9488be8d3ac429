"""A battery that posts JSON. It builds requests and reads replies, and the caller does the rest."""

import time
from abc import abstractmethod
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Annotated, Any, ClassVar, Literal

import msgspec
from pydantic import Field, PlainValidator

from gadfly_core.batteries.base import OptionsT, ShippedBattery
from gadfly_core.batteries.members import text_at
from gadfly_core.calls.address import Address
from gadfly_core.calls.wire import (
    ERROR_BYTES,
    Busy,
    Endpoint,
    Outcome,
    Reply,
    ServerFault,
    Unavailable,
    Wire,
    json_object,
    unscored,
)
from gadfly_core.errors import brief
from gadfly_core.frame import Frame
from gadfly_core.types import Observation, Service

_SERVED_CHARACTERS = 200
_QUOTED_CHARACTERS = 200
_BUSY = (429, 503, 529)
_WILL_NOT_SERVE = (401, 402, 403, 404, 405)
_GATEWAY = (502, 504)


def _loopback(url: object) -> Address:
    if not isinstance(url, str):
        raise ValueError(f"is {brief(type(url).__name__)}, not an address", "Write it in quotes.")
    return Address.loopback(url)


LoopbackURL = Annotated[Address, PlainValidator(_loopback)]
Timeout = Annotated[float, Field(gt=0, le=3600)]
Temperature = Annotated[float, Field(ge=0, le=2)]
Name = Annotated[str, Field(min_length=1)]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]

encode = msgspec.json.Encoder().encode


class HTTPBattery(ShippedBattery[OptionsT]):
    concurrent: ClassVar[bool] = True

    @abstractmethod
    def service(self, frame: Frame) -> Service: ...

    @abstractmethod
    def wire(self, frame: Frame, max_output_tokens: int) -> Wire:
        """Built once for a frame, after `check`, and used for all its calls."""

    def observe(self, frame: Frame, prompt: str, max_output_tokens: int) -> Observation:
        from gadfly_core.calls.caller import call_once

        self.check(frame)
        return call_once(self, frame, prompt, max_output_tokens)


def bearer(key: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def bearing(key: str | None, address: Address, timeout: float) -> Endpoint:
    """An endpoint that is sent the key, if there is one, as a bearer token."""
    return Endpoint(address, timeout, bearer(key), (key,) if key else ())


def given(**fields: object) -> dict[str, object]:
    """The fields that are not None, for the optional part of a request."""
    return {name: value for name, value in fields.items() if value is not None}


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


def counts_in(usage: object) -> dict[str, int]:
    """The whole numbers in what a service reports as usage."""
    if not isinstance(usage, dict):
        return {}
    return {name: count for name, count in usage.items() if type(count) is int}


def served_at(document: object, *path: str) -> str:
    return text_at(document, *path)[:_SERVED_CHARACTERS]
