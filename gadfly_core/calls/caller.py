"""The one way to call a service, from `observe`, from the library's `run` and in a worker."""

from __future__ import annotations

import sys
import time
import traceback
from collections import deque
from collections.abc import Iterable
from contextlib import closing
from typing import Any, TypeGuard

from gadfly_core.calls.answers import recordable, without_secrets
from gadfly_core.calls.concurrency import Concurrency
from gadfly_core.calls.engines import Call, Engine, Inline, Observer, Route, Threads
from gadfly_core.calls.hold import Hold
from gadfly_core.calls.pace import Pace, Rate, Stamp
from gadfly_core.calls.wire import Busy, ServerFault, Unavailable
from gadfly_core.frame import Frame
from gadfly_core.types import PATIENCE, Answer, Battery, Job, Observation, Prompt, Request, Service

RETRIES = 3
LONGEST_PAUSE = 60.0
_UNSTARTED: Stamp = []


def is_shipped(battery: object) -> TypeGuard[Any]:
    """True for a shipped battery or a subclass. Asking does not import them, which is slow."""
    base = sys.modules.get("gadfly_core.batteries.base")
    return base is not None and isinstance(battery, base.ShippedBattery)


def has_wire(battery: object) -> TypeGuard[Any]:
    """True for an HTTP battery whose `observe` is its own, so its calls can skip that method."""
    http = sys.modules.get("gadfly_core.batteries.http")
    observe = getattr(getattr(battery, "observe", None), "__func__", None)
    return http is not None and observe is http.HTTPBattery.observe


def service_of(battery: Battery, frame: Frame) -> Service:
    service: Service = battery.service(frame) if is_shipped(battery) else Service(battery.name)
    return service


