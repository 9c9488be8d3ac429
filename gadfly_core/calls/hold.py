"""Holding the calls to a model that keeps failing, so that the plan is not spent on openings."""

import math

from gadfly_core.calls.wire import Unavailable

FAILURES_TO_HOLD = 10
_FURTHER_OPENINGS = 10
_FREE_PROBE_SECONDS = 0.5
_FIRST_WAIT_SECONDS, _LAST_WAIT_SECONDS = 6.0, 24 * 3600.0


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
        self._held_since = 0.0

    def answered(self) -> None:
        self._has_answered, self.held = True, False
        self._failures = self._spent_probes = 0

    def failed(self, failure: Unavailable, now: float, was_probe: bool) -> bool:
        """Count a failure. True if it is an opening, False if the call can be made later."""
        reason = failure.opening.opening
        if not self.held:
            self._failures += 1
            if self._failures >= FAILURES_TO_HOLD:
                self.held, self._held_since, self.next_probe = True, now, now
                if not (self._has_answered and failure.may_return and self._patience):
                    self.give_up(f"{FAILURES_TO_HOLD} calls in a row failed ({reason})")
            return True
        if was_probe:
            self._spent_probes += failure.scored
            last_chance = self._held_since + self._patience
            due = self._next_costly_probe() if failure.scored else now + _FREE_PROBE_SECONDS
            self.next_probe = min(due, last_chance)
            spent = self._spent_probes >= _FURTHER_OPENINGS
            if now >= last_chance or spent or not failure.may_return:
                self.give_up(f"it did not come back in {now - self._held_since:.0f} s ({reason})")
        return failure.scored

    def give_up(self, reason: str) -> None:
        self.given_up = self.given_up or reason

    def _next_costly_probe(self) -> float:
        """Ever further apart, to last out the patience and yet soon see a short outage end."""
        first = min(self._patience / _FURTHER_OPENINGS, _FIRST_WAIT_SECONDS)
        last = min(self._patience, _LAST_WAIT_SECONDS)
        share = (self._spent_probes - 1) / (_FURTHER_OPENINGS - 2)
        return self._held_since + first * math.pow(last / first, share)
