"""What only `cover` and `trim` share: their flags, their folder, and how they end."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from gadfly_coord.console import terminal
from gadfly_coord.console.flags import flag
from gadfly_coord.render.layout import Layout
from gadfly_coord.session import Session
from gadfly_coord.store.paid_folder import PaidFolder
from gadfly_coord.store.records_file import latest_path, new_path
from gadfly_core._support.files import write_whole
from gadfly_core.errors import UsageError
from gadfly_core.project import Project
from gadfly_core.search.covering.result import CoverResult
from gadfly_core.search.trimming.result import TrimResult

Result = TypeVar("Result", CoverResult, TrimResult)


@dataclass(frozen=True)
class FolderOptions:
    source: Path | None = flag("--from DIR", "Reuse the calls of an earlier sweep, cover or trim.")
    folder: Path | None = flag(
        "--folder DIR", "For the records. Default: a new one in gadfly-runs/."
    )
    resume: bool = flag("--resume", "Go on with --folder, or else with the latest one.")

    def folder_for(self, command: str, project: Project, out: Path) -> PaidFolder:
        if str(out) == "-":
            raise UsageError("--out must be a file", "Name one. --json prints its text too.")
        if out.exists() and any(one.exists() and out.samefile(one) for one in project.files):
            raise UsageError(f"--out {out} is one of the project's own files", "Name a new file.")
        latest = latest_path(f"-{command}") if self.resume else None
        path = self.folder or latest or new_path(f"-{command}")
        return PaidFolder(path, self.resume, self.source, out)


def encoded(text: str, project: Project) -> bytes:
    """In UTF-8. A byte order mark says so to a project that names another encoding."""
    return text.encode("utf-8-sig" if "encoding" in project.keys else "utf-8")


def conclude(
    session: Session,
    folder: PaidFolder,
    result: Result,
    page: Callable[[Result, str], str],
    text: Callable[[Result, Layout], str],
    is_written: bool,
    as_json: bool,
) -> int:
    """Write the page, show the result, and give the exit status."""
    html = page(result, session.how_to_resume())
    write_whole(folder.page, html.encode(errors="backslashreplace"))
    if as_json:
        own = {"out": str(folder.out) if is_written else None, "folder": str(folder.path)}
        session.show_json(result.as_dict() | own | {"made": session.executor.account.made})
    else:
        terminal.show(text(result, Layout.of(sys.stdout)))
    session.say_account(f". Report: {folder.page}", result.sweep.openings)
    return session.end(result.stopped)
