"""How many calls a service gets at once."""

from collections import deque
from collections.abc import Collection

MOST_AUTO = 64
_GAIN = 4
_QUICK_SECONDS = 0.005
_TURNS_TO_QUEUE = 15
_LEAST_STAGGER, _MOST_STAGGER = 0.0002, 0.0005
_OWN_SECONDS_A_CALL = 0.00003  # what each call in flight adds to the others' time, on our side
# A lost call adds 1 to the trouble, and one that will be tried again less. Each answer fades it.
_TROUBLE_TO_NARROW, _RETRIED_TROUBLE, _FADING, _TRIES_TO_NARROW = 2.2, 0.5, 0.85, 3
_FIRST_ROUNDS, _MOST_ROUNDS = 2, 512


class Concurrency:
    """A fixed limit, or one that follows what the service can do now.

    A call's *place* is the number in flight when it started, itself included. One that is answered
    as soon as a lone call shows that the service is at least that wide, and one that takes twice
    as long that it is half as wide. The limit is four times the width, which keeps every slot
    busy and finds more slots within a few calls' time. It is never more than the service has
    been seen to get through before the deadline, so one that takes a call at a time loses none.

    With a timeout of only a few calls' time, no second call could ever be risked. So one that may
    have to queue gets at least `queued_timeout`.

    Calls that start together end together, and then wait their turn to be read and replaced while
    their slots stand idle. So HTTP calls start `stagger` seconds apart.
    """

    def __init__(self, fixed: int | None) -> None:
        self.limit = self._wanted = fixed or 1
        self.auto = fixed is None
        self.ceiling = Ceiling()
        self.queued_timeout = self.stagger = 0.0
        self._unqueued: deque[float] = deque(maxlen=9)  # seconds, of calls that had a slot at once
        self._sure_width, self._measured_since = 1, 0.0
        self._late_widths: list[float] = []
        self._spacings: deque[float] = deque(maxlen=12)  # seconds between answers
        self._last_end = self._longest_spacing = 0.0
        self._trouble = _TROUBLE_TO_NARROW  # nothing shows yet that it can take two at once

    def answered(self, start: float, now: float, place: int, others: int, timeout: float) -> None:
        """Learn from an answer. `others` are the calls that are still in flight."""
        seconds, self._trouble = now - start, self._trouble * _FADING
        theirs = max(seconds - (place - 1) * _OWN_SECONDS_A_CALL, 1e-9)
        if theirs < _QUICK_SECONDS and self.limit == MOST_AUTO:
            self.stagger = 0
            return  # no queue to speak of, and at such rates the sums below would slow the run
        if len(self._spacings) == 1 and self._spacings[0] > 2 * seconds:
            # A first call may have had to load the model.
            self._spacings.clear()
            self._unqueued.clear()
            self._longest_spacing = 0
        if 2 * (others + 1) > self.limit:  # else the spacing is ours, not the service's
            self._spacings.append(spacing := now - max(self._last_end, start))
            self._longest_spacing = max(spacing, self._longest_spacing * (1 - self.limit / 400))
        self._last_end = now
        if start >= self._measured_since:
            self._measure(theirs, place, now)
        self.ceiling.answered(place)
        deadline = max(timeout, self.queued_timeout)
        self.limit = max(min(self._wanted, self._in_time(deadline), self.ceiling.most), 1)

    def is_quick(self, seconds: float) -> bool:
        """Whether this may be too soon for the service to have done the work."""
        return not self._unqueued or seconds < _median(self._unqueued) / 2

    def failed(self, others: int, *, alone: bool, tries: int, is_lost: bool) -> None:
        """Learn from a failure that the calls beside it may have caused."""
        self._trouble += 1 if is_lost else _RETRIED_TROUBLE
        if alone:
            self.ceiling = Ceiling()
        elif self._trouble > _TROUBLE_TO_NARROW or tries >= _TRIES_TO_NARROW or self.ceiling.trying:
            self.narrow(others, costly=is_lost)

    def narrow(self, most: int, *, costly: bool) -> None:
        if self.auto:
            self.ceiling.lower(max(most, 1), costly)
            self.limit = min(self.limit, self.ceiling.most)
            if costly:  # or one lucky trial above the ceiling would lose a full width of calls
                self._wanted = min(self._wanted, self.ceiling.most)

    def _measure(self, seconds: float, place: int, now: float) -> None:
        if place <= max(self._sure_width, self._wanted / _GAIN) or not self._unqueued:
            self._unqueued.append(seconds)
        lone = _median(self._unqueued)
        width, self.queued_timeout = place * min(lone / seconds, 1), _TURNS_TO_QUEUE * lone
        stagger = lone / MOST_AUTO / 2
        self.stagger = min(stagger, _MOST_STAGGER) if stagger > _LEAST_STAGGER else 0
        if _GAIN * width >= place:
            self._late_widths.clear()
            self._wanted = max(self._wanted, min(round(_GAIN * width), MOST_AUTO))
            return
        self._late_widths.append(width)
        if len(self._late_widths) >= max(self.limit, 2):
            # Either calls queue or each has grown slower. Letting the queue drain shows which.
            self._wanted = self._sure_width = max(round(_median(self._late_widths)), 1)
            self._measured_since = now
            self._late_widths.clear()
            self._unqueued.clear()

    def _in_time(self, deadline: float) -> int:
        """How many calls would be answered before the deadline, with room for chance."""
        if not (spacings := self._spacings):
            return self.limit
        mean = sum(spacings) / len(spacings)
        spare = deadline - min(3 * max(self._longest_spacing - mean, 0), deadline / 2)
        each = mean * 1.5 * (1 + 1 / len(spacings))
        if spare > 2 * MOST_AUTO * each:
            return MOST_AUTO
        # A queue as long as the service is wide keeps it busy. A longer one is worth less risk.
        enough = 2 * _median(self._unqueued or [0]) / mean if len(spacings) > 4 else MOST_AUTO
        return int(min(spare / each, max(spare / each / 2, enough)))


class Ceiling:
    """The most calls at once that a service takes without failing.

    After some rounds of answers one more is tried, and if it is answered the ceiling goes.
    The wait grows each time that it has to come back.
    """

    def __init__(self) -> None:
        self.most = MOST_AUTO
        self._holds = self.trying = False
        self._rounds = _FIRST_ROUNDS
        self._answers = 0

    def is_tried(self, place: int) -> bool:
        return self.trying and place >= self.most

    def lower(self, most: int, costly: bool) -> None:
        if self.trying or (costly and not self._holds and self._answers):
            self._rounds = min(self._rounds * (16 if costly and self.trying else 4), _MOST_ROUNDS)
        self.most, self._holds, self.trying, self._answers = min(most, self.most), True, False, 0

    def answered(self, place: int) -> None:
        if self.is_tried(place):
            self.most, self._holds, self.trying, self._answers = MOST_AUTO, False, False, 1
        elif self._holds and not self.trying:
            self._answers += 1
            if self._answers >= self._rounds * self.most:
                self.most, self.trying = min(self.most + 1, MOST_AUTO), True
        elif self._answers and not self._holds:
            # It went lately. If it is not needed again for a good while, forget it.
            self._answers += 1
            if self._answers > 4 * MOST_AUTO:
                self._rounds, self._answers = _FIRST_ROUNDS, 0


def _median(values: Collection[float]) -> float:
    return sorted(values)[(len(values) - 1) // 2]