class Caller:
    """Makes the calls to one service, within its rate and concurrency.

    Every job that is submitted comes out of `collect` once: with an observation, or with None
    if it was handed back unscored. `parallel` of None finds the best number by itself.
    """

    def __init__(
        self,
        battery: Battery,
        cap: int,
        *,
        parallel: int | None = 1,
        rates: Iterable[Rate] = (),
        patience: float = PATIENCE,
        direct: bool = False,
    ) -> None:
        self.pace = Pace()
        self.concurrency = Concurrency(parallel if getattr(battery, "concurrent", False) else 1)
        self._holds: dict[str, Hold] = {}
        self._battery, self._cap, self._rates, self._patience = battery, cap, list(rates), patience
        self._wired = direct or has_wire(battery)
        self._routes: dict[str, Route] = {}
        self._waiting: deque[Call] = deque()
        self._running: dict[int, Call] = {}
        self._answers: list[Answer] = []
        self._last_prompt = Prompt("", "")
        self._wake_at: float | None = None
        self._cancelled = self._shown_error = False
        self._engine = self._new_engine()

    def admit(self, frame: Frame, battery: Battery | None = None) -> None:
        """Get ready for the jobs of a frame that its battery has checked.

        `battery` may be another HTTP battery than the caller's own, on the same service.
        """
        scorer: Any = battery or self._battery
        frame = frame.base
        service = service_of(scorer, frame)
        hold = self._holds.setdefault(service.model, Hold(self._patience))
        route = self._routes[frame.hash] = Route(frame, frozenset(frame.labels), hold)
        if self._wired:
            route.wire = scorer.wire(frame, self._cap)
            route.deadline = route.wire.endpoint.timeout
            scorer.paces[service.name].limit(self.pace.rates)
            self.pace = scorer.paces[service.name]
        if is_shipped(scorer):
            self.pace.limit(filter(None, [scorer.settings.service(service.name).rate]))
        self.pace.limit(self._rates)
        if not getattr(scorer, "concurrent", False):
            self.concurrency = Concurrency(1)

    def forget_frames(self) -> None:
        self._routes.clear()

    @property
    def out(self) -> int:
        return len(self._waiting) + len(self._running)

    @property
    def room(self) -> int:
        return self.concurrency.limit - self.out

    @property
    def paused(self) -> bool:
        """Whether a job is waiting for its time to come."""
        return self._wake_at is not None

    @property
    def held(self) -> list[str]:
        """The models that get one probe at a time."""
        return [model for model, hold in self._holds.items() if hold.held]

    @property
    def given_up(self) -> dict[str, str]:
        """The models that get no more calls, and why."""
        return {model: hold.given_up for model, hold in self._holds.items() if hold.given_up}

    def oldest_start(self) -> float | None:
        return next((call.stamp[0] for call in self._running.values()), None)

    def submit(self, jobs: Iterable[Job]) -> None:
        prompt = self._last_prompt
        for number, frame_hash, body, case, sent in jobs:
            last_sent = prompt.request and prompt.request.json
            # The runs of one trial come together, and have one prompt.
            if body is not prompt.body or case is not prompt.input or sent != last_sent:
                request = Request.from_json(sent) if sent else None
                prompt = self._last_prompt = Prompt(body, case, request)
            self._waiting.append(Call(number, self._routes[frame_hash], prompt, _UNSTARTED))

    def enqueue(self, number: int, frame_hash: str, prompt: str) -> None:
        self._waiting.append(Call(number, self._routes[frame_hash], prompt, _UNSTARTED))

    def cancel(self) -> None:
        """Hand back the jobs that have not started, and those that would be tried again."""
        self._cancelled = True
        self.start()

    def start(self) -> None:
        """Start as many of the waiting calls as the limits allow."""
        waiting, running, limit = self._waiting, self._running, self.concurrency.limit
        now, self._wake_at = time.monotonic(), None
        starting: list[Call] = []
        probes: list[Call] = []
        while waiting and (len(running) < limit or self._cancelled):
            call = waiting.popleft()
            hold = call.route.hold
            if self._cancelled or hold.given_up or (hold.held and self._has_probe(hold, probes)):
                self._answers.append((call.number, None))
            elif hold.held and now < hold.next_probe:
                probes.append(call)
                self._wake_at = min(hold.next_probe, self._wake_at or hold.next_probe)
            elif stamp := self.pace.start(now):
                call.stamp, call.started_under, call.is_probe = stamp, limit, hold.held
                running[call.number] = call
                starting.append(call)
            else:
                waiting.appendleft(call)
                self._wake_at = self.pace.next_start()
                self.concurrency.interrupted()
                break
        waiting.extendleft(probes)
        if starting:
            self._engine.start(starting)

    def wait(self, timeout: float, wake: int | None = None) -> None:
        """Block until a call ends or may start, `wake` can be read, or the time is up."""
        if self._answers:
            timeout = 0
        elif self._wake_at is not None:
            timeout = max(min(timeout, self._wake_at - time.monotonic()), 0)
        if ended := self._engine.wait(timeout, wake):
            now = time.monotonic()
            for call, outcome in ended:
                del self._running[call.number]
                call.stamp[1] = now
                self._settle(call, outcome, now)

    def collect(self) -> list[Answer]:
        answers, self._answers = self._answers, []
        return answers

    def close(self) -> None:
        self._engine.close()

    def _new_engine(self) -> Engine:
        if self._wired:
            from gadfly_core.calls.transport import Transport

            return Transport()
        observe = Observer(self._battery, self._cap, self._show_first)
        alone = self.concurrency.limit == 1 and not self.concurrency.auto
        return Inline(observe) if alone else Threads(observe)

    def _show_first(self, error: BaseException) -> None:
        if not self._shown_error:
            self._shown_error = True
            print("The battery raised an exception. Such calls are openings.", file=sys.stderr)
            below_ours = error.__traceback__ and error.__traceback__.tb_next
            traceback.print_exception(error.with_traceback(below_ours))

    def _has_probe(self, hold: Hold, probes: list[Call]) -> bool:
        return any(call.route.hold is hold for call in (*probes, *self._running.values()))

    def _settle(self, call: Call, outcome: Any, now: float) -> None:
        route = call.route
        if route.wire and (secrets := route.wire.endpoint.secrets):
            outcome = without_secrets(outcome, secrets)
        if type(outcome) is Busy:
            self.pace.pause(now + min(outcome.seconds, LONGEST_PAUSE))
            if call.retries < RETRIES and not call.is_probe:
                self.concurrency.overloaded(call.started_under, again=call.retries > 0)
                call.retries += 1
                self._waiting.appendleft(call)
                return
            outcome = Unavailable(outcome.opening, may_return=True, scored=False)
        if type(outcome) is Unavailable:
            self.concurrency.overloaded(call.started_under)
            if not route.hold.failed(outcome, now, call.is_probe):
                self._waiting.appendleft(call)
                return
            outcome = outcome.opening
        elif type(outcome) is ServerFault:
            route.hold.answered()
            self.concurrency.broke(call.started_under)
            outcome = outcome.opening
        else:
            route.hold.answered()
            if self.concurrency.auto:
                opened = getattr(outcome, "opening", None) is not None
                self.concurrency.answered(
                    call.stamp[0], now, call.started_under, route.deadline, opened
                )
        observation = recordable(outcome, route.labels)
        spent = observation.usage.get("output_tokens", 0)
        if not 0 <= spent <= self._cap:
            route.hold.give_up(f"a call reported {spent} output tokens, and its cap is {self._cap}")
        self._answers.append((call.number, observation))


def call_once(battery: Battery, frame: Frame, prompt: str, cap: int) -> Observation:
    """One call of an HTTP battery, paced and retried like any other."""
    with closing(Caller(battery, cap, direct=True)) as caller:
        caller.admit(frame)
        caller.enqueue(0, frame.base.hash, prompt)
        while not (answers := caller.collect()):
            caller.start()
            caller.wait(1)
    ((_, observation),) = answers
    assert observation is not None
    return observation
