"""The executor that makes its calls in worker processes."""

import sys
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from gadfly_coord.console import signals
from gadfly_coord.console.progress import Progress
from gadfly_coord.console.refusals import battery_errors
from gadfly_coord.console.terminal import say
from gadfly_coord.options import PoolOptions
from gadfly_coord.pool.crew import Crew
from gadfly_coord.pool.hub import Hub
from gadfly_coord.pool.worker import Worker
from gadfly_core._support.phrases import counted
from gadfly_core.batteries import SHIPPED
from gadfly_core.errors import BatteryError, UsageError, brief, notes_of, raise_together
from gadfly_core.execution.code import CODE_KINDS, Code
from gadfly_core.execution.executor import Executor, Keep
from gadfly_core.execution.routing import Router
from gadfly_core.frame import Frame
from gadfly_core.schedule import Account, Schedule
from gadfly_core.types import Budget, Service
from gadfly_worker.messages import Serve

_TICK_SECONDS = 0.05
_START_TICK_SECONDS = 0.01
_CATCH_UP_SECONDS = 1.0  # two heartbeats


class PoolExecutor(Executor):
    """Gives each service a crew of workers. In `signals.deferred()`, a first signal stops a run."""

    callers: dict[str, Crew]

    def __init__(self, hub: Hub, options: PoolOptions, budget: Budget, code: Code | None) -> None:
        code = replace(code or Code(), timeout=options.call_timeout, scratch=hub.folder)
        super().__init__(budget, Router(options.config, code))
        self.callers, self.progress = {}, Progress()
        self._hub, self._options = hub, options
        self._kinds: dict[str, set[str]] = defaultdict(set)
        self._specs: dict[str, str] = {}
        self._next_tick = time.monotonic()

    def own_kinds(self) -> list[str]:
        """The kinds that the user's own batteries serve, once their workers have loaded them."""
        self._await(self._batteries_loaded)
        return list(self._specs)

    def drive(self, schedule: Schedule, keep: Keep) -> Account:
        try:
            return super().drive(schedule, keep)
        finally:
            self.progress.clear()

    def dismiss(self) -> None:
        """Let the workers exit now, when there will be no more runs."""
        self._hub.dismiss()

    def _admit(self, frames: list[Frame]) -> dict[Frame, Service]:
        self.router.own |= dict.fromkeys(self.own_kinds())
        if signals.received():
            return {frame: Service(frame.battery_kind) for frame in frames}
        services = self._route(frames)
        by_service: dict[str, list[Frame]] = defaultdict(list)
        for frame, service in services.items():
            by_service[service.name].append(frame)
            self._kinds[service.name].add(frame.battery_kind)
            self._hub.say_once(service.notice)
        for name, own in by_service.items():
            if name not in self.callers:
                self.callers[name] = self._new_crew(name, self.cap_for(own))
            self.callers[name].serve(own)
        self._await(partial(self._all_checked, [self.callers[name] for name in by_service]))
        for frame, service in services.items():
            # A battery of the user's own may be built on ours, and know its model and price.
            told = self.callers[service.name].services.get(frame.hash, service)
            services[frame] = replace(told, name=service.name)
            self._hub.say_once(told.notice)
        return services

    def _wait(self, schedule: Schedule) -> None:
        self._hub.listen(_TICK_SECONDS)
        if (now := time.monotonic()) > self._next_tick + _CATCH_UP_SECONDS:
            # This process was suspended or busy, so the workers have had no chance to be heard.
            self._next_tick = now + _CATCH_UP_SECONDS
        elif now >= self._next_tick:
            self._next_tick = now + _TICK_SECONDS
            self._supervise(now)
            self.progress.update(schedule, self.callers, now)

    def _stop_if_asked(self, schedule: Schedule) -> None:
        if (number := signals.received()) and not schedule.ending:
            schedule.stop(f"cancelled by {number.name}")
            if schedule.out:
                calls = counted(schedule.out, "call")
                say(f"Stopping. Waiting for up to {calls}; a second signal stops at once.")

    def _await(self, done: Callable[[], bool]) -> None:
        while not (signals.received() or done()):
            self._hub.listen(_START_TICK_SECONDS)

    def _batteries_loaded(self) -> bool:
        """Only a worker knows which kind a user's battery serves: no other imports its code."""
        loading, errors, longest = False, {}, self._options.start_timeout
        for worker in self._hub.spare:
            if not (spec := worker.process and worker.process.spec):
                continue
            if worker.hello and (kind := worker.hello.kind) is not None:
                if self._specs.setdefault(kind, spec) != spec:
                    raise UsageError(
                        f"{self._specs[kind]} and {spec} are both named {brief(kind)}",
                        "Give each battery the name of the battery.kind that it serves.",
                    )
            elif (ending := self._hub.ending(worker)) or time.monotonic() - worker.heard > longest:
                fault = ending or f"did not start in {longest:g} s"
                message, notes = worker.failed or (f"--battery {spec}: its worker {fault}", ())
                errors[spec] = BatteryError(message, *notes)
            else:
                loading = True
        raise_together(list(errors.values()))
        return not loading

    def _route(self, frames: Sequence[Frame]) -> dict[Frame, Service]:
        services, refusals = {}, []
        for frame in frames:
            try:
                if frame.battery_kind in CODE_KINDS or not self._options.listen:
                    self.router.require(frame.battery_kind)
                services[frame] = self.router.service(frame, self.cap_for([frame]))
            except BatteryError as error:
                refusals.append((frame.name, str(error), notes_of(error)))
        raise_together(battery_errors(refusals))
        return services

    def _all_checked(self, crews: list[Crew]) -> bool:
        self._supervise(now := time.monotonic())
        self._next_tick = now
        if absent := [crew.name for crew in crews if not crew.workers and self._options.listen]:
            self._hub.say_once(
                f"Waiting for a worker for {', '.join(absent)}: "
                f"gadfly-worker --connect {self._options.listen} [--battery module:Class]"
            )
        if all(crew.ready or crew.refusals or None in crew.given_up for crew in crews):
            raise_together(battery_errors(one for crew in crews for one in crew.refusals))
            return True
        return False

    def _new_crew(self, name: str, cap: int) -> Crew:
        options, settings = self._options, self.router.settings.service(name)
        spec, code = self._specs.get(name), self.router.code
        is_own = bool(spec) or not self._kinds[name] <= SHIPPED.keys()
        size = options.workers if is_own else 1
        rates = [rate.split(size) for rate in (options.rate_limit(), settings.rate) if rate]
        terms = Serve(
            cap,
            self.router.parallel(name, options.at_once(), default="auto"),
            rates,
            options.patience,
            str(options.config.absolute()) if options.config else None,
            code.as_row(),
        )
        # With no rate to divide among them, any number may be started by hand.
        any_number = is_own and options.listen and not rates
        crew = Crew(name, spec, sys.maxsize if any_number else size, terms, self._hub, options)
        if not options.listen:
            for _ in range(size):
                crew.hire(self._hub.obtain(spec))
        return crew

    def _supervise(self, now: float) -> None:
        if self._options.listen:
            # Those that ask for one service go first, or one that takes any might take its place.
            for worker in sorted(self._hub.spare, key=lambda one: not any(one.hello or ())):
                self._place(worker)
        for crew in self.callers.values():
            crew.supervise(now)

    def _place(self, worker: Worker) -> None:
        """Find a crew for a worker that was started by hand."""
        if not worker.hello or self._hub.ending(worker):
            self._hub.retire(worker)
            return
        kind, wanted = worker.hello
        wanted = wanted and wanted.replace("localhost:", "127.0.0.1:")
        for name, crew in self.callers.items():
            kinds = self._kinds[name]
            can_serve = kinds == {kind} if kind else kinds <= {*SHIPPED, *CODE_KINDS}
            if can_serve and wanted in (None, name) and crew.has_vacancy:
                self.router.own |= {kind: None} if kind else {}
                crew.hire(worker)
                return
        served = kind or wanted or "a shipped battery"
        self._hub.say_once(f"A worker for {served} is not needed now.")
