"""Which of a service's calls start when, and what follows each end. It has no I/O and no clock."""

from collections import deque
from dataclasses import dataclass
from heapq import heappop, heappush
from math import inf
from random import Random
from typing import Any

from gadfly_core.calls.answers import recordable
from gadfly_core.calls.backoff import LONGEST_PAUSE, Backoff
from gadfly_core.calls.concurrency import Concurrency
from gadfly_core.calls.hold import Hold
from gadfly_core.calls.keys import without_secrets
from gadfly_core.calls.pace import Pace, Stamp
from gadfly_core.calls.wire import Busy, Rejected, Unavailable, Wire
from gadfly_core.frame import Frame
from gadfly_core.types import Answer, Observation, prompt_parts

_REFUSALS_AT_ONE_PLACE = 3


@dataclass(slots=True)
class Route:
    """What all the calls of one frame have in common."""

    frame: Frame
    labels: frozenset[str]
    hold: Hold
    wire: Wire | None = None
    timeout: float = inf


@dataclass(slots=True)
class Call:
    """`serial` numbers the service's starts. `place` is how many were then in flight with it."""

    number: int
    route: Route
    prompt: str
    stamp: Stamp
    serial: int = 0
    place: int = 0
    timeout: float = inf
    retries: int = 0
    is_probe: bool = False


