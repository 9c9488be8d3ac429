"""What some calls would take in tokens, dollars and time. It needs no key, and makes no call."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil
from statistics import mean
from typing import Any, NamedTuple, TypeVar

from gadfly_core.calls.concurrency import MOST_AUTO
from gadfly_core.calls.pace import RateLimit
from gadfly_core.errors import BatteryError
from gadfly_core.execution.routing import Router
from gadfly_core.frame import Frame
from gadfly_core.interventions import plan, prompt_of
from gadfly_core.interventions.prompts import sent_bytes
from gadfly_core.schedule.errands import GRADER, errand_frame, helpers_of
from gadfly_core.schedule.spend import Spend
from gadfly_core.types import Service

_BYTES_A_TOKEN = 4
# No call has been made, so these are guesses, and are shown as such.
_REPLY_TOKENS, _LABEL_TOKENS, _GRADE_TOKENS, _GRADER_PROMPT_TOKENS = 300, 10, 100, 400
_REPLY_SECONDS, _LABEL_SECONDS = 4.0, 1.0
_ROUNDS_TO_WIDEN = 3
_SAMPLES = 12

Item = TypeVar("Item")


class Workload(NamedTuple):
    """So many calls to a frame's model: over its trials, or all on about the whole document.

    `graded` is the grader's calls, if they are not just what the frame's checks take.
    """

    frame: Frame
    calls: float
    graded: int | None = None
    is_uncut: bool = False


@dataclass
class Forecast:
    """`calls` has the grader's too, which are `graded`.

    `seconds` is the time at the slowest service, if a call takes `seconds_a_call` and `at_once`
    go together. `reply_tokens` is the length taken for a reply, or 0 if there are only labels.
    """

    calls: int = 0
    graded: int = 0
    spend: Spend = field(default_factory=Spend)
    seconds: float = 0
    seconds_a_call: float = _LABEL_SECONDS
    at_once: int = 1
    reply_tokens: int = 0

    def as_dict(self) -> dict[str, Any]:
        return {"spend": self.spend.rows(), "seconds": round(self.seconds)}


def forecast(
    work: Iterable[Workload],
    router: Router,
    *,
    rounds: int = 1,
    parallel: int | str | None = None,
    rate: RateLimit | None = None,
) -> Forecast:
    """The calls come in `rounds`, each of which awaits the one before."""
    ahead, calls_at = Forecast(), Counter[Service]()

    def add(service: Service, calls: int, usage: Mapping[str, int]) -> None:
        ahead.calls += calls
        calls_at[service] += calls
        if service.metered and calls:
            ahead.spend.count(service, usage, calls)

    for frame, calls, graded, is_uncut in work:
        service = _service(router, frame)
        if frame.app is not None:
            ahead.reply_tokens, ahead.seconds_a_call = _REPLY_TOKENS, _REPLY_SECONDS
        add(service, round(calls), _usage(frame, is_uncut) if service.metered else {})
        if graded is None and (helper := helpers_of(frame).get(GRADER)):
            graded = round(calls * sum(helper.questions.values()) / len(frame.input_ids))
        if graded:
            grader = errand_frame((frame.app or {}).get("grader", frame.battery))
            case_bytes = mean(map(len, frame.input_texts))
            read = _GRADER_PROMPT_TOKENS + _REPLY_TOKENS + round(case_bytes / _BYTES_A_TOKEN)
            usage = {"input_tokens": read, "output_tokens": _GRADE_TOKENS}
            add(_service(router, grader), graded, usage)
            ahead.graded += graded
    for name, service in {one.name: one for one in calls_at}.items():
        calls = sum(count for one, count in calls_at.items() if one.name == name)
        # Only a service that charges can be counted on to have many slots.
        at_once = router.parallel(name, parallel, "auto") or (MOST_AUTO if service.metered else 1)
        turns = min(ceil(calls / at_once) + rounds + _ROUNDS_TO_WIDEN, calls)
        rates = filter(None, [rate, router.settings.service(name).rate])
        limited = (calls * one.seconds / one.calls for one in rates)
        if (seconds := max([turns * ahead.seconds_a_call, *limited])) > ahead.seconds:
            ahead.seconds, ahead.at_once = seconds, at_once
    return ahead


def _service(router: Router, frame: Frame) -> Service:
    try:
        return router.service(frame)
    except BatteryError:  # the run will say why
        return Service(frame.battery_kind)


def _usage(frame: Frame, is_uncut: bool) -> dict[str, int]:
    """Of the mean call, from a sample of the frame's trials and cases."""
    prompts = (
        prompt_of(frame, trial.for_run(0), case)
        for trial in _sample(plan(frame)[: 1 if is_uncut else None])
        for case in _sample(range(len(frame.input_ids)))
    )
    size = mean(sent_bytes(frame, prompt) for prompt in prompts)
    output = _LABEL_TOKENS if frame.app is None else _REPLY_TOKENS
    return {"input_tokens": ceil(size / _BYTES_A_TOKEN), "output_tokens": output}


def _sample(items: Sequence[Item]) -> Sequence[Item]:
    return items[:: ceil(len(items) / _SAMPLES)]
