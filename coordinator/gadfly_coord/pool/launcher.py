"""Starting worker processes, and ending them. It is light, so that they can start early."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

from gadfly_coord.console import signals
from gadfly_worker.lifeline import kill_descendants
from gadfly_worker.socket_folder import SocketFolder

_GRACE_SECONDS = 1.0
_LOOK_SECONDS = 0.002
_MARK = "GADFLY_WORKER"  # in the environment of all that a worker starts


class Process:
    """A worker in a session of its own. `spec` names the user's battery that it loads, if any."""

    def __init__(
        self, socket_folder: SocketFolder, name: str, spec: str | None, project: Path | None
    ) -> None:
        self.name, self.spec = name, spec
        self._mark = f"{socket_folder.folder}/{name}"
        flags = ["--name", name, "--join", str(socket_folder.folder)]
        flags += [f"--battery={spec}", f"--project={project or Path()}"] if spec else []
        self._popen = subprocess.Popen(
            [sys.executable, "-P", "-m", "gadfly_worker", *flags],
            env=os.environ | {_MARK: self._mark},
            stdin=subprocess.DEVNULL,
            stdout=2,
            start_new_session=True,
        )

    def ending(self) -> str | None:
        """How it ended, or None while it runs."""
        if (status := self._popen.poll()) is None:
            return None
        if status >= 0:
            return f"exited with status {status}"
        with suppress(ValueError):
            return f"was killed by {signal.Signals(-status).name}"
        return f"was killed by signal {-status}"

    def kill(self) -> None:
        """End it, and all that it started."""
        if not self.ending():
            kill_descendants(self._popen.pid)
        elif self._popen.returncode:
            self._kill_orphans()
        with suppress(ProcessLookupError, PermissionError):  # macOS says the latter of a zombie
            os.killpg(self._popen.pid, signal.SIGKILL)
        self._popen.wait()

    def _kill_orphans(self) -> None:
        """What a worker that crashed had started is no longer its descendant."""
        import psutil

        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get(_MARK) == self._mark:
                    process.kill()


class Launcher:
    """Owns the socket folder and the processes, and cleans up after even a half-finished start."""

    def __init__(self, listen: Path | None, project: Path | None) -> None:
        self._project = project
        self.socket_folder = SocketFolder.create(listen)
        self.processes: list[Process] = []
        self.asked_to_stop: list[Process] = []
        self._numbers = count(1)

    def launch(self, spec: str | None) -> Process:
        name = f"gadfly-worker-{next(self._numbers)}"
        self.processes.append(Process(self.socket_folder, name, spec, self._project))
        return self.processes[-1]

    def kill(self, process: Process) -> None:
        process.kill()
        self.processes.remove(process)

    def close(self) -> None:
        """Those that were asked to stop get a moment, so that a battery can tidy up."""
        with signals.ignored():
            deadline = time.monotonic() + _GRACE_SECONDS
            for process in self.asked_to_stop:
                while not process.ending() and time.monotonic() < deadline:
                    time.sleep(_LOOK_SECONDS)
            for process in self.processes:
                process.kill()
            self.socket_folder.remove()
