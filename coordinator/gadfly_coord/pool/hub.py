"""The coordinator's sockets, and every worker that is at the other end of them."""

import time
from contextlib import suppress

from gadfly_coord.console import signals
from gadfly_coord.console.terminal import safe, say
from gadfly_coord.pool.launcher import Launcher, Process
from gadfly_coord.pool.worker import Worker
from gadfly_core.calls.waiting import Waiter
from gadfly_worker import sockets
from gadfly_worker.messages import Codec, Hello, OtherProtocol, Stop
from gadfly_worker.socket_folder import COORDINATOR

_LAST_WORDS_SECONDS = 0.02


class Hub:
    """`spare` has the workers that have no service yet. `folder` goes when the run does."""

    def __init__(self, launcher: Launcher) -> None:
        self._launcher, self._socket_folder = launcher, launcher.socket_folder
        self.folder = str(self._socket_folder.folder)
        self._codec = Codec(self._socket_folder.invocation)
        self._inbox = sockets.Inbox(self._socket_folder.address(COORDINATOR))
        self._signal = signals.wake_descriptor()
        self._waiter = Waiter()
        self._workers: dict[str, Worker] = {}
        self._retired: set[str] = set()
        self._said: set[str] = set()
        self.spare: list[Worker] = []
        for process in launcher.processes:
            self._add(process.name, process)

    def obtain(self, spec: str | None) -> Worker:
        """A spare worker with this battery, which is started if there is none."""
        for worker in self.spare:
            if worker.process and worker.process.spec == spec:
                return worker
        process = self._launcher.launch(spec)
        return self._add(process.name, process)

    def listen(self, timeout: float) -> None:
        """Wait for a message, or for a first signal, and take in all that have come."""
        watched = [self._inbox.descriptor, *(() if signals.received() else (self._signal,))]
        self._waiter.wait(timeout, watched)
        self._drain()

    def ending(self, worker: Worker) -> str | None:
        """How the worker ended, or None while it lives. What it sent before is taken in."""
        if worker.process:
            ending = worker.process.ending()
        else:
            ending = None if self._socket_folder.lives(worker.name) else "ended"
        if ending:
            time.sleep(_LAST_WORDS_SECONDS)
            self._drain()
        return ending

    def retire(self, worker: Worker) -> None:
        """Have no more to do with a worker, and kill it unless it was started by hand."""
        del self._workers[worker.name]
        self._retired.add(worker.name)
        with suppress(ValueError):
            self.spare.remove(worker)
        if worker.process:
            self._launcher.kill(worker.process)
        worker.send(Stop())
        if worker.outbox:
            worker.outbox.close()

    def dismiss(self) -> None:
        """Ask all to exit. One with calls out is not waited for."""
        self._socket_folder.remove()  # first, since nobody would be left to do it if we were killed
        for worker in self._workers.values():
            if worker.outbox:
                worker.send(Stop())
                worker.outbox.close()
                worker.outbox = None
                if worker.process and not (worker.out or worker.checks_due):
                    self._launcher.asked_to_stop.append(worker.process)

    def close(self) -> None:
        self.dismiss()
        self._inbox.close()

    def say_once(self, message: str) -> None:
        if message and message not in self._said:
            self._said.add(message)
            say(safe(message))

    def _add(self, name: str, process: Process | None) -> Worker:
        worker = self._workers[name] = Worker(name, self._codec, process)
        self.spare.append(worker)
        return worker

    def _drain(self) -> None:
        now = time.monotonic()
        for data in self._inbox.drain():
            try:
                name, message = self._codec.decode(data) or ("", None)
            except OtherProtocol as other:
                self.say_once(f"Refused a worker that speaks {other}. Install one version in both.")
                continue
            worker = self._workers.get(name)
            if type(message) is Hello and name not in self._retired:
                worker = worker or self._add(name, None)
                worker.outbox = sockets.Outbox(self._socket_folder.address(name))
            if worker and message is not None:
                worker.hear(message, now)
