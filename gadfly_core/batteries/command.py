"""`command`: an app that is a program. This is the library's only child process."""

import atexit
import json
import os
import signal
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from gadfly_core._support import limits
from gadfly_core.batteries.functions import CodeBattery
from gadfly_core.calls.answers import RAW_CHARACTERS
from gadfly_core.calls.keys import without_keys
from gadfly_core.calls.wire import unscored
from gadfly_core.types import Completion, Observation, Request

_ERROR_TAIL = 4 * RAW_CHARACTERS  # more than is kept, so that no key is cut before it is blanked


class Command(CodeBattery):
    """A shell command that reads a document and a case, and writes its reply."""

    name = "command"

    def __init__(self, line: str, folder: str, timeout: float, scratch: str | None) -> None:
        self._line, self._folder, self._timeout = line, folder, timeout
        self._scratch = scratch

    def reply(self, request: Request) -> Completion | Observation:
        try:
            return self._reply(request)
        except OSError as error:
            return unscored(f"the command could not be run: {error.strerror}")

    def _reply(self, request: Request) -> Completion | Observation:
        # Files, not pipes: a child that it leaves behind would hold a pipe open.
        with TemporaryDirectory(prefix="gadfly-call-", dir=self._scratch) as scratch:
            files = Path(scratch)
            given = {"document": request.document, "case": request.case}
            (files / "document").write_bytes((request.document or "").encode(errors="replace"))
            (files / "in").write_text(json.dumps(given) + "\n")
            if fault := self._run(files):
                said = without_keys(_end_of(files / "err"))[-RAW_CHARACTERS:]
                last_line = said.strip().rpartition("\n")[2][:200]
                return unscored(f"the command {fault}" + f": {last_line}" * bool(last_line), said)
            if (files / "out").stat().st_size > limits.REPLY_BYTES:
                return unscored(limits.REPLY_TOO_LONG)
            try:
                text = (files / "out").read_bytes().decode()
            except UnicodeDecodeError:
                return unscored("the command's output is not UTF-8 text")
        return Completion(text.removesuffix("\n"))

    def _run(self, files: Path) -> str | None:
        """What went wrong, if anything. Nothing that the command starts outlives the call."""
        with (
            (files / "in").open("rb") as given,
            (files / "out").open("wb") as out,
            (files / "err").open("wb") as err,
        ):
            process = subprocess.Popen(
                self._line,
                shell=True,
                cwd=self._folder,
                env=os.environ | {"GADFLY_DOCUMENT": str(files / "document")},
                stdin=given,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        ended = threading.Event()

        def end() -> None:
            ended.set()
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)

        timer = threading.Timer(min(self._timeout, threading.TIMEOUT_MAX), end)
        timer.daemon = True
        timer.start()
        atexit.register(end)
        try:
            status = process.wait()
            if ended.is_set():
                return f"took over {self._timeout:g} s"
            return f"exited with status {status}" if status else None
        finally:
            timer.cancel()
            atexit.unregister(end)
            end()


def _end_of(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _ERROR_TAIL, 0))
        return file.read(_ERROR_TAIL).decode(errors="replace")
