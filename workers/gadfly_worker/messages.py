"""Every message between the coordinator and a worker, and its form as msgpack."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgpack

PROTOCOL = 2


class Serve(NamedTuple):
    """Gives a worker its service. `code` is a `Code` as a row.

    `recent` and `paused_until` come from the worker that it replaces.
    """

    cap: int
    parallel: int | None
    rates: Sequence[tuple[int, float]]
    patience: float
    config: str | None
    code: Sequence[Any]
    recent: Sequence[float] = ()
    paused_until: float = 0.0


class Frames(NamedTuple):
    """More frames to check, and to keep for the jobs that name them."""

    packed: Sequence[tuple[str, Sequence[str]]]


class Jobs(NamedTuple):
    """A job's hash, body, input or request is False where it is that of the job before."""

    rows: Sequence[Sequence[Any]]


class Cancel(NamedTuple):
    """Hand back what has not started."""


class Stop(NamedTuple):
    """Exit."""


class Hello(NamedTuple):
    """`kind` is that of the user's battery, if it has one. `service` is the only one it wants."""

    kind: str | None
    service: str | None


class Failed(NamedTuple):
    """The worker cannot start."""

    message: str
    notes: Sequence[str]


class Checked(NamedTuple):
    """Each frame's hash and `Service` row; or if it is refused, its name, a fault and notes."""

    services: Sequence[tuple[str, Sequence[Any]]]
    refusals: Sequence[tuple[str, str, Sequence[str]]]
    in_process: bool


class WorkerStatus(NamedTuple):
    """Sent when it changes. Times are `time.monotonic()`, which one machine's processes share.

    `window` is how many calls its rate limits look back over. `busy_since` is when the oldest
    call to a battery in the process began.
    """

    limit: int = 1
    held: Sequence[str] = ()
    given_up: Sequence[tuple[str, str]] = ()
    paused_until: float = 0.0
    window: int = 0
    busy_since: float | None = None


class Answered(NamedTuple):
    """A job's number, then its `Observation` as a row unless it is handed back.

    With no answers this is a heartbeat.
    """

    answers: Sequence[Sequence[Any]]
    status: Sequence[Any] | None


Message = Serve | Frames | Jobs | Cancel | Stop | Hello | Failed | Checked | Answered
_TYPES = {one.__name__: one for one in Message.__args__}


class OtherProtocol(Exception):
    def __init__(self, version: object) -> None:
        super().__init__(f"protocol version {version!r:.20}, and this Gadfly speaks {PROTOCOL}")


class Codec:
    """The messages of one invocation. Every version's message starts with its number."""

    def __init__(self, invocation: str) -> None:
        self._invocation = invocation
        self._pack = msgpack.Packer(unicode_errors="surrogatepass").pack

    def encode(self, worker: str, message: Message) -> bytes:
        return self._pack((PROTOCOL, self._invocation, worker, type(message).__name__, message))

    def decode(self, data: bytes) -> tuple[str, Message] | None:
        """The worker's name and the message, or None if it is not of this invocation."""
        try:
            version, *rest = msgpack.unpackb(data, use_list=False, unicode_errors="surrogatepass")
            if version != PROTOCOL:
                raise OtherProtocol(version)
            invocation, worker, name, fields = rest
            return (worker, _TYPES[name](*fields)) if invocation == self._invocation else None
        except (ValueError, TypeError, KeyError):
            return None
