"""A frame's votes as a grid of inputs by trials. Inputs that fared alike share a row."""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from gadfly_core.report import Report
from gadfly_core.verdict import CATEGORIES, Finding
from gadfly_core.verdict.levels import Votes

_counts = attrgetter("counts", "openings", "missing")


class Cell(NamedTuple):
    answer: str  # the agreed label, or why there is none
    agreeing: int
    asked: int
    others: str  # the votes that are not for the agreed label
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
        key = (*map(_counts, votes), *finding.evidence, report.states[case])
        if key not in found:
            found[key] = Row([], finding, [_cell(one, votes[0].level) for one in votes])
        found[key].cases.append(case)
    return sorted(
        found.values(), key=lambda row: (CATEGORIES.index(row.finding.category), -len(row.cases))
    )


def split(rows: Sequence[Row], most: int) -> tuple[list[Row], list[Row]]:
    """The commonest few rows, among which no category is missing, and the rest. Order is kept."""
    firsts: dict[str, int] = {}
    for at, row in enumerate(rows):
        firsts.setdefault(row.finding.category, at)
    commonest = sorted(range(len(rows)), key=lambda at: -len(rows[at].cases))
    few = set(list(dict.fromkeys([*firsts.values(), *commonest]))[:most])
    return [rows[at] for at in sorted(few)], [row for at, row in enumerate(rows) if at not in few]


def _cell(votes: Votes, baseline: str | None) -> Cell:
    if not votes.asked:
        return Cell("not asked", 0, 0, "", "open")
    if votes.level is None:
        why = "no agreement" if votes.counts else "no label"
        why = why if votes.is_settled else "unfinished"
        return Cell(why, 0, votes.asked, str(votes), "open")
    others = str(votes._replace(counts=votes.counts[1:], missing=0))
    state = "same" if baseline in (None, votes.toward) else "changed"
    return Cell(votes.level, votes.counts[0][1], votes.asked, others, state)
