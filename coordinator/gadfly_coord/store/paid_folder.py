"""The folder in which `cover` or `trim` keeps its records, and the one file that each writes."""

import errno
from contextlib import suppress
from pathlib import Path

from gadfly_coord.store.outputs import require_writable
from gadfly_coord.store.records_file import RecordsFile
from gadfly_core._support.files import write_whole
from gadfly_core.errors import UsageError, noted
from gadfly_core.records import Record, RecordsReader
from gadfly_core.search.paid import CONFIRM, POOLS, SEARCH, WRITER, Paid

_REUSED = SEARCH, CONFIRM, WRITER


class PaidFolder:
    """Until `open`, nothing is made or changed. A new one starts with the records in `source`.

    `out` is the file for the cases or the shorter text. It may be replaced only if this folder's
    own run wrote it, and it is unedited.
    """

    def __init__(self, path: Path, resume: bool, source: Path | None, out: Path) -> None:
        self.path, self.out = path, out
        self.page, self._copy = path / "report.html", path / "written"
        if not resume and any(_file(path, pool).exists() for pool in POOLS):
            error = FileExistsError(errno.EEXIST, "holds records, which are kept", str(path))
            raise noted(error, "Add --resume to go on with them, or name another --folder.")
        self._require_free()
        self._files = {pool: RecordsFile(_file(path, pool), resume) for pool in POOLS}
        earlier = {pool: list(file.existing or ()) for pool, file in self._files.items()}
        self._taken = _records_in(source) if source and not any(earlier.values()) else {}
        self.paid = Paid(earlier | self._taken, lambda pool, lines: self._files[pool].write(lines))
        require_writable({"--out": out})

    def open(self) -> None:
        for pool, file in self._files.items():
            file.open()
            file.write(self._taken.get(pool, []))

    def close(self) -> None:
        for file in self._files.values():
            file.close()

    def write(self, data: bytes) -> None:
        self._require_free()  # a run is long, and the file may have come since
        write_whole(self.out, data)
        write_whole(self._copy, data)

    def withdraw(self) -> None:
        """Remove what an earlier run wrote, which this one does not stand behind."""
        if self._wrote_out():
            self.out.unlink()

    def _require_free(self) -> None:
        if (out := self.out).is_symlink() or (out.exists() and not self._wrote_out()):
            error = FileExistsError(errno.EEXIST, "exists, and is never written over", str(out))
            raise noted(error, "Remove it, or name another file with --out.")

    def _wrote_out(self) -> bool:
        with suppress(OSError):
            return self.out.is_file() and self.out.read_bytes() == self._copy.read_bytes()
        return False


def _file(folder: Path, pool: str) -> Path:
    return folder / f"{pool}.jsonl"


def _records_in(folder: Path) -> dict[str, list[Record]]:
    if not _file(folder, SEARCH).is_file():
        raise UsageError(
            f"--from {folder} holds no records", "Name the folder of a sweep, a cover or a trim."
        )
    records = {}
    for pool in filter(lambda pool: _file(folder, pool).exists(), _REUSED):
        with (path := _file(folder, pool)).open("rb") as stream:
            records[pool] = list(RecordsReader(stream, str(path)))
    return records
