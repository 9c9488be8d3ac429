"""What differs from `--expect`, for the terminal."""

import sys
from collections.abc import Sequence

from gadfly_coord.console.terminal import safe
from gadfly_core._support.phrases import counted
from gadfly_core.gate.comparing import FrameComparison
from gadfly_core.gate.differences import Differences, difference_lines

_FEW_FRAMES = 20
_FEW_INPUTS = 20


def gate_text(gate: Differences, detail: bool) -> str:
    """The end of a CI log is what gets read, so the notes and the conclusion come last."""
    differing = gate.differing
    shown = differing if detail else _few(differing)
    lines = [""]
    for one in shown:
        lines += [*difference_lines(one, sys.maxsize if detail else _FEW_INPUTS), ""]
    if rest := len(differing) - len(shown):
        lines += [f"and {counted(rest, 'more frame')} (--detail, --junit FILE)", ""]
    return "\n".join(map(safe, [*lines, *gate.notes, gate.headline]))


def _few(differing: Sequence[FrameComparison]) -> list[FrameComparison]:
    """Frames that got no label at all have one story between them, so one of them tells it."""
    silent = [one for one in differing if one.report and not one.report.tally.served]
    teller = max(silent, key=lambda one: bool(one.report and one.report.openings), default=None)
    left_out = {id(one) for one in silent if one is not teller}
    return [one for one in differing if id(one) not in left_out][:_FEW_FRAMES]
