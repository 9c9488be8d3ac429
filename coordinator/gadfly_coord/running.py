"""One run of a suite through the pool and into a records file, and the account given of it."""

import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO, TextIO

from gadfly_coord.console import signals, terminal
from gadfly_coord.console.resuming import resumable, resuming_command, retrying_command
from gadfly_coord.console.spend import account_lines
from gadfly_coord.options import OutputOptions
from gadfly_coord.pool.executor import PoolExecutor
from gadfly_coord.render.summary import cautions
from gadfly_coord.store.records_file import RecordsFile
from gadfly_coord.verdicts import show_verdicts
from gadfly_core._support.phrases import counted
from gadfly_core.errors import GadflyError, StoppedWarning
from gadfly_core.gate.differences import Differences
from gadfly_core.gate.suite import Suite
from gadfly_core.report import Report
from gadfly_core.schedule import RunOptions


class OverBudget(GadflyError):
    status = StoppedWarning.status


@dataclass(frozen=True)
class Run:
    executor: PoolExecutor
    file: RecordsFile

    def make_calls(self, suite: Suite, options: RunOptions, kept: BinaryIO) -> None:
        """Nothing is written until every check has passed. The `kept` lines go first."""
        executor = self.executor
        schedule = executor.schedule(suite.tallies, options)
        if not signals.received() and schedule.refuse_if_over_budget():
            remedy = f"No call was made. Give --calls {schedule.least} or more, or --calls auto."
            raise OverBudget(schedule.ending or "", remedy)
        executor.ledger.planned = schedule.planned
        self.file.open(kept)
        with resumable(self.how_to_resume()):
            executor.drive(schedule, self.file.write)
        executor.dismiss()

    @property
    def stream(self) -> TextIO:
        """Where results go: not among the records."""
        return sys.stderr if self.file.is_stdout else sys.stdout

    def show(self, flags: OutputOptions, reports: list[Report], gate: Differences | None) -> None:
        if flags.as_json:
            compared = {"expectation": gate.as_dict()} if gate else {}
            terminal.show_json(self._as_dict(reports) | compared, self.stream)
        else:
            show_verdicts(reports, flags.detail, self.stream)
        self.stream.flush()
        terminal.say_lines(self._account_lines(reports))

    def _as_dict(self, reports: list[Report]) -> dict[str, Any]:
        account = self.executor.account
        return {
            "out": str(self.file.path),
            "planned": account.planned,
            "made": account.made,
            "grader": account.graded,
            "shared": account.shared,
            "skipped": account.skipped,
            "openings": dict(account.openings.most_common()),
            "usage": account.usage,
            "spend": account.spend.rows(),
            "stopped": account.stopped,
            "cautions": cautions(reports),
            "frames": [
                {"frame": one.frame.name, "hash": one.frame.hash, "category": one.overall.category}
                | ({"reader": one.reader} if one.reader else {})
                for one in reports
            ],
        }

    def _account_lines(self, reports: list[Report]) -> list[str]:
        account = self.executor.account
        made = f"Made {counted(account.made, 'call')}"
        made += f" ({account.graded:,} to the grader)" * bool(account.graded)
        made += f", which also answered {account.shared:,} of other frames" * bool(account.shared)
        made += f", and skipped {account.skipped:,}" * bool(account.skipped)
        lines = [f"{made}." if self.file.is_stream else f"{made}. Records: {self.file.path}"]
        lines += account_lines(account.spend, account.openings)
        has_own_remedy = self.file.is_stream or self._gave_no_label
        if any(one.openings for one in reports) and not has_own_remedy:
            again = f"--kept {shlex.quote(str(self.file.path))} --retry-openings"
            again += f" --output-tokens {cap}" if (cap := self.executor.ledger.cap_needed) else ""
            lines.append(f"To make the failed calls again, run with a new --out and {again}")
        if account.stopped:
            lines += [f"Stopped early: {account.stopped}", self.how_to_resume()]
        return lines

    @property
    def _gave_no_label(self) -> bool:
        """Whether a model has only failed, so that to keep its openings would spoil verdicts."""
        models = self.executor.ledger.first_calls.values()
        return bool(self.executor.account.stopped) and any(one.is_doubtful for one in models)

    def how_to_resume(self) -> str:
        ledger, file = self.executor.ledger, self.file
        if file.is_stream:
            return "To go on, give the records so far to --kept."
        if self._gave_no_label:
            return retrying_command(ledger, file.path)
        return resuming_command(ledger, {"--out": file.path} if file.is_default else {})


def trials_named(only: Sequence[str] | None, suite: Suite) -> dict[str, None] | None:
    """`--only`, split at commas unless the whole is a trial's id."""
    if not only:
        return None
    known = {trial.id for tally in suite.tallies for trial in tally.trials}
    parts = ([given] if given in known else given.split(",") for given in only)
    return {name.strip(): None for names in parts for name in names}
