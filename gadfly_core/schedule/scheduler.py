"""The one scheduler: it hands out calls on demand, takes their answers and builds the records."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import lru_cache

from gadfly_core.frame import Frame
from gadfly_core.records import Grades, Record
from gadfly_core.schedule.account import Account
from gadfly_core.schedule.crashes import Lost
from gadfly_core.schedule.errands import GRADER, PYTHON, Errand, helpers_of
from gadfly_core.schedule.first_calls import needs_watching
from gadfly_core.schedule.frame_calls import Cell, FrameCalls, RunOptions
from gadfly_core.schedule.jobs import JobsOut, asking_of
from gadfly_core.schedule.labelling import Labelling, grades_for
from gadfly_core.schedule.lane import Lane
from gadfly_core.schedule.ledger import Ledger
from gadfly_core.schedule.queue import Queue, text_of
from gadfly_core.schedule.recording import Slots, as_asked, record_for_offer, record_of
from gadfly_core.schedule.sharing import Extras
from gadfly_core.types import Answer, Job, Observation, Service
from gadfly_core.verdict.tally import Tally


class Schedule:
    """A run of some frames, each given as a tally of the records that it already has.

    `sharers` gives, for each battery kind that may share calls, its `request_extras`.
    `cancelled` is asked before each call is handed out. `grades` has the answers known so far.
    `planned` is the most calls still to make, a grader's too, before any are skipped.
    """

    def __init__(
        self,
        tallies: Iterable[Tally],
        service_of: Callable[[Frame], Service],
        ledger: Ledger,
        options: RunOptions,
        sharers: Mapping[str, Extras] | None = None,
        cancelled: Callable[[], object] | None = None,
        grades: Grades | None = None,
    ) -> None:
        self.queues: dict[str, Queue] = defaultdict(Queue)
        self.ledger, self._service_of, self._options = ledger, service_of, options
        self.ending: str | None = None
        self._cancelled, self._grades = cancelled, {} if grades is None else grades
        self._labelling = Labelling(ledger, self._grades, self.add_errand, self._store)
        self._lanes: dict[FrameCalls, Lane] = {}
        self._dependants: dict[Lane, set[Lane]] = defaultdict(set)
        self._short_of_budget: set[Lane] = set()
        self._records: list[Record] = []
        self._asking = lru_cache(maxsize=8)(asking_of)
        for tally in tallies:
            self._add(FrameCalls(tally, options))
        for queue in self.queues.values():
            queue.share(sharers if options.share and sharers else {})
            queue.planned = queue.calls(only_sure=False)
        self.planned = sum(queue.planned for queue in self.queues.values() if not queue.is_free)
        self.account = Account(self.planned)
        self._out = JobsOut(ledger, self.account)

    @property
    def least(self) -> int:
        """The part of `planned` that is for rounds which are sure to come."""
        return sum(queue.least for queue in self.queues.values() if not queue.is_free)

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
            if model in (None, lane.service.model) and not lane.halted:
                lane.halted = reason
                for other in self._dependants[lane]:
                    other.halted = other.halted or f"its replies cannot be judged by {service}"

    def start(self) -> list[Record]:
        """Label the kept replies that the tallies offer. Gives the records that need no call."""
        for work, lane in () if self.ending else self._lanes.items():
            for (case, at, run), kept in list(work.tally.offered.items()):
                if at in work.asked:
                    lane.claim(cell := (work, case, at), run)
                    record = record_for_offer(cell, run, kept)
                    self._labelling.label(cell, record, is_stored=kept.frame == record.frame)
        return self.answer(())

    def add_errand(self, errand: Errand) -> None:
        service = self._service_of(errand.frame)
        self._lane_for(service).errands.append(errand)
        self.ledger.expect(service, errand)

    def take(self, service: str, room: int, held: Collection[str] = ()) -> list[Job]:
        """Up to `room` jobs, errands first. A model that is `held` has one out at a time."""
        queue, jobs = self.queues[service], list[Job]()
        for lane in queue.lanes.values():
            is_held = lane.service.model in held or lane.first.is_doubtful
            most = min(room, len(jobs) + 1 - lane.out) if is_held else room
            while len(jobs) < most and lane.errands and self._has_errand(queue, lane):
                if self._is_ending():
                    break
                jobs.append(self._out.send_errand(queue, lane, lane.errands.popleft()))
            if len(jobs) < most and not lane.halted:
                if is_held:
                    lane.pass_over_case()
                self._fill(queue, lane, jobs, min(most, len(jobs) + self.ledger.allowance))
        return jobs

    def answer(self, answers: Iterable[Answer]) -> list[Record]:
        """The records for these answers. A job that is handed back will be handed out again."""
        self._short_of_budget.clear()
        for number, seen in answers:
            queue, lane, prompt_hash, purpose = self._out.end(number, seen)
            if isinstance(purpose, Errand):
                self._errand_ended(queue, lane, purpose, seen)
            else:
                self._call_ended(queue, lane, prompt_hash, purpose, seen)
        records, self._records = self._records, []
        return records

    @property
    def finished(self) -> bool:
        if self._out or self.ending:
            return not self._out
        lanes = ((queue, lane) for queue in self.queues.values() for lane in queue.lanes.values())
        return not any(self._has_errand(*pair) or self._has_call(pair[1]) for pair in lanes)

    def close(self) -> Account:
        """The account, once the run has finished."""
        self.ledger.set_aside = self.ledger.dollars_due = self.ledger.dollars_out = 0
        reasons = {
            f"{name}: {lane.halted}" if lane.halted else self.ending or self.ledger.exhausted: None
            for name, queue in self.queues.items()
            for lane in queue.lanes.values()
            if lane.errands or lane.has_work() or self._holds_up_others(lane)
        }
        self.account.skipped = sum(work.skipped() for work in self._lanes)
        self.account.stopped = "; ".join(reasons) or None
        del self._labelling  # it points back here, which would keep each round's prompts alive
        return self.account

    def _add(self, work: FrameCalls) -> None:
        service = self._service_of(work.frame.base)
        lane = self._lanes[work] = self._lane_for(service)
        lane.first.is_trusted |= not needs_watching(work.tally, service)
        lane.works.append(work)
        self.queues[service.name].works.append(work)
        self._grades |= work.tally.grades
        for role, helper in helpers_of(work.frame).items():
            queue = self.queues[(service := self._service_of(helper.frame)).name]
            queue.helped.append((work, helper))
            queue.is_free = role == PYTHON
            self._dependants[self._lane_for(service)].add(lane)

    def _lane_for(self, service: Service) -> Lane:
        lanes = self.queues[service.name].lanes
        if service.model not in lanes:
            lanes[service.model] = Lane(service, self._options, self.ledger.first_calls[service])
        return lanes[service.model]

    def _holds_up_others(self, lane: Lane) -> bool:
        return bool(lane.halted) and any(other.has_work() for other in self._dependants[lane])

    def _has_call(self, lane: Lane) -> bool:
        has_budget = self.ledger.allowance > 0 and lane not in self._short_of_budget
        return has_budget and not lane.halted and lane.has_work()

    def _has_errand(self, queue: Queue, lane: Lane) -> bool:
        """One that may go now. What is set aside is for these."""
        if lane.halted or not lane.errands:
            return False
        ledger, errand = self.ledger, lane.errands[0]
        needed = 0 if queue.is_free else ledger.most_calls(lane.service, errand.size)
        return ledger.allowance + ledger.set_aside >= needed and ledger.can_pay(errand.most_dollars)

    def _is_ending(self) -> bool:
        if self._cancelled and not self.ending and self._cancelled():
            self.stop("cancelled")
        return self.ending is not None

    def _fill(self, queue: Queue, lane: Lane, jobs: list[Job], most: int) -> None:
        """Add calls until there are `most` jobs. One that may end its worker goes alone."""
        crashes = queue.crashes
        while len(jobs) < most and not self.ending:
            if queue.out and (queue.solo or crashes.suspects):
                return
            if not (found := queue.next_cell(lane)):
                return
            cell, runs = found
            is_feared = crashes.suspects or (crashes.feared and text_of(cell) in crashes.feared)
            queue.solo = bool(is_feared) and not queue.out
            room = int(queue.solo) if is_feared else most - len(jobs)
            del runs[: self._issue(queue, lane, cell, runs[:room], jobs)]
            if runs:
                lane.pause_at(cell, runs)
                return
            lane.leave(cell)

    def _issue(self, queue: Queue, lane: Lane, cell: Cell, runs: list[int], jobs: list[Job]) -> int:
        """Add a job for each of these runs, as far as the budget goes. Gives how many."""
        work, before, grades = cell[0], len(jobs), grades_for(cell)
        is_pooled, sharing = bool(work.tally.trials[cell[2]].draws), queue.sharing.get(work)
        ledger, service, first, asking = self.ledger, lane.service, lane.first, None
        for run in runs:
            if is_pooled or not asking:
                asking = self._asking(cell, run * is_pooled, service.metered or service.recounts)
                dollars = ledger.foresee(service, size) if (size := asking[2]) else 0
            # `take` allowed for plain calls, and not for their grades, recounts or price.
            is_dearer = ledger.set_aside or grades or size
            if is_dearer and not ledger.can_start(service, size, dollars, grades):
                self._short_of_budget.add(lane)
                break
            if not (first.is_trusted or first.has_room(lane.claimed, bool(grades))):
                break
            if self._cancelled and self._is_ending():
                break
            slots = [(cell, run)]
            if sharing:
                slots += [slot for slot in sharing.partners(cell, run) if lane.is_open(*slot)]
            for slot in slots:
                lane.claim(*slot)
            ledger.set_aside += grades
            jobs.append(self._out.send(queue, lane, asking, dollars, slots))
        return len(jobs) - before

    def _errand_ended(
        self, queue: Queue, lane: Lane, errand: Errand, seen: Observation | None
    ) -> None:
        if seen is None:
            lane.errands.appendleft(errand)
            self.ledger.expect(lane.service, errand)
            return
        self.account.graded += errand.role == GRADER
        self._note_crash(queue, lane, errand.request.hash, seen)
        errand.done(seen := as_asked(seen, wants_reply=True))
        if errand.role not in (GRADER, PYTHON):  # theirs count in the labels that they lead to
            self._note_result(lane, seen.opening, 1)

    def _call_ended(
        self, queue: Queue, lane: Lane, prompt_hash: str, slots: Slots, seen: Observation | None
    ) -> None:
        cell = slots[0][0]
        if is_app := cell[0].frame.app is not None:
            self.ledger.set_aside -= grades_for(cell)
        if seen is None:
            for slot in slots:
                lane.release(*slot, answered=False)
            return
        if seen.opening or queue.crashes.feared:
            self._note_crash(queue, lane, text_of(cell), seen)
        seen = as_asked(seen, is_app) if is_app or seen.reply else seen
        self.account.shared += len(slots) - 1
        settle = self._labelling.label if seen.reply else self._store
        for at, (cell, run) in enumerate(slots):
            settle(cell, record_of(cell, run, prompt_hash, seen, is_shared=at > 0))

    def _note_crash(self, queue: Queue, lane: Lane, text: str, seen: Observation) -> None:
        if type(seen) is not Lost:
            queue.crashes.answered(text)
        elif queue.crashes.lost(text, seen):
            reason = f"three cases running ended its worker ({seen.opening})"
            self.halt(lane.service.name, None, reason)

    def _note_result(self, lane: Lane, opening: str | None, calls: int) -> None:
        lane.first.ended(opening, calls, is_alone=not (lane.out or lane.claimed))
        if reason := lane.first.given_up:
            self.halt(lane.service.name, lane.service.model, reason)

    def _store(self, cell: Cell, record: Record) -> None:
        self._records.append(record)
        if not record.pending:
            work, case, at = cell
            work.tally.put(case, at, record)
            (lane := self._lanes[work]).release(cell, record.run, answered=True)
            if not lane.first.is_trusted:
                self._note_result(lane, record.opening, 1 + bool(record.reply and grades_for(cell)))
            if record.opening is None:
                self.account.labelled += 1
            elif not record.shared or record.reply:
                self.account.openings[record.opening] += 1
