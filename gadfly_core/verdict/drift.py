"""Whether an answer comes as often as it did when it was kept: the tests of a gate.

The kept calls cannot be added to, so these use Fisher's exact test, which needs the fewest. It is
not valid at every look, and so a gate looks only when its calls have doubled. The tests sum every
path of answers, to show that the risk holds.
"""

from enum import Enum, auto
from functools import lru_cache
from itertools import count
from math import comb

from gadfly_core.verdict.statistics import RULED_OUT, Rate, evidence_above, evidence_below, shown

RISK = 0.01  # that a gate fails by chance, over all its cases
FALL = 0.4  # the fall in a rate that passing rules out
MOST_CALLS, _MOST_KEPT = 128, 60
# A cut matters if it leaves less than this share of the rate.
_NEARLY_ALL = 0.9
_ABOUT_HALF = 0.55


class Drift(Enum):
    HELD = auto()
    CHANGED = auto()
    OPEN = auto()


def risk_for(cases: int) -> float:
    """What each look may risk. There are several, and a lock stops asking once it has enough."""
    return RISK / max(cases, 1) / 5


def answer_drift(kept: Rate, now: Rate, risk: float) -> Drift:
    """The answer held if a fall of `FALL` is ruled out, and changed if any fall is shown."""
    if shown(evidence_above(now, max(kept.share - FALL, 0.05)), RULED_OUT):
        return Drift.HELD
    return Drift.CHANGED if chance_of_fall(kept, now) <= risk else Drift.OPEN


def resting_drift(whole: float, kept: Rate, now: Rate, risk: float) -> Drift:
    """For the calls without a line. `whole` is the share that gives the answer with it."""
    ceiling = max(whole * _NEARLY_ALL, 0.05)
    if shown(evidence_below(now, ceiling), RULED_OUT):
        return Drift.HELD
    has_risen = now.share >= ceiling and chance_of_fall(now, kept) <= risk
    return Drift.CHANGED if has_risen else Drift.OPEN


def differ(kept: Rate, now: Rate) -> bool:
    """Whether the counts bear out a verdict that differs. Alone, it is too weak for many cases."""
    return min(chance_of_fall(kept, now), chance_of_fall(now, kept)) <= RISK


@lru_cache(maxsize=256)
def calls_to_hold(kept: Rate) -> int:
    """The first batch: as many as pass if all give the answer."""
    return next(n for n in count(1) if answer_drift(kept, Rate(n, n), 0) is Drift.HELD)


def calls_to_keep(rate: Rate, risk: float) -> int:
    """The fewest more calls to make now, for a later gate to show a fall of `FALL`, or to half."""

    def is_enough(kept: Rate) -> bool:
        share = min(max(kept.share - FALL + 0.05, 0), _ABOUT_HALF)
        fallen = Rate(round(share * MOST_CALLS), MOST_CALLS)
        return kept.of >= _MOST_KEPT or chance_of_fall(kept, fallen) <= risk

    return next(n for n in count() if is_enough(rate.plus(Rate(n, n))))


@lru_cache(maxsize=65536)
def chance_of_fall(before: Rate, after: Rate) -> float:
    """Of so great a fall or a greater one, if both had one rate."""
    usual, calls = before.plus(after)
    ways = (comb(usual, n) * comb(calls - usual, after.of - n) for n in range(after.usual + 1))
    return sum(ways) / comb(calls, after.of)
