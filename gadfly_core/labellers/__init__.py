"""Turning a reply into a label."""

from typing import TYPE_CHECKING

from gadfly_core.labellers.base import FAIL, PASS, Label, Labeller, Question

if TYPE_CHECKING:
    from gadfly_core.frame import Frame

__all__ = ["FAIL", "PASS", "Label", "Labeller", "Question", "labeller_for"]


def labeller_for(frame: "Frame", case: int) -> Labeller:
    """For the input at this place in a frame that has an `app`."""
    from gadfly_core.labellers.checklist import Checklist

    return Checklist.of(frame, case)
