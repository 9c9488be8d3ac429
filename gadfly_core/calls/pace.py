"""When a service may next be called: its rate limits, and pauses that it asks for."""

import re
import threading
from collections import deque
from collections.abc import Iterable
from math import ceil, inf
from typing import NamedTuple

_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600}
_RATE = re.compile(r"\s*(\d{1,9}(?:\.\d+)?)\s*/\s*(s|sec|second|m|min|minute|h|hour)\s*", re.I)
_ARRIVAL_SHARE = 0.03


class RateLimit(NamedTuple):
    """At most `calls` in any `seconds`."""

    calls: int
    seconds: float

    @classmethod
    def parse(cls, text: str) -> "RateLimit":
        """Read `20/s`, `600/m` or `1000/h`. Anything else is a `ValueError(fault, remedy)`."""
        match = _RATE.fullmatch(text)
        if not match or not (calls := float(match[1])):
            raise ValueError(f"{text!r} is not a rate", "Write such as 20/s or 600/m.")
        seconds = _UNIT_SECONDS[match[2][0].lower()]
        whole = max(int(calls), 1)
        return cls(whole, seconds * whole / calls)

    def split(self, parts: int) -> "RateLimit":
        """The rate for each of `parts` callers that must keep this one between them."""
        if self.calls >= parts:
            return RateLimit(self.calls // parts, self.seconds)
        return RateLimit(1, self.seconds * ceil(parts / self.calls))


Stamp = list[float]


class Pace:
    """Sliding windows over the calls made to one service. Times are `time.monotonic()`.

    A service counts a call when it arrives, which is some time after it is sent. So a call
    stays in a window as if it arrived when it ended, or 3% of the window late if that is sooner.
    """

    def __init__(self) -> None:
        self.rates: set[RateLimit] = set()
        self.paused_until = 0.0
        self._stamps: deque[Stamp] = deque(maxlen=0)
        self._lock = threading.Lock()

    def limit(self, rates: Iterable[RateLimit]) -> None:
        """Keep these rates as well as those already set."""
        if new := set(rates) - self.rates:
            with self._lock:
                self.rates |= new
                self._stamps = deque(self._stamps, max(rate.calls for rate in self.rates))

    @property
    def window(self) -> int:
        """How many calls the rates look back over."""
        return self._stamps.maxlen or 0

    def pause(self, until: float) -> None:
        self.paused_until = max(self.paused_until, until)

    def inherit(self, moments: Iterable[float]) -> None:
        """Count calls that another process made, each no later than its moment."""
        self._stamps.extend([moment, moment] for moment in sorted(moments))

    def next_start(self) -> float:
        earliest = self.paused_until
        for calls, seconds in self.rates:
            if len(self._stamps) >= calls:
                sent, ended = self._stamps[-calls]
                earliest = max(earliest, min(ended, sent + seconds * _ARRIVAL_SHARE) + seconds)
        return earliest

    def start(self, now: float) -> Stamp | None:
        """Count a call if one may start now. Set the stamp's second item when the call ends."""
        stamp = [now, inf]
        if not self.rates:
            return stamp if now >= self.paused_until else None
        with self._lock:
            if now < self.next_start():
                return None
            self._stamps.append(stamp)
        return stamp
