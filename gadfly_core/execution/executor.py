"""Making frames' missing calls under one budget: all that does not depend on where they run."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Protocol, TypeAlias

from gadfly_core.execution.routing import Router, default_cap
from gadfly_core.frame import Frame
from gadfly_core.records import Grades, Record
from gadfly_core.schedule import Account, Ledger, RunOptions, Schedule
from gadfly_core.schedule.errands import Errand, errand_frame, with_helpers
from gadfly_core.schedule.spend import require_price
from gadfly_core.types import Answer, Budget, Job, Observation, Request, Service
from gadfly_core.verdict.tally import Tally

Keep: TypeAlias = Callable[[list[Record]], object]


class ServiceCaller(Protocol):
    """A `Caller`, or a handle on the workers that have one."""

    @property
    def room(self) -> int: ...

    @property
    def held(self) -> Collection[str]: ...

    @property
    def given_up(self) -> Mapping[str, str] | Mapping[str | None, str]: ...

    def submit(self, jobs: Iterable[Job]) -> None: ...

    def collect(self) -> list[Answer]: ...

    def cancel(self) -> None: ...


class Executor(ABC):
    """Takes one run after another under one `ledger`. `account` is the total of them all.

    `grades` has every answer of a grader so far. Add `grades_in` kept records to spare more calls.
    """

    callers: Mapping[str, ServiceCaller]
    # Asked before each call is handed out.
    _cancelled: Callable[[], object] | None = None

    def __init__(self, budget: Budget, router: Router) -> None:
        self.ledger, self.account, self.router = Ledger(budget), Account(), router
        self.grades: Grades = {}
        self._services: dict[Frame, Service] = {}

    def run(
        self, tallies: Sequence[Tally], options: RunOptions | None = None, keep: Keep = len
    ) -> Account:
        """Make the calls that the tallies lack, as far as the budget goes, and count them there.

        `keep` gets the records as they come, before any further call goes out. A reply that
        awaits a grade comes twice, and the first time is `pending`.
        """
        return self.drive(self.schedule(tallies, options or RunOptions()), keep)

    def complete(
        self,
        battery: Mapping[str, Any],
        requests: Sequence[Request],
        keep: Callable[[int, Observation], None],
    ) -> None:
        """Ask this model. `keep` gets each request's place and its answer, as they come."""
        self.check([frame := errand_frame(battery)])
        schedule, dearest = self.schedule([], RunOptions()), self.ledger.dearest
        for at, request in enumerate(requests):
            schedule.add_errand(Errand("writer", frame, request, partial(keep, at)))
        if not self.drive(schedule, len).stopped:
            self.ledger.dearest = dearest  # what a writer may cost says nothing of later calls

    def check(self, frames: Iterable[Frame]) -> None:
        """Raise unless each frame's battery, grader and checks accept it. It is checked once."""
        bases = (frame.base for frame in frames if frame.base not in self._services)
        if new := [frame for frame in with_helpers(bases) if frame not in self._services]:
            self.ledger.cap = max(self.ledger.cap, self.cap_for(new))
            services = self._admit(new)
            for frame in new if self.ledger.budget.dollars is not None else ():
                require_price(frame, services[frame])
            self._services |= services

    def cap_for(self, frames: Iterable[Frame]) -> int:
        """The most output tokens for a call to the service that has these frames."""
        return self.ledger.budget.output_tokens_per_call or max(map(default_cap, frames))

    def schedule(self, tallies: Sequence[Tally], options: RunOptions) -> Schedule:
        """The first half of `run`: check the frames, and plan their calls."""
        options.check(tallies)
        self.check(tally.frame for tally in tallies)
        sharers = self.router.sharers({tally.frame.battery_kind for tally in tallies})
        route = self._services.__getitem__
        return Schedule(tallies, route, self.ledger, options, sharers, self._cancelled, self.grades)

    def drive(self, schedule: Schedule, keep: Keep) -> Account:
        """The second half of `run`."""
        cancelled = False
        self._stop_if_asked(schedule)
        if records := schedule.start():
            keep(records)
        callers = [] if schedule.ending else [(one, self.callers[one]) for one in schedule.queues]
        while True:
            # All answers first, since one service's may give another its next job.
            for name, caller in callers:
                if answers := caller.collect():
                    keep(schedule.answer(answers))
                for model, reason in caller.given_up.items():
                    schedule.halt(name, model, reason)
            for name, caller in callers:
                if jobs := schedule.take(name, caller.room, caller.held):
                    caller.submit(jobs)
            if schedule.finished:
                self.account.add(account := schedule.close())
                return account
            if schedule.ending and not cancelled:
                cancelled = True
                for _, caller in callers:
                    caller.cancel()
            self._wait(schedule)
            self._stop_if_asked(schedule)

    @abstractmethod
    def _admit(self, frames: list[Frame]) -> dict[Frame, Service]:
        """Have the batteries check these frames, and see that each service has its caller."""

    @abstractmethod
    def _wait(self, schedule: Schedule) -> None:
        """Block until something may have happened."""

    @abstractmethod
    def _stop_if_asked(self, schedule: Schedule) -> None: ...
