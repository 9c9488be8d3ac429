"""The executor that makes its calls in this process."""

import signal
import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from inspect import iscoroutinefunction
from math import inf
from os import PathLike
from typing import Any, Literal, Self, TypeAlias

from gadfly_core._support import limits
from gadfly_core._support.awaiting import awaited
from gadfly_core.batteries.checking import check_frame, require_battery
from gadfly_core.calls.caller import Caller
from gadfly_core.errors import UsageError, brief
from gadfly_core.execution.code import APP, PYTHON_CHECK, Code
from gadfly_core.execution.executor import Executor, Keep
from gadfly_core.execution.routing import Router, parallel_for
from gadfly_core.frame import Frame
from gadfly_core.schedule import Account, Schedule
from gadfly_core.schedule.errands import is_errand_frame
from gadfly_core.types import (
    PATIENCE,
    Battery,
    Budget,
    Completion,
    Observation,
    Service,
    prompt_parts,
)

Scorer: TypeAlias = Battery | Callable[[str, str], Any]
Parallel: TypeAlias = int | Literal["auto"] | None
# One service is waited on until it has news. Several are waited on in turn.
_POLL_SECONDS, _TURN_SECONDS = 0.1, 0.002


class FunctionBattery:
    """A function `(body, case) -> label`, plain or `async`, serving frames of the kind `name`."""

    def __init__(self, function: Callable[[str, str], object], name: str) -> None:
        self.name = name
        self.concurrent = getattr(function, "concurrent", iscoroutinefunction(function))
        self._function = function

    def check(self, frame: Frame) -> None:
        return

    def observe(self, frame: Frame, prompt: str, max_output_tokens: int) -> Observation:
        answer = awaited(self._function(*prompt_parts(prompt)))
        if isinstance(answer, Observation):
            return answer
        if isinstance(answer, str) and frame.app is not None:
            return Observation(usage={"output_tokens": 0}, reply=Completion(answer))
        if isinstance(answer, str):
            return Observation(answer, usage={"output_tokens": 0})
        return Observation(opening=f"the function returned {brief(answer)}, not a label")


class InProcess(Executor):
    """Serves every frame with `battery`, or else with the shipped one that the frame names.

    `others` serve the kinds that they are named for, such as a grader's.
    Use it in a `with` block. A first Ctrl-C stops the run, and is raised at the block's end.
    """

    callers: dict[str, Caller]

    def __init__(
        self,
        budget: Budget,
        battery: Scorer | None = None,
        *,
        parallel: Parallel = None,
        patience: float = PATIENCE,
        call_timeout: float | None = None,
        cancelled: Callable[[], object] = lambda: False,
        config: str | PathLike[str] | None = None,
        code: Code | None = None,
        others: Iterable[Battery] = (),
        parallel_if_unset: int | Literal["auto"] = 1,
    ) -> None:
        if not isinstance(budget, Budget):
            raise UsageError(f"{brief(budget)} is not a Budget", "Pass Budget(calls=N).")
        is_count = type(parallel) is int and 1 <= parallel <= limits.PARALLEL
        if not (is_count or parallel in (None, "auto")):
            raise UsageError(
                f"parallel is {parallel!r}", f'Give 1 to {limits.PARALLEL}, or "auto".'
            )
        if call_timeout is not None:
            if not (type(call_timeout) in (int, float) and call_timeout > 0):
                raise UsageError(f"call_timeout is {call_timeout!r}", "Give seconds, more than 0.")
            code = replace(code or Code(), timeout=call_timeout)
        super().__init__(budget, Router(config, code))
        for other in map(require_battery, others):
            self.router.add(other, other.name)
        self.callers = {}
        self._interrupted = self._handles_sigint = False
        self._battery, self._patience = battery, patience
        self._parallel = parallel, parallel_if_unset
        self._cancelled = lambda: self._interrupted or cancelled()

    def __enter__(self) -> Self:
        on_main = threading.current_thread() is threading.main_thread()
        if on_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, self._interrupt)
            self._handles_sigint = True
        return self

    def __exit__(self, raised: object, *_: object) -> None:
        if self._handles_sigint:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        for caller in self.callers.values():
            caller.close()
        if self._interrupted and raised is None:
            raise KeyboardInterrupt

    def drive(self, schedule: Schedule, keep: Keep) -> Account:
        try:
            return super().drive(schedule, keep)
        except KeyboardInterrupt:
            # Raised by a callback, or by a handler that is not ours: it counts as the first.
            alone = all(one.concurrency.limit == 1 for one in self.callers.values())
            if self._interrupted or alone:
                raise
            self._interrupted = True
            keep([])
            for caller in self.callers.values():
                caller.cancel()
                while caller.out:
                    caller.wait(_POLL_SECONDS)
                keep(schedule.answer(caller.collect()))
            raise

    def _admit(self, frames: list[Frame]) -> dict[Frame, Service]:
        services = {}
        for frame in frames:
            battery, cap = self._battery_for(frame), self.cap_for([frame])
            check_frame(battery, frame)
            services[frame] = self.router.service(frame, cap)
            name = services[frame].name
            if name not in self.callers:
                self.callers[name] = Caller(
                    battery,
                    self.cap_for(one for one in frames if one.battery_kind == battery.name),
                    parallel=parallel_for(battery, self.router.parallel(name, *self._parallel)),
                    rates=filter(None, [self.router.settings.service(name).rate]),
                    patience=self._patience,
                    timeout=self.router.code.timeout if name in (APP, PYTHON_CHECK) else inf,
                )
            self.callers[name].admit(frame, battery)
        return services

    def _battery_for(self, frame: Frame) -> Battery:
        kind, given = frame.battery_kind, self._battery
        is_its_job = not is_errand_frame(frame) or getattr(given, "name", None) == kind
        if given is not None and is_its_job and kind not in self.router.own:
            if callable(given) and not hasattr(given, "observe"):
                given = FunctionBattery(given, kind)
            self.router.add(require_battery(given), kind)
        self.router.require(kind)
        return require_battery(self.router.battery(kind))

    def _wait(self, schedule: Schedule) -> None:
        busy = [caller for caller in self.callers.values() if caller.out]
        for caller in busy:
            caller.start()
        for caller in busy:
            caller.wait(_POLL_SECONDS if len(busy) == 1 else _TURN_SECONDS)

    def _stop_if_asked(self, schedule: Schedule) -> None:
        if self._interrupted:
            schedule.stop("cancelled")
        for caller in self.callers.values():
            # While calls are held back none is handed out, so nothing else would ask.
            if caller.wake_at is not None and self._cancelled and self._cancelled():
                schedule.stop("cancelled")

    def _interrupt(self, *_: object) -> None:
        if self._interrupted:
            raise KeyboardInterrupt
        self._interrupted = True
