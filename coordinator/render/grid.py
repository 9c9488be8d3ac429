"""A frame's votes as a grid of inputs by trials. Inputs that fared alike share a row."""

from operator import attrgetter
from typing import NamedTuple

from gadfly_core.report import Report
from gadfly_core.verdict import CATEGORIES, Finding
from gadfly_core.verdict.levels import Votes

_counts = attrgetter("counts", "openings", "missing")


class Cell(NamedTuple):
    answer: str  # the agreed label, or why there is none
    votes: str
    state: str  # "same" as the baseline, "changed" from it, or "open"


class Row(NamedTuple):
    cases: list[int]
    finding: Finding  # the first input's; the others' differ only in name
    cells: list[Cell]


def rows(report: Report) -> list[Row]:
    """By category, then the commonest first, then in the frame's order."""
    tally = report.tally
    found: dict[object, Row] = {}
    for case, finding in enumerate(report.findings):
        votes = tally.votes(case)
        key = (*map(_counts, votes), *finding.evidence)
        if key not in found:
            found[key] = Row([], finding, [_cell(one, votes[0].level) for one in votes])
        found[key].cases.append(case)
    return sorted(
        found.values(), key=lambda row: (CATEGORIES.index(row.finding.category), -len(row.cases))
    )


def _cell(votes: Votes, baseline: str | None) -> Cell:
    if not votes.asked:
        return Cell("not asked", "", "open")
    if votes.level is None:
        why = "unfinished" if votes.needed else "no agreement" if votes.counts else "no answer"
        return Cell(why, str(votes), "open")
    share = f"{votes.counts[0][1]} of {votes.asked}"
    others = [f"{label} {count}" for label, count in votes.counts[1:]]
    others += [f"no answer {votes.openings}"] if votes.openings else []
    state = "same" if baseline in (None, votes.level) else "changed"
    return Cell(votes.level, ", ".join([share, *others]), state)
