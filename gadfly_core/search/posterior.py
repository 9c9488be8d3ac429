"""Binary search on answers that may be wrong, at rates that are not known.

It keeps a chance for each place that the line may have, with each way that the rates may behave,
and asks what will tell it most (after Horstein's method). With no noise that is plain halving.
It cuts from a place to the end, so that a prompt cache already holds all that is sent.
"""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate
from math import exp, log, log2
from operator import mul
from typing import NamedTuple

from gadfly_core.search.noise import TORN, Behaviour
from gadfly_core.verdict.statistics import Rate

_BACKED_UP = 0.12  # the chance that a line has a later one to stand in for it
_WORTH_CUTTING_ALONE = 0.4  # such a prompt is not in the cache


class PlaceCut(NamedTuple):
    """Does the answer move if this place is cut: `alone`, or with all that follow?"""

    place: int
    alone: bool = False


class Suspect(NamedTuple):
    """That the line is at one of the places from `start` up to `end`.

    It is `backed_up` if the answer moves only when later places go too.
    """

    start: int
    end: int
    backed_up: bool = False

    def is_hit_by(self, question: PlaceCut | None) -> bool:
        if question and question.alone:
            return self.start == question.place and not self.backed_up
        return question is not None and self.start >= question.place


NO_LINE = Suspect(-1, 0)


