"""A suite held to an expectation: checked before any call, and compared after the last."""

from collections.abc import Sequence

from gadfly_core.gate.comparing import FrameComparison, check_absent, check_gone, check_reports
from gadfly_core.gate.expectation import Expectation
from gadfly_core.gate.suite import Suite
from gadfly_core.report import Report


class Gate:
    """Frames of other shards are not missing. With no expectation, only doubtful findings fail."""

    def __init__(self, suite: Suite, expectation: Expectation | None) -> None:
        self.suite, self.expectation = suite, expectation
        self._names = [(one.frame.name, one.reader) for one in suite.whole]
        if expectation:
            expectation.check_matching(self._names)

    def compare(self, reports: Sequence[Report]) -> list[FrameComparison]:
        suite, expectation = self.suite, self.expectation
        runs = [(report, one.revision) for report, one in zip(reports, suite.frames, strict=True)]
        return [
            *(check_gone(one.frame, one.title, one.revision) for one in suite.gone),
            *check_reports(runs, expectation),
            *(check_absent(expectation, self._names) if expectation else ()),
        ]
