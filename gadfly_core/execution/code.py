"""The code that a user has named to run. A frame never names any."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gadfly_core.types import CALL_TIMEOUT, Battery

APP, COMMAND, PYTHON_CHECK = CODE_KINDS = "app", "command", "python-check"


@dataclass(frozen=True)
class Code:
    """An `app` as `module:function` or as the function, a shell `command`, and `python` checks.

    Each starts from `folder`, unless the checks have their own. A command is ended after
    `timeout` seconds, and has its files under `scratch`, or else among the temporary ones.
    """

    app: str | Callable[..., Any] | None = None
    command: str | None = None
    checks: Collection[str] = ()
    folder: Path = Path()
    checks_folder: Path | None = None
    timeout: float = CALL_TIMEOUT
    scratch: str | None = None

    def folder_of(self, kind: str) -> Path:
        return ((self.checks_folder if kind == PYTHON_CHECK else None) or self.folder).absolute()

    def as_row(self) -> tuple[Any, ...]:
        """For a worker, whose own folder may be another."""
        folders = (str(self.folder_of(kind)) for kind in (APP, PYTHON_CHECK))
        return self.app, self.command, [*self.checks], *folders, self.timeout, self.scratch

    @classmethod
    def of_row(cls, row: Sequence[Any]) -> "Code":
        app, command, checks, folder, checks_folder, *rest = row
        return cls(app, command, checks, Path(folder), Path(checks_folder), *rest)

    def battery(self, kind: str) -> Battery | None:
        """The one that serves frames of this kind. It loads nothing until it checks a frame."""
        if kind not in CODE_KINDS:
            return None
        from gadfly_core.batteries.command import Command
        from gadfly_core.batteries.functions import AppFunction, PythonChecks

        folder = str(self.folder_of(kind))
        if kind == APP and self.app:
            return AppFunction(self.app, folder)
        if kind == COMMAND and self.command:
            return Command(self.command, folder, self.timeout, self.scratch)
        return PythonChecks(self.checks, folder) if kind == PYTHON_CHECK else None
