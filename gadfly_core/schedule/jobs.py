"""The jobs that are out: what each is for, and what it takes from the budget."""

from typing import NamedTuple

from gadfly_core.frame import Frame
from gadfly_core.interventions.prompts import hash_of, prompt_of, sent_bytes
from gadfly_core.schedule.account import Account
from gadfly_core.schedule.errands import Errand
from gadfly_core.schedule.frame_calls import Cell
from gadfly_core.schedule.lane import Lane
from gadfly_core.schedule.ledger import Ledger
from gadfly_core.schedule.lines import Slots
from gadfly_core.schedule.queue import Queue
from gadfly_core.types import Job, Observation, Prompt


class Asking(NamedTuple):
    """A job but for its number. `size` is the bytes to allow for, or 0 where size costs nothing."""

    parts: tuple[str, str, str, str | None]
    prompt_hash: str
    size: int

    @classmethod
    def of_cell(cls, cell: Cell, run: int, is_sized: bool) -> "Asking":
        work, case, at = cell
        trial = work.tally.trials[at].for_run(run)
        prompt = prompt_of(work.frame, trial, case)
        return cls._of(work.frame.base, prompt, hash_of(prompt, trial), is_sized)

    @classmethod
    def of_errand(cls, errand: Errand) -> "Asking":
        return cls._of(errand.frame, Prompt("", "", errand.request), "", is_sized=True)

    @classmethod
    def _of(cls, frame: Frame, prompt: Prompt, prompt_hash: str, is_sized: bool) -> "Asking":
        request = prompt.request.json if prompt.request else None
        size = sent_bytes(frame, prompt) if is_sized else 0
        return cls((frame.hash, prompt.body, prompt.input, request), prompt_hash, size)


class JobsOut(dict[int, tuple[Queue, Lane, Asking, int, Slots | Errand]]):
    """By number. The count in each is of the calls that the ledger holds for it."""

    def __init__(self, ledger: Ledger, account: Account) -> None:
        self._ledger, self._account = ledger, account

    def send(self, queue: Queue, lane: Lane, asking: Asking, purpose: Slots | Errand) -> Job:
        ledger, calls = self._ledger, 0 if queue.is_free else 1
        if lane.service.recounts:
            calls = ledger.most_calls(lane.service, asking.size)
        queue.out += 1
        lane.out += 1
        ledger.out += calls
        self[number := next(ledger.job_numbers)] = queue, lane, asking, calls, purpose
        return (number, *asking.parts)

    def end(self, number: int, seen: Observation | None) -> tuple[Queue, Lane, str, Slots | Errand]:
        """Pay for the answer, if there is one. Gives the hash of its prompt, among the rest."""
        queue, lane, asking, calls, purpose = self.pop(number)
        ledger, account, service = self._ledger, self._account, lane.service
        queue.out -= 1
        lane.out -= 1
        ledger.out -= calls
        if seen:
            queue.made += 1
            queue.openings += seen.opening is not None
        if seen and calls:
            account.count(seen.usage, ledger.count(service, asking.size, seen))
            if service.metered:
                ledger.pay(service, account.spend.charge(service, seen, ledger.dearest_at[service]))
        return queue, lane, asking.prompt_hash, purpose
