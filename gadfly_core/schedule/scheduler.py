"""The one scheduler: it hands out calls on demand, takes their answers and builds the records."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property, lru_cache

from msgspec import UNSET

from gadfly_core._support.hashing import canonical
from gadfly_core.frame import Frame
from gadfly_core.records import RecordLine
from gadfly_core.schedule.account import Account
from gadfly_core.schedule.crashes import Crashes, Lost
from gadfly_core.schedule.frame_calls import Cell, FrameCalls, RunOptions
from gadfly_core.schedule.lane import Lane
from gadfly_core.schedule.ledger import Ledger
from gadfly_core.schedule.sharing import Extras, Sharing
from gadfly_core.types import Answer, Job, Observation, Service
from gadfly_core.verdict.tally import Tally

_MOST_CELLS_PASSED_OVER = 1_000
_Slots = list[tuple[Cell, int]]


class Queue:
    """One service's lanes, and what has come of its calls."""

    def __init__(self) -> None:
        self.lanes: dict[str, Lane] = {}
        self.works: list[FrameCalls] = []
        self.sharings: list[Sharing] = []
        self.crashes = Crashes()
        self.solo = False
        self.out = self.made = self.openings = 0

    @cached_property
    def planned(self) -> int:
        missing = sum(work.tally.missing(work.asked) for work in self.works)
        return missing - sum(sharing.saving() for sharing in self.sharings)

    @cached_property
    def least(self) -> int:
        """As `planned`, but with only the first round of frames that are judged by rates."""
        if not any(work.is_sequential for work in self.works):
            return self.planned
        sure = sum(work.tally.missing(work.asked, only_sure=True) for work in self.works)
        return sure - sum(sharing.saving(only_sure=True) for sharing in self.sharings)


