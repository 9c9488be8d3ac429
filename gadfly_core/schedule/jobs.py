"""The jobs that are out: what each is for, and what it takes from the budget."""

from gadfly_core.interventions.prompts import hash_of, parts_of, sent_bytes
from gadfly_core.schedule.account import Account
from gadfly_core.schedule.errands import Errand
from gadfly_core.schedule.frame_calls import Cell
from gadfly_core.schedule.lane import Lane
from gadfly_core.schedule.ledger import Ledger
from gadfly_core.schedule.queue import Queue
from gadfly_core.schedule.recording import Slots
from gadfly_core.types import Job, Observation, Prompt

# A job but for its number, the hash of its prompt, and its bytes, or 0 where size costs nothing.
Asking = tuple[tuple[str, str, str, str | None], str, int]


def asking_of(cell: Cell, run: int, is_sized: bool) -> Asking:
    work, case, at = cell
    frame, trial = work.frame, work.tally.trials[at].for_run(run)
    body, text, request = parts = parts_of(frame, trial, case)
    size = sent_bytes(frame, Prompt(*parts)) if is_sized else 0
    job = frame.base.hash, body, text, request.json if request else None
    return job, hash_of(parts, trial), size


class JobsOut(dict[int, tuple[Queue, Lane, Asking, int, float, Slots | Errand]]):
    """By number. Each has the calls and the dollars that the ledger holds for it."""

    def __init__(self, ledger: Ledger, account: Account) -> None:
        self._ledger, self._account = ledger, account

    def send(
        self, queue: Queue, lane: Lane, asking: Asking, dollars: float, purpose: Slots | Errand
    ) -> Job:
        ledger, (parts, _, size), calls = self._ledger, asking, 0 if queue.is_free else 1
        if lane.service.recounts:
            calls = ledger.most_calls(lane.service, size)
        queue.out += 1
        lane.out += 1
        ledger.out += calls
        ledger.dollars_out += dollars
        self[number := next(ledger.job_numbers)] = queue, lane, asking, calls, dollars, purpose
        return (number, *parts)

    def send_errand(self, queue: Queue, lane: Lane, errand: Errand) -> Job:
        asking = (errand.frame.hash, "", "", errand.request.json), "", errand.size
        self._ledger.dollars_due -= errand.most_dollars
        return self.send(queue, lane, asking, errand.most_dollars, errand)

    def end(self, number: int, seen: Observation | None) -> tuple[Queue, Lane, str, Slots | Errand]:
        """Pay for the answer, if there is one. Gives the hash of its prompt, among the rest."""
        queue, lane, (_, prompt_hash, size), calls, dollars, purpose = self.pop(number)
        ledger, account, service = self._ledger, self._account, lane.service
        queue.out -= 1
        lane.out -= 1
        ledger.out -= calls
        ledger.dollars_out -= dollars
        if seen:
            queue.made += 1
            queue.openings += seen.opening is not None
        if seen and calls:
            account.count(seen.usage, ledger.count(service, size, seen))
            if service.metered:
                ledger.pay(service, account.spend.charge(service, seen, dollars))
        return queue, lane, prompt_hash, purpose
