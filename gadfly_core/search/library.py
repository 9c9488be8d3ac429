"""`draft` and `sweep` in this process, on passages and cases in memory."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from gadfly_core.documents.cases import Cases, cases_of
from gadfly_core.documents.drafting import INSTRUCTION, Anchors, Drafter
from gadfly_core.documents.spans import Passages, document_of
from gadfly_core.execution.in_process import InProcess, Parallel, Scorer
from gadfly_core.frame import Frame
from gadfly_core.records import RecordLine, as_record
from gadfly_core.search.kept import KeptCalls
from gadfly_core.search.result import SweepResult
from gadfly_core.search.sweeping import Sweep
from gadfly_core.types import PATIENCE, Budget

__all__ = ["SweepResult", "draft", "sweep"]

_FUNCTION = "function"


def draft(
    passages: Passages,
    cases: Cases,
    *,
    labels: Sequence[str],
    anchors: Anchors | None = None,
    instruction: str = INSTRUCTION,
    reader: object = _FUNCTION,
    grain: str = "line",
    quorum: int | None = None,
    agree: int | None = None,
) -> list[Frame]:
    """A checked frame for each of `anchors`, or for every span if there are none.

    `passages` is a text to split at the grain, a list of passages, or a mapping by id. An anchor
    is a line number (a passage's place, from 1), an id, words that only one span has, or a list
    of those to cut together. `reader` is a `battery` object, a kind or a battery.
    """
    document, inputs = document_of(passages, grain), cases_of(cases)
    drafter = Drafter(document, labels, _reader_of(reader), instruction, quorum, agree)
    return [make() for make in drafter.frames(anchors, inputs).values()]


def _reader_of(reader: object) -> Mapping[str, Any]:
    """A frame's `battery` object, from one, from a kind, or from a battery or function."""
    if isinstance(reader, Mapping):
        return reader
    return {"kind": reader if isinstance(reader, str) else getattr(reader, "name", _FUNCTION)}


def sweep(
    passages: Passages,
    cases: Cases,
    battery: Scorer,
    budget: Budget | int,
    *,
    labels: Sequence[str],
    instruction: str = INSTRUCTION,
    reader: Mapping[str, Any] | None = None,
    grain: str = "line",
    quorum: int | None = None,
    agree: int | None = None,
    exhaustive: bool = False,
    cancelled: Callable[[], object] = lambda: False,
    parallel: Parallel = None,
    patience: float = PATIENCE,
) -> SweepResult:
    """Find the passages that each case's answer rests on, and confirm them on fresh calls.

    `battery` may be a function `(body, case) -> label`, and `budget` a number of calls. `reader`
    is the frames' `battery` object, for a battery that takes options. The rest is as for `draft`
    and `run`.
    """
    document, inputs = document_of(passages, grain), cases_of(cases)
    drafter = Drafter(document, labels, _reader_of(reader or battery), instruction, quorum, agree)
    lines: list[RecordLine] = []
    kept = KeptCalls(), KeptCalls(write=lines.extend)
    budget = Budget(budget) if isinstance(budget, int) else budget
    with InProcess(
        budget, battery, parallel=parallel, patience=patience, cancelled=cancelled
    ) as runner:
        result = Sweep(drafter, inputs, runner, kept, exhaustive).run("the document")
    replace(runner.account, stopped=result.stopped).warn()
    return replace(result, records=tuple(map(as_record, lines)))
