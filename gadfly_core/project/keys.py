"""A project's keys: as `gadfly.toml` has them, and how a flag wins over the file."""

import os
import tomllib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

from gadfly_core._support.files import parse_json, read_capped
from gadfly_core._support.members import as_list, given
from gadfly_core._support.text import decoded
from gadfly_core.documents.cases import Cases
from gadfly_core.documents.sources import Spec, Specs
from gadfly_core.documents.spans import Passages
from gadfly_core.errors import UsageError, brief, quoted, suggestion
from gadfly_core.labellers.reading import comma_separated
from gadfly_core.labellers.usual import MEANING, check_outcome
from gadfly_core.providers import merged
from gadfly_core.types import Battery

FILE_NAME = "gadfly.toml"
ANSWERERS = ("model", "app", "command", "reader")
File = str | os.PathLike[str]


class Keys(TypedDict, total=False):
    """Those of `gadfly.toml`. `text` and `cases` stand for `document` and `inputs`, in memory."""

    document: Specs | None
    text: Passages | None
    inputs: File | Sequence[File] | None
    cases: Cases | None
    tools: File | Sequence[Mapping[str, Any]] | None
    model: str | None
    options: Mapping[str, Any] | None
    app: str | Callable[[str, Any], object] | None
    command: str | None
    grader: str | Mapping[str, Any] | Battery | None
    writer: str | Mapping[str, Any] | Battery | None
    labels: str | Sequence[str] | None
    instruction: str | None
    reader: str | Mapping[str, Any] | None
    battery: object
    grain: str | None
    column: str | None
    expected: str | None
    outcome: str | None
    encoding: str | None
    literal: bool | None
    quorum: int | None
    agree: int | None
    effect: float | None


_TEXT, _TEXTS = ((str,), "a string, in quotes"), ((str, list), "a string, or a list of them")
_IN_THE_FILE = dict.fromkeys(Keys.__annotations__, _TEXT) | {
    **dict.fromkeys(("document", "inputs", "labels", "battery"), _TEXTS),
    **dict.fromkeys(("reader", "grader", "writer"), ((str, dict), "a string, or a table")),
    **dict.fromkeys(("quorum", "agree"), ((int,), "a whole number")),
    "options": ((dict,), "a table: [options], and then a line for each"),
    "literal": ((bool,), "true or false"),
    "effect": ((float,), "a number, such as 0.2"),
}
del _IN_THE_FILE["text"], _IN_THE_FILE["cases"]
_MISPLACED = _IN_THE_FILE.keys() - {"options", "effect"}
_CALLED = {"cases": "inputs", "tests": "inputs", "prompt": "document", "provider": "model"}
_NEEDS_NO_LABELS = ("app", "command", "tools", "outcome")
_NOT_HERE = ("servers", "url", "base_url", "key", "api_key", "key_env")
# A key that is given takes the place of these too.
_RIVALS = {
    **dict.fromkeys(("model", "app", "command"), (*ANSWERERS, "battery")),
    "reader": ANSWERERS,
    "battery": ANSWERERS[:3],
    "document": ("text",),
    "text": ("document",),
    "inputs": ("cases",),
    "cases": ("inputs",),
    "quorum": ("agree", "effect"),
    "agree": ("effect",),
    "effect": ("quorum", "agree"),
}


def read_keys(path: Path) -> dict[str, Any]:
    with path.open("rb") as stream:
        text = decoded(read_capped(stream, str(path), UsageError), str(path), UsageError)
    try:
        keys = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(
            f"{path}: not TOML ({error})",
            'Write each as key = "value", in straight quotes, with / and not \\ in a path.',
        ) from None
    for key, value in keys.items():
        if key in _NOT_HERE:
            raise UsageError(
                f"{path}: `{key}` cannot be in a project, which names no address and no key",
                "Put it under [servers.NAME] in your own settings, and write NAME/MODEL here.",
            )
        if key not in _IN_THE_FILE:
            remedy = suggestion(_CALLED.get(key, key), _IN_THE_FILE)
            raise UsageError(f"{path}: {brief(key)} is not a key", remedy)
        types, form = _IN_THE_FILE[key]
        if type(value) not in types or value in ("", []) or not _holds_only_texts(key, value):
            raise UsageError(f"{path}: `{key}` is {brief(value)}", f"Write {form}.")
    if misplaced := [key for key in keys.get("options", ()) if key in _MISPLACED]:
        raise UsageError(
            f"{path}: `{misplaced[0]}` is under [options], so it would be sent to the model",
            "Move it above that line.",
        )
    return keys


