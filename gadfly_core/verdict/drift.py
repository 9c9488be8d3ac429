"""Whether an answer comes as often as it did when it was kept: the tests of a gate.

The kept calls cannot be added to, so these use Fisher's exact test, which needs the fewest. It is
not valid at every look, and so a gate looks only when its calls have doubled. The tests sum every
path of answers, to show that the risk holds.
"""

from enum import Enum, auto
from functools import lru_cache
from itertools import count
from math import ceil, exp, lgamma
from typing import NamedTuple

from gadfly_core.verdict.statistics import RULED_OUT, Rate, evidence_above, evidence_below, shown

RISK = 0.01  # that a gate fails by chance, over all its cases
FALL = 0.4  # the fall in a rate that passing rules out, unless the user names an effect
_MOST_CALLS, _MOST_KEPT, _LOOKS = 128, 60, 5  # for that fall
# A cut matters if it leaves less than this share of the rate.
_NEARLY_ALL = 0.9


class Drift(Enum):
    HELD = auto()
    CHANGED = auto()
    OPEN = auto()


class DriftTest(NamedTuple):
    """The tests for each of so many `cases`, where passing is to rule out this `fall`."""

    cases: int
    fall: float = FALL

    @property
    def most_calls(self) -> int:
        return _MOST_CALLS * self._scale

    def of_answer(self, kept: Rate, now: Rate) -> Drift:
        """The answer held if the `fall` is ruled out, and changed if any fall is shown."""
        if shown(evidence_above(now, max(kept.share - self.fall, 0.05)), RULED_OUT):
            return Drift.HELD
        return Drift.CHANGED if chance_of_fall(kept, now) <= self._risk else Drift.OPEN

    def of_resting(self, whole: float, kept: Rate, now: Rate) -> Drift:
        """For the calls without a line. `whole` is the share that gives the answer with it."""
        ceiling = max(whole * _NEARLY_ALL, 0.05)
        if shown(evidence_below(now, ceiling), RULED_OUT):
            return Drift.HELD
        has_risen = now.share >= ceiling and chance_of_fall(now, kept) <= self._risk
        return Drift.CHANGED if has_risen else Drift.OPEN

    def calls_to_hold(self, kept: Rate) -> int:
        """The first batch: as many as pass if all give the answer."""
        return next(n for n in count(1) if self.of_answer(kept, Rate(n, n)) is Drift.HELD)

    def calls_to_keep(self, rate: Rate) -> int:
        """The fewest more calls to make now, for a later gate to show about the `fall`."""

        def is_enough(kept: Rate) -> bool:
            share = max(min(kept.share - 7 / 8 * self.fall, 1 - 9 / 8 * self.fall), 0)
            fallen = Rate(round(share * self.most_calls), self.most_calls)
            return kept.of >= _MOST_KEPT * self._scale or chance_of_fall(kept, fallen) <= self._risk

        return next(n for n in count(0, self._scale) if is_enough(rate.plus(Rate(n, n))))

    @property
    def _scale(self) -> int:
        """The calls that it takes to tell a fall grow as the inverse square of its size."""
        return ceil(round((FALL / self.fall) ** 2, 6))

    @property
    def _risk(self) -> float:
        """What each look may risk. A lock adds to that, as it stops asking once it has enough."""
        return RISK / max(self.cases, 1) / (_LOOKS * self._scale.bit_length())


def differ(kept: Rate, now: Rate) -> bool:
    """Whether the counts bear out a verdict that differs. Alone, it is too weak for many cases."""
    return min(chance_of_fall(kept, now), chance_of_fall(now, kept)) <= RISK


@lru_cache(maxsize=65536)
def chance_of_fall(before: Rate, after: Rate) -> float:
    """Of so great a fall or a greater one, if both had one rate."""
    usual, calls = before.plus(after)
    every = _log_ways(calls, after.of)
    return sum(
        exp(_log_ways(usual, n) + _log_ways(calls - usual, after.of - n) - every)
        for n in range(max(after.of - calls + usual, 0), after.usual + 1)
    )


def _log_ways(among: int, chosen: int) -> float:
    return lgamma(among + 1) - lgamma(chosen + 1) - lgamma(among - chosen + 1)
