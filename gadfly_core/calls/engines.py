"""Running a battery's `observe`: on the caller's own thread, or on several."""

import selectors
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Protocol

from gadfly_core.calls.flow import Call
from gadfly_core.calls.keys import without_keys
from gadfly_core.calls.statuses import BUSY
from gadfly_core.calls.waiting import Waiter
from gadfly_core.calls.wire import Busy
from gadfly_core.types import Battery, Observation

Ended = list[tuple[Call, object]]


class Engine(Protocol):
    def start(self, calls: list[Call]) -> None: ...

    def wait(self, timeout: float, wake: int | None) -> Ended:
        """The calls that ended. Returns early if the descriptor `wake` can be read."""

    def close(self) -> None: ...


class Observer:
    """Calls `observe`, and turns what it raises into an opening."""

    def __init__(self, battery: Battery, cap: int, on_error: Callable[[BaseException], None]):
        self._battery, self._cap, self._on_error = battery, cap, on_error

    def __call__(self, call: Call) -> object:
        try:
            return self._battery.observe(call.route.frame, call.prompt, self._cap)
        except (Exception, SystemExit) as error:
            # The providers' own clients raise such an error, and a busy service costs only time.
            if getattr(error, "status_code", None) in BUSY:
                return Busy(None, raised(error))
            self._on_error(error)
            return raised(error)


def raised(error: BaseException) -> Observation:
    return Observation(opening=without_keys(f"it raised {type(error).__name__}: {error}"))


class Inline:
    """One call at a time, on the thread that made the battery."""

    def __init__(self, observe: Observer) -> None:
        self._observe = observe
        self._calls: list[Call] = []
        self._waiter = Waiter()

    def start(self, calls: list[Call]) -> None:
        self._calls += calls

    def wait(self, timeout: float, wake: int | None) -> Ended:
        if not self._calls:
            self._waiter.wait(timeout, () if wake is None else [wake])
            return []
        call = self._calls.pop()
        return [(call, self._observe(call))]

    def close(self) -> None:
        self._calls.clear()


class Threads:
    """A thread for each call that is out. They are daemons, so a hung call cannot block exit."""

    def __init__(self, observe: Observer) -> None:
        self._observe = observe
        self._calls: SimpleQueue[Call | None] = SimpleQueue()
        self._ended: SimpleQueue[tuple[Call, object]] = SimpleQueue()
        self._bell, self._ringer = socket.socketpair()
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._bell, selectors.EVENT_READ)
        self._threads = self._out = 0

    def start(self, calls: list[Call]) -> None:
        self._out += len(calls)
        while self._threads < self._out:
            threading.Thread(target=self._serve, daemon=True).start()
            self._threads += 1
        for call in calls:
            self._calls.put(call)

    def wait(self, timeout: float, wake: int | None) -> Ended:
        if wake is not None and wake not in self._selector.get_map():
            self._selector.register(wake, selectors.EVENT_READ)
        if any(key.fileobj is self._bell for key, _ in self._selector.select(timeout)):
            self._bell.recv(4096)
        ended = [self._ended.get() for _ in range(self._ended.qsize())]
        self._out -= len(ended)
        return ended

    def close(self) -> None:
        for _ in range(self._threads):
            self._calls.put(None)
        self._selector.close()
        self._bell.close()
        self._ringer.close()

    def _serve(self) -> None:
        while call := self._calls.get():
            try:
                answer = self._observe(call)
            except BaseException as error:  # nothing on this thread could act on it
                answer = raised(error)
            self._ended.put((call, answer))
            with suppress(OSError):  # closed, after a second Ctrl-C
                self._ringer.send(b".")
