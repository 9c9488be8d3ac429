"""What differs from `--expect`, for the terminal."""

import sys
from collections.abc import Sequence

from coordinator.terminal import counted, safe
from gadfly_core.expect.comparing import Checked
from gadfly_core.expect.wording import conclusion, difference_lines

_FEW_FRAMES = 20
_FEW_INPUTS = 20


def gate_text(checked: Sequence[Checked], source: str, detail: bool) -> str:
    """The frames that fail, then those that only have new inputs, and last the conclusion."""
    differing = sorted((one for one in checked if one.differs), key=lambda one: not one.fails)
    shown = differing if detail else differing[:_FEW_FRAMES]
    lines = [""]
    for one in shown:
        lines += [*difference_lines(one, sys.maxsize if detail else _FEW_INPUTS), ""]
    if rest := len(differing) - len(shown):
        lines += [f"and {counted(rest, 'more frame')} (--detail, --junit FILE)", ""]
    return "\n".join(map(safe, [*lines, conclusion(checked, source)]))
