"""`draft` and `sweep`, for a question with labels about passages and cases in memory."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gadfly_core.documents.cases import Cases
from gadfly_core.documents.drafting import INSTRUCTION, Anchors
from gadfly_core.documents.spans import Passages
from gadfly_core.execution.in_process import Parallel, Scorer
from gadfly_core.frame import Frame
from gadfly_core.project.definition import FUNCTION
from gadfly_core.project.model import Project
from gadfly_core.search.result import SweepResult
from gadfly_core.types import PATIENCE, Budget


def draft(
    passages: Passages,
    cases: Cases,
    *,
    labels: Sequence[str],
    anchors: Anchors | None = None,
    instruction: str = INSTRUCTION,
    reader: object = FUNCTION,
    **judging: Any,
) -> list[Frame]:
    """`Project.draft`. `passages` is a text to split, a list of passages, or a mapping by id.

    `reader` is a `battery` object, a kind or a battery. The rest are a project's `grain`,
    `quorum`, `agree` and `effect`.
    """
    kind = reader if isinstance(reader, str) else getattr(reader, "name", FUNCTION)
    battery = reader if isinstance(reader, Mapping) else {"kind": kind}
    keys = {"labels": labels, "instruction": instruction, "reader": battery, **judging}
    return Project(text=passages, cases=cases, **keys).draft(anchors)


def sweep(
    passages: Passages,
    cases: Cases,
    battery: Scorer,
    budget: Budget | int,
    *,
    labels: Sequence[str],
    instruction: str = INSTRUCTION,
    reader: Mapping[str, Any] | None = None,
    exhaustive: bool = False,
    cancelled: Callable[[], object] = lambda: False,
    parallel: Parallel = None,
    patience: float = PATIENCE,
    **judging: Any,
) -> SweepResult:
    """`Project.sweep`. `battery` may be a function `(body, case) -> label`.

    `reader` is the frames' `battery` object, for a battery that takes options. The rest is as for
    `draft` and `run`.
    """
    keys = {"labels": labels, "instruction": instruction, "reader": reader, **judging}
    return Project(text=passages, cases=cases, battery=battery, **keys).sweep(
        budget,
        exhaustive=exhaustive,
        cancelled=cancelled,
        parallel=parallel,
        patience=patience,
        parallel_if_unset=1,
    )