class Schedule:
    """A run of some frames, each given as a tally of the records that it already has.

    `sharers` gives, for each battery kind that may share calls, its `request_extras`.
    `cancelled` is asked before each call is handed out. `planned` counts the calls still to make,
    before any are skipped. Under rates that is the most, and `least` is sure to be asked.
    """

    def __init__(
        self,
        tallies: Iterable[Tally],
        service_of: Callable[[Frame], Service],
        ledger: Ledger,
        options: RunOptions,
        sharers: Mapping[str, Extras] | None = None,
        cancelled: Callable[[], object] | None = None,
    ) -> None:
        self.queues: dict[str, Queue] = defaultdict(Queue)
        self.ledger = ledger
        self.ending: str | None = None
        self._cancelled = cancelled
        self._metered: dict[FrameCalls, Service] = {}
        self._sharing: dict[FrameCalls, Sharing] = {}
        self._out: dict[int, tuple[Queue, Lane, str, _Slots]] = {}
        self._prompt = lru_cache(maxsize=8)(self._prompt_of)
        for tally in tallies:
            self._add(FrameCalls(tally, options), service_of(tally.frame.base))
        if options.share:
            for queue in self.queues.values():
                self._share(queue, sharers or {})
        self.planned = sum(queue.planned for queue in self.queues.values())
        self.account = Account(self.planned)

    @property
    def least(self) -> int:
        return sum(queue.least for queue in self.queues.values())

    @property
    def out(self) -> int:
        return len(self._out)

    def stop(self, reason: str) -> None:
        """Hand out no more calls. Those that are out are still answered."""
        self.ending = self.ending or reason

    def refuse_if_over_budget(self) -> bool:
        """Stop before the first call if the budget does not cover all that are sure to come."""
        budget = self.ledger.budget.calls
        if over := (least := self.least) > budget:
            more = " or more" * (least < self.planned)
            self.stop(f"the plan needs {least} calls{more}, and the budget is {budget}")
        return over

    def halt(self, service: str, model: str | None, reason: str) -> None:
        """Hand out no more calls to one model of a service, or to any if `model` is None."""
        for lane in self.queues[service].lanes.values():
            if model in (None, lane.model):
                lane.halted = lane.halted or reason

    @property
    def finished(self) -> bool:
        if self._out:
            return False
        if self.ending or self.ledger.allowance <= 0:
            return True
        lanes = (lane for queue in self.queues.values() for lane in queue.lanes.values())
        return not any(not lane.halted and lane.has_work() for lane in lanes)

    def close(self) -> Account:
        """The account, once the run has finished."""
        reasons = {
            f"{name}: {lane.halted}" if lane.halted else self.ending or self.ledger.exhausted: None
            for name, queue in self.queues.items()
            for lane in queue.lanes.values()
            if lane.has_work()
        }
        works = (work for queue in self.queues.values() for work in queue.works)
        self.account.skipped = sum(work.skipped() for work in works)
        self.account.stopped = "; ".join(reasons) or None
        return self.account

    def take(self, service: str, room: int, held: Collection[str] = ()) -> list[Job]:
        """Up to `room` jobs. A model that is `held` has one out at a time."""
        queue, jobs = self.queues[service], list[Job]()
        for lane in queue.lanes.values():
            most = min(room - len(jobs), self.ledger.allowance)
            if lane.model in held:
                most = min(most, 1 - lane.out)
                if most > 0:
                    lane.pass_over_case()
            if most > 0 and not lane.halted:
                self._fill(queue, lane, jobs, len(jobs) + most)
        return jobs

    def answer(self, answers: Iterable[Answer]) -> list[RecordLine]:
        """The records for these answers. A job that is handed back will be handed out again."""
        lines: list[RecordLine] = []
        for number, observation in answers:
            queue, lane, prompt_hash, slots = self._out.pop(number)
            queue.out -= 1
            lane.out -= 1
            self.ledger.ended(observation)
            for cell, run in slots:
                lane.release(cell, run, observation is not None)
            if observation is not None:
                self._count(queue, slots, observation)
                _record(slots, prompt_hash, observation, lines)
        return lines

    def _add(self, work: FrameCalls, service: Service) -> None:
        queue = self.queues[service.name]
        if service.model not in queue.lanes:
            queue.lanes[service.model] = Lane(service.model, work.choices)
        queue.lanes[service.model].works.append(work)
        queue.works.append(work)
        if service.metered:
            self._metered[work] = service

    def _share(self, queue: Queue, sharers: Mapping[str, Extras]) -> None:
        alike = defaultdict(list)
        for work in queue.works:
            if work.frame.battery_kind in sharers:
                alike[canonical([work.frame.battery, work.frame.observe])].append(work)
        for works in alike.values():
            if len(works) > 1:
                queue.sharings.append(Sharing(works, sharers[works[0].frame.battery_kind]))
                self._sharing.update(dict.fromkeys(works, queue.sharings[-1]))

    def _fill(self, queue: Queue, lane: Lane, jobs: list[Job], most: int) -> None:
        crashes = queue.crashes
        while len(jobs) < most and not self.ending:
            if queue.out and (queue.solo or crashes.suspects):
                return
            found = _unsuspected(lane, crashes.suspects) if crashes.suspects else lane.next_cell()
            if not found:
                return
            cell, runs = found
            room = most - len(jobs)
            if crashes.suspects or (crashes.feared and _text_of(cell) in crashes.feared):
                room = 0 if queue.out else 1
                queue.solo = bool(room)
            else:
                queue.solo = False
            del runs[: self._issue(queue, lane, cell, runs[:room], jobs)]
            if runs:
                lane.pause_at(cell, runs)
                return
            lane.leave(cell)

    def _prompt_of(self, cell: Cell, draw: int) -> tuple[str, str, str]:
        """The body, the input's text and the prompt's hash."""
        work, case, at = cell
        trial = work.tally.trials[at].for_run(draw)
        text = trial.input_text(work.frame.input_texts[case])
        return trial.text, text, trial.prompt_hash(text)

    def _issue(self, queue: Queue, lane: Lane, cell: Cell, runs: list[int], jobs: list[Job]) -> int:
        work, before = cell[0], len(jobs)
        is_pooled = bool(work.tally.trials[cell[2]].draws)
        sharing = self._sharing.get(work)
        body, text, prompt_hash = self._prompt(cell, 0)
        for run in runs:
            if is_pooled:
                body, text, prompt_hash = self._prompt(cell, run)
            if self._cancelled and self._cancelled():
                self.stop("cancelled")
                break
            slots = [(cell, run)]
            if sharing:
                slots += [slot for slot in sharing.partners(cell, run) if _is_free(lane, *slot)]
            for slot in slots:
                lane.claim(*slot)
            number = next(self.ledger.job_numbers)
            self._out[number] = queue, lane, prompt_hash, slots
            jobs.append((number, work.frame.base.hash, body, text, None))
        issued = len(jobs) - before
        queue.out += issued
        lane.out += issued
        self.ledger.out += issued
        return issued

    def _count(self, queue: Queue, slots: _Slots, observation: Observation) -> None:
        cell, account = slots[0][0], self.account
        account.made += 1
        queue.made += 1
        account.shared += len(slots) - 1
        if observation.opening:
            queue.openings += 1
            account.openings[observation.opening] += 1
        usage = account.usage
        for name, count in observation.usage.items():
            usage[name] = usage.get(name, 0) + count
        if cell[0] in self._metered:
            account.input_tokens[self._metered[cell[0]]] += observation.usage.get("input_tokens", 0)
        if type(observation) is Lost:
            if queue.crashes.lost(_text_of(cell), observation):
                for lane in queue.lanes.values():
                    lane.halted = f"three inputs running ended its worker ({observation.opening})"
        elif queue.crashes.feared:
            queue.crashes.answered(_text_of(cell))


def _record(slots: _Slots, prompt_hash: str, seen: Observation, lines: list[RecordLine]) -> None:
    """The call was made for the first slot. The rest share it, and spend nothing."""
    usage, shared = seen.usage, False
    for (work, case, at), run in slots:
        frame, trial = work.frame, work.tally.trials[at].for_run(run)
        line = RecordLine(
            frame.hash,
            frame.input_ids[case],
            trial.id,
            run,
            trial.body_hash,
            prompt_hash,
            frame.battery_kind,
            seen.label,
            seen.opening,
            seen.raw,
            usage,
            seen.served,
            shared or UNSET,
            seen.probabilities or UNSET,
        )
        work.tally.put(case, at, line)
        lines.append(line)
        usage, shared = {}, True


def _text_of(cell: Cell) -> str:
    return cell[0].frame.input_texts[cell[1]]


def _is_free(lane: Lane, cell: Cell, run: int) -> bool:
    work, case, trial = cell
    return not (work.tally.answered(case, trial, run) or lane.is_out(cell, run))


def _unsuspected(lane: Lane, suspects: set[str]) -> tuple[Cell, list[int]] | None:
    """The next cell of an input that is no suspect, or failing that simply the next."""
    passed: list[Cell] = []
    while (found := lane.next_cell()) and _text_of(found[0]) in suspects:
        passed.append(found[0])
        if len(passed) == _MOST_CELLS_PASSED_OVER:
            found = None
            break
    for cell in reversed(passed):
        lane.put_back(cell)
    return found or lane.next_cell()
