"""How far each service has got: redrawn on a terminal, and now and then a plain line in a log."""

from __future__ import annotations

import sys
from collections import defaultdict, deque
from collections.abc import Mapping
from datetime import timedelta
from typing import TYPE_CHECKING, Protocol

from gadfly_coord.console import terminal
from gadfly_core._support.phrases import counted, money

if TYPE_CHECKING:
    from gadfly_coord.pool.crew import Crew
    from gadfly_core.schedule import Schedule

_REDRAW_SECONDS = 0.2
_FIRST_LOG_SECONDS, _MOST_LOG_SECONDS = 5.0, 60.0
_RATE_SAMPLES = 150
_BAR = 20
_HELD = "waiting for it to answer again"


class Progress:
    def __init__(self) -> None:
        self._live = terminal.is_terminal(sys.stderr)
        self._gap = _REDRAW_SECONDS if self._live else _FIRST_LOG_SECONDS
        self._due: float | None = None
        self._expected: dict[str, int] = {}
        self._samples: dict[str, deque[tuple[float, int]]] = defaultdict(
            lambda: deque(maxlen=_RATE_SAMPLES if self._live else 2)
        )

    def update(self, schedule: Schedule, crews: Mapping[str, Crew], now: float) -> None:
        self._due = self._due or now + self._gap
        for name, queue in schedule.queues.items():
            if now >= self._due or not self._samples[name]:
                self._samples[name].append((now, queue.made))
        if now < self._due:
            return
        lines = [self._line(name, schedule, crews[name], now) for name in schedule.queues]
        if (ledger := schedule.ledger).dollars:
            limit = "" if ledger.budget.dollars is None else f" of {money(ledger.budget.dollars)}"
            lines.append(f"Spent {money(ledger.dollars)}{limit}")
        if self._live:
            terminal.show_transient(lines)
        else:
            terminal.say("\n".join(lines))
            self._gap = min(2 * self._gap, _MOST_LOG_SECONDS)
        self._due = now + self._gap

    def clear(self) -> None:
        self._samples.clear()
        self._expected.clear()
        if self._live:
            terminal.show_transient([])

    def _line(self, name: str, schedule: Schedule, crew: Crew, now: float) -> str:
        queue = schedule.queues[name]
        since, made_then = self._samples[name][0]
        rate = (queue.made - made_then) / (now - since) if now > since else 0
        # Under rates more calls become due as answers come. Counting them is slow, so it waits.
        if queue.made >= self._expected.get(name, 0):
            self._expected[name] = min(queue.made + queue.least, queue.planned)
        expected = self._expected[name]
        parts = [f"{queue.made:,} of {expected:,}{' or more' * (expected < queue.planned)} calls"]
        parts.append(f"{rate:,.0f}/s" if rate >= 10 else f"{rate:.2g}/s")
        if all(lane.halted for lane in queue.lanes.values()):
            parts.append("stopped")
        elif crew.held:
            parts.append(_HELD)
        elif rate and (left := expected - queue.made) > 0:
            parts.append(f"{timedelta(seconds=round(left / rate))} left")
        parts.append(counted(queue.openings, "failed call"))
        done = round(_BAR * queue.made / max(expected, queue.made, 1))
        bar = f"[{'#' * done:.<{_BAR}}]" if self._live else ""
        return " ".join(filter(None, [f"{terminal.safe(name)}:", bar, ", ".join(parts)]))


class Staged(Protocol):
    @property
    def stage(self) -> str:
        """How far it has got, in words."""


class StagedProgress(Progress):
    """One line for all of the many short schedules of a sweep, a check, a cover or a trim."""

    def __init__(self, work: Staged) -> None:
        super().__init__()
        self._work = work

    def clear(self) -> None:
        """The line stays from one schedule to the next."""

    def close(self) -> None:
        super().clear()

    def _line(self, name: str, schedule: Schedule, crew: Crew, now: float) -> str:
        ledger = schedule.ledger
        most = f" of at most {ledger.budget.calls:,}" * (ledger.budget.calls < sys.maxsize)
        parts = [self._work.stage, f"{ledger.made:,}{most} calls", *[_HELD] * bool(crew.held)]
        return f"{terminal.safe(name)}: {', '.join(parts)}"
