"""Reading a document from where it lives, and finding it again from a frame."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from gadfly_core._support.members import given
from gadfly_core._support.text import file_text, read_text
from gadfly_core.documents.literals import FORMATS, Format, Strings
from gadfly_core.documents.spans import Document, SourceText, check_length, split_all
from gadfly_core.errors import UsageError, plain

Specs = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_SELECTED = re.compile(r"(.+?\.py):([\w.]+)|(.+?\.(?:ya?ml|json|toml))#(.*)", re.IGNORECASE)
_OTHER_CODE = re.compile(r".*\.(?:[cm]?[jt]sx?|go|java|kt|rb|rs|cs|php|ipynb|env)", re.IGNORECASE)
_MOST_LISTED = 12
_HERE = Path()


class Spec(NamedTuple):
    """A file, and which string in it is meant, if not its whole text."""

    path: Path
    selector: str | None = None

    @classmethod
    def of(cls, written: str | os.PathLike[str]) -> "Spec":
        if not (found := _SELECTED.fullmatch(os.fspath(written))):
            return cls(Path(written))
        if found[1]:
            return cls(Path(found[1]), found[2])
        return cls(Path(found[3]), found[4] and "/" + found[4].removeprefix("/"))

    @property
    def format(self) -> Format | None:
        return FORMATS.get(self.path.suffix.lower())

    @property
    def is_standard_input(self) -> bool:
        return str(self.path) == "-"

    def __str__(self) -> str:
        if self.format and self.selector is not None:
            return f"{self.path.as_posix()}{self.format.separator}{self.selector}"
        return "standard input" if self.is_standard_input else self.path.as_posix()


def read_source(
    specs: Specs,
    grain: str = "line",
    encoding: str | None = None,
    folder: Path = _HERE,
    tools: Path | None = None,
) -> Document:
    """The document that `specs` name, as `prompt.md`, `agent.py:SYSTEM` or `agent.yaml#/system`.

    Their paths start from `folder`, and `-` is standard input. Its `source` names `tools` too.
    """
    named = specs_of(specs)
    document = read_document(named, grain, encoding, folder)
    return replace(document, source=_source(named, tools, encoding, folder))


def specs_of(specs: Specs) -> tuple[Spec, ...]:
    named = tuple(map(Spec.of, [specs] if isinstance(specs, str | os.PathLike) else specs))
    if not named:
        raise UsageError("no document is named", "Name the file that holds the prompt.")
    for spec in named:
        if named.count(spec) > 1:
            raise UsageError(f"{spec} is named twice as the document", "Name it once.")
    return named


def files_of(specs: Specs, folder: Path = _HERE) -> list[Path]:
    """The files that are read, which no output may replace."""
    return [folder / spec.path for spec in specs_of(specs) if not spec.is_standard_input]


def read_document(
    specs: Sequence[Spec], grain: str, encoding: str | None, folder: Path
) -> Document:
    return split_all([_read(spec, encoding, folder) for spec in specs], grain)


def homes_of(specs: Sequence[Spec], frame_file: Path | None) -> list[Path]:
    """The folders that a frame's `source` could start from, in this checkout."""
    here = Path.cwd()
    start = _absolute(frame_file).parent if frame_file else here

    def holds_all(folder: Path) -> bool:
        return all((folder / spec.path).is_file() for spec in specs)

    if (top := _repository(start)) and holds_all(top):
        return [top]
    above = (one for one in (start, *start.parents) if not top or one.is_relative_to(top))
    return list(filter(holds_all, dict.fromkeys([*above, _repository(here) or here])))


def _source(
    documents: Sequence[Spec], tools: Path | None, encoding: str | None, folder: Path
) -> dict[str, Any] | None:
    """Its paths start from the repository's top, so they hold in any checkout and from any folder.

    Outside one they start from `folder`, or else from the one that has all the files.
    """
    specs = [*documents, Spec(tools)] if tools else documents
    paths = [_absolute(folder / spec.path) for spec in specs]
    if any(spec.is_standard_input for spec in specs) or not all(map(Path.is_file, paths)):
        return None
    common, here = Path(os.path.commonpath([path.parent for path in paths])), _absolute(folder)
    start = _repository(common) or (here if common.is_relative_to(here) else common)
    moved = [
        str(one._replace(path=at.relative_to(start))) for one, at in zip(specs, paths, strict=True)
    ]
    return given(tools=moved.pop() if tools else None, document=moved, encoding=encoding)


def _repository(folder: Path) -> Path | None:
    return next((one for one in (folder, *folder.parents) if (one / ".git").exists()), None)


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # `resolve` would follow a link out of the checkout


def _read(spec: Spec, encoding: str | None, folder: Path) -> SourceText:
    if spec.is_standard_input:
        return SourceText(read_text(sys.stdin.buffer, str(spec), encoding), str(spec))
    path = spec.path
    if path.is_relative_to(here := _absolute(folder)):
        path = path.relative_to(here)
    name = path.as_posix()
    if _OTHER_CODE.fullmatch(path.name):
        raise UsageError(
            f"{name} is a program's file, and its prompt cannot be read apart from the rest",
            "Put the prompt in a text file of its own.",
        )
    text = file_text(folder / path, encoding, name)
    if not spec.format:
        return SourceText(text, name)
    check_length(text, name)
    strings = spec.format.strings(text, name)
    if spec.selector is None or (string := strings.get(spec.selector)) is None:
        raise _no_string(spec, strings)
    return SourceText(string, name, spec.format.lines(text, name, spec.selector, string))


def _no_string(spec: Spec, strings: Strings) -> UsageError:
    """Lists the strings by name alone: one of them may be a key."""
    if spec.selector is None:
        fault = f"{spec} holds more than a prompt, so name the string that is the document"
    elif spec.selector not in strings:
        fault = f"{spec} is not in that file"
    elif spec.path.suffix.lower() == ".py":
        fault = f"{spec} is not one string literal, set once, and the file is never run"
    else:
        fault = f"{spec} is not a string"
    sizes = sorted((-len(text), key) for key, text in strings.items() if text and text.strip())
    listed = [
        f"  {plain(spec._replace(selector=key))} ({-size:,} characters)"
        for size, key in sizes[:_MOST_LISTED]
    ]
    more = f"  and {len(sizes) - _MOST_LISTED:,} shorter" if sizes[_MOST_LISTED:] else ""
    if not listed:
        return UsageError(
            fault, "It has no plain string. Put the prompt in one, or in a text file."
        )
    cases = "If it holds your cases, give it with --inputs." * (spec.selector is None)
    return UsageError(fault, "Its strings are:", *listed, more, cases)
