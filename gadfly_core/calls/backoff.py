"""Slowing down for a service that turns calls away."""

from random import Random

LONGEST_PAUSE = 60.0
_FIRST_SECONDS, _MOST_SECONDS = 0.25, 4.0
_FIRST_GAP, _MOST_GAP = 0.005, 8.0
_EASING = 1 / 800


class Backoff:
    """Pauses while every call is refused, and spaces calls out while only some are.

    A refusal widens the gap between starts, and each start narrows it by more than the last.
    So the rate stays near a limit with few refusals, and is soon back once the limit is gone.
    """

    def __init__(self, random: Random) -> None:
        self.next_start = 0.0
        self.starts = 0
        self._random = random
        self._gap = self._probe_seconds = 0.0
        self._starts_when_refused = self._in_a_row = 0

    def delay(self, failures: int) -> float:
        """The seconds to wait after so many failures in a row: doubling, with jitter."""
        seconds = _FIRST_SECONDS * (1 << min(failures - 1, 10))
        return min(seconds, _MOST_SECONDS) * self._random.uniform(0.5, 1)

    def started(self, now: float) -> None:
        self.starts += 1
        if gap := self._gap:
            self.next_start, self._probe_seconds = now + max(gap, self._probe_seconds), 0
            gap *= 1 - (self.starts - self._starts_when_refused) * _EASING
            self._gap = gap if gap > _FIRST_GAP / 50 else 0

    def refused(self, serial: int, seconds: float, now: float) -> bool:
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
        else:
            self._in_a_row += 1
            self.next_start = now + self.delay(self._in_a_row)
        # The next call goes alone, for long enough to hear if it is refused too.
        self._starts_when_refused, self._probe_seconds = self.starts, min(2 * seconds + 0.005, 1)
        return is_news
