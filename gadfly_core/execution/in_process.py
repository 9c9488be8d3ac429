"""Running frames in this process, with one battery and under one budget."""

import signal
import threading
from collections import deque
from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias

from gadfly_core._support import limits
from gadfly_core.batteries.checking import check_frame, require_battery
from gadfly_core.calls.caller import Caller, service_of
from gadfly_core.errors import UsageError, brief
from gadfly_core.execution.drive import drive
from gadfly_core.frame import Frame
from gadfly_core.records import RecordLine, as_record
from gadfly_core.schedule import Ledger, RunOptions, Schedule
from gadfly_core.types import PATIENCE, Battery, Budget, Observation, Record, prompt_parts
from gadfly_core.verdict.tally import Tally

Scorer: TypeAlias = Battery | Callable[[str, str], str | Observation | None]
Parallel: TypeAlias = int | Literal["auto"]
_POLL_SECONDS = 0.1


class FunctionBattery:
    """A plain function `(body, case) -> label`, serving frames of the kind `name`."""

    def __init__(self, function: Callable[[str, str], object], name: str) -> None:
        self.name = name
        self.concurrent = getattr(function, "concurrent", False)
        self._function = function

    def check(self, frame: Frame) -> None:
        return

    def observe(self, frame: Frame, prompt: str, max_output_tokens: int) -> Observation:
        answer = self._function(*prompt_parts(prompt))
        if isinstance(answer, Observation):
            return answer
        if isinstance(answer, str):
            return Observation(answer, usage={"output_tokens": 0})
        return Observation(opening=f"the function returned {brief(answer)}, not a label")


def as_battery(reader: Scorer, kind: str) -> Battery:
    if callable(reader) and not hasattr(reader, "observe"):
        return FunctionBattery(reader, kind)
    return require_battery(reader)


class Runner:
    """Use it in a `with` block. A first Ctrl-C stops the run, and is raised at the block's end."""

    def __init__(
        self,
        battery: Battery,
        budget: Budget,
        *,
        parallel: Parallel = 1,
        patience: float = PATIENCE,
        cancelled: Callable[[], object] = lambda: False,
    ) -> None:
        if not isinstance(budget, Budget):
            raise UsageError(f"{brief(budget)} is not a Budget", "Pass Budget(calls=N).")
        if parallel != "auto" and not (type(parallel) is int and 1 <= parallel <= limits.PARALLEL):
            raise UsageError(
                f"parallel is {parallel!r}", f'Give 1 to {limits.PARALLEL}, or "auto".'
            )
        self.ledger = Ledger(budget)
        self._battery, self._patience, self._cancelled = battery, patience, cancelled
        self._parallel = parallel if isinstance(parallel, int) else None
        self._callers: dict[str, Caller] = {}
        self._interrupted = self._handles_sigint = False

    def __enter__(self) -> "Runner":
        on_main = threading.current_thread() is threading.main_thread()
        if on_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, self._interrupt)
            self._handles_sigint = True
        return self

    def __exit__(self, raised: object, *_: object) -> None:
        if self._handles_sigint:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        for caller in self._callers.values():
            caller.close()
        if self._interrupted and raised is None:
            raise KeyboardInterrupt

    def schedule(self, tallies: Sequence[Tally], choices: RunOptions) -> Schedule:
        """Check the frames, and plan their calls. They must all use one service."""
        choices.check(tallies)
        for caller in self._callers.values():
            caller.forget_frames()
        for tally in tallies:
            check_frame(self._battery, tally.frame)
            self._caller_for(tally.frame).admit(tally.frame)
        return Schedule(
            tallies,
            lambda frame: service_of(self._battery, frame),
            self.ledger,
            choices,
            cancelled=lambda: self._interrupted or self._cancelled(),
        )

    def run(self, schedule: Schedule, on_record: Callable[[Record], object]) -> None:
        (caller,) = [self._callers[name] for name in schedule.queues]
        unsent: deque[RecordLine] = deque()

        def keep(lines: list[RecordLine]) -> None:
            unsent.extend(lines)
            while unsent:
                on_record(as_record(unsent.popleft()))

        def wait() -> None:
            if self._interrupted or (caller.paused and self._cancelled()):
                schedule.stop("cancelled")
                caller.cancel()
            caller.start()
            caller.wait(_POLL_SECONDS)

        try:
            drive(schedule, self._callers, wait, keep)
        except KeyboardInterrupt:
            # Raised by a callback, or by a handler that is not ours: it counts as the first.
            if self._interrupted or caller.concurrency.limit == 1:
                raise
            self._interrupted = True
            keep([])
            while caller.out:
                wait()
                keep(schedule.answer(caller.collect()))
            raise

    def _caller_for(self, frame: Frame) -> Caller:
        name = service_of(self._battery, frame).name
        if name not in self._callers:
            cap = self.ledger.budget.output_tokens_per_call
            self._callers[name] = Caller(
                self._battery, cap, parallel=self._parallel, patience=self._patience
            )
        return self._callers[name]

    def _interrupt(self, *_: object) -> None:
        if self._interrupted:
            raise KeyboardInterrupt
        self._interrupted = True
