"""What has been carried over from one configuration, and what could not be."""

import os
from collections import Counter
from glob import glob
from pathlib import Path
from typing import Any

from jsonpointer import resolve_pointer

from gadfly_core._support import limits
from gadfly_core._support.yaml_files import DATA_SUFFIXES, file_value
from gadfly_core.documents.cases.checks import FILE
from gadfly_core.errors import UsageError, brief


class Carried:
    """`keys` are for `gadfly.toml`, and `files` the texts to write beside it, by name.

    `turns` are the messages of a chat prompt that follow its system message.
    """

    def __init__(self, path: Path, folder: Path) -> None:
        self.path, self.folder = path, folder
        whole = file_value(path)
        self.config: dict[str, Any] = _dereferenced(whole, whole, str(path))
        self.keys: dict[str, Any] = {}
        self.files: dict[str, str] = {}
        self.turns: list[dict[str, Any]] = []
        self.system = ""
        self.to_check: list[str] = []
        self._left: Counter[tuple[str, str]] = Counter()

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


def _dereferenced(value: Any, whole: Any, name: str, depth: int = 0) -> Any:
    """With each `$ref: "#/..."` replaced. One that leads nowhere is a JSON Schema's own."""
    if depth > limits.NESTING:
        raise UsageError(f"{name}: a $ref leads back to itself, near {brief(value)}", "Remove it.")
    if isinstance(value, list):
        return [_dereferenced(one, whole, name, depth + 1) for one in value]
    if not isinstance(value, dict):
        return value
    pointer = value.get("$ref")
    if isinstance(pointer, str) and pointer.startswith("#/"):
        value = resolve_pointer(whole, pointer[1:], value)
    if not isinstance(value, dict):
        return _dereferenced(value, whole, name, depth + 1)
    return {key: _dereferenced(one, whole, name, depth + 1) for key, one in value.items()}
