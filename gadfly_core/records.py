"""Records as JSON Lines: their one shape, and reading a file of them as a stream."""

import codecs
import json
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from io import BytesIO
from itertools import chain
from operator import attrgetter
from os import PathLike, fspath
from typing import Any, BinaryIO

import msgspec

from gadfly_core._support import limits
from gadfly_core._support.hashing import digest
from gadfly_core.errors import RecordsError, StoppedWarning, notes_of
from gadfly_core.frame import Frame
from gadfly_core.types import Completion, ToolCall

_SHAPE = "Each record is one JSON object, as `run` writes it."
_CHUNK_BYTES = limits.RECORD_BYTES // 4
# Users may add keys. One with the name of an optional key, but another type, is theirs.
_OPTIONAL = {
    **dict.fromkeys(("shared", "pending"), bool),
    **dict.fromkeys(("probabilities", "reply", "grade"), dict),
    "battery_hash": str,
}
GRADER_MARK = " (grader)"
# The answers of graders and checks, by a hash of the question and of who was asked.
Grades = dict[str, Completion]


class Record(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """What is kept of one call. `frame`, `body` and `prompt` are hashes.

    A `pending` one holds a `reply` that awaits its label, and is followed by one that has it.
    """

    frame: str
    input: str
    trial: str
    run: int
    body: str
    prompt: str
    battery: str
    observation: str | None
    opening: str | None
    raw: str
    usage: dict[str, int]
    served: str = msgspec.field(default_factory=str)  # so that it is written even when empty
    shared: bool = False
    probabilities: dict[str, float] | None = None
    reply: dict[str, Any] | None = None
    battery_hash: str = ""
    grade: dict[str, Any] | None = None
    pending: bool = False

    def as_dict(self) -> dict[str, Any]:
        """The record as a line of a records file holds it."""
        return dict(msgspec.to_builtins(self))


encode, encode_lines = msgspec.json.encode, msgspec.json.Encoder().encode_lines
_decode = msgspec.json.Decoder(Record).decode


def as_record(given: object) -> Record:
    """A record as it is, or one from its JSON data."""
    if type(given) is Record:
        return given
    if isinstance(given, Mapping):
        given = {
            key: one for key, one in given.items() if isinstance(one, _OPTIONAL.get(key, object))
        }
    try:
        return msgspec.convert(given, Record, from_attributes=True)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise RecordsError(f"not a record ({error})", _SHAPE) from None


def settled(records: Iterable[Record]) -> list[Record]:
    """The records, less each pending one whose reply was labelled."""
    records = list(records)
    if not any(one.pending for one in records):
        return records
    slot = attrgetter("frame", "input", "trial", "run")
    latest = {slot(one): one for one in sorted(records, key=lambda one: not one.pending)}
    return [one for one in records if not one.pending or latest[slot(one)] is one]


def reply_as_data(reply: Completion) -> dict[str, Any]:
    return {"text": reply.text, "tool_calls": [call._asdict() for call in reply.tool_calls]}


def reply_of(record: Record) -> Completion | None:
    """The reply that a record holds, if it holds a well-formed one."""
    match record.reply:
        case {"text": str(text), "tool_calls": list(calls)}:
            with suppress(TypeError):
                return Completion(text, tuple(ToolCall(**call) for call in calls))
    return None


def grades_in(record: Record) -> Grades:
    match record.grade:
        case {"answers": dict(answers), **rest}:
            by = str(rest.get("by", ""))
            return {key: Completion(str(text), served=by) for key, text in answers.items()}
    return {}


def graders_of(record: Record) -> list[str]:
    """Any grader's name, as it stands among those who served."""
    by = record.grade and record.grade.get("by")
    return [f"{str(by).partition(' via ')[0]}{GRADER_MARK}"] if by else []


def battery_hash(frame: Frame) -> str:
    """Tells whose a reply is, so that another frame with the same model can label it again."""
    return frame.base.derived(_battery_hash)


def _battery_hash(frame: Frame) -> str:
    return digest(frame.battery)[:16]


class RecordsReader:
    """Yields each record of a file, in memory that does not grow with it.

    While a record is in hand, `text` is its line in UTF-8. A last line that was cut short is left
    out: `torn_line` is then its number, and `torn_bytes` counts from its start to the end.
    """

    def __init__(self, stream: BinaryIO, name: str) -> None:
        self.name = name
        self.number = 0
        self.text = b""
        self.torn_line: int | None = None
        self.torn_bytes = 0
        start = stream.read(_CHUNK_BYTES)
        self.encoding = json.detect_encoding(start)
        self._chunks = chain([start], iter(partial(stream.read, _CHUNK_BYTES), b""))

    def __iter__(self) -> Iterator[Record]:
        lines = chain.from_iterable(self._batches())
        for self.number, self.text in enumerate(lines, 1):
            try:
                yield _decode(self.text)
            except (msgspec.DecodeError, ValueError, RecursionError):
                if record := self._second_look(lines):
                    yield record

    def located(self, error: RecordsError) -> RecordsError:
        """The error, with the file and line of the record in hand."""
        return RecordsError(f"{self.name}, line {self.number}: {error}", *notes_of(error))

    def _batches(self) -> Iterator[list[bytes]]:
        chunks: Iterator[bytes] = self._chunks
        if not self.encoding.startswith("utf-8"):
            decoder = codecs.getincrementaldecoder(self.encoding)(errors="replace")
            chunks = (decoder.decode(chunk).encode() for chunk in chunks)
        rest = b""
        for chunk in chunks:
            lines = _split(rest + chunk)
            rest = lines.pop() if lines else b""
            # Only the first line can be longer than a chunk.
            if len((lines[0] if lines else rest).rstrip(b"\r\n")) > limits.RECORD_BYTES:
                self.number += 1
                raise self.located(RecordsError("over the limit of 1 MiB for a line", _SHAPE))
            yield lines
        yield [rest]

    def _second_look(self, later: Iterator[bytes]) -> Record | None:
        """At a line that is no plain record. Gives None if it is blank, or torn and the last."""
        size = len(self.text)
        self.text = self.text.removeprefix(codecs.BOM_UTF8)
        if not self.text.strip():
            return None
        try:
            return as_record(msgspec.json.decode(self.text))
        except RecordsError as error:
            raise self.located(error) from None
        except UnicodeError:
            raise self.located(RecordsError("not UTF-8 text", "Save the file as UTF-8.")) from None
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            refusal = self.located(RecordsError(f"not JSON ({error})", _SHAPE))
            # A crash can leave zeros where the end of a file should be.
            if "truncated" not in str(error) and not self._is_cut_short():
                raise refusal from None
        for text in later:
            if text.strip():
                raise refusal
            size += len(text)
        self.torn_line, self.torn_bytes = self.number, size
        return None

    def _is_cut_short(self) -> bool:
        text = self.text.rstrip()
        return text.endswith(b"\0") or (text.startswith(b'{"') and not text.endswith(b"}"))


def _split(data: bytes) -> list[bytes]:
    """Splitting bytes, unlike text, leaves U+2028 and U+0085 inside their line."""
    # `readlines` is several times quicker, and knows only of "\n".
    return data.splitlines(keepends=True) if b"\r" in data else BytesIO(data).readlines()


def load_records(path: str | PathLike[str]) -> list[Record]:
    """All the records in a file. A torn last line is left out, with a warning."""
    with open(path, "rb") as file:
        reader = RecordsReader(file, fspath(path))
        records = settled(reader)
    if reader.torn_line:
        said = f"{reader.name}: the last line, {reader.torn_line}, is torn and is left out"
        warnings.warn(said, StoppedWarning, stacklevel=2)
    return records
