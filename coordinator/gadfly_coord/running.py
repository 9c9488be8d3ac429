"""One run of frames through the pool and into a records file, and the account given of it."""

import shlex
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gadfly_coord.console import signals, terminal
from gadfly_coord.console.spend import spend, spend_lines
from gadfly_coord.console.terminal import safe, say
from gadfly_coord.frames import SuiteFrame
from gadfly_coord.pool.executor import PoolExecutor
from gadfly_coord.store.kept import count_kept, count_resumed
from gadfly_coord.store.records_file import RecordsFile
from gadfly_coord.verdicts import reports_of, show_verdicts
from gadfly_core._support.phrases import counted
from gadfly_core.errors import GadflyError, StoppedWarning, noted
from gadfly_core.interventions import trial_ids
from gadfly_core.report import Report
from gadfly_core.schedule import Account, RunOptions
from gadfly_core.verdict.tally import Tally


class OverBudget(GadflyError):
    status = StoppedWarning.status


@dataclass(frozen=True)
class Records:
    """Where a run's records go, and which it starts from."""

    out: Path | None
    resume: bool
    kept: Sequence[Path]
    retry_openings: bool


@dataclass(frozen=True)
class Run:
    account: Account
    reports: list[Report]
    file: RecordsFile

    def show(self, as_json: bool, detail: bool) -> None:
        stream = sys.stderr if self.file.is_stdout else sys.stdout
        if as_json:
            terminal.show_json(self._as_dict(), stream)
        elif self.reports:
            show_verdicts(self.reports, detail, stream)
        stream.flush()
        say("\n".join(self._account()))

    def _as_dict(self) -> dict[str, Any]:
        account = self.account
        return {
            "out": str(self.file.path),
            "planned": account.planned,
            "made": account.made,
            "shared": account.shared,
            "skipped": account.skipped,
            "openings": dict(account.openings.most_common()),
            "usage": account.usage,
            "spend": spend(account.input_tokens),
            "stopped": account.stopped,
            "frames": [
                {"frame": one.frame.name, "hash": one.frame.hash, "category": one.overall.category}
                | ({"reader": one.reader} if one.reader else {})
                for one in self.reports
            ],
        }

    def _account(self) -> list[str]:
        account = self.account
        made = f"Made {counted(account.made, 'call')}"
        made += f", which also answered {account.shared:,} of other frames" * bool(account.shared)
        made += f", and skipped {skipped:,}" if (skipped := account.skipped) else ""
        lines = [f"{made}." if self.file.is_stream else f"{made}. Records: {safe(self.file.path)}"]
        lines += spend_lines(account.input_tokens, "Spent")
        if account.openings:
            lines.append(openings_line(account.openings))
        if any(one.openings for one in self.reports) and not self.file.is_stream:
            again = f"--kept {safe(shlex.quote(str(self.file.path)))} --retry-openings"
            lines.append(f"To ask the openings again, run with a new --out and {again}")
        if account.stopped:
            lines += [f"Stopped early: {safe(account.stopped)}", safe(_how_to_resume(self.file))]
        return lines


def openings_line(openings: Counter[str]) -> str:
    reason = safe(openings.most_common(1)[0][0])
    return f"{openings.total():,} gave no label (openings), most often: {reason}"


def trials_named(
    only: Sequence[str] | None, frames: Sequence[SuiteFrame]
) -> dict[str, None] | None:
    """`--only`, split at commas unless the whole is a trial's id."""
    if not only:
        return None
    known = {name for one in frames for name in trial_ids(one.frame)}
    parts = ([given] if given in known else given.split(",") for given in only)
    return {name.strip(): None for names in parts for name in names}


def run_frames(
    executor: PoolExecutor,
    frames: Sequence[SuiteFrame],
    choices: RunOptions,
    records: Records,
    *,
    fit_budget: bool,
) -> Run:
    """Nothing is written until every check has passed. `fit_budget` is `--calls auto`."""
    tallies = [Tally(one.frame) for one in frames]
    with closing(RecordsFile(records.out, records.resume)) as file:
        count_resumed(file, tallies)
        kept = count_kept(
            records.kept, tallies, retry_openings=records.retry_openings, resume=records.resume
        )
        with kept, signals.deferred():
            schedule = executor.schedule(tallies, choices)
            if fit_budget:
                executor.ledger.budget = replace(executor.ledger.budget, calls=schedule.planned)
            if not schedule.ending and schedule.refuse_if_over_budget():
                remedy = f"No call was made. Give --calls {schedule.planned}, or --calls auto."
                raise OverBudget(schedule.ending or "", remedy)
            file.open(kept)
            with resumable(_how_to_resume(file)):
                account = executor.drive(schedule, file.write)
            executor.dismiss()
            return Run(account, reports_of(frames, tallies), file)


@contextmanager
def resumable(how: str) -> Iterator[None]:
    """Say `how` to go on, if a full disk or a second signal ends the block."""
    try:
        yield
    except OSError as error:
        noted(error, "No further call was made.", how)
        raise
    except signals.Interrupted:
        say(safe(how))
        raise


def _how_to_resume(file: RecordsFile) -> str:
    if file.is_stream:
        return "To go on, give the records so far to --kept."
    return resuming_command(file.path if file.is_default else None)


def resuming_command(default_out: Path | None) -> str:
    words = [terminal.program(), *sys.argv[1:]]
    words += ["--out", str(default_out)] if default_out else []
    return f"To go on: {shlex.join(words if '--resume' in words else [*words, '--resume'])}"
