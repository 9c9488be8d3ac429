"""The code that a user has named to run. A frame never names any."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gadfly_core.types import CALL_TIMEOUT, Battery

APP, COMMAND, PYTHON = CODE_KINDS = "app", "command", "python-check"


@dataclass(frozen=True)
class Code:
    """An `app` as `module:function` or as the function, a shell `command`, and `python` checks.

    Each starts from `folder`. A command is ended after `timeout` seconds, and has its files
    under `scratch`, or else among the temporary ones.
    """

    app: str | Callable[..., Any] | None = None
    command: str | None = None
    checks: Collection[str] = ()
    folder: Path = Path()
    timeout: float = CALL_TIMEOUT
    scratch: str | None = None

    def battery(self, kind: str) -> Battery | None:
        """The one that serves frames of this kind. It loads nothing until it checks a frame."""
        if kind not in CODE_KINDS:
            return None
        from gadfly_core.batteries.command import Command
        from gadfly_core.batteries.functions import App, PythonChecks

        folder = str(self.folder.absolute())
        if kind == APP and self.app:
            return App(self.app, folder)
        if kind == COMMAND and self.command:
            return Command(self.command, folder, self.timeout, self.scratch)
        return PythonChecks(self.checks, folder) if kind == PYTHON else None
