"""A case's checks as people write them, promptfoo's ways included, put in a frame's form."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gadfly_core._support.members import as_list
from gadfly_core._support.text import file_text
from gadfly_core._support.yaml_files import DATA_SUFFIXES, file_value, parse_yaml
from gadfly_core.errors import brief
from gadfly_core.interventions.templates import JINJA, filled
from gadfly_core.labellers.checklist import entry_of
from gadfly_core.labellers.checks import CHECKS
from gadfly_core.labellers.reading import NOTHING, json_in

FILE = "file://"
_ONLY_FOR_SCORES = ("metric", "weight")  # with no threshold, every check must hold all the same
_TYPED = re.compile(r"([A-Za-z][a-z0-9-]*)(?:\([\d.]+\))?:(?!//)(.*)", re.DOTALL)
_BARE_TYPE = re.compile(r"(not-)?((is|contains)-[a-z-]+|moderation|guardrails|pi|perplexity)")
_NOT_TEXT = (".py", ".js", ".cjs", ".mjs", ".ts", ".pdf", ".png", ".jpg", ".jpeg", ".gif", ".webp")


def check_in_cell(cell: str) -> dict[str, Any]:
    """From an `__expected` cell: `type: value`, a type alone, or the text that a reply equals."""
    typed = _TYPED.fullmatch(cell)
    if typed and (typed[1].islower() or is_type(typed[1].lower())):  # a spreadsheet adds capitals
        kind, value = "llm-rubric" if typed[1] == "grade" else typed[1].lower(), typed[2].strip()
        if kind.removeprefix("not-") == "json" and json_in(value) is not NOTHING:
            return {"type": kind, "value": json_in(value)}
        return {"type": kind, "value": value}
    return {"type": cell} if _BARE_TYPE.fullmatch(cell) else {"type": "equals", "value": cell}


def is_type(name: object) -> bool:
    return str(name).removeprefix("not-") in CHECKS


def looks_like_checks(value: object) -> bool:
    match value:
        case [{"type": kind, "value": _}, *_]:
            return is_type(kind)
    return False


def checks_of(written: object, variables: Mapping[str, Any], folder: Path) -> list[dict[str, Any]]:
    """Raises `ValueError(fault, remedy)` for a check that cannot be made as it is written."""
    checks = []
    for one in as_list(written):
        if not (isinstance(one, Mapping) and "type" in one):
            raise ValueError(
                f"the check {brief(one)} has no `type`", "Write such as {type: contains, value: x}."
            )
        if one.get("weight") == 0:  # promptfoo passes these whatever the reply
            continue
        check = {key: value for key, value in one.items() if key not in _ONLY_FOR_SCORES}
        if "value" in check and not str(check["type"]).endswith(("python", "javascript")):
            check["value"] = _value(check["value"], variables, folder)
        if str(check["type"]).endswith("is-json") and isinstance(check.get("value"), str):
            check["value"] = parse_yaml(check["value"], "its schema")
        entry_of(check)
        checks.append(check)
    return checks


def variables_in(keys: Mapping[str, Any]) -> frozenset[str]:
    """The names that a row's checks may use. A `python` check is given them all."""
    written = "".join(str(keys[key]) for key in keys if key == "assert" or key.startswith("__exp"))
    if "python" in written:
        return frozenset([*keys, *keys.get("vars", ())])
    return frozenset(re.findall(r"\w+", " ".join(re.findall(r"\{[{%](.*?)[%}]\}", written))))


def _value(value: Any, variables: Mapping[str, Any], folder: Path) -> Any:
    if isinstance(value, list):
        return [_value(one, variables, folder) for one in value]
    if not isinstance(value, str):
        return value
    if value.startswith(FILE):
        return referred_to(value, folder)
    if "{{" not in value and "{%" not in value:
        return value
    try:
        return filled(value, JINJA, variables, ())
    except ValueError as error:
        raise ValueError(
            f"the check's value {brief(value)} cannot be filled: {error}",
            "Give the case that variable, or put the value between {% raw %} and {% endraw %}.",
        ) from None


def referred_to(reference: str, folder: Path) -> Any:
    """What `file://PATH` stands for: the file's text, or its value if it is JSON or YAML."""
    path = folder / reference.removeprefix(FILE)
    if path.suffix.partition(":")[0].lower() in _NOT_TEXT or not path.is_file():
        raise ValueError(
            f"{brief(reference)} names no file of text", "Write its text in its place."
        )
    return file_value(path) if path.suffix in DATA_SUFFIXES else file_text(path).strip()


def expected_of(value: object) -> list[str]:
    """The answers of which a reply must hold one. Inspect's `target` may be a list of them."""
    answers = as_list(value)
    if any(isinstance(one, dict | list) for one in answers):
        raise ValueError(
            f"its expected answer is {brief(value)}",
            "Give words that the reply must hold. For JSON, use an `equals` or a `json` check.",
        )
    given = (one for one in answers if one is not None and one == one)  # NaN is an empty cell
    texts = (json.dumps(one) if isinstance(one, bool) else str(one) for one in given)
    return list(filter(str.strip, texts))
