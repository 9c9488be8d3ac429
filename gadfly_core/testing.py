"""The gate as an assertion, for pytest or any other test runner."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypeAlias

from gadfly_core._support.files import frame_files
from gadfly_core.documents.rebuild import rebuild
from gadfly_core.documents.text import read_document
from gadfly_core.errors import UsageError, brief, one_line, suggestion
from gadfly_core.execution.in_process import Parallel, Scorer
from gadfly_core.frame import Frame, load, parse
from gadfly_core.gate.comparing import (
    FrameComparison,
    check_absent,
    check_gone,
    check_reports,
    is_met,
)
from gadfly_core.gate.differences import conclusion, difference_lines, model_change
from gadfly_core.gate.expectation import Expectation, Wanted, expectation_of
from gadfly_core.gate.lines import Revision
from gadfly_core.pipeline import run
from gadfly_core.report import Report
from gadfly_core.types import OUTPUT_TOKENS, Budget
from gadfly_core.verdict import CARRIED
from gadfly_core.verdict.tally import Tally

File: TypeAlias = str | PathLike[str]
Given: TypeAlias = Frame | Mapping[str, Any] | File
_MOST_INPUTS = 20


def assert_verdict(
    frames: Given | Iterable[Given],
    battery: Scorer,
    expect: File = CARRIED,
    *,
    answer: str | None = None,
    document: File | None = None,
    subset: bool = False,
    output_tokens: int = OUTPUT_TOKENS,
    parallel: Parallel = None,
    settle: bool = False,
) -> list[Report]:
    """Run a frame, or several, and raise AssertionError with the evidence if an input differs.

    A frame is a `Frame`, its JSON data, its file or a folder of files. `battery` may be a function
    `(body, case) -> label`. `expect` is a category, with `answer` as the baseline's label if that
    is given. Or it is a file that `report --json` printed, and a frame in it that is not given
    fails, unless `subset`. `document` is the file that drafted frames are first rebuilt from.
    The budget is what the plan needs; the other options are as in `run` and `Budget`.
    """
    __tracebackhide__ = True
    loaded = list(dict.fromkeys(_frames(frames)))
    names = [(frame.name, "") for frame in loaded]
    expectation = _with_answer(expectation_of(expect), answer, loaded)
    expectation.check_matching(names)
    if subset:
        expectation = _narrowed(expectation, loaded)
    checked, runs = [], []
    for original, revision in zip(loaded, _revisions(loaded, document), strict=True):
        if frame := revision.rebuilt.frame if revision else original:
            tally = Tally(frame)
            budget = Budget(tally.planned, output_tokens_per_call=output_tokens)
            tally.add_all(run(frame, battery, budget, settle=settle, parallel=parallel).records)
            runs.append((Report(tally), revision))
        else:
            checked.append(check_gone(original, original.name, revision))
    checked += [*check_reports(runs, expectation), *check_absent(expectation, names)]
    if not is_met(checked):
        raise AssertionError(_failure(checked, expectation))
    return [report for report, _ in runs]


def _frames(given: Given | Iterable[Given]) -> Iterator[Frame]:
    if isinstance(given, Frame):
        yield given
    elif isinstance(given, str | PathLike):
        yield from map(load, frame_files(Path(given)))
    elif isinstance(given, Mapping) or not isinstance(given, Iterable):
        yield parse(given)
    else:
        for one in given:
            yield from _frames(one)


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


def _revisions(frames: list[Frame], document: File | None) -> list[Revision | None]:
    if document is None:
        return [None] * len(frames)
    with open(document, "rb") as stream:
        text = read_document(stream, fspath(document))
    return [Revision(fspath(document), rebuild(frame, text)) for frame in frames]


def _failure(checked: list[FrameComparison], expectation: Expectation) -> str:
    lines = [conclusion(checked, expectation.source), *model_change(checked, expectation)]
    lines += [line for one in checked for line in difference_lines(one, _MOST_INPUTS)]
    return "\n".join(line if one_line(line) else repr(line) for line in lines)
