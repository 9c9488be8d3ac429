"""Binary search on answers that may be wrong, at rates that are not known.

It keeps a chance for each place that the line may have, with each way that the rates may behave,
and asks what will tell it most (after Horstein's method). With no noise that is plain halving.
"""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate
from math import exp, log, log2
from operator import mul
from typing import NamedTuple

from gadfly_core.search.noise import TORN, Noise
from gadfly_core.verdict.statistics import Rate

_BACKED_UP = 0.12  # the chance that a line has a later one to stand in for it
_TAIL = 0.08  # of the line's chance, what a narrow cut leaves out at each end
_NEGLIGIBLE = 1e-4


class Question(NamedTuple):
    """Does the answer move if the places from `start` up to `end` are cut?"""

    start: int
    end: int


NO_CUT = Question(0, 0)


class Suspect(NamedTuple):
    """That the line is at one of the places from `start` up to `end`.

    It is `backed_up` if the answer moves only when all later places go too.
    """

    start: int
    end: int
    backed_up: bool = False


NO_LINE = Suspect(-1, 0)


class Posterior:
    """Which place the answer rests on, if any, and how its rate behaves.

    Beforehand, places are as likely as their `weights`, and `no_line` is the chance of none.
    """

    def __init__(self, weights: Iterable[float], noise: Noise, no_line: float) -> None:
        self._sums = array("d", accumulate(weights, initial=0))
        self.size = size = len(self._sums) - 1
        self._behaviours, self._withouts = (
            noise.behaviours,
            [one.without for one in noise.behaviours],
        )
        weighed = {NO_LINE: _scaled(noise.chances, no_line)}
        if size:
            line, last = Suspect(0, size), size - 1  # no place is later than the last
            others = (1 - no_line) * self._share(line, 0, last)
            shares = {
                Suspect(0, last): others * (1 - _BACKED_UP),
                Suspect(0, last, backed_up=True): others * _BACKED_UP,
                Suspect(last, size): 1 - no_line - others,
            }
            weighed |= {one: _scaled(noise.with_a_line, shares[one]) for one in shares if one.end}
        self._keep(weighed)

    @property
    def behaviour_chances(self) -> list[float]:
        return list(map(sum, zip(*self._chances.values(), strict=True)))

    @property
    def torn(self) -> float:
        """The chance that the case has no usual answer, and no line."""
        return _dot(self._chances[NO_LINE], (one.whole <= TORN for one in self._behaviours))

    @property
    def rates(self) -> tuple[float, float]:
        """Those that the case is thought to have on the whole document, and without its line."""
        chances = self.behaviour_chances
        return _dot(chances, self._holding(0)), _dot(chances, self._withouts)

    def likeliest(self) -> tuple[Suspect, float]:
        """One place, or no line, with its chance."""
        best = NO_LINE, self._totals[NO_LINE]
        for one, chance in self._totals.items():
            if chance > best[1]:
                at = self._place_within(one, 0.5)
                if (chance := chance * self._share(one, at, at + 1)) > best[1]:
                    best = Suspect(at, at + 1, one.backed_up), chance
        return best

    def learn(self, question: Question, rate: Rate, share_cut: float) -> None:
        """Count new answers to a cut that takes this share of the document."""
        if not rate.of:
            return
        for edge in question:
            self._divide_at(edge)
        logs = [_log_fits(rate, one) for one in (self._holding(share_cut), self._withouts)]
        best = max(logs[0] if question == NO_CUT else logs[0] + logs[1])
        fits = [[exp(max(one - best, -30)) for one in own] for own in logs]
        after = {
            one: list(map(mul, chances, fits[self._hit(one, question) > 0]))
            for one, chances in self._chances.items()
        }
        self._keep(after)

    def questions(self, holding: float) -> set[Question]:
        """Those worth weighing, to leave about this chance that the answer holds.

        Some take it that there is a line, since only they can tell a slight fall from a fade.
        """
        none, size = self._totals[NO_LINE], self.size
        shares = _TAIL, holding, 1 - _TAIL, max(holding - none, 0) / (1 - none or 1)
        low, middle, high, start = self._places_at(shares)
        ranges = [(at + after, size) for at in (start, middle) for after in (0, 1)]
        ranges += [(low, middle + 1), (middle, high + 1), (low, high + 1), (middle, middle + 1)]
        return {Question(start, end) for start, end in ranges if start < end}

    def information(self, question: Question, share_cut: float) -> float:
        """The bits that one answer is expected to tell of the place."""
        holding, rate, doubt, total = self._holding(share_cut), 0.0, 0.0, 0.0
        for one, chance in self._totals.items():
            if chance > _NEGLIGIBLE:
                total, hit = total + chance, self._hit(one, question)
                for part, rates in ((hit, self._withouts), (1 - hit, holding)):
                    if part:
                        joint = _dot(self._chances[one], rates)
                        rate += part * joint
                        doubt += part * chance * entropy(joint / chance)
        return round(entropy(rate / total) - doubt / total, 9)

    def _keep(self, weights: dict[Suspect, list[float]]) -> None:
        scale = 1 / sum(map(sum, weights.values()))
        self._chances = {one: _scaled(own, scale) for one, own in weights.items()}
        self._totals = {one: sum(own) for one, own in self._chances.items()}

    def _holding(self, share_cut: float) -> list[float]:
        return [whole * (1 - fade * share_cut) for whole, fade, _ in self._behaviours]

    def _hit(self, suspect: Suspect, question: Question) -> float:
        """Of the suspect's chance, the part in which this cut moves the answer."""
        return (
            0 if suspect.backed_up and question.end < self.size else self._share(suspect, *question)
        )

    def _places_at(self, shares: Iterable[float]) -> list[int]:
        """If there is a line, the places that have these shares of its chance before them."""
        ranges = defaultdict[Suspect, float](float)
        for one in sorted(self._totals)[1:]:
            ranges[Suspect(one.start, one.end)] += self._totals[one]
        suspects, sums = list(ranges), list(accumulate(ranges.values(), initial=0))
        places = []
        for before in (share * sums[-1] for share in shares):
            at = bisect_left(sums, before, 1, len(suspects)) - 1
            within = (before - sums[at]) / (ranges[suspects[at]] or 1)
            places.append(self._place_within(suspects[at], within))
        return places

    def _divide_at(self, edge: int) -> None:
        for one in [one for one in self._chances if one.start < edge < one.end]:
            chances, share = self._chances.pop(one), self._share(one, one.start, edge)
            self._chances[one._replace(end=edge)] = _scaled(chances, share)
            self._chances[one._replace(start=edge)] = _scaled(chances, 1 - share)

    def _share(self, suspect: Suspect, start: int, end: int) -> float:
        """Of the suspect's chance, the part that lies between these places."""
        start, end, sums = max(start, suspect.start), min(end, suspect.end), self._sums
        if start >= end:
            return 0
        return (sums[end] - sums[start]) / (sums[suspect.end] - sums[suspect.start])

    def _place_within(self, suspect: Suspect, share: float) -> int:
        start, end, _ = suspect
        low, high = self._sums[start], self._sums[end]
        return bisect_left(self._sums, low + share * (high - low), start + 1, end) - 1


def entropy(chance: float) -> float:
    return -chance * log2(chance) - (1 - chance) * log2(1 - chance)


def _log_fits(rate: Rate, chances: Iterable[float]) -> list[float]:
    usual, others = rate.usual, rate.of - rate.usual
    return [usual * log(chance) + others * log(1 - chance) for chance in chances]


def _dot(first: Iterable[float], second: Iterable[float]) -> float:
    return sum(map(mul, first, second), 0.0)


def _scaled(chances: Iterable[float], factor: float) -> list[float]:
    return [chance * factor for chance in chances]
