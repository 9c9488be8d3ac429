"""`--expect` and `--junit`: checked before any call, and concluded after the last."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from gadfly_coord.console import terminal
from gadfly_coord.frames import Suite
from gadfly_coord.inputs import name_of
from gadfly_coord.render.gate_text import gate_text
from gadfly_coord.verdicts import write_output
from gadfly_core.gate.comparing import (
    FrameComparison,
    check_absent,
    check_gone,
    check_reports,
    is_met,
)
from gadfly_core.gate.differences import conclusion
from gadfly_core.gate.expectation import Expectation, expectation_of, read_expectation
from gadfly_core.report import Report

NOT_MET = 8


class Gate:
    """With neither flag it does nothing. Frames of other shards are not missing."""

    def __init__(self, suite: Suite, expect: str | None, junit: Path | None) -> None:
        self._suite, self._junit = suite, junit
        self._names = [(one.frame.name, one.reader) for one in suite.whole]
        self._expectation = None if expect is None else _read(expect)
        if self._expectation:
            self._expectation.check_matching(self._names)

    @property
    def files(self) -> list[Path]:
        """Those that the frames and the expectation came from, which no output may replace."""
        whole, expectation = self._suite.whole, self._expectation
        names = {one.revision.document for one in whole if one.revision}
        names |= {expectation.source} if expectation and expectation.kept else set()
        return [*{one.path for one in whole}, *map(Path, names)]

    def check(self, reports: Sequence[Report]) -> list[FrameComparison]:
        expectation, suite = self._expectation, self._suite
        if not (expectation or self._junit):
            return []
        checked = [check_gone(one.frame, one.title, one.revision) for one in suite.gone]
        revisions = [one.revision for one in suite.frames]
        checked += check_reports(list(zip(reports, revisions, strict=True)), expectation)
        return [*checked, *(check_absent(expectation, self._names) if expectation else ())]

    def cautions(self, checked: Sequence[FrameComparison]) -> list[str]:
        """For the page, where every verdict may look well though the gate fails."""
        lines = [line for one in self._suite.gone for line in one.why_gone]
        if self._expectation and not is_met(checked):
            failed = [f"Failed: {one.title}" for one in checked if one.fails]
            return [conclusion(checked, self._expectation.source), *lines, *failed]
        return lines

    def conclude(self, checked: Sequence[FrameComparison], stream: TextIO, detail: bool) -> int:
        """Say what differs and write the JUnit file. Gives the exit status."""
        expectation = self._expectation
        if self._junit:
            from gadfly_coord.render.junit import junit_xml

            write_output(self._junit, junit_xml(checked, is_gated=expectation is not None))
        if expectation is None:
            return 0
        terminal.show(gate_text(checked, expectation, detail), stream)
        return 0 if is_met(checked) else NOT_MET


def _read(expect: str) -> Expectation:
    if expect == "-":
        return read_expectation(sys.stdin.buffer, name_of(Path(expect)))
    return expectation_of(expect)
