"""Measurements, each a ratio taken in one run. docs/benchmarks.md has the figures."""
