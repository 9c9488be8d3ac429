"""The gate as an assertion, for pytest or any other test runner."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike, fspath
from typing import Any, TypeAlias

from gadfly_core.documents.rebuild import rebuild
from gadfly_core.documents.text import read_document
from gadfly_core.errors import UsageError, brief, one_line, suggestion
from gadfly_core.expect.comparing import Checked, check_gone, check_report, is_met
from gadfly_core.expect.expectation import Expectation, Wanted, expectation_of
from gadfly_core.expect.lines import Revision
from gadfly_core.expect.wording import conclusion, difference_lines
from gadfly_core.frame import Frame, load, parse
from gadfly_core.pipeline import run
from gadfly_core.report import Report
from gadfly_core.runner import Parallel, Reader
from gadfly_core.types import Budget
from gadfly_core.verdict import CARRIED
from gadfly_core.verdict.tally import Tally

Path: TypeAlias = str | PathLike[str]
Given: TypeAlias = Frame | Mapping[str, Any] | Path
_MOST_INPUTS = 20


def assert_verdict(
    frames: Given | Iterable[Given],
    battery: Reader,
    expect: Path = CARRIED,
    *,
    answer: str | None = None,
    document: Path | None = None,
    output_tokens: int = 64,
    parallel: Parallel = 1,
    settle: bool = False,
) -> list[Report]:
    """Run a frame, or several, and raise AssertionError with the evidence if an input differs.

    A frame is a `Frame`, its JSON data or its file. `battery` may be a function
    `(body, case) -> label`. `expect` is a category, with `answer` as the baseline's label if that
    is given. Or it is a file that `report --json` printed, which must have these frames and may
    have others. `document` is the file that drafted frames are rebuilt from before they are run.
    The budget is what the plan needs; the other options are as in `run` and `Budget`.
    """
    __tracebackhide__ = True
    given = [frames] if isinstance(frames, Frame | Mapping | str | PathLike) else frames
    loaded = list(dict.fromkeys(map(_frame, given)))
    expectation = _expectation(expect, answer, loaded)
    reports, checked = [], []
    for original, revision in zip(loaded, _revisions(loaded, document), strict=True):
        if frame := revision.rebuilt.frame if revision else original:
            tally = Tally(frame)
            budget = Budget(tally.planned, output_tokens_per_call=output_tokens)
            tally.add_all(run(frame, battery, budget, settle=settle, parallel=parallel).records)
            reports.append(Report(tally))
            checked.append(check_report(reports[-1], expectation, revision))
        else:
            checked.append(check_gone(original, original.name, revision))
    if not is_met(checked):
        raise AssertionError(_failure(checked, expectation))
    return reports


def _frame(given: Given) -> Frame:
    if isinstance(given, str | PathLike):
        return load(given)
    return given if isinstance(given, Frame) else parse(given)


def _expectation(expect: Path, answer: str | None, frames: list[Frame]) -> Expectation:
    expectation = expectation_of(expect)
    expectation.check_matching((frame.name, "") for frame in frames)
    for frame in frames:
        # Its inputs would all be new, and the test would pass having compared nothing.
        if expectation.kept and frame.name not in expectation.kept:
            raise UsageError(
                f"{expectation.source} has no report of {brief(frame.name)}",
                suggestion(frame.name, expectation.kept),
            )
        if answer is not None and answer not in frame.labels:
            fault = f"answer {brief(answer)} is not a label of {frame.name}"
            raise UsageError(fault, suggestion(str(answer), frame.labels))
    if answer is None:
        return expectation
    if expectation.every is None:
        raise UsageError(f"{expectation.source} has the answers already", "Leave `answer` out.")
    return replace(expectation, every=Wanted(expectation.every.category, answer, pins_answer=True))


def _revisions(frames: list[Frame], document: Path | None) -> list[Revision | None]:
    if document is None:
        return [None] * len(frames)
    with open(document, "rb") as stream:
        text = read_document(stream, fspath(document))
    return [Revision(fspath(document), rebuild(frame, text)) for frame in frames]


def _failure(checked: list[Checked], expectation: Expectation) -> str:
    lines = [conclusion(checked, expectation.source)]
    lines += [line for one in checked for line in difference_lines(one, _MOST_INPUTS)]
    return "\n".join(line if one_line(line) else repr(line) for line in lines)
