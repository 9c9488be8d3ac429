"""How many calls a service gets at once."""

MOST_AUTO = 64
_WORTHWHILE_GAIN = 1.05
_SHORTEST_SAMPLE = 0.01
_SUSPICIOUS_OPENINGS = 3


class Concurrency:
    """A fixed limit, or one that starts at 1 and doubles for as long as that raises the rate.

    A doubling that gains nothing is undone, and tried again after a longer wait each time.
    """

    def __init__(self, fixed: int | None) -> None:
        self.limit = fixed or 1
        self.auto = fixed is None
        self._most = MOST_AUTO
        self._breaks_alone = False
        self._openings_running = 0
        self._slowest_alone = 0.0
        self._rate_to_beat: float | None = None
        self._stretch = 1
        self._wait = 2
        self._since: float | None = None
        self._ended = 0

    def answered(
        self, started: float, now: float, started_under: int, deadline: float, opened: bool = False
    ) -> None:
        """Learn from a call that began while the limit was `started_under`."""
        self._openings_running = self._openings_running + 1 if opened else 0
        if self._openings_running >= _SUSPICIOUS_OPENINGS:
            self.broke(started_under)  # failing fast would otherwise pass for speed
        if started_under == 1:
            self._slowest_alone = max(self._slowest_alone, now - started)
        elif now - started > deadline / 2:
            self.overloaded(started_under)
        if self.limit == self._most and self._rate_to_beat is None:
            return
        if self._since is None:
            self._since = started
        self._ended += 1
        elapsed = now - self._since
        if self._ended >= self.limit * self._stretch and elapsed > _SHORTEST_SAMPLE * self._stretch:
            self._review(self._ended / elapsed, deadline)
            self._since, self._ended = now, 0

    def overloaded(self, started_under: int, *, again: bool = False) -> None:
        """Halve the limit, once for all the calls that were started under it.

        If a call is turned away `again`, go back to 1: its retries would not outlast the halving.
        """
        if self.auto and started_under <= self.limit:
            self._step_back()
        if self.auto and again:
            self.limit = 1
        self.interrupted()

    def broke(self, started_under: int) -> None:
        """Blame the limit for a failure, unless the service has also failed on a lone call.

        Such a call is spent, so a doubling that brought one is not tried again.
        """
        if started_under == 1:
            self._breaks_alone, self._most = True, MOST_AUTO
        elif not self._breaks_alone:
            if started_under == self.limit and self._rate_to_beat is not None:
                self._most = self.limit // 2
            self.overloaded(started_under)

    def interrupted(self) -> None:
        """Drop the sample: a pause says nothing about what the service can do."""
        self._since, self._ended = None, 0

    def _review(self, rate: float, deadline: float) -> None:
        if self._rate_to_beat is not None:
            if rate < self._rate_to_beat:
                # The first sample bears the cost of new connections, so a longer one decides.
                if self._stretch == 1:
                    self._stretch = 2
                else:
                    self._step_back()
                return
            self._wait = 2
        # A service that takes one call at a time must still get through them all in time.
        if self.limit < self._most and 2 * self.limit * self._slowest_alone < deadline / 2:
            self.limit *= 2
            self._rate_to_beat, self._stretch = rate * _WORTHWHILE_GAIN, 1
        else:
            self._rate_to_beat = None

    def _step_back(self) -> None:
        self.limit = max(self.limit // 2, 1)
        self._rate_to_beat, self._stretch = None, self._wait
        self._wait = min(self._wait * 2, 256)
