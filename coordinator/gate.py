"""`--expect` and `--junit`: checked before any call, and concluded after the last."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from coordinator import terminal
from coordinator.frames import Suite
from coordinator.inputs import name_of
from coordinator.render.gate_text import gate_text
from coordinator.verdicts import write_output
from gadfly_core.expect.comparing import Checked, check_absent, check_gone, check_reports, is_met
from gadfly_core.expect.expectation import Expectation, expectation_of, read_expectation
from gadfly_core.expect.wording import conclusion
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

    def check(self, reports: Sequence[Report]) -> list[Checked]:
        expectation, suite = self._expectation, self._suite
        if not (expectation or self._junit):
            return []
        checked = [check_gone(one.frame, one.title, one.revision) for one in suite.gone]
        revisions = [one.revision for one in suite.frames]
        checked += check_reports(list(zip(reports, revisions, strict=True)), expectation)
        return [*checked, *(check_absent(expectation, self._names) if expectation else ())]

    def cautions(self, checked: Sequence[Checked]) -> list[str]:
        """For the page, where every verdict may look well though the gate fails."""
        lines = [line for one in self._suite.gone for line in one.why_gone]
        if self._expectation and not is_met(checked):
            failed = [f"Failed: {one.title}" for one in checked if one.fails]
            return [conclusion(checked, self._expectation.source), *lines, *failed]
        return lines

    def conclude(self, checked: Sequence[Checked], stream: TextIO, detail: bool) -> int:
        """Say what differs and write the JUnit file. Gives the exit status."""
        expectation = self._expectation
        if self._junit:
            from coordinator.render.junit import junit_xml

            write_output(self._junit, junit_xml(checked, is_gated=expectation is not None))
        if expectation is None:
            return 0
        terminal.show(gate_text(checked, expectation, detail), stream)
        return 0 if is_met(checked) else NOT_MET


def _read(expect: str) -> Expectation:
    if expect == "-":
        return read_expectation(sys.stdin.buffer, name_of(Path(expect)))
    return expectation_of(expect)
