"""One sweep through the pool and into its folder, and the account given of it."""

import shlex
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from gadfly_coord.console import signals, terminal
from gadfly_coord.console.progress import Progress
from gadfly_coord.console.spend import spend_lines
from gadfly_coord.console.terminal import safe, say
from gadfly_coord.pool.crew import Crew
from gadfly_coord.pool.executor import PoolExecutor
from gadfly_coord.render.sweep_text import sweep_text
from gadfly_coord.running import openings_line, resumable
from gadfly_coord.store.sweep_folder import Folder
from gadfly_core._support.phrases import counted
from gadfly_core.frame import Frame
from gadfly_core.gate.lock import UPDATE
from gadfly_core.gate.locking import write_first_lock
from gadfly_core.gate.others import others_report
from gadfly_core.schedule import Account, Schedule
from gadfly_core.search.result import SweepResult
from gadfly_core.search.sweeping import Sweep


class Staged(Protocol):
    @property
    def stage(self) -> str:
        """How far it has got, in words."""


class _SweepProgress(Progress):
    """One line for all of a sweep's many short schedules."""

    def __init__(self, sweep: Staged) -> None:
        super().__init__()
        self._sweep = sweep

    def clear(self) -> None:
        return

    def end(self) -> None:
        super().clear()

    def _line(self, name: str, schedule: Schedule, crew: Crew, now: float) -> str:
        ledger = schedule.ledger
        most = f" of at most {ledger.budget.calls:,}" * (ledger.budget.calls < sys.maxsize)
        parts = [self._sweep.stage, f"{ledger.made:,}{most} calls"]
        parts += ["waiting for it to answer again"] if crew.held else []
        return f"{safe(name)}: {', '.join(parts)}"


@contextmanager
def staged(executor: PoolExecutor, work: Staged) -> Iterator[None]:
    """Show one line of progress for work that takes many rounds."""
    executor.progress = progress = _SweepProgress(work)
    try:
        yield
    finally:
        progress.end()


@dataclass(frozen=True)
class Commands:
    """What to type next. `gate_flags` are those that `run` needs besides the sweep's folder.

    `check` is the command that takes its place for a project with a `lock`.
    """

    resume: Callable[[], str]
    gate_flags: Sequence[str]
    lock: Path
    check: Sequence[str] = ()

    def gate(self, folder: Folder) -> str | None:
        """None for a project that has no lock yet: the sweep writes it, once it is whole."""
        if self.check:
            return shlex.join([terminal.program(), *self.check]) if self.lock.exists() else None
        if not folder.expected.stat().st_size:
            return None
        words = ["run", str(folder.frames)]
        words += ["--expect", str(folder.expected), "--calls", "auto", *self.gate_flags]
        return shlex.join([terminal.program(), *words])


@dataclass(frozen=True)
class Swept:
    result: SweepResult
    folder: Folder
    account: Account
    gate: str | None
    resume: str
    notes: Sequence[str] = ()

    @property
    def status(self) -> int:
        return replace(self.account, stopped=self.result.stopped).status

    def show(self, as_json: bool, detail: bool) -> None:
        if as_json:
            own = {"out": str(self.folder.path), "made": self.account.made, "gate": self.gate}
            terminal.show_json(self.result.as_dict() | own | {"spend": self.account.spend.rows()})
        else:
            colour = terminal.has_colour(sys.stdout)
            terminal.show(
                sweep_text(self.result, colour=colour, width=terminal.width(), detail=detail)
            )
        say("\n".join(self._account()))

    def _account(self) -> list[str]:
        result = self.result
        made, kept = (
            self.account.made,
            result.search_calls + result.confirm_calls + result.grader_calls,
        )
        graded = f", {result.grader_calls:,} to grade" if result.grader_calls else ""
        graded += f", {made - kept:,} for the gate" * (made > kept)
        lines = [
            f"Made {counted(made, 'call')}{f', of {kept:,} so far' if kept > made else ''}: "
            f"{result.search_calls:,} to search, {result.confirm_calls:,} to confirm{graded}. "
            f"Report: {safe(self.folder.page)}",
            *spend_lines(self.account.spend),
        ]
        lines += map(safe, self.notes)
        if result.openings:
            lines.append(openings_line(Counter(result.openings)))
        if result.stopped:
            lines += [f"Stopped early: {safe(result.stopped)}", safe(self.resume)]
        if self.gate:
            lines += [
                "To check these answers after an edit to the document:",
                f"  {safe(self.gate)}",
            ]
        return lines


def run_sweep(
    dispatch: PoolExecutor,
    whole: Frame,
    folder: Folder,
    commands: Commands,
    exhaustive: bool,
    name: str,
    wants_lock: bool,
) -> Swept:
    """Nothing is written until the battery has accepted a frame of the document."""
    sweep = Sweep(whole, dispatch, folder.kept, name=name, exhaustive=exhaustive)
    folder.open()
    notes = []
    with signals.deferred(), resumable(commands.resume()):
        with staged(dispatch, sweep):
            result = folder.finished(whole, name, exhaustive) or sweep.run()
            others = None
            if not (commands.check and (wants_lock or commands.lock.exists())):
                others = others_report(result, dispatch, folder.kept.frames, folder.searched())
            if others and others.partial:
                notes.append(f"The cases with no line are not guarded yet. {commands.resume()}")
            if wants_lock and result.partial:
                notes.append(f"A whole sweep writes {commands.lock}, which `check` needs.")
            elif wants_lock:
                is_written = write_first_lock(
                    result, whole, dispatch, folder.kept.probes, commands.lock
                )
                unwritten = f"The lock could not be written. Make it with `{UPDATE}`."
                notes.append(f"Wrote {commands.lock}: commit it." if is_written else unwritten)
        dispatch.dismiss()
        folder.conclude(result, others, commands.resume())
    return Swept(result, folder, dispatch.account, commands.gate(folder), commands.resume(), notes)
