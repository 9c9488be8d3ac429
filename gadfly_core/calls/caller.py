"""The one way to call a service, from `observe`, from the library's `run` and in a worker."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable
from math import inf
from typing import Any, TypeGuard

from gadfly_core.calls.concurrency import Concurrency
from gadfly_core.calls.engines import Engine, Inline, Observer, Threads
from gadfly_core.calls.flow import Flow, Route
from gadfly_core.calls.hold import Hold
from gadfly_core.calls.pace import RateLimit
from gadfly_core.calls.wire import unscored
from gadfly_core.frame import Frame
from gadfly_core.types import PATIENCE, Battery, Job, Observation, Prompt, Request, Service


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


class Caller(Flow):
    """A flow of calls that are really made: by a battery's `observe`, or over its wire.

    `timeout` is for a call of `observe`. A wire has its own.
    """

    def __init__(
        self,
        battery: Battery,
        cap: int,
        *,
        parallel: int | None = 1,
        rates: Iterable[RateLimit] = (),
        patience: float = PATIENCE,
        timeout: float = inf,
        direct: bool = False,
    ) -> None:
        super().__init__(cap, parallel if getattr(battery, "concurrent", False) else 1)
        self._holds: dict[str, Hold] = {}
        self._battery, self._rates, self._patience = battery, list(rates), patience
        self._wired = direct or has_wire(battery)
        self._routes: dict[str, Route] = {}
        self._last: tuple[Prompt, str | None] = Prompt("", ""), None
        self._timeout = timeout
        self._engine = self._new_engine()

    def admit(self, frame: Frame, battery: Battery | None = None) -> None:
        """Get ready for the jobs of a frame that its battery has checked.

        `battery` may be another HTTP battery than the caller's own, on the same service.
        """
        scorer: Any = battery or self._battery
        frame = frame.base
        service = service_of(scorer, frame)
        hold = self._holds.setdefault(service.model, Hold(self._patience))
        route = Route(frame, frozenset(frame.labels), hold, timeout=self._timeout)
        self._routes[frame.hash] = route
        if self._wired:
            route.wire = scorer.wire(frame, self._cap)
            route.timeout = route.wire.endpoint.timeout
            scorer.paces[service.name].limit(self.pace.rates)
            self.pace = scorer.paces[service.name]
        if is_shipped(scorer):
            self.pace.limit(filter(None, [scorer.settings.service(service.name).rate]))
        self.pace.limit(self._rates)
        if not getattr(scorer, "concurrent", False):
            self.concurrency = Concurrency(1)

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
        prompt, last_sent = self._last
        for number, frame_hash, body, case, sent in jobs:
            # The runs of one trial come together, and have one prompt.
            if body is not prompt.body or case is not prompt.input or sent != last_sent:
                prompt = Prompt(body, case, Request.from_json(sent) if sent else None)
                self._last = prompt, (last_sent := sent)
            self.add(number, self._routes[frame_hash], prompt)

    def call_once(self, frame: Frame, prompt: str) -> Observation:
        """One call, paced and retried like any other."""
        self.admit(frame)
        self.add(0, route := self._routes[frame.base.hash], prompt)
        while not (answers := self.collect()):
            self.start()
            self.wait(1)
        return answers[0][1] or unscored(str(route.hold.given_up))

    def cancel(self) -> None:
        """Hand back the jobs that have not started, and those that would be tried again."""
        self._cancelled = True
        self.start()

    def start(self) -> None:
        if starting := self.due(time.monotonic()):
            self._engine.start(starting)

    def wait(self, timeout: float, wake: int | None = None) -> None:
        """Block until a call ends or may start, `wake` can be read, or the time is up."""
        if self._answers:
            timeout = 0
        elif self.wake_at is not None:
            timeout = max(min(timeout, self.wake_at - time.monotonic()), 0)
        if ended := self._engine.wait(timeout, wake):
            now = time.monotonic()
            # Failures first, since they came while the calls that were answered were in flight.
            if len(ended) > 1:
                ended.sort(key=lambda one: getattr(one[1], "opening", None) is None)
            for call, outcome in ended:
                self.ended(call, outcome, now)

    def close(self) -> None:
        self._engine.close()

    def _new_engine(self) -> Engine:
        if self._wired:
            from gadfly_core.calls.transport import Transport

            return Transport()
        observe = Observer(self._battery, self._cap)
        alone = self.concurrency.limit == 1 and not self.concurrency.auto
        return Inline(observe) if alone else Threads(observe)
