"""Counting the records that a command starts from: a report's, a resumed file's and `--kept`."""

import tempfile
from collections.abc import Callable, Sequence
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from gadfly_coord.console.terminal import safe, say
from gadfly_coord.store.records_file import RecordsFile
from gadfly_core._support.files import name_of, opened
from gadfly_core._support.phrases import counted
from gadfly_core.errors import RecordsError
from gadfly_core.gate.suite import Suite
from gadfly_core.records import Record, RecordsReader, encode, reply_of
from gadfly_core.verdict.tally import Tally


def count_records(path: Path, suite: Suite) -> None:
    with opened(path) as stream:
        _count(RecordsReader(stream, name_of(path)), suite, Tally.add)


def count_kept(
    file: RecordsFile, paths: Sequence[Path], suite: Suite, retry_openings: bool
) -> BinaryIO:
    """Count a resumed file's records, and those in `paths` that it lacks.

    Gives the latter's lines, as they were, for the file to get first once all are checked.
    """
    if file.existing:
        _count(file.existing, suite, Tally.add_kept, relabels=True)
    lines = tempfile.TemporaryFile()  # noqa: SIM115

    def add(tally: Tally, record: Record) -> None:
        text = reader.text.rstrip()
        if retry_openings and record.opening:
            if not reply_of(record):
                return
            # Only its grade failed, so the reply is not bought again.
            text = encode(record := replace(record, opening=None, pending=True))
        if not (file.resumes and tally.has(record)):
            tally.add_kept(record)
            lines.write(text + b"\n")

    for path in dict.fromkeys(paths):
        with opened(path) as stream:
            _count(reader := RecordsReader(stream, name_of(path)), suite, add, relabels=True)
    lines.seek(0)
    return lines


def _count(
    reader: RecordsReader,
    suite: Suite,
    add: Callable[[Tally, Record], None],
    relabels: bool = False,
) -> None:
    """With `relabels`, the replies of other frames are offered to those that ask the same."""
    others, any_ours = 0, not suite.frames
    for frame_hash, records in groupby(reader, attrgetter("frame")):
        if tally := suite.tally_of(frame_hash):
            any_ours = True
            for record in records:
                try:
                    add(tally, record)
                except RecordsError as error:
                    raise reader.located(error) from None
            continue
        for record in records:
            alike = suite.tallies if relabels and record.battery_hash else ()
            if sum(one.offer_alike(record) for one in alike):
                any_ours = True
            else:
                others += not record.pending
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
