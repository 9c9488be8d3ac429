"""The standing that compares rates: it asks until a change is shown, or one is ruled out."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import count
from math import ceil
from typing import ClassVar, NamedTuple

from gadfly_core._support.phrases import points
from gadfly_core.verdict.levels import MISSING, Row, Votes, counted
from gadfly_core.verdict.statistics import (
    RULED_OUT,
    Pairs,
    Rate,
    evidence_of_change,
    evidence_of_less_fall,
    shown,
)

# These should leave the answer as it is, which takes more calls to show than a change does.
STEADY_KINDS = ("baseline", "repeat", "sham", "presentation", "placement")
# How far the baseline's commonest label must be ahead. At 80% the wrong one leads in 1 of 250.
LEAD = 4
_FIRST_BATCH, _GROWTH = 5, 1.2
_Answers = tuple[str | None, ...]


class _Outcome(NamedTuple):
    """How a trial stands: `runs` are called for until it is settled. A baseline took `labels`."""

    level: str | None = None
    labels: int = 0
    runs: int = 0
    doubt: str = ""
    has_risen: bool = False


@dataclass(frozen=True)
class Rates:
    """A trial is decided at the first answer, in run order, that gives enough evidence.

    So batches, later answers and the order of the records change nothing. A trial whose rate falls
    has the commonest other label as its level. `kinds` are those of the frame's trials.
    """

    confidence: float
    effect: float
    most: int
    kinds: tuple[str, ...] = ()
    is_sequential: ClassVar[bool] = True

    def __str__(self) -> str:
        return f"asked until a change is shown, or one of {points(self.effect)} is ruled out"

    @cached_property
    def to_rule_out(self) -> int:
        """The calls that rule out a change of `effect` when all agree."""
        evidence = (evidence_of_less_fall(Pairs(alike=n), self.effect) for n in count())
        return next(n for n, one in enumerate(evidence) if shown(one, RULED_OUT) or n > self.most)

    @property
    def can_stay(self) -> bool:
        return self.to_rule_out <= self.most

    def votes(self, row: Row, trial: int) -> Votes:
        answers, outcome = self._answers(row, trial), self._outcome(row, trial)
        # The baseline is asked as far as any trial that is compared with it.
        others = range(1, len(self.kinds)) if trial == 0 else ()
        runs = max([outcome.runs, *(self._outcome(row, at).runs for at in others)])
        needed, votes = answers[:runs].count(MISSING), counted(answers)
        counts = tuple(sorted(votes.counts, key=lambda pair: pair[0] != outcome.level))
        usual = self._outcome(row, 0).level
        rate = Rate.among(answers, usual) if usual else None
        doubt = "too many calls failed" if self.is_lost(votes) else outcome.doubt
        decided = outcome.level, not outcome.runs, doubt
        return Votes(counts, votes.openings, needed, needed, *decided, rate, outcome.has_risen)

    def possible_levels(self, votes: Votes, labels: tuple[str, ...]) -> tuple[str, ...]:
        if not votes.is_settled:
            return labels
        return (votes.toward,) if votes.toward else ()

    def near_misses(self, votes: Votes, trial: int, labels: tuple[str, ...]) -> Iterator[Votes]:
        """None: asking stops just past the mark, and the confidence already says how sure it is."""
        return iter(())

    def is_lost(self, votes: Votes) -> bool:
        return votes.openings * 2 > votes.asked

    def _answers(self, row: Row, trial: int) -> _Answers:
        return tuple(row[trial * self.most : (trial + 1) * self.most])

    def _outcome(self, row: Row, trial: int) -> _Outcome:
        baseline = self._answers(row, 0)
        if trial == 0:
            return _usual(self._alone, baseline)
        return _compared(self._alone, self.kinds[trial], baseline, self._answers(row, trial))

    @cached_property
    def _alone(self) -> "Rates":
        """Without the kinds, which may be many, for a key that is quick to hash."""
        return Rates(self.confidence, self.effect, self.most)

    def batch_end(self, kind: str, done: int) -> int:
        """The runs to have in all, after `done`. Batches grow, so that the rounds are few."""
        steady = self.to_rule_out
        runs = steady if kind in STEADY_KINDS else _FIRST_BATCH
        while runs <= done:
            grown = ceil(runs * _GROWTH)
            runs = min(grown, steady) if runs < steady else grown
        return min(runs, self.most)


def _labels(rates: Rates, answers: _Answers) -> tuple[list[str], int]:
    """The labels before the first missing run, and its number: `most` if none can follow."""
    labels: list[str] = []
    for run, answer in enumerate(answers):
        if answer is MISSING:
            return labels, run
        if answer:
            labels.append(answer)
        elif run + 1 - len(labels) >= max(rates.to_rule_out, len(labels) + 1):
            break  # most calls fail, and asking on would only waste more
    return labels, rates.most


@lru_cache(maxsize=4096)
def _usual(rates: Rates, answers: _Answers) -> _Outcome:
    """The baseline's level: the first label to be well ahead, once there are enough answers."""
    labels, done = _labels(rates, answers)
    least, votes = min(rates.to_rule_out, rates.most), Counter[str]()
    for number, label in enumerate(labels, 1):
        votes[label] += 1
        (leader, first), (_, second), *_ = [*votes.most_common(2), ("", 0)]
        if number >= least and first - second >= min(LEAD, least):
            return _Outcome(leader, number)
    if done == rates.most:
        return _Outcome(doubt="no answer is well ahead of the others")
    return _Outcome(runs=rates.batch_end("baseline", done))


