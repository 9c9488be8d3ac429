"""Frames: a text, the lines that should matter in it, some cases, and the trials to run."""

from os import PathLike, fspath
from typing import Any

from gadfly_core._support.files import parse_json, read_capped
from gadfly_core._support.hashing import canonical, digest
from gadfly_core.errors import FrameError, notes_of
from gadfly_core.frame.model import Frame, Span

__all__ = ["Frame", "Span", "canonical", "digest", "load", "loads", "parse", "schema"]


def parse(raw: object) -> Frame:
    """Check a frame given as JSON data. Later changes to `raw` do not reach the result."""
    from gadfly_core.frame.checks import checked_frame  # pydantic is slow to import

    return checked_frame(raw)


def loads(data: bytes, name: str) -> Frame:
    """Check a frame given as a file's bytes. Refusals start with `name`."""
    raw = parse_json(data, name, FrameError)
    try:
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
