"""The private folder where one invocation's coordinator and workers meet.

Each process holds a POSIX lock on a file of its own there. The kernel drops it at death, and a
forked child does not inherit it, so the lock says exactly whether that process lives.
"""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gadfly_core.errors import UsageError

COORDINATOR = "coordinator"
_PREFIX = "gadfly-"
_SOCKET_PATH_BYTES = 103  # macOS; Linux allows four more
_OWN_PART_BYTES = len(f"/{_PREFIX}12345678/gadfly-worker-12345678")


class SocketFolder:
    """Its `entry` is the folder, or a link to it from a place too deep for a socket's path."""

    def __init__(self, entry: Path) -> None:
        self._entry = entry
        self.folder = entry.readlink() if entry.is_symlink() else entry
        self.invocation = entry.name

    @classmethod
    def create(cls, listen: Path | None) -> "SocketFolder":
        """A new one under `listen`, or else among the temporary files."""
        if listen and cls.find(listen):
            raise UsageError(f"another run is listening in {listen}", "Give each its own folder.")
        places = [listen and listen.absolute(), Path(tempfile.gettempdir()), Path("/tmp")]
        parent = next(place for place in places if place and _is_short(place))
        for place in filter(None, {listen, parent}):
            _remove_abandoned(place)
        entry = folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
        if listen and parent != listen.absolute():
            (entry := listen / folder.name).symlink_to(folder)
        socket_folder = cls(entry)
        socket_folder.announce(COORDINATOR)
        return socket_folder

    @classmethod
    def find(cls, parent: Path) -> "SocketFolder | None":
        """The one under `parent` that this user's live coordinator made."""
        parent.mkdir(0o700, parents=True, exist_ok=True)
        if parent.stat().st_uid not in (0, os.geteuid()):
            raise UsageError(f"{parent} belongs to another user", "Use a folder of your own.")
        return next((one for one in _own_folders(parent) if one.lives(COORDINATOR)), None)

    def address(self, name: str) -> str:
        """The socket that the process `name` reads."""
        return f"ipc://{self.folder / name}"

    def announce(self, name: str) -> None:
        """Take the lock of `name`, for as long as this process lives."""
        fcntl.lockf(os.open(self._lock(name), os.O_RDWR | os.O_CREAT, 0o600), fcntl.LOCK_EX)

    def lives(self, name: str) -> bool:
        try:
            with open(self._lock(name), "rb") as file:
                os.lockf(file.fileno(), os.F_TEST, 0)
        except (BlockingIOError, PermissionError):
            return True
        except FileNotFoundError:
            pass
        return False

    def await_death(self, name: str) -> None:
        with suppress(FileNotFoundError), open(self._lock(name), "rb") as file:
            fcntl.lockf(file, fcntl.LOCK_SH)

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        with suppress(OSError):
            self._entry.unlink()

    def _lock(self, name: str) -> Path:
        return self.folder / f"{name}.lock"


def _own_folders(parent: Path) -> Iterator[SocketFolder]:
    for folder in parent.glob(f"{_PREFIX}{'?' * 8}"):
        with suppress(OSError):
            if folder.lstat().st_uid == os.geteuid() and (folder / COORDINATOR).is_socket():
                yield SocketFolder(folder)


def _remove_abandoned(parent: Path) -> None:
    """One is left when a coordinator and all its workers are killed together."""
    for socket_folder in _own_folders(parent):
        if not socket_folder.lives(COORDINATOR):
            socket_folder.remove()


def _is_short(parent: Path) -> bool:
    text = str(parent)
    fits = len(os.fsencode(text)) + _OWN_PART_BYTES <= _SOCKET_PATH_BYTES
    return fits and text.isprintable()  # ZeroMQ takes only a path that is valid UTF-8
