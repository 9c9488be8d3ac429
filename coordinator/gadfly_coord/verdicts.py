"""What `run`, `report` and `plan` share: loading a suite, and giving out its verdicts."""

import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TextIO

from gadfly_coord import options
from gadfly_coord.console import terminal
from gadfly_coord.console.refusals import NOT_MET
from gadfly_coord.readers import load_readers
from gadfly_coord.store.outputs import require_writable, write_output
from gadfly_core._support.files import name_of
from gadfly_core.gate.comparing import compare
from gadfly_core.gate.differences import Differences
from gadfly_core.gate.expectation import Expectation, expectation_of, read_expectation
from gadfly_core.gate.lines import Live
from gadfly_core.gate.suite import Suite, load_suite
from gadfly_core.report import Report

_MOST_NOTICES = 20
Show = Callable[[list[Report], Differences | None], None]


def suite_of(
    frames: Sequence[Path], flags: options.SuiteOptions, is_gate: bool = False, runs: bool = False
) -> Suite:
    """Says which of the document's lines were edited, and which anchors are gone."""
    live = Live(flags.documents, flags.encoding, runs) if is_gate or flags.documents else None
    readers = load_readers(flags.readers or (), flags.models or (), flags.model_options or ())
    suite = load_suite(frames, readers, flags.shard, live, flags.quorum)
    edited = (str(edit) for one in suite.whole if one.revision for edit in one.revision.edits())
    gone = (line for one in suite.whole for line in one.why_gone)
    for what, lines in ("edited", [*dict.fromkeys(edited)]), ("gone", [*dict.fromkeys(gone)]):
        terminal.say_lines(lines[:_MOST_NOTICES])
        if len(lines) > _MOST_NOTICES:
            terminal.say(f"... and {len(lines) - _MOST_NOTICES:,} more {what}")
    return suite


class Outputs:
    """`--expect`, `--junit` and `--html`, checked before any call. None replaces a file in use."""

    def __init__(self, suite: Suite, flags: options.VerdictOptions, *in_use: Path | None) -> None:
        expectation = None if flags.expect is None else _read(flags.expect)
        if expectation:
            expectation.check_matching(suite.names)
        self._suite, self._expectation, self._flags = suite, expectation, flags
        self._start = time.monotonic()
        documents = {file for one in suite.whole if one.revision for file in one.revision.files}
        in_use += (*{one.path for one in suite.whole}, *documents)
        in_use += (Path(expectation.source),) if expectation and expectation.kept else ()
        require_writable(flags.files, *in_use)
        for tally in suite.tallies if flags.html else ():
            tally.examples = {}

    def give(self, show: Show, stream: TextIO, stopped: str | None = None, resume: str = "") -> int:
        """Write the files, `show` the reports, and say what differs. Gives the exit status."""
        suite, expectation, flags = self._suite, self._expectation, self._flags
        reports = suite.reports()
        compared = compare(suite, reports, expectation) if expectation or flags.junit else []
        gate = Differences(compared, expectation) if expectation else None
        if flags.html:
            from gadfly_coord.render.page import run_page

            troubles = [f"Stopped early: {stopped}."] if stopped else []
            troubles += () if gate else (line for one in suite.gone for line in one.why_gone)
            write_output(flags.html, run_page(reports, troubles, gate, resume * bool(stopped)))
        show(reports, gate)
        if flags.junit:
            from gadfly_coord.render.junit import junit_xml

            seconds = time.monotonic() - self._start
            write_output(flags.junit, junit_xml(compared, expectation is not None, seconds))
        if gate is None:
            return 0
        text = terminal.safe_lines(f"\n{gate.text(flags.detail)}")
        terminal.show(text, sys.stderr if flags.as_json else stream)
        return 0 if gate.passed else NOT_MET


def show_verdicts(reports: Sequence[Report], detail: bool, stream: TextIO) -> None:
    from gadfly_coord.render.layout import Layout
    from gadfly_coord.render.text import report_text

    if reports:
        terminal.show(report_text(reports, Layout.of(stream, detail)), stream)


def _read(expect: str) -> Expectation:
    if expect == "-":
        return read_expectation(sys.stdin.buffer, name_of(Path(expect)))
    return expectation_of(expect)
