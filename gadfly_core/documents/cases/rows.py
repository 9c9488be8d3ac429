"""From one row's keys to a case. A fault is raised as `ValueError(fault, remedy)`."""

import json
from collections.abc import Collection, Iterator, Mapping
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from gadfly_core._support import limits
from gadfly_core.documents.cases import checks
from gadfly_core.documents.cases.model import NOTES, Case, CaseFormat
from gadfly_core.documents.cases.tables import folded
from gadfly_core.errors import UsageError, brief, is_plain, quoted
from gadfly_core.frame.app import AppCase, variables_text
from gadfly_core.frame.messages import checked_message, transcript

_BARE = CaseFormat()
_RENAME = "Name that key `assert`."
# promptfoo's keys: for what is only a note, and for what would change the request or the verdict.
_NOTE_COLUMNS = ("__description", "__metadata", "__metric")
_NOT_CARRIED = ("options", "threshold", "provider", "providerOutput", "assertScoringFunction")


def cases_in_row(value: object, form: CaseFormat, folder: Path) -> Iterator[Case]:
    """One case, or as in promptfoo one for each choice, where a printed variable is a list."""
    if not isinstance(value, Mapping):
        if isinstance(value, str) and value.startswith(checks.FILE):
            raise ValueError("names a file, and is no case", "Give that file to --inputs.")
        yield _case({"messages" if isinstance(value, list) else "text": value}, _BARE, folder)
        return
    keys = _spelled(value, form)
    if keys.get("vars") in (None, ""):
        keys.pop("vars", None)
        yield _case(keys, form, folder)
        return
    if not isinstance(keys["vars"], Mapping):
        raise ValueError(f"its `vars` are {brief(keys['vars'])}", "Write them as name: value.")
    if form.judged and (other := [key for key in _NOT_CARRIED if keys.get(key)]):
        raise ValueError(f"has promptfoo's `{other[0]}`, which is not carried over", "Remove it.")
    own = {str(name): _variable(one, folder) for name, one in keys["vars"].items()}
    for chosen in each_choice(own, {*form.printed, form.text_key or "text"} - {"passages"}):
        yield _case(keys | {"vars": chosen}, form, folder)


def each_choice(variables: dict[str, Any], names: Collection[str]) -> Iterator[dict[str, Any]]:
    """The variables, once for each way to take one text from each of `names` that lists texts."""
    lists = {
        name: value
        for name, value in variables.items()
        if name in names and isinstance(value, list) and set(map(type, value)) == {str}
    }
    if prod(map(len, lists.values())) > limits.INPUTS:
        raise UsageError(f"the lists in `vars` make over {limits.INPUTS:,} cases", "Shorten them.")
    return (variables | dict(zip(lists, one, strict=True)) for one in product(*lists.values()))


def _spelled(value: Mapping[Any, Any], form: CaseFormat) -> dict[str, Any]:
    """With `ID` and ` Text ` as `id` and `text`, unless that spelling is there too."""
    keys = {}
    for key, member in value.items():
        name = form.spelling.get(folded(str(key)), str(key))
        keys[str(key) if name in value else name] = member
    if keys.keys() >= {"role", "content"} and "text" not in keys and not form.column:
        raise ValueError("is one message, and not a case", "Put a conversation under `messages`.")
    return keys


def _variable(value: object, folder: Path) -> Any:
    if not (isinstance(value, str) and value.startswith(checks.FILE)):
        return value
    found = checks.referred_to(value, folder)
    return found if isinstance(found, str) else json.dumps(found, separators=(",", ":"))


def _case(keys: dict[str, Any], form: CaseFormat, folder: Path) -> Case:
    keys = dict(keys)
    name = _id(keys.pop("id", None) if form.text_key != "id" else None)
    text = _take_text(keys, form)
    passages = _passages(keys.pop("passages", None) or keys.get("vars", {}).pop("passages", None))
    if (about := keys.pop("about", None)) is not None and str(about).strip():
        keys["about"] = str(about)
    in_checks = checks.variables_in(keys)
    if form.judged:
        _put_checks(keys, text, form, folder)
    keys = {k: v for k, v in keys.items() if not k.startswith("__") and (v or k != "vars")}
    try:
        keys = json.loads(json.dumps(keys, allow_nan=False)) if keys else keys
    except (TypeError, ValueError) as error:
        raise ValueError(f"holds what JSON cannot ({error})", "Write it as text.") from None
    shown = {
        key: one for key, one in AppCase("", "", keys).own_variables.items() if key not in NOTES
    }
    if not (text := text or variables_text(shown)):
        raise ValueError("has no text", "Write the case's words there, or remove it.")
    return Case(name, text, keys, passages, in_checks=in_checks)


def _id(given: object) -> str:
    if not (given is None or (isinstance(given, str | int | float) and is_plain(given))):
        raise ValueError(
            f"{brief(given)} cannot be an id",
            "An id is text on one line, with no colon followed by a space.",
        )
    return "" if given is None else str(given)


