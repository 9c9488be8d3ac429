"""Cases, from files or from values in memory."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from gadfly_core._support import limits
from gadfly_core._support.files import name_of, opened
from gadfly_core._support.text import read_text
from gadfly_core.documents.cases.files import Row, check_suffix, file_rows
from gadfly_core.documents.cases.model import Case, CaseFormat
from gadfly_core.documents.cases.rows import cases_in_row
from gadfly_core.errors import GadflyError, UsageError, brief, is_plain, notes_of

__all__ = ["Case", "CaseFormat", "Cases", "cases_in", "cases_of", "read_cases"]

Cases = Iterable[str | Mapping[str, Any] | Case] | Mapping[str, str | Mapping[str, Any]]
_PLAIN = CaseFormat()
_MOST_IN_AN_ID = 80


def cases_of(given: Cases, form: CaseFormat = _PLAIN) -> list[Case]:
    """From texts, from objects as a file has them, or from a mapping of either by id."""
    if isinstance(given, Mapping):
        given = [
            {**one, "id": name} if isinstance(one, Mapping) else {"id": name, "text": one}
            for name, one in given.items()
        ]
    values = [given] if isinstance(given, str) else given
    rows = ((f"cases[{at}]", one) for at, one in enumerate(values))
    return _cases(rows, "`cases`", "case", form, Path())


def read_cases(files: Sequence[str | Path], form: CaseFormat = _PLAIN) -> list[Case]:
    """Those with no id are numbered: `case-1` in the first file, and by its name in a later one."""
    cases: list[Case] = []
    for path in map(Path, files):
        with opened(path) as stream:
            cases += cases_in(stream, name_of(path), form, path.stem if cases else "case")
    return _distinct(cases)


def cases_in(stream: BinaryIO, name: str, form: CaseFormat, stem: str = "case") -> list[Case]:
    check_suffix(name)
    text = read_text(stream, name, form.encoding)
    rows = file_rows(text, name, form)
    return _cases(rows, name, stem, form, Path(name).parent)


def _cases(rows: Iterable[Row], source: str, stem: str, form: CaseFormat, at: Path) -> list[Case]:
    cases, described = list[Case](), set[str]()
    _check_count(rows := list(islice(rows, limits.INPUTS + 1)), source)
    for number, (where, value) in enumerate(rows, 1):
        try:
            made = [value] if isinstance(value, Case) else list(cases_in_row(value, form, at))
        except GadflyError as error:
            raise UsageError(f"{where}: {error}", *notes_of(error)) from None
        except ValueError as error:
            raise UsageError(f"{where}: {error.args[0]}", *error.args[1:2]) from None
        name = made[0].id or _description(value, described) or f"{stem}-{number}"
        ids = [f"{name}.{n}" for n in range(1, len(made) + 1)] if len(made) > 1 else [name]
        cases += [replace(case, id=id, where=where) for case, id in zip(made, ids, strict=True)]
        _check_count(cases, source)
    return _distinct(cases)


def _check_count(cases: Sized, source: str) -> None:
    if len(cases) > limits.INPUTS:
        raise UsageError(f"{source} is over the limit of {limits.INPUTS:,} cases", "Split it.")
    if not cases:
        raise UsageError(f"{source} holds no case", "Give at least one.")


def _description(value: object, taken: set[str]) -> str:
    """promptfoo's tests have no id, so a short description serves as one."""
    keys = value if isinstance(value, Mapping) else {}
    text = keys.get("description") if "vars" in keys else keys.get("__description")
    if not (isinstance(text, str) and is_plain(text) and len(text) <= _MOST_IN_AN_ID):
        return ""
    is_new = text not in taken
    taken.add(text)
    return text if is_new else ""


def _distinct(cases: list[Case]) -> list[Case]:
    first: dict[str, Case] = {}
    for case in cases:
        if (other := first.setdefault(case.id, case)) is not case:
            raise UsageError(
                f"{case.where}: the id {brief(case.id)} is also that of {other.where}",
                "Give each case its own id.",
            )
    return cases
