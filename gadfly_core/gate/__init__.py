"""Holding verdicts to what was expected of them. docs/gate.md has the rules."""

from gadfly_core.gate.reports import read_reports

__all__ = ["read_reports"]
