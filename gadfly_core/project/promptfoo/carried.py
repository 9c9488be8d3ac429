"""What has been carried over from one configuration, and what could not be."""

import os
from collections import Counter
from contextlib import suppress
from glob import glob
from itertools import count
from pathlib import Path
from typing import Any

from jsonpointer import JsonPointerException, resolve_pointer

from gadfly_core._support import limits
from gadfly_core._support.members import text_at
from gadfly_core._support.yaml_files import DATA_SUFFIXES, file_value
from gadfly_core.documents.cases.checks import FILE
from gadfly_core.documents.placeholders import Placeholders
from gadfly_core.errors import UsageError, brief

_MOST_VALUES, _MOST_GROWTH = 100_000, 10


class Carried:
    """`keys` are for `gadfly.toml`, and `files` the texts to write beside it, by name.

    `variables` are those that the document may use, and `turns` the messages after it in a chat.
    """

    def __init__(self, path: Path, folder: Path) -> None:
        self.path, self.folder = path, folder
        self.config: dict[str, Any] = _dereferenced(file_value(path), path)
        self.keys: dict[str, Any] = {}
        self.files: dict[str, str] = {}
        self.turns: list[dict[str, Any]] = []
        self.variables: set[str] = set()
        self.to_check: list[str] = []
        self._left: Counter[tuple[str, str]] = Counter()

    def take_document(self, place: str, text: str) -> None:
        self.keys["document"], self.variables = place, Placeholders(text).possible

    def leave(self, what: str, why: str) -> None:
        self._left[what, why] += 1

    @property
    def left(self) -> list[str]:
        return [
            f"{what}{f' ({times:,} times)' if times > 1 else ''}: {why}."
            for (what, why), times in self._left.items()
        ]

    def found(self, reference: str) -> list[Path]:
        """The files that a path or a pattern in the configuration names."""
        path = self.path.parent / (name := reference.removeprefix(FILE))
        if os.path.isfile(path):
            return [path]
        matches = glob(name, root_dir=self.path.parent, recursive=True) if "*" in name else []
        return [self.path.parent / one for one in sorted(matches)]

    def loaded(self, value: Any) -> Any:
        """The value, or that of the one YAML or JSON file that it names."""
        files = self.found(value) if isinstance(value, str) and value.startswith(FILE) else []
        return (
            file_value(files[0]) if len(files) == 1 and files[0].suffix in DATA_SUFFIXES else value
        )

    def name_of(self, path: Path) -> str:
        """As the project names it."""
        return Path(os.path.relpath(path, self.folder)).as_posix()


def _dereferenced(whole: Any, path: Path) -> Any:
    """With each `$ref: "#/..."` replaced. One that leads nowhere is a JSON Schema's own."""
    made, most = count(), _MOST_VALUES + _MOST_GROWTH * path.stat().st_size

    def written_out(value: Any, depth: int) -> Any:
        if depth > limits.NESTING:
            fault = f"{path}: a $ref leads back to itself, near {brief(value)}"
            raise UsageError(fault, "Remove it.")
        if next(made) > most:
            raise UsageError(f"{path}: its $refs make it too large", "Write fewer of them.")
        if (pointer := text_at(value, "$ref")).startswith("#/"):
            with suppress(JsonPointerException):
                value = resolve_pointer(whole, pointer[1:])
        if isinstance(value, dict):
            return {key: written_out(one, depth + 1) for key, one in value.items()}
        return [written_out(one, depth + 1) for one in value] if isinstance(value, list) else value

    return written_out(whole, 0)
