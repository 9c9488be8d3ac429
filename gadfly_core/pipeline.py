"""The five verbs: situate, plan, run, judge and overall. Only `run` calls a battery."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from gadfly_core.execution.in_process import InProcess, Parallel, Scorer
from gadfly_core.frame import Frame, parse
from gadfly_core.interventions import plan
from gadfly_core.records import Record, settled
from gadfly_core.schedule import RunOptions
from gadfly_core.schedule.errands import GRADER, helpers_of
from gadfly_core.types import PATIENCE, Budget
from gadfly_core.verdict import judge, overall
from gadfly_core.verdict.tally import Tally

__all__ = ["RunResult", "calls_needed", "judge", "overall", "plan", "run", "situate"]

situate = parse


@dataclass(frozen=True)
class RunResult:
    """`records` are the new ones, without any that were kept. `stopped` is None, or a reason.

    `planned` counts the calls that were still to make, and `skipped` those of them that
    `settle` or `stop_unresolved` did without.
    """

    records: list[Record]
    planned: int
    stopped: str | None = None
    skipped: int = 0


def calls_needed(frame: Frame) -> int:
    """The budget that covers any run, a grader's calls too. Under rates, far fewer are usual."""
    grader = helpers_of(frame).get(GRADER)
    grades = sum(grader.questions.values()) if grader else 0
    return (len(frame.input_ids) + grades) * len(plan(frame)) * frame.quorum


def run(
    frame: Frame,
    battery: Scorer,
    budget: Budget,
    *,
    cancelled: Callable[[], object] = lambda: False,
    on_record: Callable[[Record], object] = lambda record: None,
    only: Iterable[str] | None = None,
    kept: Iterable[Record | Mapping[str, Any]] = (),
    settle: bool = False,
    stop_unresolved: bool = False,
    parallel: Parallel = None,
    patience: float = PATIENCE,
) -> RunResult:
    """Make the frame's calls, with a battery or a function `(body, case) -> label`.

    No call is made unless the budget covers all that are planned. `cancelled` is asked before
    each call, and `on_record` gets each record as soon as it exists. `only` names the trials to
    ask, and `kept` has records whose calls are not to be made again.

    `settle` leaves a trial once its level is certain, and `stop_unresolved` leaves an input once
    nothing could resolve it. Neither changes a category. `parallel` applies to a `concurrent`
    battery. A service that stops answering is waited for up to `patience` seconds.

    A first Ctrl-C lets the calls that are out end, and then raises. A second raises at once.
    """
    tally = Tally(frame)
    tally.add_all(kept, kept=True)
    trials = None if only is None else dict.fromkeys([only] if isinstance(only, str) else only)
    options = RunOptions(trials, settle, stop_unresolved, by_input=True)
    records: list[Record] = []
    unsent: deque[Record] = deque()

    def keep(new: list[Record]) -> None:
        unsent.extend(new)  # those after one that `on_record` raised at go with the next
        while unsent:
            records.append(unsent.popleft())
            on_record(records[-1])

    with InProcess(
        budget, battery, parallel=parallel, patience=patience, cancelled=cancelled
    ) as executor:
        schedule = executor.schedule([tally], options)
        schedule.refuse_if_over_budget()
        account = executor.drive(schedule, keep)
    account.warn()
    return RunResult(settled(records), account.planned, account.stopped, account.skipped)
