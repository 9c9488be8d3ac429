"""The loop between a schedule and the callers of its services, in the library and in the pool."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Protocol

from gadfly_core.records import RecordLine
from gadfly_core.schedule import Schedule
from gadfly_core.types import Answer, Job


class Calls(Protocol):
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


def drive(
    schedule: Schedule,
    callers: Mapping[str, Calls],
    wait: Callable[[], None],
    keep: Callable[[list[RecordLine]], None],
) -> None:
    """Run the schedule to its end. `wait` blocks until something may have happened.

    Records are kept before any further job goes out, so a crash costs only the jobs in hand.
    """
    services = [(name, callers[name]) for name in schedule.queues]
    cancelled = False
    while True:
        for name, caller in services:
            if answers := caller.collect():
                keep(schedule.answer(answers))
            for model, reason in caller.given_up.items():
                schedule.halt(name, model, reason)
            if jobs := schedule.take(name, caller.room, caller.held):
                caller.submit(jobs)
        if schedule.finished:
            return
        if schedule.ending and not cancelled:
            cancelled = True
            for _, caller in services:
                caller.cancel()
        wait()
