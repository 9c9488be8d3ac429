"""Slowing down for a service that turns calls away."""

from bisect import bisect_left
from collections import deque
from random import Random

from gadfly_core.calls.wire import Busy

LONGEST_PAUSE = 60.0
_FIRST_SECONDS, _MOST_SECONDS = 0.25, 4.0
_FIRST_GAP, _MOST_GAP = 0.005, 8.0
_EASING = 1 / 800
_MINUTE, _JITTER = 60.0, 0.5  # a service counts a call a little after it is sent
# An allowance that refills evenly is shut for less long than a minute's, and an outage for longer.
_LEAST_SHUT_SECONDS, _MOST_SHUT_SECONDS = 5, 70
_MOST_A_MINUTE = 10_000  # past this, the refusals are too few to matter
_FIRST_TRY_SECONDS, _SHARE_FOR_TRIES = 2.0, 0.05


class Backoff:
    """Pauses while every call is refused, and spaces calls out while only some are.

    A refusal widens the gap between starts, and each start narrows it by more than the last.
    So the rate stays near a limit with few refusals, and is soon back once the limit is gone.
    """

    def __init__(self, random: Random) -> None:
        self.next_start = 0.0
        self.starts = 0
        self._random = random
        self._sent: deque[float] = deque(maxlen=_MOST_A_MINUTE)
        self._minute: MinuteLimit | None = None
        self._gap = self._probe_seconds = self._refused_since = 0.0
        self._starts_when_refused = self._in_a_row = 0

    def delay(self, failures: int) -> float:
        """The seconds to wait after so many failures in a row: doubling, with jitter."""
        seconds = _FIRST_SECONDS * (1 << min(failures - 1, 10))
        return min(seconds, _MOST_SECONDS) * self._random.uniform(0.5, 1)

    def started(self, now: float, least_gap: float) -> None:
        self.starts += 1
        self._sent.append(now)
        self.next_start = now + least_gap
        if self._minute:
            self.next_start = max(self.next_start, self._minute.started(self.starts, now))
        if gap := self._gap:
            self.next_start = max(self.next_start, now + max(gap, self._probe_seconds))
            self._probe_seconds = 0
            gap *= 1 - (self.starts - self._starts_when_refused) * _EASING
            self._gap = gap if gap > _FIRST_GAP / 50 else 0

    def refused(self, serial: int, seconds: float, now: float, busy: Busy) -> bool:
        """The call that was start number `serial` was refused after `seconds`.

        True if that is news: neither one of several that went out together, nor one of a row.
        """
        accepted = serial - self._starts_when_refused - 1
        if accepted < 0:
            self._gap = min(self._gap * 1.03, _MOST_GAP)
            return False
        is_news = accepted > 0 or not self._gap
        if is_news:
            wider = self._gap * (2 if accepted < 5 else 1.3)
            self._gap, self._in_a_row = min(max(wider, _FIRST_GAP), _MOST_GAP), 0
            self._refused_since = now
        else:
            self._in_a_row += 1
            self.next_start = now + self.delay(self._in_a_row)
        # The next call goes alone, for long enough to hear if it is refused too.
        self._starts_when_refused, self._probe_seconds = self.starts, min(2 * seconds + 0.005, 1)
        shut = now - self._refused_since
        is_shut_long = shut + (busy.seconds or 0) > _LEAST_SHUT_SECONDS
        if shut > _MOST_SHUT_SECONDS:
            self._minute = None
        elif is_shut_long and busy.is_limit and not self._minute:
            self._minute = MinuteLimit(self._sent, self._probe_seconds)
        if self._minute:
            self.next_start = max(self.next_start, self._minute.refused(serial, self.starts, now))
        return is_news


class MinuteLimit:
    """A guess at a limit on the calls `sent` in any one minute, the refused ones among them.

    To ask such a service again and again would keep it shut. So a refusal is taken to show the
    limit, and calls keep within that but for a *try* at more. Tries grow rarer while they are
    refused, and twice as bold while they are not. Both methods give the time for the next start.
    """

    def __init__(self, sent: deque[float], seconds_to_hear: float) -> None:
        self._sent, self._seconds_to_hear = sent, seconds_to_hear
        self._most, self._step, self._first_try = 1, 1, 0
        self._next_try = self._wait = 0.0

    def started(self, serial: int, now: float) -> float:
        if now < self._when_fewer_than(self._most + 1):
            self._first_try = self._first_try or serial
            self._most, self._step = self._most + self._step, 2 * self._step
            self._next_try = now + self._seconds_to_hear
        return min(self._when_fewer_than(self._most), self._next_try)

    def refused(self, serial: int, last_serial: int, now: float) -> float:
        if serial == self._first_try:
            self._most -= self._step - 1
            self._wait = min(2 * self._wait, _MINUTE / (_SHARE_FOR_TRIES * self._most))
        else:
            at = max(len(self._sent) - 1 - (last_serial - serial), 0)
            self._most = max(at - bisect_left(self._sent, self._sent[at] - _MINUTE + _JITTER), 1)
            self._wait = _FIRST_TRY_SECONDS
        self._step, self._first_try, self._next_try = 1, 0, now + self._wait
        return min(self._when_fewer_than(self._most), self._next_try)

    def _when_fewer_than(self, calls: int) -> float:
        return self._sent[-calls] + _MINUTE + _JITTER if calls <= len(self._sent) else 0
