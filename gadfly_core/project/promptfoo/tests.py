"""A configuration's tests and their default checks, as a project's cases."""

import re
from collections.abc import Iterator
from typing import Any

from gadfly_core._support.members import as_list
from gadfly_core._support.text import file_text
from gadfly_core._support.yaml_files import DATA_SUFFIXES, yaml_text
from gadfly_core.documents.cases.checks import FILE, check_in_cell, checks_of, variables_in
from gadfly_core.documents.cases.files import file_rows
from gadfly_core.documents.cases.model import CaseFormat
from gadfly_core.documents.cases.rows import each_choice
from gadfly_core.errors import UsageError, brief, plain
from gadfly_core.interventions.templates import JINJA, filled
from gadfly_core.project.promptfoo.carried import Carried

Test = dict[str, Any]
_CASES = "gadfly-cases.yaml"
_PRINTED = re.compile(r"\{\{\s*(\w+)")
_TABLES = (".csv", ".tsv")
_FILES = (*DATA_SUFFIXES, *_TABLES, ".jsonl")
_NOTES = ("description", "metadata", "metric")
# As a table's columns these mean more to Gadfly than a variable.
_OURS = {"id", "about", "assert", "expected", "target", "passages"}
_WHY = {
    "transform": "checks see the whole reply",
    "threshold": "a reply passes only if all its checks hold",
    "provider": "a project has one model and one grader",
}


def default_test(carried: Carried) -> Test:
    return _test(carried, carried.loaded(carried.config.get("defaultTest")) or {})


def read_tests(carried: Carried, written: object) -> list[Test]:
    """Each with `vars`, `assert` and `options`. One from a file has that under `file`."""
    tests = []
    for one in as_list(written):
        if isinstance(one, dict) and "path" not in one:
            tests.append(_test(carried, one))
            continue
        name = str(one["path"] if isinstance(one, dict) else one)
        files = [path for path in carried.found(name) if path.suffix in _FILES]
        if not files:
            carried.leave(f"the tests {brief(name)}", "there is no such YAML, JSON or CSV file")
        for path in files:
            for _, row in _rows(file_text(path), str(path), is_table=path.suffix in _TABLES):
                tests.append(_test(carried, row) | {"file": carried.name_of(path)})
    return tests


def carry_tests(carried: Carried, tests: list[Test], default: Test) -> None:
    """Files that need no change are the cases as they are. Otherwise all are copied into one."""
    before = carried.left
    _leave_rest(carried, default, "the default")
    cases = [case for test in tests for case in _cases(carried, test, default)]
    files = list(dict.fromkeys(test.get("file") for test in tests))
    is_changed = default["vars"] or default["assert"] or carried.turns or carried.left != before
    unused = {"text", "input"} - carried.variables
    if files and not is_changed and all(_reads_the_same(test, unused) for test in tests):
        carried.keys["inputs"] = files if len(files) > 1 else files[0]
    elif cases:
        carried.keys["inputs"], carried.files[_CASES] = _CASES, yaml_text(cases)


def _reads_the_same(test: Test, unused: set[str]) -> bool:
    """Whether its file means the same to Gadfly, which would send a table's `unused` column."""
    is_table = test.get("file", "").endswith(_TABLES)
    is_sent = is_table and not unused.isdisjoint(key.casefold() for key in test["vars"])
    return "file" in test and test["is_plain"] and not is_sent


def _rows(text: str, name: str, *, is_table: bool) -> Iterator[tuple[str, Any]]:
    """promptfoo takes a table's first row as its header, whatever it says."""
    first = re.split("[\n\t,]", text.lstrip(), maxsplit=1)[0].strip('" ').casefold()
    form = CaseFormat(variables={first} if is_table else (), needs_text=False)
    for where, row in file_rows(text, name, form):
        if not is_table:
            yield where, row
            continue
        cells = [row[key] for key in row if key.startswith("__expected") and row[key]]
        rest = {key[2:]: row[key] for key in row if key.startswith("__") and row[key]}
        test = {key: cell for key, cell in rest.items() if not key.startswith(("expected", "meta"))}
        variables = {key: cell for key, cell in row.items() if not key.startswith("__")}
        yield where, test | {"vars": variables, "assert": list(map(check_in_cell, cells))}


