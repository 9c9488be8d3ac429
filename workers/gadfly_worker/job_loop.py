"""The loop that serves one service: jobs in, answers out."""

import os
import select
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple
from typing import Any

from gadfly_core.batteries.checking import check_frame, require_battery
from gadfly_core.batteries.loading import explained
from gadfly_core.calls.caller import Caller, has_wire, service_of
from gadfly_core.calls.pace import RateLimit
from gadfly_core.execution.code import CODE_KINDS, Code
from gadfly_core.execution.routing import Router, parallel_for
from gadfly_core.frame import Frame
from gadfly_core.frame.model import unpack_frames
from gadfly_core.types import Answer, Battery, Job
from gadfly_worker.messages import (
    Answered,
    Cancel,
    Checked,
    Frames,
    Jobs,
    Message,
    Serve,
    Stop,
    WorkerStatus,
)
from gadfly_worker.sockets import Link

HEARTBEAT_SECONDS = 0.5


class JobLoop:
    """Serves frames with the user's battery `own`, or else with the shipped ones that they name.

    `config` is a settings file to use in place of the coordinator's.
    """

    def __init__(self, link: Link, own: Battery | None, config: str | None) -> None:
        self._link, self._own, self._config = link, own, config
        self._router: Router
        self._terms: Serve
        self._caller: Caller | None = None
        self._in_process = True
        self._last: tuple[str, str, str, str | None] = "", "", "", None
        self._status: WorkerStatus | None = None
        self._next_heartbeat = 0.0

    def serve(self) -> None:
        """Until told to stop. Messages are read before each call, so a cancel is never late."""
        wake = self._link.inbox.descriptor
        while True:
            for message in self._link.receive():
                if type(message) is Stop:
                    return
                self._obey(message)
            if not (caller := self._caller):
                self._link.send(Answered((), None))
                select.select([wake], [], [], HEARTBEAT_SECONDS)
                continue
            if not self._in_process:
                self._report(caller)  # so the coordinator works while the next calls start
            caller.start()
            self._report(caller)
            caller.wait(HEARTBEAT_SECONDS, wake)

    def _obey(self, message: Message) -> None:
        match message:
            case Jobs(rows) if self._caller:
                self._caller.submit(self._filled_in(rows))
            case Cancel() if self._caller:
                self._caller.cancel()
            case Serve():
                code = Code.of_row(message.code)
                self._terms, self._router = message, Router(self._config or message.config, code)
                if self._own:
                    self._router.add(self._own, self._own.name)
            case Frames(packed):
                self._link.send(self._check(unpack_frames(packed)))

    def _filled_in(self, rows: Iterable[Sequence[Any]]) -> Iterator[Job]:
        frame, body, case, request = self._last
        for number, new_frame, new_body, new_case, new_request in rows:
            frame = new_frame or frame
            body = body if new_body is False else new_body
            case = case if new_case is False else new_case
            request = request if new_request is False else new_request
            yield number, frame, body, case, request
        self._last = frame, body, case, request

    def _check(self, frames: list[Frame]) -> Checked:
        services, refusals = [], []
        for frame in frames:
            try:
                battery = require_battery(self._own or self._router.battery(frame.battery_kind))
                if frame.battery_kind in CODE_KINDS and not self._own:
                    os.chdir(self._router.code.folder_of(frame.battery_kind))
                check_frame(battery, frame)
                self._admit(frame, battery)
                services.append((frame.hash, astuple(service_of(battery, frame))))
            except (Exception, SystemExit) as error:
                refusals.append((frame.name, *explained(error)))
        return Checked(services, refusals, self._in_process)

    def _admit(self, frame: Frame, battery: Battery) -> None:
        if self._caller:
            self._caller.admit(frame, battery)
            return
        terms, self._in_process = self._terms, not has_wire(battery)
        self._caller = caller = Caller(
            battery,
            terms.cap,
            parallel=parallel_for(battery, terms.parallel),
            rates=[RateLimit(*rate) for rate in terms.rates],
            patience=terms.patience,
        )
        caller.admit(frame)
        caller.pace.inherit(terms.recent)
        caller.pace.pause(terms.paused_until)

    def _report(self, caller: Caller) -> None:
        answers, now = caller.collect(), time.monotonic()
        if not (answers or self._in_process or now >= self._next_heartbeat):
            return
        status = WorkerStatus(
            caller.concurrency.limit,
            caller.held,
            list(caller.given_up.items()),
            caller.pace.paused_until,
            caller.pace.window,
            caller.oldest_start() if self._in_process else None,
        )
        changed, self._status = status != self._status, status
        if answers or changed or now >= self._next_heartbeat:
            self._next_heartbeat = now + HEARTBEAT_SECONDS
            self._link.send(Answered(list(map(_row, answers)), status if changed else None))


def _row(answer: Answer) -> tuple[Any, ...]:
    number, seen = answer
    if seen is None:
        return (number,)
    row = number, seen.label, seen.opening, seen.raw, seen.usage, seen.served, seen.probabilities
    return (*row, (reply.text, reply.tool_calls, reply.ending)) if (reply := seen.reply) else row
