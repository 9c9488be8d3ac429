"""Reading a writer's reply. It is untrusted: only plain text and harmless checks get through."""

import re
from collections.abc import Mapping
from difflib import SequenceMatcher
from typing import Any

from gadfly_core.documents.cases.checks import FILE
from gadfly_core.errors import brief
from gadfly_core.frame import Span
from gadfly_core.frame.app import MODEL_WRITTEN
from gadfly_core.labellers.grading import objects_in
from gadfly_core.search.covering.form import CaseForm, Row

RUBRIC = "llm-rubric"
# Each takes time in proportion to the reply. No pattern, schema or code is among them.
_CHECKS = {
    *("equals", "starts-with", "is-json", "json", "tool", RUBRIC),
    *(f"{fold}contains{many}" for fold in ("", "i") for many in ("", "-any", "-all")),
}
_KEYS = {"json": ("value", "pointer"), "tool": ("value", "args"), "is-json": ()}
_MOST_CHARACTERS, _MOST_ITEMS, _MOST_CHECKS = 4_000, 20, 4
_LEAST_LIKENESS = 0.4
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_BRACES = re.compile(r"\{[^{}]*\}|[{}]")


class NoRule(Exception):
    """The writer says that the line asks for nothing."""


class Unusable(Exception):
    """The reply holds no case that may be used. Its argument says why, and the writer is told."""


def case_in(reply: str, shown: str, line: Span, form: CaseForm, writer: str) -> Row:
    """The proposed case, with no id. An object that only quotes what was `shown` is none."""
    objects = list(objects_in(reply, shown))
    if not (proposals := [one for one in objects if "check" in one]):
        if any(one.get("rule") is False for one in objects_in(reply, "")):
            raise NoRule
        raise Unusable('it is not one JSON object with a "check"')
    proposal: dict[str, Any] = proposals[-1]
    given = proposal.get("vars") if isinstance(proposal.get("vars"), dict) else proposal
    variables = {name: _text((given or {}).get(name), name) for name in form.variables}
    passage = _text(proposal.get("passage"), "passage") if form.sample.passages else ""
    written = proposal["check"] if isinstance(proposal["check"], list) else [proposal["check"]]
    if not 0 < len(written) <= _MOST_CHECKS:
        raise Unusable(f"it has {len(written)} checks")
    return form.row(_asked(proposal, form), variables, passage) | {
        "about": " ".join(line.text.split()),
        "assert": [_check(one, form) for one in written],
        MODEL_WRITTEN: {"by": writer} | _reversed(proposal.get("reversed"), line),
    }


def _asked(proposal: Mapping[str, Any], form: CaseForm) -> str | list[Row]:
    if not form.has_text:
        return ""
    if not (form.has_turns and isinstance(turns := proposal.get("text"), list)):
        return _text(proposal.get("text"), "text")
    if len(turns) % 2 == 0 or len(turns) > _MOST_ITEMS:
        raise Unusable("its turns do not start and end with the user")
    roles = ("user", "assistant")
    return [{"role": roles[at % 2], "content": _text(one, "turn")} for at, one in enumerate(turns)]


def _text(value: object, name: str) -> str:
    if not (isinstance(value, str) and (text := value.strip())):
        raise Unusable(f"it has no {brief(name)} in quotes")
    # In a file of cases, such a value would be replaced by the text of the file that it names.
    if len(text) > _MOST_CHARACTERS or _CONTROL.search(text) or text.startswith(FILE):
        raise Unusable(f"its {brief(name)} is too long, or is not plain text")
    return text


def _check(written: object, form: CaseForm) -> Row:
    if not (isinstance(written, dict) and isinstance(written.get("type"), str)):
        raise Unusable('its check has no "type"')
    kind = written["type"].removeprefix("not-")
    if kind not in _CHECKS or (kind == RUBRIC and not form.has_grader):
        raise Unusable(f"a written check cannot have the type {brief(written['type'])}")
    keys = {key: _value(written[key]) for key in _KEYS.get(kind, ("value",)) if key in written}
    if kind == "tool" and form.tools is not None and keys.get("value") not in list(form.tools):
        raise Unusable(f"there is no tool {brief(keys.get('value'))}")
    return {"type": written["type"]} | keys


def _value(value: object, depth: int = 2) -> Any:
    if isinstance(value, list | dict) and not (depth and len(value) <= _MOST_ITEMS):
        raise Unusable("its check's value is too large")
    if isinstance(value, list):
        return [_value(one, depth - 1) for one in value]
    if isinstance(value, dict):
        return {_value(key): _value(one, depth - 1) for key, one in value.items()}
    if not isinstance(value, str) or not value:
        return value
    if "{{" in value or "{%" in value:  # it would be run as a template
        raise Unusable("its check's value holds a template's braces")
    return _text(value, "value")


def _reversed(value: object, line: Span) -> dict[str, str]:
    """Only an edit of the line counts: any case can be made to fail by some other order."""
    if not isinstance(value, str) or len(value) > 2 * len(line.text) + 100:
        return {}
    text = value.strip().removeprefix(line.open.strip()).strip()
    if _CONTROL.search(text) or _BRACES.findall(text) != _BRACES.findall(line.text):
        return {}
    old, new = (" ".join(one.casefold().split())[:_MOST_CHARACTERS] for one in (line.text, text))
    is_edit = old != new and SequenceMatcher(None, old, new, False).ratio() >= _LEAST_LIKENESS
    return {"reversed": text} if is_edit and text.count("\n") <= line.text.count("\n") else {}
