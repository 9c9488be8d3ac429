"""`check`."""

import time
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated

from gadfly_coord import options
from gadfly_coord.console import signals, terminal
from gadfly_coord.console.help import Section
from gadfly_coord.console.spend import spend_lines
from gadfly_coord.options import PoolOptions, flag
from gadfly_coord.project_options import ProjectOptions, pool_for, say_notes
from gadfly_coord.running import resumable, resuming_command
from gadfly_coord.store.sweep_folder import Folder
from gadfly_coord.sweeping import staged
from gadfly_coord.verdicts import NOT_MET, write_output
from gadfly_core._support.phrases import counted
from gadfly_core.errors import UsageError
from gadfly_core.gate.checking import Checking, Gating
from gadfly_core.gate.result import CheckResult
from gadfly_core.schedule import Account

Update = Annotated[bool, flag("--update", None, "Accept what has changed: make or renew the lock.")]
Calls = Annotated[
    str, flag("--calls", "N|auto", "The most calls. Default: as many as it needs.", Section.BUDGET)
]
LockFile = Annotated[
    Path | None, flag("--lock", "FILE", "Default: gadfly.lock, beside the project.")
]
Shard = Annotated[str, flag("--shard", "K/N", "Only the K-th of N parts of the cases.")]
Out = Annotated[
    Path | None, flag("--out -o", "DIR", "Where the records go. Default: in gadfly-runs/.")
]


@dataclass(frozen=True)
class CheckOutputs:
    """The forms in which the result is given."""

    junit: Annotated[
        Path | None, flag("--junit", "FILE", "Also write a test for each case.", Section.OUTPUT)
    ] = None
    html: options.Html = None
    markdown: Annotated[
        Path | None,
        flag(
            "--markdown",
            "FILE",
            "Also write a summary for a job or a pull request.",
            Section.OUTPUT,
        ),
    ] = None
    detail: Annotated[
        bool, flag("--detail", None, "Show every failure, however many.", Section.OUTPUT)
    ] = False
    as_json: options.Json = False

    def check(self, *in_use: Path) -> None:
        files = {"--junit": self.junit, "--html": self.html, "--markdown": self.markdown}
        if [*map(str, files.values()), "-" * self.as_json].count("-") > 1:
            raise UsageError("two results would go to standard output", "Name a file for one.")
        for name, path in files.items():
            options.writable(
                path, name, *in_use, *(one for key, one in files.items() if key != name)
            )

    def give(self, result: CheckResult, account: Account, seconds: float, resume: str) -> None:
        if self.junit:
            from gadfly_coord.render.junit import junit_xml

            write_output(self.junit, junit_xml(result.comparisons(), True, seconds))
        if self.markdown:
            write_output(self.markdown, result.markdown())
        text = terminal.safe_lines(result.text(self.detail))
        if self.html:
            from gadfly_coord.render.page import check_page

            write_output(self.html, check_page(result, resume))
        if self.as_json:
            terminal.show_json(result.as_dict() | {"spend": account.spend.rows()})
        elif "-" in map(str, (self.junit, self.html, self.markdown)):
            terminal.say(text)
        else:
            terminal.show(text)


def command(
    flags: ProjectOptions,
    update: Update = False,
    calls: Calls = "auto",
    lock: LockFile = None,
    shard: Shard = "1/1",
    out: Out = None,
    resume: options.Resume = False,
    *,
    outputs: CheckOutputs,
    pool: PoolOptions,
) -> int:
    """Hold every case to gadfly.lock, and exit 8 if an answer changed or no longer needs a line.

    \b
    Example:
      gadfly check --update   # make the lock, or accept a change
      gadfly check            # in CI
    """
    start, project = time.monotonic(), flags.load(pool)
    say_notes(project)
    gating = Gating.of(path := lock or project.lock_path, update, shard)
    options.writable(path if update else None, "--lock", *project.files)
    outputs.check(path, *project.files)
    folder = Folder(out, resume, "-check")
    with closing(folder), pool_for(project, pool, pool.budget(calls)) as (whole, executor):
        check = Checking(whole, gating, executor, folder.kept)
        folder.open()
        again = partial(resuming_command, None if out else folder.path, executor.ledger)
        with signals.deferred(), resumable(again()), staged(executor, check):
            result = check.run()
        executor.dismiss()
    account = replace(executor.account, stopped=result.stopped)
    made = f"Made {counted(account.made, 'call')}. Records: {folder.path}"
    terminal.say("\n".join([made, *spend_lines(account.spend)]))
    outputs.give(result, account, time.monotonic() - start, again())
    if result.stopped:
        terminal.say(terminal.safe(again()))
    return account.status or (0 if result.passed else NOT_MET)
