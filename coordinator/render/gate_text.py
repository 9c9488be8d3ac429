"""What differs from `--expect`, for the terminal."""

import sys
from collections.abc import Sequence

from coordinator.terminal import counted, safe
from gadfly_core.expect.comparing import Checked, Status
from gadfly_core.expect.expectation import Expectation
from gadfly_core.expect.lines import is_drafted
from gadfly_core.expect.wording import conclusion, difference_lines, model_change

_FEW_FRAMES = 20
_FEW_INPUTS = 20


def gate_text(checked: Sequence[Checked], expectation: Expectation, detail: bool) -> str:
    """The frames that fail, then those that only have new inputs, and last the conclusion."""
    differing = sorted((one for one in checked if one.differs), key=lambda one: not one.fails)
    shown = differing if detail else differing[:_FEW_FRAMES]
    lines = [""]
    for one in shown:
        lines += [*difference_lines(one, sys.maxsize if detail else _FEW_INPUTS), ""]
    if rest := len(differing) - len(shown):
        lines += [f"and {counted(rest, 'more frame')} (--detail, --junit FILE)", ""]
    lines += model_change(checked, expectation)
    if any(each.status is Status.NO_AGREED_ANSWER for one in checked for each in one.outcomes):
        lines.append("If the reader's answers vary, `plan --agreement` gives the quorum it needs.")
    if any(map(_has_own_copy, checked)):
        lines.append("The frames' own copy of the text was read. To test yours: --document FILE")
    return "\n".join(map(safe, [*lines, conclusion(checked, expectation.source)]))


def _has_own_copy(checked: Checked) -> bool:
    return bool(checked.frame and not checked.revision and is_drafted(checked.frame))