class Flow:
    """The calls to one service, kept within its rate and its concurrency.

    Every call that is added comes out of `collect` once: with an observation, or with None if it
    is handed back unscored. `parallel` of None finds the best number by itself. `wake_at` is when
    a call that is held back may start.
    """

    def __init__(self, cap: int, parallel: int | None, random: Random | None = None) -> None:
        self.pace = Pace()
        self.concurrency = Concurrency(parallel)
        self.wake_at: float | None = None
        self._cap = cap
        self._backoff = Backoff(random or Random())
        self._waiting: deque[Call] = deque()
        self._resting: list[tuple[float, int, Call]] = []
        self._running: dict[int, Call] = {}
        self._answers: list[Answer] = []
        self._refused_places: deque[int] = deque(maxlen=_REFUSALS_AT_ONE_PLACE)
        self._cancelled = False

    @property
    def out(self) -> int:
        return len(self._waiting) + len(self._resting) + len(self._running)

    @property
    def room(self) -> int:
        return self.concurrency.limit - self.out

    def add(self, number: int, route: Route, prompt: str) -> None:
        self._waiting.append(Call(number, route, prompt, []))

    def collect(self) -> list[Answer]:
        answers, self._answers = self._answers, []
        return answers

    def due(self, now: float) -> list[Call]:
        """As many of the waiting calls as the limits allow. They count as started."""
        waiting, resting, running = self._waiting, self._resting, self._running
        while resting and (resting[0][0] <= now or self._cancelled):
            waiting.appendleft(heappop(resting)[2])
        limit, backoff = self.concurrency.limit - len(resting), self._backoff
        queued_timeout = self.concurrency.queued_timeout
        wakes = [resting[0][0]] if resting else []
        starting: list[Call] = []
        probes: list[Call] = []
        while waiting and (len(running) < limit or self._cancelled):
            call = waiting.popleft()
            hold = call.route.hold
            if self._cancelled or hold.given_up or (hold.held and self._has_probe(hold, probes)):
                self._answers.append((call.number, None))
            elif hold.held and now < hold.next_probe:
                probes.append(call)
                wakes.append(hold.next_probe)
            elif now >= backoff.next_start and (stamp := self.pace.start(now)):
                backoff.started(now, self.concurrency.stagger if call.route.wire else 0)
                running[call.number] = call
                call.stamp, call.serial, call.place = stamp, backoff.starts, len(running)
                call.is_probe, call.timeout = hold.held, call.route.timeout
                if call.place > 1 and queued_timeout > call.timeout:
                    call.timeout = queued_timeout
                starting.append(call)
            else:
                waiting.appendleft(call)
                wakes.append(max(self.pace.next_start(), backoff.next_start))
                break
        waiting.extendleft(probes)
        self.wake_at = min(wakes) if wakes else None
        return starting

    def ended(self, call: Call, outcome: Any, now: float) -> None:
        """Answer the call, or see that it is made again."""
        del self._running[call.number]
        call.stamp[1], route = now, call.route
        if route.wire and (secrets := route.wire.endpoint.secrets):
            outcome = without_secrets(outcome, secrets)
        if type(outcome) is Busy:
            outcome = self._busy(call, outcome, now)
        elif type(outcome) is Rejected:
            outcome = self._rejected(call, outcome, now)
        elif type(outcome) is Unavailable:
            outcome = self._unavailable(call, outcome, now)
        else:
            outcome = recordable(outcome, route.labels)
            self._answered(call, outcome, now)
            self._answers.append((call.number, outcome))
            return
        if outcome is not None:
            self._answers.append((call.number, recordable(outcome, route.labels)))

    def _answered(self, call: Call, seen: Observation, now: float) -> None:
        route, concurrency, start = call.route, self.concurrency, call.stamp[0]
        route.hold.answered(start)
        spent = seen.usage.get("output_tokens", 0)
        if not 0 <= spent <= self._cap:
            route.hold.give_up(f"a call reported {spent} output tokens, and its cap is {self._cap}")
        if not concurrency.auto:
            return
        if not seen.opening:  # failing fast would otherwise pass for speed
            concurrency.answered(start, now, call.place, len(self._running), route.timeout)
        elif concurrency.is_quick(now - start):
            self._blame_width(call)

    def _busy(self, call: Call, busy: Busy, now: float) -> Observation | None:
        if busy.seconds:
            self.pace.pause(now + min(busy.seconds, LONGEST_PAUSE))
        if self._backoff.refused(call.serial, now - call.stamp[0], now, busy):
            places = self._refused_places
            places.append(call.place)
            # A limit on the rate strikes at any place, and one on the calls at once at the same.
            at_one_place = call.place > 1 and places.count(call.place) == _REFUSALS_AT_ONE_PLACE
            if at_one_place or self.concurrency.ceiling.is_tried(call.place):
                self.concurrency.narrow(call.place - 1, costly=False)
        if busy.retries is None:
            last_chance = call.route.hold.busy(busy.opening, now)
            self._backoff.next_start = min(self._backoff.next_start, last_chance)
        elif call.retries < busy.retries and not call.is_probe:
            call.retries += 1
        else:
            return self._unavailable(call, Unavailable(busy.opening, True, scored=False), now)
        # At the back, so that one call that is too large for a limit holds up no other.
        self._waiting.append(call)
        return None

    def _rejected(self, call: Call, failure: Rejected, now: float) -> Observation | None:
        hold, case = call.route.hold, prompt_parts(call.prompt)[1]
        is_lost = call.retries >= failure.retries or call.is_probe
        if failure.may_pass:
            self._blame_width(call, is_lost)
        if is_lost:
            hold.rejected(failure, case, now, call.is_probe)
            return failure.opening
        if hold.is_down(case, now):
            return self._busy(call, Busy(failure.seconds, failure.opening, is_limit=False), now)
        call.retries += 1
        rest = max(self._backoff.delay(call.retries + 1), min(failure.seconds or 0, LONGEST_PAUSE))
        heappush(self._resting, (now + rest, call.number, call))
        return None

    def _unavailable(self, call: Call, failure: Unavailable, now: float) -> Observation | None:
        self._blame_width(call)
        if call.route.hold.failed(failure, now, call.is_probe):
            return failure.opening
        self._waiting.appendleft(call)
        return None

    def _blame_width(self, call: Call, is_lost: bool = True) -> None:
        alone = call.place == 1 and call.serial == self._backoff.starts
        self.concurrency.failed(
            len(self._running), alone=alone, tries=call.retries + 1, is_lost=is_lost
        )

    def _has_probe(self, hold: Hold, probes: list[Call]) -> bool:
        return any(call.route.hold is hold for call in (*probes, *self._running.values()))