@lru_cache(maxsize=4096)
def _compared(rates: Rates, kind: str, baseline: _Answers, answers: _Answers) -> _Outcome:
    usual, known, pending, *_ = _usual(rates, baseline)
    if usual is None:
        runs = rates.batch_end(kind, 0) if pending else 0
        return _Outcome(runs=runs, doubt="the baseline has no usual answer to compare with")
    (before, based), (after, done) = _labels(rates, baseline), _labels(rates, answers)
    comparison = _Comparison(rates, usual, before[:known], is_sham=kind == "sham")
    for first, second in zip(before, after, strict=False):
        if outcome := comparison.add(first, second):
            return outcome
    shorter = min(len(before), len(after))
    if (shorter, rates.most) in ((len(before), based), (len(after), done)):
        return comparison.at_the_end()
    return _Outcome(runs=rates.batch_end(kind, min(done, based)))


class _Comparison:
    """A trial against the baseline, one pair of answers at a time.

    Shams only show that other cuts do no great harm. So a rise is nothing to them, and a small
    fall moves them only if one of `effect` is never ruled out.
    """

    def __init__(self, rates: Rates, usual: str, known: list[str], is_sham: bool) -> None:
        self._rates, self._usual, self._is_sham = rates, usual, is_sham
        self._whole, self._own, self._pairs = Rate.among(known, usual), Rate(), Pairs()
        self._others: list[str] = []
        self._fell, self._no_fall, self._no_rise = False, False, is_sham

    def add(self, first: str, second: str) -> _Outcome | None:
        usual, effect = self._usual, self._rates.effect
        self._own = self._own.plus(Rate(second == usual, 1))
        if self._own.of > self._whole.of:
            self._whole = self._whole.plus(Rate(first == usual, 1))
        self._others += [second] * (second != usual)
        if shown(evidence_of_change(self._whole, self._own), self._rates.confidence):
            fall = self._whole.share - self._own.share
            self._fell |= fall > 0
            if fall > (effect if self._is_sham else 0):
                return self.at_the_end()
            if not self._is_sham:
                return _Outcome(usual, has_risen=True)
        self._pairs = pairs = self._pairs.plus(first == usual, second == usual)
        self._no_fall |= shown(evidence_of_less_fall(pairs, effect), RULED_OUT)
        self._no_rise |= shown(evidence_of_less_fall(pairs.swapped(), effect), RULED_OUT)
        return _Outcome(usual) if self._no_fall and self._no_rise else None

    def at_the_end(self) -> _Outcome:
        if self._fell:
            return _Outcome(counted(self._others).counts[0][0])
        size = points(self._rates.effect)
        return _Outcome(doubt=f"that neither shows a change nor rules out one of {size}")
