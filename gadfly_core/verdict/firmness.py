"""Whether a category would survive one different answer."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from gadfly_core.verdict.judgement import judged
from gadfly_core.verdict.levels import OPENING, Votes, count_votes
from gadfly_core.verdict.shifts import TrialLayout


def fragile_trial(
    design: TrialLayout, votes: Sequence[Votes], inverted: bool, category: str
) -> str | None:
    """The first trial in which one changed answer would change the category, if there is one."""
    levels, split = tuple([one.level for one in votes]), design.is_split(votes)
    tried = set()
    for at in design.read_trials(inverted):
        trial, whole_only = design.trials[at], design.whole_only[at]
        changes = _changes_that_show(votes[at], design.agree, design.labels, whole_only)
        if not changes or (trial.kind, votes[at]) in tried:
            continue
        tried.add((trial.kind, votes[at]))
        for changed in changes:
            new_levels = (*levels[:at], changed.level, *levels[at + 1 :])
            new_split = design.is_split([changed, votes[1 - at]]) if whole_only else split
            if judged(design, new_levels, new_split, inverted).category != category:
                return trial.id
    return None


@lru_cache(maxsize=4096)
def _changes_that_show(
    votes: Votes, agree: int, labels: tuple[str, ...], whole_only: bool
) -> tuple[Votes, ...]:
    """One of each outcome that the rules can tell apart: they see levels, and a split."""
    # Where calls were skipped, a change that unsettles the trial would only have more asked.
    every = _with_one_change(votes, agree, labels, whole_only)
    changes = (one for one in every if votes.needed or not one.needed)
    if whole_only:
        return tuple(dict.fromkeys(changes))
    return tuple({one.level: one for one in changes if one.level != votes.level}.values())


def _with_one_change(
    votes: Votes, agree: int, labels: tuple[str, ...], whole_only: bool
) -> Iterator[Votes]:
    counts = dict(votes.counts)
    # A label that would still be short of agreement does no more than an opening does.
    short = agree - votes.missing - 1
    answers = votes.answers()
    for new in (OPENING, *(label for label in labels if counts.get(label, 0) >= short)):
        for old in [*counts, *[OPENING] * bool(votes.openings)]:
            if old != new:
                changed = answers.copy()
                changed[answers.index(old)] = new
                yield count_votes(tuple(changed), agree, whole_only)
