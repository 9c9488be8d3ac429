"""One service's part in a run: the calls that wait for it, and how many there may be."""

from collections import defaultdict
from collections.abc import Mapping

from gadfly_core._support.hashing import canonical
from gadfly_core.schedule.crashes import Crashes
from gadfly_core.schedule.errands import Helper
from gadfly_core.schedule.frame_calls import Cell, FrameCalls
from gadfly_core.schedule.lane import Lane
from gadfly_core.schedule.sharing import Extras, Sharing

_MOST_CELLS_PASSED_OVER = 1_000


class Queue:
    """`lanes` are by model. `works` are the frames that it answers, and `helped` those it judges.

    Its calls count in no budget if it `is_free`. It is `solo` while one call must be out alone.
    """

    def __init__(self) -> None:
        self.lanes: dict[str, Lane] = {}
        self.works: list[FrameCalls] = []
        self.helped: list[tuple[FrameCalls, Helper]] = []
        self.sharing: dict[FrameCalls, Sharing] = {}
        self.crashes = Crashes()
        self.is_free = self.solo = False
        self.planned = self.out = self.made = self.openings = 0

    def share(self, sharers: Mapping[str, Extras]) -> None:
        alike = defaultdict(list)
        for work in self.works:
            if work.frame.battery_kind in sharers and len(self.works) > 1:
                alike[canonical([work.frame.battery, work.frame.observe])].append(work)
        for works in alike.values():
            if len(works) > 1:
                extras = sharers[works[0].frame.battery_kind]
                self.sharing |= dict.fromkeys(works, Sharing(works, extras))

    def calls(self, only_sure: bool) -> int:
        """The most calls that it may get, or those of the rounds that are sure to come."""
        total = -sum(sharing.saving(only_sure) for sharing in set(self.sharing.values()))
        for work in self.works:
            total += work.tally.missing(work.asked, only_sure)
            total -= sum(
                at in work.asked and run in work.tally.open_runs(case, at, only_sure)
                for case, at, run in work.tally.offered
            )
        for work, helper in self.helped:
            total += sum(
                count * len(work.tally.open_runs(case, at, only_sure))
                for case, name in enumerate(work.frame.input_ids)
                if (count := helper.questions.get(name))
                for at in work.asked
            )
        return total

    @property
    def least(self) -> int:
        """As `planned`, but with only the first round of frames that are judged by rates."""
        works = [*self.works, *(work for work, _ in self.helped)]
        return self.calls(True) if any(work.is_sequential for work in works) else self.planned

    def next_cell(self, lane: Lane) -> tuple[Cell, list[int]] | None:
        """After a crash, the next cell of an input that is no suspect, if there is one."""
        if not (suspects := self.crashes.suspects):
            return lane.next_cell()
        passed: list[Cell] = []
        while (found := lane.next_cell()) and text_of(found[0]) in suspects:
            passed.append(found[0])
            if len(passed) == _MOST_CELLS_PASSED_OVER:
                found = None
                break
        for cell in reversed(passed):
            lane.put_back(cell)
        return found or lane.next_cell()


def text_of(cell: Cell) -> str:
    return cell[0].frame.input_texts[cell[1]]