def _test(carried: Carried, written: object) -> Test:
    if isinstance(written, dict):
        variables, options = written.get("vars") or {}, written.get("options") or {}
        if isinstance(variables, str):
            variables = carried.loaded(FILE + variables.removeprefix(FILE))
        if isinstance(variables, dict) and isinstance(options, dict):
            checks = as_list(written.get("assert"))
            own = {"vars": variables, "options": dict(options), "assert": checks}
            is_same = written.get("vars") is variables and not (
                options or _OURS.intersection(variables or ())
            )
            return written | own | {"is_plain": is_same}
    raise UsageError(
        f"{carried.path}: {brief(written)} is not a test", "A test has `vars`, as name: value."
    )


def _cases(carried: Carried, test: Test, default: Test) -> Iterator[Test]:
    if test["options"].pop("disableDefaultAsserts", None):
        default = default | {"assert": []}
    _leave_rest(carried, test, "a test's")
    variables = default["vars"] | test["vars"]
    for name, value in variables.items():
        if isinstance(value, str) and not variables.keys().isdisjoint(_PRINTED.findall(value)):
            carried.leave(f"the template in the variable `{plain(name)}`", "a value is only text")
    checks = list(_checks(carried, [*default["assert"], *test["assert"]], variables))
    case = {"description": test.get("description"), "vars": variables, "assert": checks}
    case = {key: value for key, value in case.items() if value}
    if not carried.turns:
        yield _moved(carried, case)
        return
    # The turns after the system message are each case's own, so they are filled now.
    needed = carried.variables | variables_in({"assert": checks})
    for values in each_choice(variables, variables):
        own = {"vars": {name: one for name, one in values.items() if name in needed}}
        yield _moved(carried, case | own) | {"messages": _filled(carried, carried.turns, values)}


def _leave_rest(carried: Carried, test: Test, whose: str) -> None:
    for key in (*test, *test["options"]):
        if key not in ("vars", "assert", "options", "file", "is_plain", *_NOTES):
            carried.leave(f"{whose} `{plain(key)}`", _WHY.get(key, "Gadfly has no such setting"))


def _checks(carried: Carried, written: list[Any], variables: Test) -> Iterator[object]:
    for check in map(carried.loaded, written):
        kind = str(check.get("type")) if isinstance(check, dict) else ""
        if kind == "assert-set" and "threshold" not in check:
            yield from _checks(carried, as_list(check.get("assert")), variables)
            continue
        if kind.endswith("llm-rubric") and "provider" in check:
            carried.leave("a rubric's own `provider`", _WHY["provider"])
            check = {key: value for key, value in check.items() if key != "provider"}
        try:
            if kind.endswith(("python", "javascript")):
                raise ValueError("write it as a `python` check: module:function(reply, case)")
            checks_of([check], variables, carried.path.parent)
            yield check
        except ValueError as error:
            carried.leave(f"the check `{plain(kind)}`", str(error.args[0]))


def _filled(carried: Carried, value: Any, variables: Test) -> Any:
    if isinstance(value, list):
        return [_filled(carried, one, variables) for one in value]
    if isinstance(value, dict):
        return {key: _filled(carried, one, variables) for key, one in value.items()}
    if not isinstance(value, str):
        return value
    texts = {name: _text(carried, one) for name, one in variables.items()}
    try:
        return filled(value, JINJA, texts, ())
    except ValueError as error:
        fault = f"{carried.path}: a test cannot fill {brief(value)}: {error}"
        raise UsageError(fault, "Give the test that variable.") from None


def _text(carried: Carried, value: object) -> object:
    files = carried.found(value) if isinstance(value, str) and value.startswith(FILE) else []
    return file_text(files[0]).strip() if files else value


def _moved(carried: Carried, value: Any) -> Any:
    """With each `file://` path starting from the project's folder."""
    if isinstance(value, list):
        return [_moved(carried, one) for one in value]
    if isinstance(value, dict):
        moved = {key: _moved(carried, one) for key, one in value.items()}
        return value if moved == value else moved  # so that a default check is written once
    if isinstance(value, str) and value.startswith(FILE):
        return FILE + carried.name_of(carried.path.parent / value.removeprefix(FILE))
    return value
