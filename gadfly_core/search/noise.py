"""The ways that a case's rate may behave under cuts, and how common each is.

These chances only steer the search. No claim rests on them: claims are tested on fresh calls.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import product
from operator import mul
from typing import NamedTuple

# The rates of a case that has no usual answer, and of one whose first answer was a stray.
TORN, STRAY = 0.5, 0.05
# First guesses at how common each rate is. They weigh as much as a few searched cases.
_WHOLE = {0.985: 0.68, 0.9: 0.12, 0.75: 0.12, TORN: 0.08, STRAY: 0.04}
_FADE = {0.0: 0.76, 0.22: 0.16, 0.45: 0.08}
_WITHOUT = {0.03: 0.6, 0.22: 0.14, 0.45: 0.18, 0.68: 0.08}
_GUESSES_WORTH = 4, 1, 4  # a fade is the model's own, so one case says much of the next
_LINE_ODDS = {TORN: 0.1, STRAY: 0}  # of such a case's having a line, beside any other's
_NEVER = 1e-6


class Behaviour(NamedTuple):
    """The rate of the usual answer: on the `whole` document, and `without` a line it rests on.

    `fade` is the share of it that is lost as all other lines go, as happens to small models.
    """

    whole: float
    fade: float
    without: float

    def holding(self, share_cut: float) -> float:
        """The rate when this share of the document is cut, and no line that it rests on."""
        return self.whole * (1 - self.fade * share_cut)


def _can_be_found(behaviour: Behaviour, effect: float) -> bool:
    """In a case that often misses anyway, a slight fall would take hundreds of calls to place."""
    least = min(0.9 * effect, 0.25) + (max(_WHOLE) - behaviour.whole) / 2
    return behaviour.whole - behaviour.without >= least or behaviour.without == min(_WITHOUT)


class Noise:
    """How common each behaviour is, learned from the cases that have been searched.

    `effect` is the least fall worth finding, or None if the model never varies. `chances` weighs
    each behaviour in a case that rests on no line, and `with_a_line` in one that does.
    """

    def __init__(self, effect: float | None) -> None:
        guesses = [{1 - _NEVER: 1.0}, {0.0: 1.0}, {_NEVER: 1.0}]
        if effect:
            slight = {max(_WHOLE) - effect: 0.08} if 1 - effect > max(_WITHOUT) + 0.05 else {}
            guesses = [_WHOLE, _FADE, _WITHOUT | slight]
        every = map(Behaviour._make, product(*guesses))
        self.behaviours = [one for one in every if _can_be_found(one, effect or 1)]
        pairs = zip(guesses, _GUESSES_WORTH, strict=True)
        self._counts = [{rate: worth * one[rate] for rate in one} for one, worth in pairs]
        self.learn(())

    def learn(self, cases: Iterable[Sequence[float]]) -> None:
        """Count cases, each with its chance of every behaviour."""
        for chances in cases:
            for behaviour, chance in zip(self.behaviours, chances, strict=True):
                for counts, rate in zip(self._counts, behaviour, strict=True):
                    counts[rate] += chance
        wholes, fades, withouts = self._counts
        possible: dict[tuple[float, float], float] = defaultdict(float)
        for one in self.behaviours:
            possible[one.whole, one.fade] += withouts[one.without]
        self.chances = [
            wholes[whole] * fades[fade] * withouts[without] / possible[whole, fade]
            for whole, fade, without in self.behaviours
        ]
        odds = (_LINE_ODDS.get(one.whole, 1) for one in self.behaviours)
        self.with_a_line = list(map(mul, self.chances, odds))
