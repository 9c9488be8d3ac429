"""Turning a reply into a label."""

from gadfly_core.labellers.base import FAIL, PASS, Label, Labeller, Question

__all__ = ["FAIL", "PASS", "Label", "Labeller", "Question"]
