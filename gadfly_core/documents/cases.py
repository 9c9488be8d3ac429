"""Cases, from a table, JSON Lines, plain lines or values in memory."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import PurePath
from typing import Any, BinaryIO, NamedTuple

from gadfly_core._support import limits
from gadfly_core._support.files import parse_json
from gadfly_core.documents.text import read_text
from gadfly_core.errors import UsageError, brief, is_plain, quoted

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\0"
_MOST_TITLE_ROWS = 30
_TABLES, _JSON = (".csv", ".tsv", ".tab"), (".jsonl", ".ndjson", ".json")
_NAME_THE_COLUMN = "Head the cases' column `text`, or name it with --column."


class Case(NamedTuple):
    id: str
    text: str


Cases = Iterable[str | Mapping[str, Any] | Case] | Mapping[str, str]
# Where a case was given, its id if it has one, and its text.
_Row = tuple[str, object, object]


def cases_of(given: Cases) -> list[Case]:
    """From texts, from objects with a `text` and perhaps an `id`, or from a mapping by id."""
    if isinstance(given, Mapping):
        given = [Case(*pair) for pair in given.items()]
    rows = []
    for at, one in enumerate([given] if isinstance(given, str) else given):
        where = f"cases[{at}]"
        rows.append((where, *one) if isinstance(one, Case) else _from_value(where, one, "text"))
    return _checked(rows, "`cases`")


def read_cases(stream: BinaryIO, name: str, column: str | None = None) -> list[Case]:
    """The file's suffix tells its format. Failing that, its first lines do."""
    text, suffix = read_text(stream, name), PurePath(name).suffix.lower()
    wanted = _folded(column or "text")
    if suffix in _JSON or (suffix not in (*_TABLES, ".txt") and text.lstrip().startswith('{"')):
        return _checked(_json_rows(text, name, wanted), name)
    lines = io.StringIO(text).readlines()
    header = _find_header(lines, wanted)
    is_table = bool(column) or suffix in _TABLES
    if header and (is_table or not _is_prose(header, lines[header.at])):
        return _checked(_table_rows(lines, header, name, wanted), name)
    if is_table and text.strip():
        first = next(line for line in lines if line.strip()).strip()
        raise UsageError(
            f"{name} has no column {brief(column or 'text')}: it starts with {brief(first)}",
            _NAME_THE_COLUMN,
            "With no header and a case on each line, save it as a .txt file.",
        )
    rows = ((f"{name}, line {at}", None, line.strip()) for at, line in enumerate(lines, 1))
    return _checked((row for row in rows if row[2]), name)


class _Header(NamedTuple):
    at: int
    separator: str
    cells: list[str]


def _find_header(lines: Sequence[str], wanted: str) -> _Header | None:
    """The first row that has the wanted column, under whichever separator shows it."""
    filled = ((at, line) for at, line in enumerate(lines) if line.strip())
    for at, line in islice(filled, _MOST_TITLE_ROWS):
        for separator in _SEPARATORS:
            cells = list(map(_folded, next(_reader([line], separator, strict=False))))
            if wanted in cells:
                # Commas in a table's only column separate nothing.
                return _Header(at, separator if len(cells) > 1 else _NO_SEPARATOR, cells)
    return None


def _is_prose(header: _Header, line: str) -> bool:
    """Such as "Can I call, text, or write?", which is a case and no header."""
    if len(header.cells) == 1:
        return header.at > 0
    return f"{header.separator} " in line and "id" not in header.cells


def _reader(lines: Iterable[str], separator: str, strict: bool = True) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), limits.FILE_BYTES))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _table_rows(lines: Sequence[str], header: _Header, name: str, wanted: str) -> Iterator[_Row]:
    for key in (wanted, "id"):
        if header.cells.count(key) > 1:
            raise UsageError(f"{name} has two columns {brief(key)}", "Rename one of them.")
    reader = _reader(lines[header.at + 1 :], header.separator)
    while True:
        where = f"{name}, line {header.at + 2 + reader.line_num}"
        try:
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error:
            raise UsageError(
                f"{where}: a quote opens a cell and does not close it",
                'Put the whole cell in quotes, and double those inside it: "She said ""no""."',
            ) from None
        if any(cells[len(header.cells) :]):
            raise UsageError(
                f"{where}: has {len(cells)} cells, and the header has {len(header.cells)}",
                f"Put a text that holds {header.separator!r} in double quotes.",
            )
        if any(cells) and list(map(_folded, cells)) != header.cells:
            row = dict(zip(header.cells, cells, strict=False))
            yield where, row.get("id") if wanted != "id" else None, row.get(wanted, "")


def _json_rows(text: str, name: str, wanted: str) -> Iterator[_Row]:
    if text.lstrip().startswith("["):
        for at, value in enumerate(parse_json(text, name, UsageError), 1):
            yield _from_value(f"{name}, item {at}", value, wanted)
        return
    for at, line in enumerate(text.split("\n"), 1):
        if line.strip():
            value = parse_json(line, name, UsageError, line=at)
            yield _from_value(f"{name}, line {at}", value, wanted)


def _from_value(where: str, value: object, wanted: str) -> _Row:
    if not isinstance(value, Mapping):
        return where, None, value
    fields = {_folded(str(key)): member for key, member in value.items()}
    if wanted not in fields:
        raise UsageError(
            f"{where}: has no {brief(wanted)}, only {quoted(value) or 'an empty object'}",
            "Put each case's words under `text`, or name their key with --column.",
        )
    return where, fields.get("id"), fields[wanted]


def _folded(heading: str) -> str:
    return " ".join(heading.split()).casefold()


def _checked(rows: Iterable[_Row], source: str) -> list[Case]:
    cases, places = [], dict[str, str]()
    for number, (where, given, text) in enumerate(rows, 1):
        if number > limits.INPUTS:
            raise UsageError(f"{source} is over the limit of {limits.INPUTS:,} cases", "Split it.")
        if not (isinstance(text, str) and text.strip()):
            fault = "has no text" if text in ("", None) else f"its text is {brief(text)}"
            raise UsageError(f"{where}: {fault}", "Write the case's words there, or remove it.")
        name = f"case-{number}" if given in ("", None) else str(given)
        if not (is_plain(name) and isinstance(given, str | int | None)):
            raise UsageError(
                f"{where}: {brief(given)} cannot be an id",
                "An id is text on one line, with no colon followed by a space.",
            )
        if name in places:
            raise UsageError(
                f"{where}: the id {brief(name)} is also that of {places[name]}",
                "Give each case its own id.",
            )
        places[name] = where
        cases.append(Case(name, text))
    if not cases:
        raise UsageError(f"{source} holds no case", "Give at least one.")
    return cases
