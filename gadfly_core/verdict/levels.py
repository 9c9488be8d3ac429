"""A trial's level: the one label that enough of its calls agree on."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

# A trial's answers are held as labels, with these two in place of one. No label is empty.
OPENING = ""
MISSING = None


@dataclass(frozen=True, slots=True, eq=False)
class Votes:
    """One trial's answers, counted. `counts` has the commonest label first.

    `needed` is the fewest further answers that could settle it, so that many are sure to be
    asked for. `level` is None until it is settled.
    """

    counts: tuple[tuple[str, int], ...]
    openings: int
    missing: int
    needed: int
    level: str | None
    asked: int

    def answers(self) -> list[str | None]:
        labels: list[str | None] = [label for label, count in self.counts for _ in range(count)]
        return labels + [OPENING] * self.openings + [MISSING] * self.missing

    def __str__(self) -> str:
        parts = [f"{label} {count}" for label, count in self.counts]
        parts += [f"no answer {self.openings}"] if self.openings else []
        parts += [f"not asked {self.missing}"] if self.missing else []
        return ", ".join(parts)


@lru_cache(maxsize=4096)
def count_votes(answers: tuple[str | None, ...], agree: int, whole_only: bool = False) -> Votes:
    """Count one slot for each call of the quorum. `whole_only` settles only when none is left."""
    counts = Counter(filter(None, answers))
    ranked = tuple(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))
    return _votes(ranked, answers.count(OPENING), answers.count(MISSING), agree, whole_only)


@lru_cache(maxsize=4096)  # so that equal votes are one object, which hashes quickly
def _votes(
    ranked: tuple[tuple[str, int], ...], openings: int, missing: int, agree: int, whole_only: bool
) -> Votes:
    first, second, *_ = [count for _, count in ranked] + [0, 0]
    needed = missing if whole_only else _needed(first, second, missing, agree)
    agreed = ranked[0][0] if not needed and first >= agree > second else None
    asked = openings + sum(count for _, count in ranked)
    return Votes(ranked, openings, missing, needed, agreed, asked)


def _needed(first: int, second: int, missing: int, agree: int) -> int:
    both_agree = max(agree - first, 0) + max(agree - second, 0)
    ways = [missing, both_agree]
    if second < agree:  # the leader agrees, out of the runner-up's reach
        ways.append(max(agree - first, second + missing - agree + 1))
    if first < agree:  # openings put agreement out of every label's reach
        ways.append(first + missing - agree + 1)
    return max(min(ways), 0)


def possible_levels(votes: Votes, agree: int, labels: tuple[str, ...]) -> tuple[str, ...]:
    """The labels that some answers to the missing calls would make the level."""
    agreed = [label for label, count in votes.counts if count >= agree]
    if agreed:
        return tuple(agreed) if len(agreed) == 1 else ()
    if votes.missing >= agree:
        return labels
    return tuple(label for label, count in votes.counts if count + votes.missing >= agree)


def slots(observations: Iterable[str | None], quorum: int = 0) -> tuple[str | None, ...]:
    """Observations, where None is an opening, as the slots of a quorum."""
    answers = [label or OPENING for label in observations]
    return (*answers, *[MISSING] * (quorum - len(answers)))


def level(observations: Iterable[str | None], agree: int) -> str | None:
    """The label that `agree` or more of the observations are, unless none is or several are."""
    return count_votes(slots(observations), agree).level


def settled(
    observations: Sequence[str | None], quorum: int, agree: int, labels: Collection[str]
) -> bool:
    """Whether `level` would be the same however the rest of the quorum answered."""
    if len(labels) < 2 and level(observations, agree):
        return True
    return not count_votes(slots(observations, quorum), agree).needed