def _take_text(keys: dict[str, Any], form: CaseFormat) -> str:
    """The case's words. A conversation stays in `messages`, which is empty if it has neither."""
    if keys.get("messages") in (None, ""):
        keys.pop("messages", None)
    wanted = [form.text_key] if form.text_key else ["text", "messages", "input"]
    variables = keys.get("vars", {})
    # Where variables fill the document, as in promptfoo, one that it does not use is never sent.
    is_template = not form.text_key and variables.keys() & form.printed
    found = [
        (holder, key)
        for key, holder in product(wanted, (keys, variables))
        if key in holder and (holder is keys or key in form.variables or not is_template)
    ]
    if not found and (form.needs_text or form.text_key):
        raise ValueError(
            f"has no {brief(wanted[0])}, only {quoted([*keys, *keys.get('vars', ())]) or 'an id'}",
            "Put each case's words under `text`, or name their key with --column.",
        )
    if not found:
        keys["messages"] = []
        return ""
    holder, key = next((one for one in found if one[0][one[1]] not in (None, "")), found[0])
    given = holder[key]
    if key != "messages" and "messages" in keys:
        raise ValueError(f"has both `{key}` and `messages`", "Make the text the last message.")
    if key == "messages":
        keys.pop("text", None)  # a table's empty cell
    if key in ("text", "messages") or isinstance(given, list):
        del holder[key]
    if isinstance(given, list):
        return _take_conversation(given, keys, key)
    if key == "messages" or not (isinstance(given, str) and given.strip()):
        fault = "has no text" if given in ("", None) else f"its {key} is {brief(given)}"
        raise ValueError(fault, "Write the case's words there, in quotes, or remove it.")
    return given


def _take_conversation(given: list[Any], keys: dict[str, Any], key: str) -> str:
    messages = []
    for number, message in enumerate(given, 1):
        try:
            messages.append(checked_message(_with_arguments_as_text(message)))
        except ValueError as error:
            raise ValueError(f"message {number} {error.args[0]}", error.args[1]) from None
    match messages:
        case [{"role": "user", "content": str(text), **rest}] if text.strip() and not rest:
            keys |= {} if key in ("text", "messages") else {key: text}
            return text
        case [*_, {"role": "user" | "tool"}]:
            keys["messages"] = messages
            return transcript(messages)
    raise ValueError(
        "its conversation does not end with the user or a tool's result",
        "The next turn is what is asked, so remove the assistant's last message.",
    )


def _with_arguments_as_text(message: Any) -> Any:
    """In YAML, people write a tool call's arguments as an object."""

    def written(call: Any) -> Any:
        match call:
            case {"function": {"arguments": dict(arguments)} as function}:
                text = json.dumps(arguments, ensure_ascii=False)
                return {"type": "function", **call, "function": {**function, "arguments": text}}
        return call

    match message:
        case {"tool_calls": list(calls)}:
            return {**message, "tool_calls": list(map(written, calls))}
    return message


def _passages(given: object) -> tuple[str, ...]:
    passages = [given] if isinstance(given, str) else given or []
    if not (isinstance(passages, list | tuple) and all(isinstance(one, str) for one in passages)):
        raise ValueError(f"its passages are {brief(given)}", "Give a list of texts.")
    if not all(one.strip() for one in passages):
        raise ValueError("one of its passages is blank", "Remove it.")
    return tuple(passages)


def _put_checks(keys: dict[str, Any], text: str, form: CaseFormat, folder: Path) -> None:
    """Gather a row's checks under `assert`, and its answers under `expected`."""
    variables = {"text": text, **keys, **keys.get("vars", {})}
    written = keys.pop("assert", None) or []
    made = checks.checks_of(written, variables, folder)
    for key in (key for key, one in keys.items() if checks.looks_like_checks(one)):
        if key not in form.variables:
            raise ValueError(f"its {brief(key)} holds checks, which would not be made", _RENAME)
    for key in [key for key in keys if key.startswith("__")]:
        if folded(key).startswith("__expected") and (cell := str(keys.pop(key)).strip()):
            made += checks.checks_of(checks.check_in_cell(cell), variables, folder)
        elif keys.get(key) and not key.startswith(_NOTE_COLUMNS):
            raise ValueError(f"has promptfoo's `{key}`, which is not carried over", "Remove it.")
    if form.expected:
        name = form.spelling[folded(form.expected)]
        if name not in variables:
            raise ValueError(f"has no {brief(name)}", "Name its answer's key with --expected.")
        answers = [variables[name]]
        for holder, key in product((keys, keys.get("vars", {})), (name, "expected")):
            holder.pop(key, None)
    else:
        is_answer = "target" not in form.variables and form.text_key != "target"
        answers = [keys.pop(key, None) for key in ("expected", "target")[: 1 + is_answer]]
    expected = [one for given in answers for one in checks.expected_of(given)]
    keys |= {key: found for key, found in (("assert", made), ("expected", expected)) if found}