class Posterior:
    """Which place the answer rests on, if any, and how its rate behaves.

    Beforehand, places are as likely as their `weights`, and `no_line` is the chance of none.
    A question of None stands for a cut that takes no place, such as the whole document.
    """

    def __init__(
        self,
        weights: Iterable[float],
        behaviours: Sequence[Behaviour],
        chances: Sequence[float],
        no_line: float,
    ) -> None:
        self._sums = array("d", accumulate(weights, initial=0))
        self._size = len(self._sums) - 1
        self._behaviours = behaviours
        nones = [1 if one.whole <= TORN else no_line for one in behaviours]
        self._chances = {
            NO_LINE: list(map(mul, chances, nones)),
            Suspect(0, self._size): list(map(mul, chances, (1 - none for none in nones))),
        }
        self._cut_alone = {self._size - 1}

    @property
    def behaviour_chances(self) -> list[float]:
        return list(map(sum, zip(*self._chances.values(), strict=True)))

    @property
    def torn(self) -> float:
        """The chance that the case has no usual answer."""
        pairs = zip(self._behaviours, self._chances[NO_LINE], strict=True)
        return sum(chance for one, chance in pairs if one.whole <= TORN)

    @property
    def whole(self) -> float:
        """The rate that the case is thought to have on the whole document."""
        return sum(map(mul, self.behaviour_chances, (one.whole for one in self._behaviours)), 0.0)

    @property
    def fall(self) -> float:
        """How far the rate is thought to fall without the line."""
        falls = (one.whole - one.without for one in self._behaviours)
        return sum(map(mul, self.behaviour_chances, falls), 0.0)

    @property
    def clarity(self) -> float:
        """The bits that one answer is thought to tell, of a question with even odds."""
        whole = self.whole
        without = whole - self.fall
        return _entropy((whole + without) / 2) - (_entropy(whole) + _entropy(without)) / 2

    def likeliest(self) -> tuple[Suspect, float]:
        """One place, or no line, with its chance."""
        none = NO_LINE, sum(self._chances[NO_LINE])
        return max(none, self._likeliest_place(), key=lambda pair: pair[1])

    def was_cut_alone(self, place: int) -> bool:
        return place in self._cut_alone

    def learn(self, question: PlaceCut | None, rate: Rate, share_cut: float) -> None:
        """Count new answers to a cut that takes this share of the document."""
        if question:
            self._tell_apart(question)
        holds = [_log_fit(rate, one.holding(share_cut)) for one in self._behaviours]
        moves = [_log_fit(rate, one.without) for one in self._behaviours]
        best = max(holds + moves if question else holds)
        fits = [[exp(max(one - best, -30)) for one in logs] for logs in (holds, moves)]
        after = {
            one: list(map(mul, chances, fits[one.is_hit_by(question)]))
            for one, chances in self._chances.items()
        }
        total = sum(map(sum, after.values()))
        self._chances = {one: [part / total for part in parts] for one, parts in after.items()}

    def questions(self, holding: float) -> list[PlaceCut]:
        """Those worth weighing, to leave about this chance that the answer holds.

        Some take it that there is a line, since only they can tell a slight fall from a fade.
        """
        none, (best, chance) = sum(self._chances[NO_LINE]), self._likeliest_place()
        middles = map(self._place_at, (holding, none + holding * (1 - none)))
        places = sorted({at + after for at in middles for after in (0, 1)} - {self._size})
        is_lone = chance >= _WORTH_CUTTING_ALONE * (1 - none) and best.end < self._size
        return [PlaceCut(best.start, alone=True)] * is_lone + list(map(PlaceCut, places))

    def information(self, question: PlaceCut | None, share_cut: float) -> float:
        """The bits that one answer is expected to tell."""
        rate = doubt = 0.0
        chances = zip(self._behaviours, self.behaviour_chances, self._hit(question), strict=True)
        for one, chance, hit in chances:
            holding = one.holding(share_cut)
            rate += (chance - hit) * holding + hit * one.without
            doubt += (chance - hit) * _entropy(holding) + hit * _entropy(one.without)
        return round(_entropy(rate) - doubt, 9)

    def _likeliest_place(self) -> tuple[Suspect, float]:
        best = Suspect(0, 1), 0.0
        for one, chances in self._chances.items():
            if one != NO_LINE and (chance := sum(chances)) > best[1]:
                at = self._place_within(one, 0.5)
                if (chance := chance * self._share(one, at, at + 1)) > best[1]:
                    best = Suspect(at, at + 1, one.backed_up), chance
        return best

    def _place_at(self, before: float) -> int:
        """The place that has this much of the chance before it. No line comes first of all."""
        for one in sorted(self._chances):
            if (chance := sum(self._chances[one])) >= before:
                break
            before -= chance
        return 0 if one == NO_LINE else self._place_within(one, before / (chance or 1))

    def _hit(self, question: PlaceCut | None) -> list[float]:
        """With each behaviour, the chance that the question's cut moves the answer."""
        hit = [0.0] * len(self._behaviours)
        if question:
            place, alone = question
            enough = 1 - _BACKED_UP if alone and place not in self._cut_alone else 1
            for one, chances in self._chances.items():
                share = self._share(one, place, place + 1 if alone else self._size) * enough
                if share and not (alone and one.backed_up):
                    hit = [old + share * new for old, new in zip(hit, chances, strict=True)]
        return hit

    def _tell_apart(self, question: PlaceCut) -> None:
        """Divide each suspect that the question hits only in part."""
        place = question.place
        for at in (place, place + 1) if question.alone else (place,):
            for one in [one for one in self._chances if one.start < at < one.end]:
                share = self._share(one, one.start, at)
                self._divide(one, share, Suspect(one.start, at), Suspect(at, one.end))
        if question.alone and place not in self._cut_alone:
            self._cut_alone.add(place)
            one = Suspect(place, place + 1)
            self._divide(one, _BACKED_UP, one._replace(backed_up=True), one)

    def _divide(self, suspect: Suspect, share: float, part: Suspect, rest: Suspect) -> None:
        chances = self._chances.pop(suspect)
        self._chances[part] = [share * chance for chance in chances]
        self._chances[rest] = [(1 - share) * chance for chance in chances]

    def _share(self, suspect: Suspect, start: int, end: int) -> float:
        """Of the suspect's chance, the part that lies between these places."""
        start, end, sums = max(start, suspect.start), min(end, suspect.end), self._sums
        if start >= end:
            return 0
        return (sums[end] - sums[start]) / (sums[suspect.end] - sums[suspect.start])

    def _place_within(self, suspect: Suspect, share: float) -> int:
        low, high = self._sums[suspect.start], self._sums[suspect.end]
        return (
            bisect_left(self._sums, low + share * (high - low), suspect.start + 1, suspect.end) - 1
        )


def _log_fit(rate: Rate, chance: float) -> float:
    return rate.usual * log(chance) + (rate.of - rate.usual) * log(1 - chance)


def _entropy(chance: float) -> float:
    return -chance * log2(chance) - (1 - chance) * log2(1 - chance)
