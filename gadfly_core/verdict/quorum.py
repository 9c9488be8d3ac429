"""The standing of a fixed number of calls, of which enough must agree."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

from gadfly_core.verdict.levels import MISSING, OPENING, Row, Votes, counted, slots


@dataclass(frozen=True)
class Quorum:
    """Under `stable`, the first two trials, baseline and repeat, are settled only when whole."""

    quorum: int
    agree: int
    stable: bool = False
    is_sequential: ClassVar[bool] = False
    can_stay: ClassVar[bool] = True

    def __str__(self) -> str:
        return f"{self.agree} of {self.quorum} must agree"

    def votes(self, row: Row, trial: int) -> Votes:
        answers = tuple(row[trial * self.quorum : (trial + 1) * self.quorum])
        return _votes(answers, self.agree, self.stable and trial < 2)

    def possible_levels(self, votes: Votes, labels: tuple[str, ...]) -> tuple[str, ...]:
        if agreed := [label for label, count in votes.counts if count >= self.agree]:
            return tuple(agreed) if len(agreed) == 1 else ()
        if votes.missing >= self.agree:
            return labels
        return tuple(label for label, count in votes.counts if count + votes.missing >= self.agree)

    def near_misses(self, votes: Votes, trial: int, labels: tuple[str, ...]) -> Iterator[Votes]:
        counts, whole_only = dict(votes.counts), self.stable and trial < 2
        given = [label for label, count in votes.counts for _ in range(count)]
        answers = (*given, *[OPENING] * votes.openings, *[MISSING] * votes.missing)
        # A label that would still be short of agreement does no more than an opening does.
        short = self.agree - votes.missing - 1
        for new in (OPENING, *(label for label in labels if counts.get(label, 0) >= short)):
            for at in map(answers.index, set(answers) - {new, MISSING}):
                changed = _votes((*answers[:at], new, *answers[at + 1 :]), self.agree, whole_only)
                # Where calls were skipped, one that unsettles the trial would only have more asked.
                if (votes.needed or not changed.needed) and (
                    whole_only or changed.level != votes.level
                ):
                    yield changed

    def is_lost(self, votes: Votes) -> bool:
        return self.quorum - votes.openings < self.agree


def two_thirds(quorum: int) -> dict[str, int]:
    """A frame's `standing` for this quorum. A bare majority finds a level in a coin's tosses."""
    return {"quorum": quorum, "agree": -(-2 * quorum // 3)}


def level(observations: Iterable[str | None], agree: int) -> str | None:
    """The label that `agree` or more of the observations are, unless none is or several are."""
    return _votes(slots(observations), agree).level


def settled(
    observations: Sequence[str | None], quorum: int, agree: int, labels: Collection[str]
) -> bool:
    """Whether `level` would be the same however the rest of the quorum answered."""
    if len(labels) < 2 and level(observations, agree):
        return True
    return not _votes(slots(observations, quorum), agree).needed


@lru_cache(maxsize=4096)
def _votes(answers: tuple[str | None, ...], agree: int, whole_only: bool = False) -> Votes:
    """`needed` is the fewest further answers that could settle it, so all are sure to be asked."""
    votes = counted(answers)
    first, second, *_ = [count for _, count in votes.counts] + [0, 0]
    needed = votes.missing if whole_only else _needed(first, second, votes.missing, agree)
    agreed = votes.counts[0][0] if not needed and first >= agree > second else None
    doubt = f"one label needs {agree} of {len(answers)}"
    doubt = f"only one label may reach {agree}" if first >= agree else doubt
    return votes._replace(needed=needed, level=agreed, is_settled=not needed, doubt=doubt)


def _needed(first: int, second: int, missing: int, agree: int) -> int:
    both_agree = max(agree - first, 0) + max(agree - second, 0)
    ways = [missing, both_agree]
    if second < agree:  # the leader agrees, out of the runner-up's reach
        ways.append(max(agree - first, second + missing - agree + 1))
    if first < agree:  # openings put agreement out of every label's reach
        ways.append(first + missing - agree + 1)
    return max(min(ways), 0)
