"""Holding verdicts to what was expected of them. docs/gate.md has the rules."""
