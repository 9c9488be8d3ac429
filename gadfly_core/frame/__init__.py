"""Frames: a text, the lines that should matter in it, some cases, and the trials to run."""

from functools import lru_cache
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from gadfly_core._support.files import parse_json, read_capped
from gadfly_core._support.hashing import canonical, digest
from gadfly_core.errors import FrameError, notes_of
from gadfly_core.frame.body import FIXED, Body, Span
from gadfly_core.frame.model import Frame

__all__ = [
    "FIXED",
    "Body",
    "Frame",
    "Span",
    "canonical",
    "digest",
    "load",
    "loads",
    "parse",
    "schema",
]


def parse(raw: object) -> Frame:
    """Check a frame given as JSON data. Later changes to `raw` do not reach the result."""
    return Frame.checked(raw)


def loads(data: bytes, name: str) -> Frame:
    """Check a frame given as the bytes of the file `name`. Refusals start with that."""
    raw = parse_json(data, name, FrameError)
    try:
        match raw:
            case {"body": {"file": str(file), **rest}} if file.endswith(".body") and not rest:
                with (Path(name).parent / file).open("rb") as stream:
                    raw["body"] = _shared_body(read_capped(stream, file, FrameError), file)
        return parse(raw)
    except FrameError as error:
        raise FrameError(f"{name}: {error}", *notes_of(error)) from None


def load(path: str | PathLike[str]) -> Frame:
    """Check the frame in a JSON file."""
    with open(path, "rb") as file:
        return loads(read_capped(file, fspath(path), FrameError), fspath(path))


def schema() -> dict[str, Any]:
    """A JSON Schema of a frame's shape. `parse` checks more, such as that ids exist."""
    from gadfly_core.frame.fields import json_schema

    return json_schema()


@lru_cache(maxsize=1)  # a folder's frames all name the same file
def _shared_body(data: bytes, name: str) -> Body:
    from gadfly_core.frame.checks import checked_body

    return checked_body(parse_json(data, name, FrameError))
