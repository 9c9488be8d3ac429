"""Running a battery's `observe`: on the caller's own thread, or on several."""

import selectors
import signal
import socket
import sys
import threading
import time
import traceback
from contextlib import suppress
from itertools import takewhile
from queue import SimpleQueue
from typing import NoReturn, Protocol

from gadfly_core.calls.flow import Call
from gadfly_core.calls.keys import without_keys
from gadfly_core.calls.statuses import BUSY
from gadfly_core.calls.waiting import Waiter
from gadfly_core.calls.wire import Busy, Unavailable
from gadfly_core.types import Battery, Observation

Ended = list[tuple[Call, object]]
_LONGEST_ALARM = 10**8  # seconds. Some systems take no more
_ALARM_AGAIN_SECONDS = 1  # for code that catches everything


class Engine(Protocol):
    def start(self, calls: list[Call]) -> None: ...

    def wait(self, timeout: float, wake: int | None) -> Ended:
        """The calls that ended. Returns early if the descriptor `wake` can be read."""

    def close(self) -> None: ...


class Observer:
    """Calls `observe`, and turns what it raises into an opening. The first is shown in full."""

    def __init__(self, battery: Battery, cap: int) -> None:
        self._battery, self._cap, self._has_shown_error = battery, cap, False

    def __call__(self, call: Call) -> object:
        try:
            return self._battery.observe(call.route.frame, call.prompt, self._cap)
        except (Exception, SystemExit) as error:
            # The providers' own clients raise such an error, and a busy service costs only time.
            if getattr(error, "status_code", None) in BUSY:
                return Busy(None, raised(error))
            if not self._has_shown_error:
                self._has_shown_error = True
                _show(error)
            return raised(error)


def raised(error: BaseException) -> Observation:
    return Observation(opening=without_keys(f"it raised {type(error).__name__}: {error}"))


def _show(error: BaseException) -> None:
    print("Your code raised an exception. Such calls count as failed.", file=sys.stderr)
    below_ours = error.__traceback__ and error.__traceback__.tb_next
    lines = traceback.format_exception(error.with_traceback(below_ours))
    print(without_keys("".join(lines)), end="", file=sys.stderr)


def _hung(call: Call) -> Unavailable:
    opening = Observation(opening=f"it hung: a call passed call_timeout of {call.timeout:g} s")
    return Unavailable(opening, may_return=True, scored=True)


class _TimeIsUp(BaseException):
    """No `Exception`, which the interrupted code might catch to try again."""


def _interrupt(*_: object) -> NoReturn:
    raise _TimeIsUp


def _has_free_alarm() -> bool:
    on_main = threading.current_thread() is threading.main_thread()
    return on_main and hasattr(signal, "SIGALRM") and not signal.getsignal(signal.SIGALRM)


class Inline:
    """One call at a time, on the thread that made the battery, to which its objects may be bound.

    So only an alarm can end a call that hangs.
    """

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
        is_timed = call.timeout < _LONGEST_ALARM and _has_free_alarm()
        return [(call, self._timed(call) if is_timed else self._observe(call))]

    def close(self) -> None:
        self._calls.clear()

    def _timed(self, call: Call) -> object:
        signal.signal(signal.SIGALRM, _interrupt)
        try:
            try:
                signal.setitimer(signal.ITIMER_REAL, call.timeout, _ALARM_AGAIN_SECONDS)
                return self._observe(call)
            finally:
                signal.setitimer(signal.ITIMER_REAL, 0)
        except _TimeIsUp:
            return _hung(call)
        finally:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)


class Threads:
    """A thread for each call that is out. One that hangs is left, and is a daemon for that."""

    def __init__(self, observe: Observer) -> None:
        self._observe = observe
        self._calls: SimpleQueue[Call | None] = SimpleQueue()
        self._ended: SimpleQueue[tuple[Call, object]] = SimpleQueue()
        self._bell, self._ringer = socket.socketpair()
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._bell, selectors.EVENT_READ)
        self._threads = self._out = 0
        self._awaited: dict[int, Call] = {}  # by `id`, the oldest first

    def start(self, calls: list[Call]) -> None:
        self._out += len(calls)
        while self._threads < self._out:
            threading.Thread(target=self._serve, daemon=True).start()
            self._threads += 1
        for call in calls:
            self._awaited[id(call)] = call
            self._calls.put(call)

    def wait(self, timeout: float, wake: int | None) -> Ended:
        if wake is not None and wake not in self._selector.get_map():
            self._selector.register(wake, selectors.EVENT_READ)
        if any(key.fileobj is self._bell for key, _ in self._selector.select(timeout)):
            self._bell.recv(4096)
        ended = [self._ended.get() for _ in range(self._ended.qsize())]
        self._out -= len(ended)
        now = time.monotonic()
        late = takewhile(lambda call: now - call.stamp[0] > call.timeout, self._awaited.values())
        ended += [(call, _hung(call)) for call in late]
        return [one for one in ended if self._awaited.pop(id(one[0]), None)]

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
