"""What differs from `--expect`, for the terminal."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence

from gadfly_coord.console.terminal import safe
from gadfly_core._support.phrases import counted
from gadfly_core.gate.comparing import FrameComparison, Status
from gadfly_core.gate.differences import conclusion, difference_lines, model_change
from gadfly_core.gate.expectation import Expectation
from gadfly_core.gate.lines import is_drafted

_FEW_FRAMES = 20
_FEW_INPUTS = 20


def gate_text(checked: Sequence[FrameComparison], expectation: Expectation, detail: bool) -> str:
    """The frames that fail, then those that only have new inputs, and last the conclusion."""
    differing = sorted((one for one in checked if one.differs), key=lambda one: not one.fails)
    shown = differing if detail else _few(differing)
    lines = [""]
    for one in shown:
        lines += [*difference_lines(one, sys.maxsize if detail else _FEW_INPUTS), ""]
    if rest := len(differing) - len(shown):
        lines += [f"and {counted(rest, 'more frame')} (--detail, --junit FILE)", ""]
    lines += model_change(checked, expectation)
    lines += _failed_calls(differing)
    if any(map(_has_own_copy, checked)):
        lines.append("The frames' own copy of the text was read. To test yours: --document FILE")
    return "\n".join(map(safe, [*lines, conclusion(checked, expectation.source)]))


def _few(differing: Sequence[FrameComparison]) -> list[FrameComparison]:
    """Frames that got no label at all have one story between them, so one of them tells it."""
    silent = [one for one in differing if one.report and not one.report.tally.served]
    teller = max(silent, key=lambda one: bool(one.report and one.report.openings), default=None)
    left_out = {id(one) for one in silent if one is not teller}
    return [one for one in differing if id(one) not in left_out][:_FEW_FRAMES]


def _failed_calls(differing: Sequence[FrameComparison]) -> Iterator[str]:
    """The end of a CI log is what gets read, so it says if the reader was not reached."""
    openings = Counter[str]()
    for one in differing:
        if one.report and _has(one, Status.NO_AGREED_ANSWER, Status.INCOMPLETE):
            openings.update(one.report.openings)
    for reason, _ in openings.most_common(1):
        yield f"Calls gave no label, most often: {reason}"


def _has(checked: FrameComparison, *statuses: Status) -> bool:
    return any(outcome.status in statuses for outcome in checked.outcomes)


def _has_own_copy(checked: FrameComparison) -> bool:
    return bool(checked.frame and not checked.revision and is_drafted(checked.frame))
