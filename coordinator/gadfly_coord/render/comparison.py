"""Readers side by side: what each made of the same inputs, with the disagreements first."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gadfly_core._support.hashing import canonical
from gadfly_core._support.phrases import counted
from gadfly_core.frame import Frame
from gadfly_core.report import NO_FINDING, NOT_RUN, Report


class View(NamedTuple):
    """One reader's category for an input, and its answer to the whole text."""

    category: str
    answer: str | None

    @property
    def is_finding(self) -> bool:
        return self.category not in NO_FINDING


class ViewRow(NamedTuple):
    """The inputs of one frame for which the readers' views are the same."""

    title: str
    frame: Frame
    reports: list[Report | None]
    cases: list[int]
    views: tuple[View, ...]

    @property
    def differs(self) -> bool:
        return len({view for view in self.views if view.is_finding}) > 1

    @property
    def agrees(self) -> bool:
        return len(set(self.views)) == 1 and self.views[0].is_finding


class SideBySide(NamedTuple):
    readers: list[str]
    rows: list[ViewRow]

    @property
    def parts(self) -> dict[str, list[ViewRow]]:
        """The rows under their headings. A reader with no finding neither agrees nor differs."""
        parts = {
            "Where they disagree": [row for row in self.rows if row.differs],
            "Where they agree": [row for row in self.rows if row.agrees],
            "Not answered by all": [row for row in self.rows if not (row.differs or row.agrees)],
        }
        return {name: rows for name, rows in parts.items() if rows}

    @property
    def headline(self) -> str:
        readers = f"The {len(self.readers)} readers"
        inputs = counted(sum(len(row.cases) for row in self.rows), "input")
        if differing := sum(len(row.cases) for row in self.rows if row.differs):
            return f"{readers} disagree on {differing:,} of {inputs}"
        if agreeing := sum(len(row.cases) for row in self.rows if row.agrees):
            return f"{readers} agree on {agreeing:,} of {inputs}"
        return f"{readers} cannot be compared, since not all answered"


def compare(reports: Sequence[Report]) -> SideBySide | None:
    """Nothing, unless the reports name several readers."""
    readers = list(dict.fromkeys(report.reader for report in reports if report.reader))
    if len(readers) < 2:
        return None
    alike: dict[str, dict[str, Report]] = defaultdict(dict)
    for report in reports:
        alike[canonical(report.frame.raw | {"battery": None})][report.reader] = report
    return SideBySide(readers, [row for same in alike.values() for row in _rows(same, readers)])


def _rows(by_reader: dict[str, Report], readers: list[str]) -> Iterator[ViewRow]:
    first, reports = next(iter(by_reader.values())), list(map(by_reader.get, readers))
    cases: dict[tuple[View, ...], list[int]] = defaultdict(list)
    for case in range(len(first.frame.input_ids)):
        cases[tuple(_view(report, case) for report in reports)].append(case)
    title = first.title.replace(f" ({first.reader})", "").replace(f", {first.reader})", ")")
    return (ViewRow(title, first.frame, reports, same, views) for views, same in cases.items())


def _view(report: Report | None, case: int) -> View:
    if not report or not report.tally.records:
        return View(NOT_RUN, None)
    return View(report.states[case], report.findings[case].levels["baseline"])
