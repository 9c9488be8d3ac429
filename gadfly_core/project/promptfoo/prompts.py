"""A configuration's first prompt, as a project's document."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from gadfly_core._support.text import file_text
from gadfly_core._support.yaml_files import DATA_SUFFIXES, file_value, parse_yaml
from gadfly_core.documents.cases.checks import FILE
from gadfly_core.errors import UsageError, brief
from gadfly_core.project.promptfoo.carried import Carried

_COPY = "gadfly-prompt.txt"
_TEXT = (".txt", ".md", ".j2")
_PROGRAM = re.compile(r"exec:.*|.*\.(py|[cm]?[jt]s|sh|rb|pl)(:[\w.]+)?")
_REFERENCE = re.compile(r"\w+://.*|\S+\.\w{2,5}")
_BETWEEN_PROMPTS = re.compile(r"^[ \t]*---[ \t]*$", re.MULTILINE)
_MOST_TO_GUESS = 1 << 20


def carry_prompt(carried: Carried) -> None:
    """Where it can, the document is the prompt in its own place, so that an edit is seen."""
    for pointer, prompt in _prompts(carried.config.get("prompts")):
        shown = f"the prompt {brief(prompt)}"
        if "document" in carried.keys:
            carried.leave(shown, "a project has one document")
        elif not isinstance(prompt, str):
            carried.leave(shown, "it is not text")
        elif _PROGRAM.fullmatch(prompt):
            carried.leave(shown, "it is code, which is not run")
        elif files := carried.found(prompt) if "\n" not in prompt else []:
            _carry_file(carried, files[0])
            for other in files[1:]:
                carried.leave(f"the prompt {carried.name_of(other)}", "a project has one document")
        elif _REFERENCE.fullmatch(prompt) and "{{" not in prompt:
            carried.leave(shown, "there is no such file")
        else:
            _carry_text(carried, prompt, pointer and f"{carried.name_of(carried.path)}#{pointer}")


def guess_prompt(carried: Carried, variables: Collection[str]) -> None:
    """Take the one text file beside the configuration that the tests could fill, if any."""
    texts = (one for one in carried.path.parent.iterdir() if one.suffix in _TEXT and one.is_file())
    fitting = []
    for path in (one for one in texts if one.stat().st_size < _MOST_TO_GUESS):
        names = set(re.findall(r"\{\{\s*(\w+)", path.read_text("utf-8", "replace")))
        if names and names <= set(variables) and path.stem.lower() != "readme":
            fitting.append(path)
    if len(fitting) == 1:
        name = carried.keys["document"] = carried.name_of(fitting[0])
        carried.to_check.append(
            f"Check that {name} is what your app sends. The configuration does not name it, but it "
            "is the one file there that the tests' variables fill."
        )


def _prompts(written: object) -> list[tuple[str, Any]]:
    """Each with its JSON pointer, if it is a value."""
    if isinstance(written, dict):
        return [("", prompt) for prompt in written]
    if not isinstance(written, list):
        return [] if written is None else [("/prompts", written)]
    prompts = []
    for at, one in enumerate(written):
        key = (
            next((key for key in ("raw", "id") if key in one), "") if isinstance(one, dict) else ""
        )
        prompts.append((f"/prompts/{at}/{key}", one[key]) if key else (f"/prompts/{at}", one))
    return prompts


def _carry_file(carried: Carried, path: Path) -> None:
    name = carried.name_of(path)
    if path.suffix in DATA_SUFFIXES:
        _carry_chat(carried, file_value(path), name)
    elif path.suffix not in _TEXT:
        carried.leave(f"the prompt {name}", f"Gadfly reads none from a {path.suffix} file")
    elif path.suffix == ".txt" and _BETWEEN_PROMPTS.search(text := file_text(path)):
        first, *others = [*filter(None, map(str.strip, _BETWEEN_PROMPTS.split(text)))] or [""]
        _carry_text(carried, first, "")
        for _ in others:
            carried.leave(f"a later prompt in {name}", "a project has one document")
    else:
        _carry_text(carried, file_text(path), name)


def _carry_text(carried: Carried, text: str, place: str) -> None:
    """With no `place` that names just this text, it is copied."""
    if re.match(r"\s*(- role:|\[\s*\{\s*\")", text):
        try:
            _carry_chat(carried, parse_yaml(text, "the prompt"), "")
        except UsageError:
            carried.leave(f"the prompt {brief(text)}", "it is a template of messages, not a list")
        return
    carried.take_document(place or _COPY, text)
    if not place:
        carried.files[_COPY] = text
        carried.to_check.append(f"Keep {_COPY} as your app's prompt is: it is a copy.")


def _carry_chat(carried: Carried, messages: Any, name: str) -> None:
    """The document is the system message, or the only message."""
    match messages:
        case [{"role": "user", "content": str(text)}]:
            pass
        case [{"role": "system" | "developer", "content": str(text)}, *turns] if turns:
            carried.turns = turns
        case _:
            what = f"the prompt {name}".strip()
            carried.leave(what, "it is neither one message, nor a system message and then others")
            return
    if text.startswith(FILE) and (files := carried.found(text)):
        carried.take_document(carried.name_of(files[0]), file_text(files[0]))
    else:
        _carry_text(carried, text, name and f"{name}#/0/content")
