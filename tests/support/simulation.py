"""A service in virtual time, to drive a `Flow` through hours of calls in a moment."""

import heapq
from collections import deque
from dataclasses import dataclass, field
from itertools import count
from math import inf, log
from random import Random

from gadfly_core import Observation
from gadfly_core.calls.flow import Flow, Route
from gadfly_core.calls.hold import Hold
from gadfly_core.calls.wire import Busy, Rejected, Unavailable
from gadfly_core.types import PATIENCE, Prompt

ANSWER = Observation("grant")
BUSY = Busy(None, Observation(opening="HTTP 429: slow down"))
FAULT = Rejected(Observation(opening="HTTP 500: oops"), may_pass=True, retries=4)
TIMEOUT = Unavailable(Observation(opening="timeout"), may_return=True, scored=True)


@dataclass
class Simulation:
    """`slots` serve calls in turn, in log-normal time.

    `refuse(simulation, call)` may give an outcome in place of service, and `slowness(simulation)`
    scales the time of the call that has just come.
    """

    slots: int
    latency: float
    sigma: float = 0.5
    deadline: float = 120
    seed: int = 0
    refuse: object = lambda simulation, call: None
    slowness: object = lambda simulation: 1
    refusal_seconds: float = 0.08
    now: float = 0.0
    refusals: int = 0
    most_at_once: int = 0
    served: list = field(default_factory=list)  # the start and the end of each
    openings: list = field(default_factory=list)

    def __post_init__(self):
        self.random = Random(self.seed)
        self.flow, self.hold = Flow(64, None, self.random), Hold(PATIENCE)
        self._route = Route(None, frozenset(["grant"]), self.hold, timeout=self.deadline)
        self._free_at, self._ends, self._numbers = [0.0] * self.slots, [], count()

    @property
    def in_service(self):
        return sum(outcome is ANSWER and end > self.now for end, _, outcome, _ in self._ends)

    def run(self, calls):
        """Make so many calls, five to a case, and give the seconds that it took."""
        start, flow = self.now, self.flow
        while (calls and not self.hold.given_up) or flow.out:
            while calls and flow.room > 0 and not (self.hold.held and flow.out):
                number, calls = next(self._numbers), calls - 1
                flow.add(number, self._route, Prompt("", str(number // 5)))
            for call in flow.due(self.now):
                self._arrive(call)
            next_end = self._ends[0][0] if self._ends else inf
            if flow.wake_at is not None and flow.wake_at < next_end:
                self.now = flow.wake_at
            elif self._ends:
                self.now, _, outcome, call = heapq.heappop(self._ends)
                flow.ended(call, outcome, self.now)
            for _, seen in flow.collect():
                calls += seen is None and not self.hold.given_up
                self.openings += [seen.opening] if seen and seen.opening else []
        return self.now - start

    def use(self, since=0.0, until=None):
        """The share of the slots' time that went on calls."""
        until = until or self.now
        work = sum(max(min(end, until) - max(start, since), 0) for start, end in self.served)
        return work / self.slots / (until - since)

    def _arrive(self, call):
        if outcome := self.refuse(self, call):
            self.refusals += 1
            end = self.now + self.refusal_seconds
        else:
            mean = self.latency * self.slowness(self)
            seconds = self.random.lognormvariate(log(mean) - self.sigma**2 / 2, self.sigma)
            start = max(self.now, self._free_at[0])
            heapq.heapreplace(self._free_at, end := start + seconds)
            self.served.append((start, end))
            late = end > self.now + call.timeout
            end, outcome = (self.now + call.timeout, TIMEOUT) if late else (end, ANSWER)
        heapq.heappush(self._ends, (end, call.serial, outcome, call))
        self.most_at_once = max(self.most_at_once, len(self._ends))


def bucket(a_minute, depth, says, cost=lambda simulation: 1):
    """A limit that refills evenly, up to `depth` seconds' worth. It `says` when to come back."""
    rate = a_minute / 60
    level, last = rate * depth, 0.0

    def refuse(simulation, call):
        nonlocal level, last
        level, last = min(level + (simulation.now - last) * rate, rate * depth), simulation.now
        if level < (needed := cost(simulation)):
            return Busy((needed - level) // rate + 1, BUSY.opening) if says else BUSY
        level -= needed
        return None

    return refuse


def window(a_minute, sliding, says, counts_refusals=False):
    """A limit on the calls in the last minute, or in each minute of the clock."""
    counted = deque()

    def refuse(simulation, call):
        now = simulation.now
        opened = now - 60 if sliding else now // 60 * 60
        while counted and counted[0] < opened:
            counted.popleft()
        full = len(counted) >= a_minute
        if counts_refusals or not full:
            counted.append(now)
        if not full:
            return None
        wait = (counted[-a_minute] if sliding else opened) + 60 - now
        return Busy(wait // 1 + 1, BUSY.opening) if says else BUSY

    return refuse


def between(start, end, outcome):
    return lambda simulation, call: outcome if start <= simulation.now < end else None
