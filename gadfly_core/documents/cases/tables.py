"""The rows of a CSV or TSV file, as a spreadsheet or a person saves it."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from gadfly_core._support import limits
from gadfly_core.errors import UsageError

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\0"
_MOST_TITLE_ROWS = 30
_NAME = re.compile(r"[^\W\d][\w:\[\].-]*( [\w-]+){0,3}")
_RULE = re.compile(r"(?::?-{3,}:?)?")  # an empty cell, or the line under a Markdown table's head


class Header(NamedTuple):
    """The row that names the columns. `at` counts lines from 0."""

    at: int
    separator: str
    cells: list[str]


def folded(heading: str) -> str:
    return " ".join(heading.split()).casefold()


def find_header(lines: Sequence[str], known: Collection[str]) -> Header | None:
    """The first row that has a known name. Only titles may be above it, and they are narrower."""
    filled = islice(((at, line) for at, line in enumerate(lines) if line.strip()), _MOST_TITLE_ROWS)
    widest = dict.fromkeys(_SEPARATORS, 0)
    for at, line in filled:
        for separator in _SEPARATORS:
            cells = _cells(line, separator)
            width = sum(map(bool, cells))
            is_apart = width == len(cells) == 1 and not lines[at - 1].strip()
            if any(folded(cell) in known for cell in cells) and (
                width > widest[separator] or (is_apart and widest[separator] == 1)
            ):
                # Commas in a table's only column separate nothing.
                return Header(at, separator if len(cells) > 1 else _NO_SEPARATOR, cells)
            widest[separator] = max(widest[separator], width)
    return None


def first_row_as_header(lines: Sequence[str]) -> Header | None:
    """The first row, if it reads as two or more names."""
    for at, line in enumerate(lines):
        if line.strip():
            rows = (Header(at, separator, _cells(line, separator)) for separator in _SEPARATORS)
            header = max(rows, key=lambda row: len(row.cells))
            names = list(filter(None, header.cells))
            return header if len(names) > 1 and all(map(_NAME.fullmatch, names)) else None
    return None


def is_prose(header: Header, line: str) -> bool:
    """Such as "Can I call, text, or write?", which in a text file is a case and no header."""
    if len(header.cells) == 1:
        return header.at > 0
    return f"{header.separator} " in line and "id" not in map(folded, header.cells)


def table_rows(lines: Sequence[str], header: Header, name: str) -> Iterator[tuple[str, Any]]:
    """Each row's place, and its cells by their headings."""
    headings = list(map(folded, header.cells))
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
        if any(cells[len(headings) :]):
            raise UsageError(
                f"{where}: has {len(cells)} cells, and the header has {len(headings)}",
                f"Put a text that holds {header.separator!r} in double quotes.",
            )
        if not all(map(_RULE.fullmatch, cells)) and list(map(folded, cells)) != headings:
            cells += [""] * (len(headings) - len(cells))
            yield where, {key: cell for key, cell in zip(header.cells, cells, strict=False) if key}


def lines_of(text: str) -> list[str]:
    return io.StringIO(text, newline=None).readlines()


def _cells(line: str, separator: str) -> list[str]:
    return [" ".join(cell.split()) for cell in next(_reader([line], separator, strict=False))]


def _reader(lines: Iterable[str], separator: str, strict: bool = True) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), limits.FILE_BYTES))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
