"""The loop that serves one service: jobs in, answers out."""

import select
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import astuple
from typing import Any

from gadfly_core.batteries import shipped
from gadfly_core.batteries.checking import check_frame
from gadfly_core.calls.caller import Caller, has_wire, is_shipped, service_of
from gadfly_core.calls.pace import Rate
from gadfly_core.frame import Frame
from gadfly_core.types import Answer, Battery, Job
from gadfly_worker.loading import explained
from gadfly_worker.messages import (
    Answers,
    Cancel,
    Checked,
    Frames,
    JobRow,
    Jobs,
    Message,
    Serve,
    Stop,
    WorkerStatus,
)

HEARTBEAT_SECONDS = 0.5


class JobLoop:
    """Serves frames with the user's battery `own`, or else with the shipped ones that they name.

    `config` is a settings file to use in place of the coordinator's.
    """

    def __init__(
        self, send: Callable[[Message], None], own: Battery | None, config: str | None
    ) -> None:
        self._send, self._own, self._config = send, own, config
        self._batteries: dict[str, Battery] = {}
        self._terms: Serve
        self._caller: Caller | None = None
        self._in_process = True
        self._last = "", "", ""
        self._status: WorkerStatus | None = None
        self._next_heartbeat = 0.0

    def serve(self, receive: Callable[[], list[Message]], wake: int) -> None:
        """Until told to stop. Messages are read before each call, so a cancel is never late."""
        while True:
            for message in receive():
                if type(message) is Stop:
                    return
                self._obey(message)
            if not (caller := self._caller):
                self._send(Answers((), None))
                select.select([wake], [], [], HEARTBEAT_SECONDS)
                continue
            if not self._in_process:
                self._report(caller)  # so the coordinator works while the next calls start
            caller.start()
            self._report(caller)
            caller.wait(HEARTBEAT_SECONDS, wake)

    def _obey(self, message: Message) -> None:
        match message:
            case Jobs(jobs) if self._caller:
                self._caller.submit(self._filled_in(jobs))
            case Cancel() if self._caller:
                self._caller.cancel()
            case Serve():
                self._terms = message
            case Frames(texts):
                self._send(self._check(texts))

    def _filled_in(self, rows: Iterable[JobRow]) -> Iterator[Job]:
        frame_hash, body, case = self._last
        for number, new_hash, new_body, new_case in rows:
            frame_hash, case = new_hash or frame_hash, new_case or case
            body = body if new_body is None else new_body
            yield number, frame_hash, body, case
        self._last = frame_hash, body, case

    def _check(self, texts: Sequence[tuple[str, str]]) -> Checked:
        services, refusals = [], []
        if self._caller:
            self._caller.forget_frames()
        for frame in (Frame.trusted(*halves) for halves in texts):
            try:
                battery = self._battery_for(frame)
                check_frame(battery, frame)
                self._admit(frame, battery)
                services.append(astuple(service_of(battery, frame)))
            except (Exception, SystemExit) as error:
                refusals.append((frame.name, *explained(error)))
        return Checked(services, refusals, self._in_process)

    def _battery_for(self, frame: Frame) -> Battery:
        if frame.battery_kind not in self._batteries:
            shipped_class = None if self._own else shipped(frame.battery_kind)
            battery = shipped_class() if shipped_class else self._own
            assert battery is not None
            if is_shipped(battery):
                from gadfly_core import settings

                if config := self._config or self._terms.config:
                    battery.settings = settings.load(config)
                for other in self._batteries.values():  # two kinds on one port keep one pace
                    battery.paces = getattr(other, "paces", battery.paces)
            self._batteries[frame.battery_kind] = battery
        return self._batteries[frame.battery_kind]

    def _admit(self, frame: Frame, battery: Battery) -> None:
        if self._caller:
            self._caller.admit(frame, battery)
            return
        terms = self._terms
        rates = [Rate(*rate) for rate in terms.rates]
        self._in_process = not has_wire(battery)
        self._caller = caller = Caller(
            battery, terms.cap, parallel=terms.parallel, rates=rates, patience=terms.patience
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
            self._send(Answers(list(map(_row, answers)), status if changed else None))


def _row(answer: Answer) -> tuple[Any, ...]:
    number, seen = answer
    if seen is None:
        return (number,)
    return number, seen.label, seen.opening, seen.raw, seen.usage, seen.served, seen.probabilities
