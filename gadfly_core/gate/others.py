"""The frame by which a sweep's folder guards the cases that got no confirmed line."""

from gadfly_core.execution.executor import Executor
from gadfly_core.frame import Frame
from gadfly_core.report import Report
from gadfly_core.schedule import RunOptions
from gadfly_core.search.kept import Kept, KeptCalls, Recording
from gadfly_core.search.result import SweepResult
from gadfly_core.verdict.standing import RATES

_NAME = "other-cases"
_WHY = "No line was confirmed for these cases, so only their answers are guarded."
# Enough to see an answer flip, and mostly met by the calls that the search made anyway.
_STANDING = RATES | {"effect": 0.45, "most": 10}


def others_report(swept: SweepResult, executor: Executor, kept: Kept) -> Report | None:
    """None if there is no such case. It confirms no line, so the search's records may serve it."""
    if swept.partial or not (frame := _frame(swept)):
        return None
    own, names = kept.frames.by_frame.get(frame.hash, []), set(frame.input_ids)
    if not (own or executor.account.made):  # resuming a finished sweep buys nothing
        return None
    searched = (line for line in kept.probes.lines if line.input in names)
    pool = KeptCalls([*own, *searched], kept.frames.keep)
    executor.run([tally := pool.restore(Recording(frame))], RunOptions(), pool.keep)
    return Report(tally)


def _frame(swept: SweepResult) -> Frame | None:
    """It claims nothing of any line. A frame must cut something, so it cuts everything."""
    whole = swept.whole
    others = {case.id for case in swept.cases if case.baseline and not case.confirmed}
    if not others:
        return None
    taken = {report.frame.name for report in swept.reports}
    return whole.with_(
        name=_NAME + ".0" * (_NAME in taken),
        inputs=[case for case in whole.inputs if case["id"] in others],
        anchors=list(whole.body.cuttable),
        standing=whole.standing if whole.quorum == 1 else _STANDING,
        outsideScope=_WHY,
    )
