"""The file that a run adds its records to. No other process may write it meanwhile."""

import errno
import fcntl
import os
import shutil
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from gadfly_core.errors import UsageError, noted
from gadfly_core.records import Record, RecordsReader, encode_lines

_SYNC_SECONDS = 0.5
_DEFAULT_FOLDER = Path("gadfly-runs")


def new_path(ending: str) -> Path:
    """A name in the default folder that no other run has."""
    return _DEFAULT_FOLDER / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}{ending}"


def latest_path(ending: str) -> Path | None:
    """The last that `new_path` gave with this ending, of those that exist."""
    return max(_DEFAULT_FOLDER.glob(f"*{ending}"), key=os.path.getmtime, default=None)


class RecordsFile:
    """Read all of `existing`, then `open()` and `write`. Until `open`, no file is made or changed.

    `out` of None is a new file in the default folder, and `-` is standard output.
    """

    def __init__(self, out: Path | None, resume: bool) -> None:
        if resume and (out is None or str(out) == "-"):
            raise UsageError("--resume needs a file to go on with", "Name it with --out.")
        self.path = out or new_path(".jsonl")
        self.is_default, self.resumes = out is None, resume
        self.is_stdout = str(out) == "-"
        self.is_stream = self.is_stdout or self.path.is_char_device() or self.path.is_fifo()
        self._file: BinaryIO | None = None
        self.existing: RecordsReader | None = None
        self._closing = threading.Event()
        self._syncer = threading.Thread(target=self._sync_often, daemon=True)
        self._sync_error: OSError | None = None
        if not self.is_stream and self.path.exists():
            if not (resume or self.path.is_dir()):
                raise self._taken()
            self._file = self._locked("r+b")
            self.existing = RecordsReader(self._file, str(self.path))

    def open(self, first: BinaryIO | None = None) -> None:
        """Make the file or mend its end, and add the lines in `first`."""
        if self.is_stream:
            target = os.dup(sys.stdout.fileno()) if self.is_stdout else self.path
            self._file = open(target, "wb", buffering=0)  # noqa: SIM115
        elif self._file and self.existing:
            self._mend(self._file, self.existing)
        else:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            try:
                self._file = self._locked("xb")
            except FileExistsError:
                raise self._taken() from None
        while first and (chunk := first.read(1 << 20)):
            self._append(chunk)
        if not self.is_stream:
            self._syncer.start()

    def write(self, records: list[Record]) -> None:
        """They are in the file on return, and on the disk within a second."""
        self._append(encode_lines(records))

    def close(self) -> None:
        if self._syncer.is_alive():
            self._closing.set()
            self._syncer.join()
        if self._file:
            self._file.close()
        self._raise_any(self._sync_error)

    def _append(self, data: bytes) -> None:
        assert self._file is not None
        try:
            while data:
                data = data[os.write(self._file.fileno(), data) :]
        except OSError as error:
            self._raise_any(error)
        self._raise_any(self._sync_error)

    def _raise_any(self, error: OSError | None) -> None:
        if error:
            self._sync_error, error.filename = None, str(self.path)
            raise error

    def _sync_often(self) -> None:
        assert self._file is not None
        try:
            _sync_folder(self.path.parent)
            while not self._closing.wait(_SYNC_SECONDS):
                os.fsync(self._file.fileno())
            os.fsync(self._file.fileno())
        except OSError as error:
            self._sync_error = error

    def _locked(self, mode: str) -> BinaryIO:
        file: BinaryIO = open(self.path, mode, buffering=0)  # type: ignore[assignment]  # noqa: SIM115
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            busy = OSError(errno.EBUSY, "another run is writing to it", str(self.path))
            raise noted(busy, "Wait for that run, or name another file with --out.") from None
        return file

    def _taken(self) -> OSError:
        error = FileExistsError(errno.EEXIST, "exists, and is never written over", str(self.path))
        return noted(error, "Add --resume to go on with it, or name another with --out.")

    def _mend(self, file: BinaryIO, reader: RecordsReader) -> None:
        if not reader.encoding.startswith("utf-8"):
            self._rewrite_as_utf8(file)
            return
        if end := file.seek(-reader.torn_bytes, os.SEEK_END):
            file.seek(end - 1)
        ends_line = file.read(min(end, 1)) in b"\n"
        file.truncate(end)
        self._append(b"" if ends_line else b"\n")

    def _rewrite_as_utf8(self, file: BinaryIO) -> None:
        """Beside the file and then in its place, so that a crash loses nothing."""
        target = self.path.resolve()
        descriptor, copy = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
        try:
            self._file = open(descriptor, "wb", buffering=0)  # noqa: SIM115
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            file.seek(0)
            reader = RecordsReader(file, str(self.path))
            for _ in reader:
                self._append(reader.text.rstrip() + b"\n")
            os.fsync(descriptor)
            shutil.copymode(target, copy)
            os.replace(copy, target)
        finally:
            file.close()
            with suppress(FileNotFoundError):
                os.unlink(copy)


def _sync_folder(folder: Path) -> None:
    """A new file's name is on the disk only once its folder is. Not every file system can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
