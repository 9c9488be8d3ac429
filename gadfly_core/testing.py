"""The gate as an assertion, for pytest or any other test runner."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias

from gadfly_core.errors import UsageError, brief, suggestion
from gadfly_core.execution.in_process import InProcess, Parallel, Scorer
from gadfly_core.frame import Frame
from gadfly_core.gate.comparing import compare
from gadfly_core.gate.differences import Differences
from gadfly_core.gate.expectation import Expectation, Wanted, expectation_of
from gadfly_core.gate.lines import Live
from gadfly_core.gate.suite import Given, load_suite
from gadfly_core.report import Report
from gadfly_core.schedule import RunOptions
from gadfly_core.types import Budget
from gadfly_core.verdict import CARRIED

if TYPE_CHECKING:
    from gadfly_core.gate.result import CheckResult
    from gadfly_core.project import Project

File: TypeAlias = str | PathLike[str]


def assert_verdict(
    frames: Given | Iterable[Given],
    battery: Scorer,
    expect: File = CARRIED,
    *,
    answer: str | None = None,
    document: File | Iterable[File] | None = None,
    encoding: str | None = None,
    subset: bool = False,
    output_tokens: int | None = None,
    parallel: Parallel = None,
    settle: bool = False,
) -> list[Report]:
    """Run a frame, or several, and raise AssertionError with the evidence if an input differs.

    A frame is a `Frame`, its JSON data, its file or a folder of files. `battery` may be a function
    `(body, case) -> label`. `expect` is a category, with `answer` as the baseline's label if that
    is given. Or it is a file that `report --json` printed, and a frame in it that is not given
    fails, unless `subset`. Drafted frames are first rebuilt from their document as it is now, or
    from `document`. The budget is what the plan needs; the rest is as in `run` and `Budget`.
    """
    __tracebackhide__ = True
    suite = load_suite(frames, live=Live(document, encoding, is_needed=True))
    loaded = [one.frame for one in suite.whole]
    expectation = _with_answer(expectation_of(expect), answer, loaded)
    expectation = _narrowed(expectation, loaded) if subset else expectation
    expectation.check_matching(suite.names)
    budget = Budget(sys.maxsize, output_tokens_per_call=output_tokens)
    with InProcess(budget, battery, parallel=parallel) as executor:
        executor.run(suite.tallies, RunOptions(settle=settle, share=True)).warn()
    reports = suite.reports()
    if not (result := Differences(compare(suite, reports, expectation), expectation)).passed:
        raise AssertionError(str(result))
    return reports


def assert_check(project: "Project | File | None" = None, **options: Any) -> "CheckResult":
    """`Project.check`, which raises AssertionError with what `gadfly check` prints if it fails.

    `project` may be a project file or its folder, and is by default `gadfly.toml` here.
    """
    from gadfly_core.project import Project  # frames alone need none of its libraries

    __tracebackhide__ = True
    loaded = project if isinstance(project, Project) else Project.load(project)
    if not (result := loaded.check(**options)):
        raise AssertionError(str(result))
    return result


def _with_answer(expectation: Expectation, answer: str | None, frames: list[Frame]) -> Expectation:
    if answer is None:
        return expectation
    if expectation.every is None:
        raise UsageError(f"{expectation.source} has the answers already", "Leave `answer` out.")
    for frame in frames:
        if answer not in frame.labels:
            fault = f"answer {brief(answer)} is not a label of {frame.name}"
            raise UsageError(fault, suggestion(str(answer), frame.labels))
    return replace(expectation, every=Wanted(expectation.every.category, answer, pins_answer=True))


def _narrowed(expectation: Expectation, frames: list[Frame]) -> Expectation:
    """Each frame must be in the file, or the test could pass having compared nothing."""
    if not (kept := expectation.kept):
        return expectation
    for frame in frames:
        if frame.name not in kept:
            fault = f"{expectation.source} has no report of {brief(frame.name)}"
            raise UsageError(fault, suggestion(frame.name, kept))
    return replace(expectation, kept={frame.name: kept[frame.name] for frame in frames})
