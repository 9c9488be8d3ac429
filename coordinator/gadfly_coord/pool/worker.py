"""What the coordinator knows of one worker."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from gadfly_coord.pool.launcher import Process
from gadfly_core.types import Answer, Job, Observation
from gadfly_worker.messages import (
    Answers,
    Checked,
    Codec,
    Failed,
    Hello,
    Jobs,
    Message,
    WorkerStatus,
)
from gadfly_worker.sockets import Outbox


@dataclass(eq=False)
class Worker:
    """One started by hand has no `process`. `checks_due` counts the `Frames` not yet answered."""

    name: str
    codec: Codec
    process: Process | None
    outbox: Outbox | None = None
    hello: Hello | None = None
    failed: Failed | None = None
    checked: Checked | None = None
    checks_due: int = 0
    status: WorkerStatus = field(default_factory=WorkerStatus)
    heard: float = field(default_factory=time.monotonic)
    silent: bool = False
    out: set[int] = field(default_factory=set)
    answers: list[Answer] = field(default_factory=list)
    _last: tuple[str | None, ...] = (None, None, None)

    @property
    def ready(self) -> bool:
        checked = self.checked
        return bool(checked and not (self.checks_due or checked.refusals or self.silent))

    @property
    def credit(self) -> int:
        """Twice its concurrency, so that it has the next calls in hand when some end."""
        return 2 * self.status.limit - len(self.out) if self.ready else 0

    def send(self, message: Message) -> None:
        if self.outbox:
            self.outbox.send(self.codec.encode(self.name, message))

    def submit(self, jobs: Iterable[Job]) -> None:
        rows, (last_hash, last_body, last_case) = [], self._last
        for number, frame_hash, body, case in jobs:
            self.out.add(number)
            rows.append(
                (
                    number,
                    None if frame_hash is last_hash else frame_hash,
                    None if body is last_body else body,
                    None if case is last_case else case,
                )
            )
            last_hash, last_body, last_case = frame_hash, body, case
        self._last = last_hash, last_body, last_case
        self.send(Jobs(rows))

    def hear(self, message: Message, now: float) -> None:
        self.heard, self.silent = now, False
        match message:
            case Answers(answers, status):
                for number, *seen in answers:
                    # An answer comes too late if its job has already become an opening.
                    if number in self.out:
                        self.out.remove(number)
                        self.answers.append((number, Observation(*seen) if seen else None))
                if status:
                    self.status = WorkerStatus(*status)
            case Checked():
                self.checked = message
                self.checks_due -= 1
            case Failed():
                self.failed = message
            case Hello():
                self.hello = message
