"""What a run would take: its calls, with sharing and without, and its input tokens."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gadfly_core.batteries import SHIPPED
from gadfly_core.errors import BatteryError, brief, notes_of
from gadfly_core.execution.code import CODE_KINDS
from gadfly_core.execution.routing import Router
from gadfly_core.schedule import Ledger, RunOptions, Schedule
from gadfly_core.schedule.errands import with_helpers
from gadfly_core.types import Budget, Service
from gadfly_core.verdict.tally import Tally

CHARACTERS_A_TOKEN = 4


@dataclass(frozen=True)
class Forecast:
    """`input_tokens` is an estimate, for the services that charge for them."""

    calls: int
    unshared: int
    input_tokens: Counter[Service]
    notices: list[str]


def forecast(tallies: Sequence[Tally], config: Path | None) -> Forecast:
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
    choices = RunOptions(share=True)
    schedule = Schedule(tallies, services.__getitem__, Ledger(Budget(0)), choices, sharers)
    unshared: Counter[str] = Counter()
    tokens: Counter[Service] = Counter()
    for tally in tallies:
        unshared[(service := services[tally.frame]).name] += tally.planned
        if service.metered:
            tokens[service] += _characters(tally) // CHARACTERS_A_TOKEN
    for service in tokens:
        tokens[service] = tokens[service] * schedule.queues[service.name].planned
        tokens[service] //= unshared[service.name]
    distinct = list(dict.fromkeys(filter(None, notices)))
    return Forecast(schedule.planned, unshared.total(), tokens, distinct)


def _characters(tally: Tally) -> int:
    frame = tally.frame
    asked = len(frame.instruction) + sum(map(len, frame.labels))
    bodies = sum(len(trial.text) + asked for trial in tally.trials) * len(frame.input_ids)
    return (bodies + sum(map(len, frame.input_texts)) * len(tally.trials)) * frame.quorum
