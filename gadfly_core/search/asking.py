"""Asking one case about cuts, and asking again only as far as the reader's noise requires.

Nothing here makes a call. A step is a generator that yields probes and is sent their answers,
so that many cases' steps can wait on one round of calls.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from gadfly_core.search.cuts import WHOLE, Cut

_ODDS = 1_000  # to one, on each decision
_FIRST_GUESS, _GUESS_WEIGHT, _MOST_NOISE = 0.05, 10, 0.3
_DISSENT_COST = 3  # a baseline settles only if over three in four of its answers agree
_TRIES = 3
# More than a failing service is given before it is dropped. A sweep then stops and can resume,
# where fewer would write the case off.
_TRIES_IN_OUTAGE = 24


class Probe(NamedTuple):
    """Some `calls` with one cut. `before` counts the case's earlier ones, so none is reused."""

    cut: Cut
    before: int
    calls: int


_Result = TypeVar("_Result")
Step = Generator[list[Probe], list[list[str | None]], _Result]


class NoAnswer(Exception):
    """A cut got only openings, or answers that would not agree."""


@dataclass
class Noise:
    """Of the calls that repeated a prompt, how many left its commonest answer."""

    dissent: int = 0
    repeats: int = 0

    def rate(self, expected: float = _FIRST_GUESS) -> float:
        rate = (self.dissent + expected * _GUESS_WEIGHT) / (self.repeats + _GUESS_WEIGHT)
        return min(rate, _MOST_NOISE)

    def add(self, other: "Noise") -> None:
        self.dissent += other.dissent
        self.repeats += other.repeats


class Asker:
    """`expected` is the noise that earlier cases showed. A quorum of 1 says there is none."""

    def __init__(self, quorum: int, agree: int, expected: float, baseline: str = "") -> None:
        self.baseline = baseline
        self.noise = Noise()
        self._quorum, self._agree, self._expected = quorum, agree, expected
        self._votes: dict[Cut, Counter[str]] = defaultdict(Counter)
        self._asked: Counter[Cut] = Counter()

    @property
    def error_rate(self) -> float:
        return self.noise.rate(self._expected) if self._quorum > 1 else 0

    @property
    def lead(self) -> int:
        """By how many answers one side must be ahead to be believed."""
        rate = self.error_rate
        return math.ceil(math.log(_ODDS) / math.log((1 - rate) / rate)) if rate else 1

    def settle(self, strictness: int = 1) -> Step[str | None]:
        """The answer on the whole text, from fresh calls, or None if it will not settle."""
        votes, goal, score = Counter[str](), self._agree * strictness, 0
        while -goal - _DISSENT_COST < score < goal and votes.total() < 6 * goal:
            votes.update((yield from self._labels(WHOLE, min(goal - score, goal))))
            most = max(votes.values())
            score = most - _DISSENT_COST * (votes.total() - most)
        return votes.most_common(1)[0][0] if score >= goal else None

    def moves(self, cut: Cut) -> Step[bool]:
        """Whether the cut changes the answer, beyond doubt."""
        if cut == WHOLE:
            return False
        votes = self._votes[cut]
        while abs(margin := votes.total() - 2 * votes[self.baseline]) < (lead := self.lead):
            if votes.total() >= 4 * lead + self._quorum:
                raise NoAnswer
            yield from self._labels(cut, lead - abs(margin))
        return margin > 0

    def glance(self, cut: Cut) -> Step[bool]:
        """Whether one call moves. The caller allows for its being wrong."""
        if self.lead == 1:
            return (yield from self.moves(cut))
        return (yield from self._labels(cut, 1)) != [self.baseline]

    def seems_to_move(self, cuts: Sequence[Cut]) -> Step[list[Cut]]:
        """Ask these cuts together, and leave out those whose every answer was the baseline's."""
        count = min(self.lead, 2)
        if fresh := [cut for cut in cuts if self._votes[cut].total() < count]:
            yield from self.ask(fresh, count)
        return [cut for cut in cuts if list(self._votes[cut]) != [self.baseline]]

    def answer(self, cut: Cut) -> str:
        """The commonest answer other than the baseline's, to a cut that moves."""
        return next(label for label, _ in self._votes[cut].most_common() if label != self.baseline)

    def ask(self, cuts: Sequence[Cut], count: int) -> Step[list[list[str | None]]]:
        """For each cut, `count` fresh answers. An opening is None, and counts for nothing."""
        answers = yield [Probe(cut, self._asked[cut], count) for cut in cuts]
        for cut, labels in zip(cuts, answers, strict=True):
            self._asked[cut] += count
            votes = self._votes[cut]
            for label in filter(None, labels):
                most = max(votes.values(), default=0)
                votes[label] += 1
                self.noise.repeats += bool(most)
                self.noise.dissent += votes[label] <= most
        return answers

    def _labels(self, cut: Cut, count: int) -> Step[list[str]]:
        """At least one label, from up to `count` calls that gave one."""
        failed, is_cut_to_blame = 0, False
        while failed < _TRIES_IN_OUTAGE:
            (answers,) = yield from self.ask([cut], count)
            if labels := list(filter(None, answers)):
                return labels
            if is_cut_to_blame:
                break
            failed, count = failed + count, 1
            # It is, if it fails once more after the whole text has got an answer.
            if cut and failed >= _TRIES:
                is_cut_to_blame = (yield from self.ask([WHOLE], 1)) != [[None]]
        raise NoAnswer
