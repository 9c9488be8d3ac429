"""Test whether a model's decision rests on the lines that you think it does.

Names are imported when first used, so that a worker or a command loads only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gadfly_core.errors import (
        BatteryError,
        FrameError,
        GadflyError,
        GadflyWarning,
        OpeningWarning,
        RecordsError,
        StoppedWarning,
        UsageError,
    )
    from gadfly_core.frame import Frame, Span, canonical, digest, load, parse, schema
    from gadfly_core.gate.result import CheckResult
    from gadfly_core.interventions import Trial, plan
    from gadfly_core.pipeline import RunResult, calls_needed, run, situate
    from gadfly_core.project import Project, draft, sweep
    from gadfly_core.project.starting import init
    from gadfly_core.records import Record, load_records
    from gadfly_core.search.covering.result import CoverResult
    from gadfly_core.search.result import SweepResult
    from gadfly_core.search.trimming.result import TrimResult
    from gadfly_core.testing import assert_check, assert_verdict
    from gadfly_core.types import (
        Battery,
        Budget,
        Completion,
        Observation,
        Prompt,
        Request,
        ToolCall,
    )
    from gadfly_core.verdict import Finding, Overall, judge, overall, unreachable

__all__ = [
    "Battery",
    "BatteryError",
    "Budget",
    "CheckResult",
    "Completion",
    "CoverResult",
    "Finding",
    "Frame",
    "FrameError",
    "GadflyError",
    "GadflyWarning",
    "Observation",
    "OpeningWarning",
    "Overall",
    "Project",
    "Prompt",
    "Record",
    "RecordsError",
    "Request",
    "RunResult",
    "Span",
    "StoppedWarning",
    "SweepResult",
    "ToolCall",
    "Trial",
    "TrimResult",
    "UsageError",
    "assert_check",
    "assert_verdict",
    "calls_needed",
    "canonical",
    "digest",
    "draft",
    "init",
    "judge",
    "load",
    "load_records",
    "overall",
    "parse",
    "plan",
    "run",
    "schema",
    "situate",
    "sweep",
    "unreachable",
]
_MODULES = (
    "errors",
    "types",
    "frame",
    "interventions",
    "records",
    "verdict",
    "portfolio",
    "pipeline",
    "testing",
)


def __getattr__(name: str) -> object:
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    if name in __all__:
        for module in (
            *_MODULES,
            "project",
            "search.result",
            "project.starting",
            "gate.result",
            "search.covering.result",
            "search.trimming.result",
        ):
            if found := getattr(import_module(f"{__name__}.{module}"), name, None):
                globals()[name] = found
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_MODULES]
