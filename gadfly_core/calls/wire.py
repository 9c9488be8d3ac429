"""What passes between an HTTP battery and the caller: requests, replies and their meaning."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

from gadfly_core.calls.address import Address
from gadfly_core.types import Observation

REPLY_BYTES = 1_000_000
ERROR_BYTES = 4_096


@dataclass(frozen=True, eq=False)
class Endpoint:
    """Where calls go. `secrets` are the keys in `headers`, to be kept out of every answer."""

    address: Address
    timeout: float
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)


@dataclass(slots=True)
class HTTPReply:
    """A whole HTTP response, and the prompt that it answers."""

    status: int
    body: bytes
    head: bytes = b""
    prompt: str = ""

    @property
    def succeeded(self) -> bool:
        return 200 <= self.status < 300

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    def header(self, name: str) -> str | None:
        wanted = f"\n{name.lower()}:".encode()
        if (at := self.head.lower().find(wanted)) < 0:
            return None
        return self.head[at + len(wanted) :].partition(b"\n")[0].strip().decode(errors="replace")


@dataclass(frozen=True)
class Busy:
    """The service scored nothing, and wants to be left for `seconds` if it said how long.

    It is asked again until the patience runs out, or else `retries` times. `is_limit` is false
    where the trouble is the service's own, and no limit on its caller.
    """

    seconds: float | None
    opening: Observation
    retries: int | None = None
    is_limit: bool = True


@dataclass(frozen=True)
class Unavailable:
    """A failure that further calls would probably meet too.

    `may_return` is false when waiting cannot help, as with a wrong key. `scored` is true when
    the service may have read the prompt, so that the call is spent and must not be made again.
    """

    opening: Observation
    may_return: bool
    scored: bool


@dataclass(frozen=True)
class Rejected:
    """This call failed: because of its prompt, of the calls beside it, or as every call will.

    `may_pass` is true when the fault is the server's. `retries` is how often to try it again,
    no sooner than `seconds` if the service named a wait.
    """

    opening: Observation
    may_pass: bool
    retries: int = 0
    seconds: float | None = None


Outcome = Observation | Busy | Unavailable | Rejected
# What a reply amounts to, once something slow has been done. That is done on a thread of its own.
Later = Callable[[], Outcome]


@dataclass(frozen=True, eq=False)
class Wire:
    """How one frame's prompts become requests, and replies become outcomes.

    `request` gives the JSON to post, or an opening when there is nothing to ask. Unless it
    `varies`, one request serves a whole quorum, and only a call that is tried again gets a new one.
    """

    endpoint: Endpoint
    request: Callable[[str], bytes | Observation]
    read: Callable[[HTTPReply], Outcome | Later]
    varies: bool = False


def json_object(data: bytes | str) -> dict[str, Any] | None:
    try:
        value = msgspec.json.decode(data)
    except (ValueError, RecursionError, msgspec.DecodeError):
        # msgspec is the faster, but refuses the NaN and lone surrogates that Python services send.
        try:
            value = json.loads(data)
        except (ValueError, RecursionError):
            return None
    return value if type(value) is dict else None


def unscored(opening: str, raw: str = "") -> Observation:
    """An opening that spent no tokens. One that does not say so is charged its whole cap."""
    return Observation(opening=opening, raw=raw, usage={"output_tokens": 0})
