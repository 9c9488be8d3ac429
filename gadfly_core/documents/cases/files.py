"""Telling a cases file's format, and taking its rows out."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import PurePath
from typing import Any

from gadfly_core._support.files import parse_json
from gadfly_core._support.yaml_files import yaml_documents
from gadfly_core.documents.cases import tables
from gadfly_core.documents.cases.model import CaseFormat
from gadfly_core.errors import UsageError, brief, quoted
from gadfly_core.labellers.reading import NOTHING, json_in

# Where a case was given, and what was there.
Row = tuple[str, Any]

_TABLES, _JSON, _YAML = (".csv", ".tsv", ".tab"), (".jsonl", ".ndjson", ".json"), (".yaml", ".yml")
_UNTOLD = (".txt", ".text", "")
_LOOKS_LIKE_YAML = re.compile(
    r"""(?:(?:\#.*|---|[ \t]*)\n)*
    (?: -\ +(?:id|text|input|vars|messages|description):\s  # an item with a case's key
      | [ \t]*-\ +\w+:.*\n[ \t]+\w+:\s                      # an item with two keys
      | \w+:[ \t]*\n[ \t]*-\ )                              # a list under a key
    | (?:.*\n)*?(?:providers|prompts):\s*[\n\[]             # promptfoo's configuration""",
    re.VERBOSE,
)
_DIVIDER = re.compile(r"^[ \t]*(-{3,}|={3,})[ \t]*$", re.MULTILINE)
_LISTS = ("cases", "tests", "samples", "data", "examples")


def check_suffix(name: str) -> None:
    if (suffix := PurePath(name).suffix.lower()) not in (*_TABLES, *_JSON, *_YAML, *_UNTOLD):
        raise UsageError(
            f"{name}: cases cannot be read from a {suffix} file",
            "Save them as .yaml, .json, .jsonl, .csv or .tsv, or as .txt with a case on each line.",
        )


def file_rows(text: str, name: str, form: CaseFormat) -> Iterable[Row]:
    """The suffix tells the format. Failing that, the text does."""
    column, names = form.column, form.headings
    suffix, lines = PurePath(name).suffix.lower(), tables.lines_of(text)
    is_untold = suffix in _UNTOLD
    if suffix in _JSON or (is_untold and _is_json(text, lines, suffix, names)):
        return _json_rows(text, lines, name)
    if suffix in _YAML or (is_untold and _LOOKS_LIKE_YAML.match(text[:10_000])):
        return _yaml_rows(text, name)
    header = tables.find_header(lines, names)
    is_table = bool(column) or not is_untold or _has_tabs(lines)
    if header and (is_table or not tables.is_prose(header, lines[header.at])):
        return _table_rows(lines, header, name, form)
    if is_table and not form.needs_text and (header := tables.first_row_as_header(lines)):
        return _table_rows(lines, header, name, form)
    if is_table and text.strip():
        raise UsageError(
            f"{name} has no column {brief(column or 'text')}: "
            f"it starts with {brief(_first(lines))}",
            "Head the cases' column `text`, or name it with --column.",
            "With no header and a case on each line, save it as a .txt file, with no tabs.",
        )
    if divider := _DIVIDER.search(text):
        raise UsageError(
            f"{name} has a line of {brief(divider[1])}, and each line of a text file is a case",
            "Remove those lines. Put cases of several lines in a .yaml or a .csv file.",
        )
    numbered = enumerate(map(str.strip, lines), 1)
    return ((f"{name}, line {at}", line) for at, line in numbered if line)


def _first(lines: Sequence[str]) -> str:
    return next((line.strip() for line in lines if line.strip()), "")


def _has_tabs(lines: Sequence[str]) -> bool:
    """True if each line is cells with tabs between, as a spreadsheet saves text."""
    return all("\t" in line.strip() for line in lines if line.strip())


def _is_json(text: str, lines: Sequence[str], suffix: str, names: Collection[str]) -> bool:
    """In a .txt file, JSON on a line may be a case's own text."""
    first = json_in(_first(lines))
    if isinstance(first, dict):
        return not suffix or any(tables.folded(key) in names for key in first)
    if not suffix and text.lstrip().startswith('{"'):
        return True
    return text.lstrip().startswith(("[", "{")) and json_in(text) is not NOTHING


def _json_rows(text: str, lines: Sequence[str], name: str) -> Iterator[Row]:
    filled = [(at, line) for at, line in enumerate(lines, 1) if line.strip()]
    if len(filled) > 1 and json_in(filled[0][1]) is not NOTHING:
        for at, line in filled:
            yield f"{name}, line {at}", parse_json(line, name, UsageError, line=at)
    elif filled:
        yield from _items(parse_json(text, name, UsageError), name)


def _yaml_rows(text: str, name: str) -> Iterator[Row]:
    for value, lines in yaml_documents(text, name):
        if isinstance(value, list):
            yield from zip((f"{name}, line {line}" for line in lines), value, strict=True)
        else:
            yield from _items(value, name)


def _items(value: object, name: str) -> Iterator[Row]:
    """A list's items; those of the one list that an object wraps; or an object as one case."""
    if isinstance(value, dict):
        if "prompts" in value or "providers" in value or "defaultTest" in value:
            raise UsageError(
                f"{name} is a promptfoo configuration, and not a file of cases",
                f"`gadfly init {name}` carries it over. Or name the file that its `tests` are in.",
            )
        lists = [key for key in _LISTS if isinstance(value.get(key), list)]
        if lists and len(value) > 1:
            raise UsageError(
                f"{name} has {quoted(key for key in value if key != lists[0])} beside its "
                f"`{lists[0]}`",
                "Keep only the list of cases. A setting goes in gadfly.toml.",
            )
        if len(value) > 1 and all(isinstance(one, dict) for one in value.values()):
            raise UsageError(f"{name} is no list", "Make each case an item, with its own `id`.")
        value = value[lists[0]] if lists else [value]
    if not isinstance(value, list):
        raise UsageError(f"{name} is no list, but {brief(value)}", "Start each case with `- `.")
    return ((f"{name}, item {at}", item) for at, item in enumerate(value, 1))


def _table_rows(
    lines: Sequence[str], header: tables.Header, name: str, form: CaseFormat
) -> Iterator[Row]:
    """A cell may hold a conversation, passages or checks as JSON."""
    for heading, times in Counter(map(tables.folded, header.cells)).items():
        if times > 1 and (heading in form.spelling or heading.startswith("__")):
            raise UsageError(f"{name} has two columns {brief(heading)}", "Rename one of them.")
    nested = {"messages": "[", "passages": "[", "assert": "[", "vars": "{"}
    starts = {
        key: nested[tables.folded(key)] for key in header.cells if tables.folded(key) in nested
    }
    for where, row in tables.table_rows(lines, header, name):
        for key, start in starts.items():
            if row[key].startswith(start):
                row[key] = parse_json(row[key], f"{where}, the cell {key}", UsageError)
        yield where, row
