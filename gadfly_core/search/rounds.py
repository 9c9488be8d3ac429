"""Turning many cases' probes into frames, and asking them together."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from gadfly_core._support.limits import MIB
from gadfly_core.execution.executor import Executor, Keep
from gadfly_core.frame import Frame
from gadfly_core.labellers import labeller_for
from gadfly_core.records import Record
from gadfly_core.schedule import RunOptions
from gadfly_core.search.asking import Probe, Step
from gadfly_core.search.kept import KeptCalls, Recording
from gadfly_core.search.resuming import mark_of, require_same
from gadfly_core.verdict.tally import Tally

_MOST_CASES, _ROUND_BYTES = 256, 32 * MIB

# A case's place in the frame, and what to ask of it.
Task = tuple[int, Step[None]]
_Waiting = tuple[int, Step[None], list[Probe]]


class Rounds:
    """Probes are trials of `base`. `halted` is set once no more calls can be made at all."""

    def __init__(self, base: Frame, executor: Executor, kept: KeptCalls) -> None:
        if kept.earlier:
            require_same(base, kept.earlier[0])
        self.halted: str | None = None
        executor.grades |= kept.grades
        self.base, self._mark, self._executor, self._kept = base, mark_of(base), executor, kept

    @property
    def calls_left(self) -> int:
        return 0 if self.halted else self._executor.ledger.calls_left

    @property
    def shortfall(self) -> str:
        """Why tasks were left, if nothing halted them."""
        return f"the budget of {self._executor.ledger.limit} does not cover all that is needed"

    def run(self, tasks: Iterable[Task], typical: int, owed: Callable[[], int] = int) -> bool:
        """Take the tasks as far as the budget allows, less the calls `owed`. True if all ended.

        No more are under way than the budget could finish at `typical` calls each. What a task
        asks never depends on the others, so a resumed run asks the same whatever its budget.
        """
        fresh, active, ended = self._started(tasks), list[_Waiting](), True
        most = max(min(_MOST_CASES, _ROUND_BYTES // len(self.base.body.canonical)), 1)
        while True:
            spare = max(self.calls_left - owed(), 0)
            room = max(min(most, spare // typical), 1) - len(active)
            if not (active := active + list(islice(fresh, max(room, 0)))):
                return ended
            going = []
            for case, step, tallies in self._ask_round(active, spare):
                if tallies is None:
                    ended = False
                else:
                    going += _resumed(case, step, [one.lines for one in tallies])
            active = going

    def ask(self, tallies: Sequence[Tally], options: RunOptions, keep: Keep) -> None:
        if tallies and not self.halted:
            self.halted = self._executor.run(tallies, options, keep).stopped

    def _started(self, tasks: Iterable[Task]) -> Iterator[_Waiting]:
        for case, step in tasks:
            yield from _resumed(case, step, None)

    def _ask_round(
        self, active: Sequence[_Waiting], spare: int
    ) -> Iterator[tuple[int, Step[None], list[Recording] | None]]:
        """Each task with its probes' tallies, or with None if they could not all be asked."""
        prepared, wanted = [], list[Tally]()
        for case, step, probes in active:
            tallies = [self._kept.recall(Recording(self._frame(case, probe))) for probe in probes]
            prepared.append((case, step, tallies))
            calls = sum(_missing(one) - len(one.offered) for one in tallies)
            if (cost := calls * (1 + labeller_for(self.base, case).grades)) <= spare:
                spare -= cost
                wanted += filter(_missing, tallies)
        # The longest first, since a prompt cache then holds what the shorter ones begin with.
        wanted.sort(key=lambda one: len(one.frame.cut or ()))
        self.ask(wanted, RunOptions(), self._kept.keep_paid)
        for case, step, tallies in prepared:
            yield case, step, None if any(map(_missing, tallies)) else tallies

    def _frame(self, case: int, probe: Probe) -> Frame:
        self._kept.probes_of[case] += 1
        tag = len(self._kept.earlier), self._kept.probes_of[case]
        frame = (probe.on or self.base).probe(probe.cut, case, probe.calls, tag)
        return replace(frame, hash=self._mark + frame.hash[len(self._mark) :])


def _missing(tally: Tally) -> int:
    return tally.frame.quorum - tally.records


def _resumed(case: int, step: Step[None], answers: list[list[Record]] | None) -> list[_Waiting]:
    """The task with its next probes, or nothing if it has ended."""
    try:
        return [(case, step, next(step) if answers is None else step.send(answers))]
    except StopIteration:
        return []
