"""What the commands `cover` and `trim` share: their flags, their run, and their account."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Protocol, TypeVar

from gadfly_coord.console import signals, terminal
from gadfly_coord.console.help import Section
from gadfly_coord.console.spend import forecast_lines, spend_lines
from gadfly_coord.console.terminal import safe, say
from gadfly_coord.estimate import forecast_for, ways_to_start
from gadfly_coord.options import Json, PoolOptions, flag, writable
from gadfly_coord.project_options import pool_for
from gadfly_coord.render.layout import Layout
from gadfly_coord.running import openings_line, resumable, resuming_command
from gadfly_coord.store.frame_files import write_whole
from gadfly_coord.store.paid_folder import PaidFolder
from gadfly_coord.sweeping import Staged, staged
from gadfly_core._support.phrases import counted
from gadfly_core.execution.forecast import Workload
from gadfly_core.frame import Frame
from gadfly_core.project import Project
from gadfly_core.search.covering.result import CoverResult
from gadfly_core.search.trimming.result import TrimResult

if TYPE_CHECKING:
    from gadfly_coord.pool.executor import PoolExecutor

Result = TypeVar("Result", CoverResult, TrimResult, covariant=True)
_ROUNDS = 100


class Job(Staged, Protocol[Result]):
    def run(self) -> Result: ...


@dataclass(frozen=True)
class JobOptions:
    calls: Annotated[
        str | None,
        flag(
            "--calls",
            "N|auto",
            "The most calls. With no budget, print an estimate.",
            Section.BUDGET,
        ),
    ] = None
    source: Annotated[
        Path | None, flag("--from", "DIR", "Reuse the calls of an earlier sweep, cover or trim.")
    ] = None
    folder: Annotated[
        Path | None, flag("--folder", "DIR", "For the records. Default: a new one in gadfly-runs/.")
    ] = None
    resume: Annotated[
        bool, flag("--resume", None, "Go on with --folder, or else with the latest one.")
    ] = False
    as_json: Json = False

    def has_budget(self, pool: PoolOptions) -> bool:
        return self.calls is not None or pool.spend is not None


@dataclass(frozen=True)
class Session:
    """An open pool and folder. `whole` is the project's frame, as the pool serves it."""

    whole: Frame
    executor: "PoolExecutor"
    folder: PaidFolder
    flags: JobOptions
    has_encoding: bool

    def run(self, job: Job[Result]) -> Result:
        self.folder.open()
        with resumable(self._how_to_resume()), staged(self.executor, job):
            result = job.run()
        self.executor.dismiss()
        return result

    def write(self, out: Path, text: str) -> None:
        """In UTF-8. A byte order mark says so to a project that names another encoding."""
        self.folder.write(out, text.encode("utf-8-sig" if self.has_encoding else "utf-8"))

    def conclude(
        self,
        result: CoverResult | TrimResult,
        out: Path | None,
        page: Callable[[str], str],
        text: Callable[[Layout], str],
        advice: Sequence[str],
    ) -> int:
        """Show the result, and give the exit status. `out` is the file that was written, if any."""
        account, folder = self.executor.account, self.folder
        write_whole(folder.page, page(self._how_to_resume()).encode(errors="backslashreplace"))
        if self.flags.as_json:
            own = {"out": out and str(out), "folder": str(folder.path), "made": account.made}
            terminal.show_json(result.as_dict() | own | {"spend": account.spend.rows()})
        else:
            terminal.show(text(Layout(terminal.has_colour(sys.stdout), terminal.width())))
        lines = [f"Made {counted(account.made, 'call')}. Report: {safe(folder.page)}"]
        lines += spend_lines(account.spend)
        if result.sweep.openings:
            lines.append(openings_line(Counter(result.sweep.openings)))
        if result.stopped:
            lines += [f"Stopped early: {safe(result.stopped)}", safe(self._how_to_resume())]
        say("\n".join([*lines, *map(safe, advice)]))
        return replace(account, stopped=result.stopped).status

    def _how_to_resume(self) -> str:
        default = None if self.flags.folder else self.folder.path
        return resuming_command(default, self.executor.ledger, "--folder")


@contextmanager
def session_for(
    command: str,
    project: Project,
    out: Path,
    flags: JobOptions,
    pool: PoolOptions,
    sources: Sequence[Path],
    enough: int,
) -> Iterator[Session]:
    """`enough` is the budget for `--calls auto`. A first signal only stops the calls."""
    budget = pool.budget(flags.calls)
    if (flags.calls or "").lower() == "auto":
        budget = replace(budget, calls=enough)
    with closing(PaidFolder(command, flags.folder, flags.resume, flags.source)) as folder:
        folder.require_free(out, sources)
        writable(out, "--out")
        with pool_for(project, pool, budget) as (whole, executor), signals.deferred():
            yield Session(whole, executor, folder, flags, "encoding" in project.keys)


def show_estimate(
    said: str, calls: Mapping[str, int], work: Sequence[Workload], pool: PoolOptions, as_json: bool
) -> None:
    """`said` has a place for the total. `calls` are its parts, and the `budget` to advise."""
    ahead = forecast_for(work, pool, _ROUNDS)
    if as_json:
        terminal.show_json({"estimate": {**calls, "grader": ahead.graded}, **ahead.as_dict()})
        return
    lines = [f"No call was made. {said.format(f'{ahead.calls:,}')}", *forecast_lines(ahead)]
    terminal.show("\n".join([*lines, ways_to_start(ahead, calls["budget"], "bad luck")]))
