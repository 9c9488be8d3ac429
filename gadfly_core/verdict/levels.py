"""A trial's answers, counted, and the `Standing` that says when they are enough."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar, NamedTuple, Protocol

from gadfly_core.verdict.statistics import Rate

# A trial's answers are held as labels, with these two in place of one. No label is empty.
OPENING = ""
MISSING = None
RISEN = "\0"  # where a trial has moved to, if it gives the baseline's own label more often
# One input's answers: `most` slots for each trial, in plan order and then run order.
Row = Sequence[str | None]


class Votes(NamedTuple):
    """One trial's answers, counted. `counts` has the level first, then the commonest label.

    `needed` is how many more to ask for now. `level` is None until the trial is settled, and
    `doubt` says why a settled one has none. Rates give `rate`, of the baseline's level. A trial
    that `has_risen` has that level too, and yet it moves.
    """

    counts: tuple[tuple[str, int], ...]
    openings: int
    missing: int
    needed: int = 0
    level: str | None = None
    is_settled: bool = True
    doubt: str = ""
    rate: Rate | None = None
    has_risen: bool = False

    @property
    def toward(self) -> str | None:
        """The level, as the rules compare it with the baseline's."""
        return RISEN if self.has_risen else self.level

    @property
    def asked(self) -> int:
        return self.openings + sum(count for _, count in self.counts)

    def __str__(self) -> str:
        parts = [f"{label} {count}" for label, count in self.counts]
        parts += [f"no answer {self.openings}"] if self.openings else []
        parts += [f"not asked {self.missing}"] if self.missing else []
        return ", ".join(parts)


class Standing(Protocol):
    """What counts as enough answers. As a string, it says so in a few words."""

    # Whether trials are asked only as far as `needed` says, so that the most is seldom reached.
    is_sequential: ClassVar[bool]

    @property
    def can_stay(self) -> bool:
        """Whether it allows enough calls to show that a trial stays."""

    def votes(self, row: Row, trial: int) -> Votes:
        """A trial's level, or how many more answers it needs."""

    def possible_levels(self, votes: Votes, labels: tuple[str, ...]) -> tuple[str, ...]:
        """The labels that some answers to the missing calls would make the level."""

    def near_misses(self, votes: Votes, trial: int, labels: tuple[str, ...]) -> Iterator[Votes]:
        """What the votes would be with one answer changed, where that is a reason for doubt."""

    def is_lost(self, votes: Votes) -> bool:
        """Whether failed calls alone rule a level out, so that it says nothing of the model."""


def counted(answers: Row) -> Votes:
    ranked = sorted(Counter(filter(None, answers)).items(), key=lambda pair: (-pair[1], pair[0]))
    return Votes(tuple(ranked), answers.count(OPENING), answers.count(MISSING))


def slots(observations: Iterable[str | None], most: int = 0) -> tuple[str | None, ...]:
    """Observations, where None is an opening, as a trial's part of a row."""
    answers = [label or OPENING for label in observations]
    return (*answers, *[MISSING] * (most - len(answers)))
