"""The calls to one model of one service, found one cell at a time."""

from collections import deque
from collections.abc import Iterator

from gadfly_core.schedule.errands import Errand
from gadfly_core.schedule.first_calls import FirstCalls
from gadfly_core.schedule.frame_calls import Cell, FrameCalls, RunOptions
from gadfly_core.types import Service


class Lane:
    """Goes through its frames in turn, and comes back to a cell when its answers call for that.

    `halted` is the reason, once the lane is to get no more calls.
    """

    def __init__(self, service: Service, options: RunOptions, first: FirstCalls) -> None:
        self.service, self.first = service, first
        self.errands: deque[Errand] = deque()
        self.works: deque[FrameCalls] = deque()
        self.halted = first.given_up
        self.out = 0
        self._options = options
        self._adaptive = options.settle or options.stop_unresolved
        # Cells are taken from these five, in this order.
        self._paused: tuple[Cell, list[int]] | None = None
        self._due: deque[Cell] = deque()
        self._changed: dict[Cell, None] = {}  # an answer may have moved their rates
        self._cursor: Iterator[Cell] = iter(())
        self._later: deque[Cell] = deque()
        self._latest: Cell | tuple[()] = ()
        self._awaited: set[Cell] = set()  # to come back to, once their answers are in
        self._runs_out: dict[Cell, int] = {}  # as bit masks

    def next_cell(self) -> tuple[Cell, list[int]] | None:
        """A cell with runs to ask now. Give it to `pause_at`, `put_back` or `leave` afterwards."""
        if paused := self._paused:
            self._paused = None
            return paused
        while cell := self._pop():
            work, case, trial = cell
            if runs := work.wanted(case, trial, self._runs_out.get(cell, 0)):
                return cell, runs
            self.leave(cell)
        return None

    def pause_at(self, cell: Cell, runs: list[int]) -> None:
        """These runs come next. They were sure to be needed, so no answer can change that."""
        self._paused = cell, runs

    def put_back(self, cell: Cell) -> None:
        self._due.appendleft(cell)

    def leave(self, cell: Cell) -> None:
        """Move on from a cell that has nothing more to ask for now."""
        if not self._adaptive:
            return
        work, case, trial = cell
        if cell in self._runs_out:
            self._awaited.add(cell)
        elif self._options.stop_unresolved and (following := work.after(case, trial)):
            (self._due if self._options.by_input else self._later).append(following)

    def pass_over_case(self) -> None:
        """Leave the latest case for later, to learn whether only its calls fail."""
        passed = []
        while (found := self.next_cell()) and found[0][:2] == self._latest[:2]:
            passed.append(found[0])
        if found:
            self.pause_at(*found)
        self._later.extend(passed)

    def has_work(self) -> bool:
        if found := self.next_cell():
            self.pause_at(*found)
        return bool(found)

    @property
    def claimed(self) -> int:
        """The runs that await an answer, or a grade."""
        return sum(runs.bit_count() for runs in self._runs_out.values())

    def is_open(self, cell: Cell, run: int) -> bool:
        """Whether the run has neither an answer nor a call that is out."""
        work, case, trial = cell
        return not (work.tally.answered(case, trial, run) or self._runs_out.get(cell, 0) >> run & 1)

    def claim(self, cell: Cell, run: int) -> None:
        self._latest = cell
        self._runs_out[cell] = self._runs_out.get(cell, 0) | 1 << run

    def release(self, cell: Cell, run: int, answered: bool) -> None:
        if others := self._runs_out.pop(cell) ^ 1 << run:
            self._runs_out[cell] = others
        elif cell[0].is_sequential:
            self._changed.update(dict.fromkeys(cell[0].affected(*cell[1:])))
        if cell in self._awaited and not (others and answered):
            self._awaited.remove(cell)
            self._due.append(cell)
        elif not (answered or self._adaptive):
            self._due.append(cell)

    def _pop(self) -> Cell | None:
        if self._due:
            return self._due.popleft()
        if changed := next(iter(self._changed), None):
            del self._changed[changed]
            return changed
        while not (cell := next(self._cursor, None)):
            if self._later:
                return self._later.popleft()
            if not self.works:
                return None
            self._cursor = self.works.popleft().cells()
        return cell
