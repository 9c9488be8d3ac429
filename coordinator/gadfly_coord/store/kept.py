"""Counting the records that a command starts from: a report's, a resumed file's and `--kept`."""

import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import BinaryIO

from gadfly_coord.console.terminal import safe, say
from gadfly_coord.inputs import name_of, opened
from gadfly_coord.store.records_file import RecordsFile
from gadfly_core._support.phrases import counted
from gadfly_core.errors import RecordsError
from gadfly_core.records import RecordLine, RecordsReader
from gadfly_core.verdict.tally import Tally


def count_records(path: Path, tallies: Iterable[Tally]) -> None:
    with opened(path) as stream:
        _count(RecordsReader(stream, name_of(path)), tallies, Tally.add)


def count_resumed(file: RecordsFile, tallies: Iterable[Tally]) -> None:
    if reader := file.existing:
        _count(reader, tallies, Tally.add_kept)


def count_kept(
    paths: Sequence[Path], tallies: Sequence[Tally], *, retry_openings: bool, resume: bool
) -> BinaryIO:
    """Count the records of these frames. Gives their lines, as they were, for `--out` to get first.

    On `resume`, those that `--out` has are left out. Nothing reaches it until all are checked.
    """
    lines = tempfile.TemporaryFile()  # noqa: SIM115

    def add(tally: Tally, line: RecordLine) -> None:
        if not ((retry_openings and line.opening) or (resume and tally.has(line))):
            tally.add_kept(line)
            lines.write(reader.text.rstrip() + b"\n")

    for path in dict.fromkeys(paths):
        with opened(path) as stream:
            _count(reader := RecordsReader(stream, name_of(path)), tallies, add)
    lines.seek(0)
    return lines


def _count(
    reader: RecordsReader, tallies: Iterable[Tally], add: Callable[[Tally, RecordLine], None]
) -> None:
    by_hash = {tally.frame.hash: tally for tally in tallies}
    others, any_ours = 0, not by_hash
    for line in reader:
        if (tally := by_hash.get(line.frame)) is None:
            others += 1
            continue
        any_ours = True
        try:
            add(tally, line)
        except RecordsError as error:
            raise reader.located(error) from None
    if others and not any_ours:
        raise RecordsError(
            f"{reader.name}: none of its {counted(others, 'record')} is of a frame named here",
            "A frame that has changed at all is a new frame, and needs a run of its own.",
            "If the run had --reader, --document or --quorum, give the same here.",
        )
    if others:
        say(f"{safe(reader.name)}: {counted(others, 'record')} of other frames, not counted.")
    if reader.torn_line:
        say(f"{safe(reader.name)}: the last line, {reader.torn_line}, is torn and is left out.")