def _holds_only_texts(key: str, value: object) -> bool:
    kinds = (str, int) if key == "labels" else (str,)
    return not isinstance(value, list) or all(type(one) in kinds for one in value)


def that_are_set(keys: Mapping[str, Any]) -> dict[str, Any]:
    """Without those that are None. One that a project cannot have is refused."""
    for key in keys.keys() - Keys.__annotations__.keys():
        remedy = suggestion(key, Keys.__annotations__)
        raise UsageError(f"{brief(key)} is not a key of a project", remedy)
    return given(**keys)


def overridden(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    dropped = {rival for key in over for rival in _RIVALS.get(key, ())}
    keys = {key: value for key, value in under.items() if key not in dropped}
    if "model" in under and "model" in dropped and "model" not in over:
        keys = {"grader": under["model"]} | {key: keys[key] for key in keys.keys() - {"options"}}
    keys |= over
    if "options" in over and "options" in under and "model" in keys:
        keys["options"] = merged(under["options"], over["options"])
    return keys


def starting_from(folder: Path, keys: Mapping[str, Any], old: Path) -> dict[str, Any]:
    """The keys, with each path that starts from `old` made to start from `folder`."""

    def moved(written: File) -> str:
        spec = Spec.of(written)
        if spec.is_standard_input:
            return "-"
        return str(spec._replace(path=Path(os.path.relpath(old / spec.path, folder))))

    keys = dict(keys)
    if folder.resolve() != old.resolve():
        for key in keys.keys() & {"document", "inputs"}:
            keys[key] = list(map(moved, as_list(keys[key])))
        if isinstance(keys.get("tools"), str | os.PathLike):
            keys["tools"] = moved(keys["tools"])
    return keys


def labels_of(written: str | Sequence[str]) -> list[str]:
    """From a list, from `a,b`, from `"a, b",c`, or from a JSON list."""
    labels = written
    if isinstance(written, str):
        is_json = written.lstrip().startswith("[")
        labels = (
            parse_json(written, "--labels", UsageError) if is_json else comma_separated(written)
        )
    names = list(map(str, labels))
    is_torn = labels is not written and any(
        one[:1] in "'“" and one[-1:] not in "'”" for one in names
    )
    if len(names) < 2 or len(set(names)) < len(names) or is_torn:
        raise UsageError(
            f"the labels are {quoted(names) or 'missing'}",
            'Give two or more different answers, such as grant,deny,unclear or "yes, in full",no.',
        )
    return names


def check_keys(keys: Mapping[str, Any]) -> None:
    """Refuse keys that contradict each other, before any file is read."""
    for key, in_memory in (("document", "text"), ("inputs", "cases")):
        if not all(_is_path(one) for one in as_list(keys.get(key))):
            raise UsageError(
                f"`{key}` is {brief(keys[key])}, which names no file",
                f"Give what is in memory as `{in_memory}`.",
            )
    for rivals in (ANSWERERS, ("document", "text"), ("inputs", "cases")):
        if len(both := [key for key in rivals if key in keys]) > 1:
            raise UsageError(f"both `{both[0]}` and `{both[1]}` are given", "Keep one.")
    if "labels" in keys and (other := [key for key in _NEEDS_NO_LABELS if key in keys]):
        raise UsageError(
            f"both `labels` and `{other[0]}` are given",
            "With labels Gadfly asks a question of its own. Leave them out to test your app.",
        )
    if "instruction" in keys and "labels" not in keys:
        raise UsageError("an instruction is given, and no labels", "Add --labels, or remove it.")
    if keys.get("options") and "model" not in keys:
        raise UsageError("options are given, and no model to send them to", "Add --model.")
    if [*as_list(keys.get("document")), *as_list(keys.get("inputs"))].count("-") > 1:
        raise UsageError("the document and --inputs are both standard input", "Name a file.")
    try:
        check_outcome(keys.get("outcome", MEANING))
    except ValueError as error:
        raise UsageError(f"--outcome: {error.args[0]}", error.args[1]) from None


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike) and "\n" not in str(value)
