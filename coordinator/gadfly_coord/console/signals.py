"""SIGINT, SIGTERM and SIGHUP. They stop a command at once, unless it has calls to wait for."""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

_STOPPING = [one for one in signal.Signals if one.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_ECHO_SECONDS = 0.02  # `timeout` and `make` pass on a signal that the group also got


class Interrupted(BaseException):
    def __init__(self, number: int) -> None:
        self.status = 128 + number


@dataclass
class _State:
    first: signal.Signals | None = None
    first_at: float = 0.0
    deferring: bool = False
    ignoring: bool = False


_state = _State()


def install() -> None:
    for number in _STOPPING:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, _handle)


def uninstall() -> None:
    """Once the outcome is known, a signal could only garble how it is told."""
    for number in _STOPPING:
        signal.signal(number, signal.SIG_IGN)


def received() -> signal.Signals | None:
    """The first signal, if one has come."""
    return _state.first


@contextmanager
def deferred() -> Iterator[None]:
    """In this block, a first signal only shows in `received`. A second raises as usual."""
    before, _state.deferring = _state.deferring, True
    try:
        yield
    finally:
        _state.deferring = before


@contextmanager
def ignored() -> Iterator[None]:
    """For a clean-up that must finish. A signal still shows in `received`."""
    _state.ignoring = True
    try:
        yield
    finally:
        _state.ignoring = False


@cache
def wake_descriptor() -> int:
    """Turns readable at the first signal, which ends a `select` that Python would restart."""
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    signal.set_wakeup_fd(writing, warn_on_full_buffer=False)
    return reading


def _handle(number: int, _: object) -> None:
    is_first = _state.first is None
    if is_first:
        _state.first, _state.first_at = signal.Signals(number), time.monotonic()
    elif time.monotonic() - _state.first_at < _ECHO_SECONDS:
        return
    if not (_state.ignoring or (is_first and _state.deferring)):
        raise Interrupted(_state.first or number)
