"""Turning a reply into a label."""

from typing import TYPE_CHECKING

from gadfly_core.labellers.base import FAIL, PASS, Label, Question

if TYPE_CHECKING:
    from gadfly_core.frame import Frame
    from gadfly_core.labellers.checklist import Checklist

__all__ = ["FAIL", "PASS", "Label", "Question", "labeller_for"]


def labeller_for(frame: "Frame", case: int) -> "Checklist":
    """For the input at this place in a frame that has an `app`. The checks are slow to import."""
    from gadfly_core.labellers.checklist import Checklist

    return Checklist.of(frame, case)
