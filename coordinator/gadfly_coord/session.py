"""What `sweep`, `check`, `cover` and `trim` share: workers, a folder, and the account of calls."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from gadfly_coord.console import signals, terminal
from gadfly_coord.console.progress import Staged, StagedProgress
from gadfly_coord.console.resuming import resumable, resuming_command
from gadfly_coord.console.spend import account_lines
from gadfly_coord.options import PoolOptions
from gadfly_coord.pool import open_pool
from gadfly_core._support.members import as_list
from gadfly_core._support.phrases import counted
from gadfly_core.errors import BatteryError, notes_of
from gadfly_core.frame import Frame
from gadfly_core.project import Project
from gadfly_core.project.keys import ANSWERERS

if TYPE_CHECKING:
    from gadfly_coord.pool.executor import PoolExecutor

_EMBEDDED = "With no model named, the small embedded one reads. To use your own, add --model."


class RecordsFolder(Protocol):
    path: Path

    def open(self) -> None: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class Session:
    """`whole` is the project's frame, and `folder_flag` the flag that names the `folder`."""

    whole: Frame
    executor: "PoolExecutor"
    folder: RecordsFolder
    folder_flag: str
    is_auto: bool

    def limit_auto(self, calls: int) -> None:
        """Say how many calls `--calls auto` stands for."""
        if self.is_auto:
            self.executor.ledger.budget = replace(self.executor.ledger.budget, calls=calls)

    @contextmanager
    def calling(self, work: Staged) -> Iterator[None]:
        """The block for all the calls. Until it starts, nothing is written."""
        path = self.folder.path  # said first, since a command that is killed says nothing after
        kept = "Going on with {}. No call that it has is made again."
        terminal.say_lines([(kept if any(path.glob("*.jsonl")) else "Records: {}").format(path)])
        self.folder.open()
        self.executor.progress = progress = StagedProgress(work)
        with resumable(self.how_to_resume()), closing(progress):
            yield
        self.executor.dismiss()

    def how_to_resume(self, flags: Mapping[str, str] = {}) -> str:
        return resuming_command(self.executor.ledger, {self.folder_flag: self.folder.path, **flags})

    def show_json(self, result: dict[str, Any]) -> None:
        terminal.show_json(result | {"spend": self.executor.account.spend.rows()})

    def say_account(self, rest: str, openings: Mapping[str, int]) -> None:
        """`rest` follows "Made 12 calls"."""
        account = self.executor.account
        made = f"Made {counted(account.made, 'call')}{rest}"
        terminal.say_lines([made, *account_lines(account.spend, openings)])

    def end(self, stopped: str | None) -> int:
        """Say how to go on if it stopped early, and give the exit status."""
        if stopped:
            lines, flags = [f"Stopped early: {stopped}"], {}
            # The same limit again would get little further, or nowhere.
            if f"budget of {counted(self.executor.ledger.budget.calls, 'call')}" in stopped:
                flags["--calls"] = "auto"
                lines += [] if self.is_auto else ["For --calls, give a larger number, or auto."]
            terminal.say_lines([*lines, self.how_to_resume(flags)])
        return replace(self.executor.account, stopped=stopped).status


@contextmanager
def open_session(
    project: Project, pool: PoolOptions, calls: str | None, folder: RecordsFolder, folder_flag: str
) -> Iterator[Session]:
    """In this block a first signal only stops the calls, so that the result is still given."""
    budget, whole = pool.budget(calls), project.frame()  # refused before any process starts
    pool = replace(pool, batteries=as_list(project.keys.get("battery")))
    is_named = bool(project.keys.keys() & set(ANSWERERS))
    with closing(folder), open_pool(pool, budget, project.code) as executor, signals.deferred():
        # Only the workers know the kind of a user's own battery.
        if not is_named and (kinds := executor.own_kinds()):
            whole = project.with_(battery=list(kinds)).frame()
        try:
            yield Session(whole, executor, folder, folder_flag, (calls or "").lower() == "auto")
        except BatteryError as error:
            # The user wrote no frame, and knows its `battery.model` as the project's `model`.
            said = (one.replace(": battery.", ": ") for one in (str(error), *notes_of(error)))
            plain = [one.removeprefix(f"{whole.name}: ") for one in said]
            is_default = not is_named and whole.battery_kind == "embedded"
            raise BatteryError(*plain, _EMBEDDED * is_default) from None
