"""Whether a category would survive one different answer."""

from collections.abc import Iterator, Sequence

from gadfly_core.verdict import rules
from gadfly_core.verdict.levels import OPENING, Votes, count_votes
from gadfly_core.verdict.reading import Design


def fragile_trial(
    design: Design, votes: Sequence[Votes], turned: bool, category: str
) -> str | None:
    """The first trial in which one changed answer would change the category, if there is one."""
    tried = set()
    for at in design.read_trials(turned):
        trial, own = design.trials[at], votes[at]
        if (trial.kind, own) in tried:
            continue
        tried.add((trial.kind, own))
        whole_only = design.whole_only[at]
        for changed in _with_one_change(design, own, whole_only):
            if changed.level != own.level or whole_only:
                reading = design.read([*votes[:at], changed, *votes[at + 1 :]], turned)
                if rules.category_of(reading) != category:
                    return trial.id
    return None


def _with_one_change(design: Design, votes: Votes, whole_only: bool) -> Iterator[Votes]:
    counts = dict(votes.counts)
    if votes.level and not whole_only:
        rivals = max((count for label, count in votes.counts if label != votes.level), default=0)
        if counts[votes.level] > design.agree > rivals + votes.missing + 1:
            return
    # A label that would still be short of agreement does no more than an opening does.
    short = design.agree - votes.missing - 1
    answers = votes.answers()
    for new in (OPENING, *(label for label in design.labels if counts.get(label, 0) >= short)):
        for old in [*counts, *[OPENING] * bool(votes.openings)]:
            if old != new:
                changed = answers.copy()
                changed[answers.index(old)] = new
                yield count_votes(tuple(changed), design.agree, whole_only)
