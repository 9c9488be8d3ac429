"""What the coordinator knows of one worker."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from gadfly_coord.pool.launcher import Process
from gadfly_core.types import Answer, Completion, Job, Observation, ToolCall
from gadfly_worker.messages import (
    Answered,
    Checked,
    Codec,
    Failed,
    Hello,
    Jobs,
    Message,
    WorkerStatus,
)
from gadfly_worker.sockets import Outbox

_LABEL_FIELDS = 6  # an answer's row has one more if it has a reply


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
    accepted: list[tuple[str, Sequence[Any]]] = field(default_factory=list)
    _last: tuple[object, ...] = (False,) * 4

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
        rows, (old_hash, old_body, old_case, old_request) = [], self._last
        for number, frame, body, case, request in jobs:
            self.out.add(number)
            rows.append(
                (
                    number,
                    frame is not old_hash and frame,
                    body is not old_body and body,
                    case is not old_case and case,
                    request is not old_request and request,
                )
            )
            old_hash, old_body, old_case, old_request = frame, body, case, request
        self._last = old_hash, old_body, old_case, old_request
        self.send(Jobs(rows))

    def hear(self, message: Message, now: float) -> None:
        self.heard, self.silent = now, False
        match message:
            case Answered(answers, status):
                for number, *seen in answers:
                    # An answer comes too late if its job has already become an opening.
                    if number in self.out:
                        self.out.remove(number)
                        self.answers.append((number, _observation(seen) if seen else None))
                if status:
                    self.status = WorkerStatus(*status)
            case Checked():
                self.checked = message
                self.accepted += message.services
                self.checks_due -= 1
            case Failed():
                self.failed = message
            case Hello():
                self.hello = message


def _observation(row: list[Any]) -> Observation:
    if len(row) > _LABEL_FIELDS:
        text, calls, ending = row.pop()
        row.append(Completion(text, tuple(ToolCall(*call) for call in calls), ending))
    return Observation(*row)
