"""The workers of one service, behind the methods of a `Caller`, and their supervision."""

import time
from collections import deque
from collections.abc import Iterable, Sequence

from gadfly_coord.console.terminal import safe, say
from gadfly_coord.options import PoolOptions
from gadfly_coord.pool.hub import Hub
from gadfly_coord.pool.worker import Worker
from gadfly_core._support.phrases import counted
from gadfly_core.execution.code import COMMAND
from gadfly_core.frame import Frame
from gadfly_core.frame.model import pack_frames
from gadfly_core.schedule import Lost
from gadfly_core.types import Answer, Job, Service
from gadfly_worker.messages import Cancel, Frames, Serve

_FAILED_STARTS_TO_GIVE_UP = 3
# A worker that only waits on sockets speaks twice a second.
_LEAST_SILENCE, _MOST_SILENCE_ON_SOCKETS = 2.0, 30.0


class Crew:
    """`spec` is the user's battery that its workers load. It takes up to `size` workers.

    `services` has, by hash, the frames that a worker has accepted. Until there is one, a worker's
    failure goes to `refusals`. After that the worker is replaced.
    """

    def __init__(
        self, name: str, spec: str | None, size: int, terms: Serve, hub: Hub, options: PoolOptions
    ) -> None:
        self.name, self.spec, self.size = name, spec, size
        self.workers: list[Worker] = []
        self.given_up: dict[str | None, str] = {}
        self.held: set[str] = set()
        self.refusals: list[tuple[str, str, Sequence[str]]] = []
        self.services: dict[str, Service] = {}
        self._terms, self._hub, self._options = terms, hub, options
        self._frames: list[Frame] = []
        self._answers: list[Answer] = []
        self._answered_at: deque[float] = deque(maxlen=0)
        self._failed_starts = 0
        self._unattended_since: float | None = None
        self._cancelled = False

    @property
    def ready(self) -> bool:
        speaking = [worker for worker in self.workers if not worker.silent]
        return bool(speaking) and all(worker.ready for worker in speaking)

    @property
    def has_vacancy(self) -> bool:
        return sum(not worker.silent for worker in self.workers) < self.size

    @property
    def room(self) -> int:
        return sum([max(worker.credit, 0) for worker in self.workers])

    def submit(self, jobs: Iterable[Job]) -> None:
        if len(self.workers) == 1:
            self.workers[0].submit(jobs)
            return
        shares: dict[Worker, list[Job]] = {worker: [] for worker in self.workers}
        for job in jobs:
            shares[max(shares, key=lambda one: one.credit - len(shares[one]))].append(job)
        for worker, share in shares.items():
            if share:
                worker.submit(share)

    def collect(self) -> list[Answer]:
        self.held.clear()
        for worker in self.workers:
            self._take_answers(worker)
            self.held.update(worker.status.held)
            self.given_up.update(worker.status.given_up)
        answers, self._answers = self._answers, []
        return answers

    def cancel(self) -> None:
        self._cancelled = True
        for worker in self.workers:
            worker.send(Cancel())

    def serve(self, frames: list[Frame]) -> None:
        self._frames += frames
        for worker in self.workers:
            if worker.checked or worker.checks_due:
                self._send_frames(worker, frames)

    def hire(self, worker: Worker) -> None:
        self._hub.spare.remove(worker)
        if len(self.workers) >= self.size:  # it takes the place of one that fell silent
            silent = next(one for one in self.workers if one.silent)
            self.workers.remove(silent)
            self._hub.retire(silent)
        self.workers.append(worker)

    def supervise(self, now: float) -> None:
        """Brief the workers that have started, and deal with those that have died or hang."""
        for worker in list(self.workers):
            if worker.hello and not (worker.checked or worker.checks_due):
                worker.send(self._terms._replace(recent=list(self._answered_at)))
                self._send_frames(worker, self._frames)
            while worker.accepted:
                frame_hash, row = worker.accepted.pop()
                self.services[frame_hash] = Service.from_row(row)
            if ending := self._hub.ending(worker):
                self._replace(worker, f"the worker {ending}")
            elif worker.checked and worker.checked.refusals and not worker.checks_due:
                self._refused(worker, worker.checked.refusals)
            elif not worker.silent and (hang := self._hang(worker, now)):
                self._deal_with_hang(worker, hang)
        self._await_workers_by_hand(now)

    def _send_frames(self, worker: Worker, frames: list[Frame]) -> None:
        worker.send(Frames(pack_frames(frames)))
        worker.checks_due += 1
        worker.heard = time.monotonic()

    def _take_answers(self, worker: Worker) -> None:
        if window := worker.status.window:
            if window != self._answered_at.maxlen:
                self._answered_at = deque(self._answered_at, window)
            self._answered_at.extend([worker.heard] * len(worker.answers))
        if worker.answers:
            self._answers += worker.answers
            worker.answers = []
            self._failed_starts = 0

    def _hang(self, worker: Worker, now: float) -> str | None:
        # A command is ended by its own worker, which spares the calls beside it.
        timeout, grace = self._options.call_timeout, _LEAST_SILENCE * (self.name == COMMAND)
        if not (worker.checked and worker.ready):
            longest = self._options.start_timeout
        elif not worker.checked.in_process:
            longest = max(min(timeout, _MOST_SILENCE_ON_SOCKETS), _LEAST_SILENCE)
        elif (since := worker.status.busy_since) and now - since > timeout + grace:
            return f"it hung: a call passed --call-timeout of {timeout:g} s"
        else:
            longest = timeout + _LEAST_SILENCE
        is_silent = now - worker.heard > longest
        return f"the worker hung, silent for {longest:g} s" if is_silent else None

    def _deal_with_hang(self, worker: Worker, cause: str) -> None:
        if worker.process:
            self._replace(worker, cause)
        else:
            self._write_off(worker, cause)
            worker.silent, worker.status = True, worker.status._replace(busy_since=None)

    def _refused(self, worker: Worker, refusals: Sequence[tuple[str, str, Sequence[str]]]) -> None:
        if len(self.services) == len(self._frames):
            self._replace(worker, f"the worker refuses {refusals[0][0]}: {refusals[0][1]}")
        else:
            self.refusals = list(refusals)

    def _replace(self, worker: Worker, cause: str) -> None:
        cause, notes = worker.failed or (cause, ())
        self.workers.remove(worker)
        self._hub.retire(worker)
        if not self.services and worker.process:
            self.refusals.append((self.name, cause, notes))
            return
        # Deaths with jobs in hand may be the inputs' doing, and the schedule counts those.
        self._failed_starts += not worker.out
        self._write_off(worker, cause)
        self._terms = self._terms._replace(paused_until=worker.status.paused_until)
        if not worker.process or self._cancelled:
            return
        if self._failed_starts >= _FAILED_STARTS_TO_GIVE_UP:
            if not self.workers:
                self.given_up[None] = f"its worker kept failing to start ({cause})"
            return
        self.hire(self._hub.obtain(self.spec))

    def _write_off(self, worker: Worker, cause: str) -> None:
        """The jobs that it has not answered may have been scored, so they become openings."""
        self._take_answers(worker)
        lost = Lost(opening=cause)
        self._answers += [(number, lost) for number in sorted(worker.out)]
        self._answered_at.extend([time.monotonic()] * len(worker.out))
        say(f"{safe(self.name)}: {safe(cause)}, with {counted(len(worker.out), 'call')} in hand.")
        worker.out.clear()

    def _await_workers_by_hand(self, now: float) -> None:
        if not (self._options.listen and self.services):
            return
        if not all(worker.silent for worker in self.workers):
            self._unattended_since = None
        elif self._unattended_since is None:
            self._unattended_since = now
            say(f"Waiting up to {self._options.patience:g} s for a worker for {safe(self.name)}.")
        elif now - self._unattended_since > self._options.patience:
            self.given_up[None] = f"no worker came back in {self._options.patience:g} s"
