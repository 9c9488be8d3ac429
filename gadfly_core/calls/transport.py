"""Many HTTP calls at once on one thread, and when to keep their connections open."""

import threading
import time
from collections import deque
from collections.abc import Callable
from math import inf

import pycurl

from gadfly_core.calls.connection import Connection
from gadfly_core.calls.engines import Ended, raised
from gadfly_core.calls.flow import Call
from gadfly_core.calls.waiting import Waiter
from gadfly_core.calls.wire import HTTPReply, Later, Outcome, Wire
from gadfly_core.types import Observation

_QUICK_SECONDS = 0.005
_OWN_SECONDS_A_CALL = 0.0003  # what each other call in flight may add to one's time
_STALL_SECONDS = 0.03
_IDLE_SECONDS = 0.8
_QUICK_CALLS_TO_KEEP = 20


class Transport:
    """An engine for HTTP batteries.

    Each call gets its own connection until a run of calls has been so quick that keeping them
    pays. Any sign that the server handles kept connections badly ends that for good.
    """

    def __init__(self) -> None:
        self._multi = pycurl.CurlMulti()
        self._free: list[Connection] = []
        self._busy: dict[pycurl.Curl, tuple[Connection, Call, Wire]] = {}
        self._ended: Ended = []
        self._settling = 0
        self._settled: deque[tuple[Call, object]] = deque()
        self._ended_count = 0
        self._quick_calls_wanted: float = _QUICK_CALLS_TO_KEEP
        self._next_look = 0.0
        self._last: tuple[str, Wire | None, bytes | Observation] = "", None, b""
        self._waiter = Waiter()

    def start(self, calls: list[Call]) -> None:
        now = time.monotonic()
        if now >= self._next_look:
            self._look_after_connections(now)
        keep = self._quick_calls_wanted <= 0
        prompt, last_wire, request = self._last
        for call in calls:
            wire = call.route.wire
            assert wire is not None
            # A quorum's calls come together, and have one request.
            if call.prompt is not prompt or wire is not last_wire or wire.varies or call.retries:
                prompt, last_wire, request = call.prompt, wire, _request(wire, call.prompt)
                self._last = prompt, wire, request
            if isinstance(request, Observation):
                self._ended.append((call, request))
                continue
            connection = self._free.pop() if self._free else Connection()
            connection.prepare(wire.endpoint, request, keep, call.timeout)
            connection.since, connection.ended_before = now, self._ended_count
            self._busy[connection.curl] = connection, call, wire
            self._multi.add_handle(connection.curl)
        self._advance()

    def wait(self, timeout: float, wake: int | None) -> Ended:
        if not self._ended:
            if self._busy:
                self._select(timeout, wake)
                self._advance()
            else:
                longest = min(timeout, _STALL_SECONDS) if self._settling else timeout
                self._waiter.wait(longest, () if wake is None else [wake])
            if (now := time.monotonic()) >= self._next_look:
                self._look_after_connections(now)
        ended, self._ended = self._ended, []
        while self._settled:
            self._settling -= 1
            ended.append(self._settled.popleft())
        return ended

    def close(self) -> None:
        for connection, _, _ in self._busy.values():
            self._multi.remove_handle(connection.curl)
            connection.close()
        for connection in self._free:
            connection.close()
        self._multi.close()

    def _select(self, timeout: float, wake: int | None) -> None:
        reading, writing, _ = self._multi.fdset()
        if wake is not None:
            reading.append(wake)
        due = self._multi.timeout()
        longest = min(timeout, _STALL_SECONDS, due / 1000 if due >= 0 else inf)
        self._waiter.wait(longest, reading, writing)

    def _advance(self) -> None:
        if self._multi.perform()[1] == len(self._busy):
            return
        _, succeeded, failed = self._multi.info_read()
        now = time.monotonic()
        quick = _QUICK_SECONDS + _OWN_SECONDS_A_CALL * len(self._busy)
        for curl in succeeded:
            connection, call, wire = self._busy.pop(curl)
            self._read(call, wire, connection.reply())
            if now - connection.since < quick:
                self._quick_calls_wanted -= 1
            elif now - connection.since > _STALL_SECONDS:
                # A server that writes head and body apart meets the delayed ACK, 40 ms a call.
                lags = connection.kept and connection.body_lag > _STALL_SECONDS
                self._stop_keeping(inf if lags else _QUICK_CALLS_TO_KEEP)
            self._release(connection, now)
        for curl, code, message in failed:
            connection, call, wire = self._busy.pop(curl)
            reply = connection.reply()
            # A refusal means the same however its body ended.
            if reply.status >= 300:
                self._read(call, wire, reply)
            else:
                self._ended.append((call, connection.failure(code, message, wire.endpoint)))
            self._stop_keeping(inf if connection.kept else _QUICK_CALLS_TO_KEEP)
            self._release(connection, now)

    def _read(self, call: Call, wire: Wire, reply: HTTPReply) -> None:
        reply.prompt = call.prompt
        if not callable(outcome := _reading(wire.read, reply)):
            self._ended.append((call, outcome))
            return

        def settle() -> None:
            self._settled.append((call, _reading(lambda _: outcome(), reply)))

        self._settling += 1
        threading.Thread(target=settle, daemon=True).start()

    def _release(self, connection: Connection, now: float) -> None:
        self._multi.remove_handle(connection.curl)
        self._ended_count += 1
        if connection.kept and self._quick_calls_wanted > 0:
            connection.close()
        else:
            connection.since = now
            self._free.append(connection)

    def _stop_keeping(self, quick_calls: float) -> None:
        self._quick_calls_wanted = max(self._quick_calls_wanted, quick_calls)
        self._close_kept(idle_since=inf)

    def _close_kept(self, idle_since: float) -> None:
        for connection in [one for one in self._free if one.kept and one.since < idle_since]:
            self._free.remove(connection)
            connection.close()

    def _look_after_connections(self, now: float) -> None:
        self._next_look = now + _STALL_SECONDS
        self._close_kept(idle_since=now - _IDLE_SECONDS)
        if self._quick_calls_wanted > 0:
            return
        # A single-threaded server accepts no new connection while it has a kept one.
        for connection, _, _ in self._busy.values():
            if now - connection.since > _STALL_SECONDS and connection.is_new:
                overtaken = self._ended_count - connection.ended_before > 4 * len(self._busy)
                self._stop_keeping(inf if overtaken else _QUICK_CALLS_TO_KEEP)


def _request(wire: Wire, prompt: str) -> bytes | Observation:
    try:
        return wire.request(prompt)
    except Exception as error:
        return raised(error)


def _reading(read: Callable[[HTTPReply], Outcome | Later], reply: HTTPReply) -> Outcome | Later:
    try:
        return read(reply)
    except Exception as error:
        return Observation(opening=f"the reply could not be read: {error!r}", raw=reply.text)
