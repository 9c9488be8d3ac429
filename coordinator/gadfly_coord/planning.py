"""What a run of some frames would take, before it is made."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gadfly_core.batteries import SHIPPED
from gadfly_core.errors import BatteryError, brief, notes_of
from gadfly_core.execution.code import CODE_KINDS
from gadfly_core.execution.forecast import Forecast, Workload, forecast
from gadfly_core.execution.routing import Router
from gadfly_core.schedule import Ledger, RunOptions, Schedule
from gadfly_core.schedule.errands import with_helpers
from gadfly_core.types import Budget, Service
from gadfly_core.verdict.tally import Tally

# Under rates, a run goes a little past the calls that are sure to come.
_BEYOND_SURE = 1.3


@dataclass(frozen=True)
class Plan:
    """`calls` is the most, with sharing, and `least` those that are sure to come."""

    calls: int
    least: int
    unshared: int
    ahead: Forecast
    notices: list[str]


def plan_of(tallies: Sequence[Tally], config: Path | None) -> Plan:
    router, services, refused, notices = Router(config), {}, set(), []
    for frame in with_helpers(tally.frame for tally in tallies):
        try:
            services[frame] = router.service(frame)
            notices.append(services[frame].notice)
            if (kind := frame.battery_kind) not in (*SHIPPED, *CODE_KINDS):
                absent = f"No battery named {brief(kind)} ships, so `run` needs --battery."
                notices.append(f"{absent} These ship: {', '.join(SHIPPED)}.")
        except BatteryError as error:
            services[frame] = Service(frame.battery_kind)
            refused.add(frame.battery_kind)
            fault = f"The battery {frame.battery_kind} would refuse to run: {error}."
            notices.append(" ".join([fault, *notes_of(error)]))
    sharers = router.sharers({frame.battery_kind for frame in services} - refused)
    shared, alone = (
        Schedule(tallies, services.__getitem__, Ledger(Budget(0)), RunOptions(share=share), sharers)
        for share in (True, False)
    )
    kept = {
        name: one.least / (alone.queues[name].least or 1) for name, one in shared.queues.items()
    }
    work = [Workload(one.frame, _likely(one) * kept[services[one.frame].name]) for one in tallies]
    distinct = list(dict.fromkeys(filter(None, notices)))
    return Plan(shared.planned, shared.least, alone.planned, forecast(work, router), distinct)


def _likely(tally: Tally) -> float:
    return min(tally.least * _BEYOND_SURE, tally.planned)
