"""Holding the calls to a model that keeps failing, so that the plan is not spent on openings."""

import math

from gadfly_core.calls.wire import Rejected, Unavailable
from gadfly_core.types import Observation

FAILURES_TO_HOLD = 10
_FURTHER_OPENINGS = 10
_FREE_PROBE_SECONDS = 0.5
_FIRST_WAIT_SECONDS, _LAST_WAIT_SECONDS = 0.5, 24 * 3600.0


class Hold:
    """Open, then held (one probe at a time), then open again or given up."""

    def __init__(self, patience: float) -> None:
        self.held = False
        self.given_up: str | None = None
        self.next_probe = 0.0
        self._patience = patience
        self._has_answered = False
        self._failures = 0
        self._spent_probes = 0
        self._failing_since = self._held_since = 0.0
        self._busy_since: float | None = None
        self._rejected_cases: set[str] = set()

    def answered(self, started: float) -> None:
        self._has_answered, self._busy_since = True, None
        # A call that began before the failures did says nothing of whether they have ended.
        if self._failures and started >= self._failing_since:
            self.held, self._failures, self._spent_probes = False, 0, 0
            self._rejected_cases.clear()

    def busy(self, refusal: Observation, now: float) -> float:
        """Count a refusal that costs only time. Gives the moment when the patience ends."""
        if self._busy_since is None:
            self._busy_since = now
        elif (waited := now - self._busy_since) > self._patience:
            self.give_up(f"it stayed busy for {waited:.0f} s ({refusal.opening})")
        return self._busy_since + self._patience

    def is_down(self, case: str, now: float) -> bool:
        """Count a failure that will be tried again. True if the service has gone down."""
        self._count(now)
        self._rejected_cases.add(case)
        many = self._failures >= FAILURES_TO_HOLD and len(self._rejected_cases) > 1
        return many and self._has_answered

    def rejected(self, failure: Rejected, case: str, now: float, was_probe: bool) -> None:
        """Count a call that may have failed because of its own case."""
        self._rejected_cases.add(case)
        if self._has_answered and len(self._rejected_cases) == 1:
            self._count(now)  # only that case is failing
        elif self._has_answered and failure.may_pass:
            self.failed(Unavailable(failure.opening, may_return=True, scored=True), now, was_probe)
        elif not self.held:
            self._hold_if_many(now)
        elif was_probe:
            self._spent_probes += 1
            self._count(now)
            if self._spent_probes >= _FURTHER_OPENINGS:
                self.give_up(f"{self._failures} calls in a row failed ({failure.opening.opening})")

    def failed(self, failure: Unavailable, now: float, was_probe: bool) -> bool:
        """Count a failure. True if it is an opening, False if the call can be made later."""
        reason = failure.opening.opening
        if not self.held:
            self._hold_if_many(now)
            if self.held and not (self._has_answered and failure.may_return and self._patience):
                self.give_up(f"{FAILURES_TO_HOLD} calls in a row failed ({reason})")
            return True
        if was_probe:
            self._spent_probes += failure.scored
            last_chance = self._held_since + self._patience
            spent = self._spent_probes >= _FURTHER_OPENINGS
            if now >= last_chance or spent or not failure.may_return:
                self.give_up(f"it did not come back in {now - self._held_since:.0f} s ({reason})")
            else:
                due = self._next_costly_probe() if failure.scored else now + _FREE_PROBE_SECONDS
                self.next_probe = min(due, last_chance)
        return failure.scored

    def give_up(self, reason: str) -> None:
        self.given_up = self.given_up or reason

    def _count(self, now: float) -> None:
        if not self._failures:
            self._failing_since = now
        self._failures += 1

    def _hold_if_many(self, now: float) -> None:
        self._count(now)
        if self._failures >= FAILURES_TO_HOLD:
            self.held, self._held_since, self.next_probe = True, now, now

    def _next_costly_probe(self) -> float:
        """Ever further apart, to last out the patience and yet soon see a short outage end."""
        first = min(self._patience / _FURTHER_OPENINGS, _FIRST_WAIT_SECONDS)
        last = min(self._patience, _LAST_WAIT_SECONDS)
        share = (self._spent_probes - 1) / (_FURTHER_OPENINGS - 2)
        return self._held_since + first * math.pow(last / first, share)
