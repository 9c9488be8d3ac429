"""`check`."""

import time
from dataclasses import dataclass
from pathlib import Path

from gadfly_coord import options
from gadfly_coord.console import terminal
from gadfly_coord.console.flags import flag
from gadfly_coord.console.help import Section
from gadfly_coord.console.refusals import NOT_MET
from gadfly_coord.project_options import ProjectOptions, say_notes
from gadfly_coord.session import Session, open_session
from gadfly_coord.store.outputs import require_writable, write_output
from gadfly_coord.store.sweep_folder import Folder
from gadfly_core.errors import UsageError
from gadfly_core.gate.checking import Checking
from gadfly_core.gate.result import CheckResult


@dataclass(frozen=True)
class CheckOutputs(options.OutputOptions):
    markdown: Path | None = flag(
        "--markdown FILE", "Also write a summary for a job or a pull request.", Section.OUTPUT
    )

    def __post_init__(self) -> None:
        if [*map(str, self.files.values())].count("-") + self.as_json > 1:
            raise UsageError("two results would go to standard output", "Name a file for one.")

    def give(self, result: CheckResult, session: Session, seconds: float) -> None:
        if self.junit:
            from gadfly_coord.render.junit import junit_xml

            write_output(self.junit, junit_xml(result.comparisons(), True, seconds))
        if self.markdown:
            write_output(self.markdown, result.markdown())
        if self.html:
            from gadfly_coord.render.page import check_page

            write_output(self.html, check_page(result, session.how_to_resume()))
        if self.as_json:
            session.show_json(result.as_dict())
        elif "-" in map(str, self.files.values()):
            terminal.say(result.text(self.detail))
        else:
            terminal.show(terminal.safe_lines(result.text(self.detail)))


def command(
    *,
    flags: ProjectOptions,
    update: bool = flag("--update", "Accept what has changed: make or renew the lock."),
    calls: str = flag(
        "--calls N|auto", "The most calls. Default: as many as it needs.", Section.BUDGET, "auto"
    ),
    lock: Path | None = flag("--lock FILE", "Default: gadfly.lock, beside the project."),
    shard: str = flag("--shard K/N", "Only the K-th of N parts of the cases.", default="1/1"),
    out: Path | None = flag("--out -o DIR", "For the records. Default: a new one in gadfly-runs/."),
    resume: bool = options.RESUME,
    outputs: CheckOutputs,
    pool: options.PoolOptions,
) -> int:
    """Hold every case to gadfly.lock, and exit 8 if an answer changed or no longer needs a line.

    \b
    Example:
      gadfly check --update   # make the lock, or accept a change
      gadfly check            # in CI
    """
    start, project = time.monotonic(), flags.load(pool)
    say_notes(project)
    gating = project.gating(lock, update, shard)
    path = gating.path
    require_writable({"--lock": path} if update else {}, *project.files)
    require_writable(outputs.files, path, *project.files)
    folder = Folder(out, resume, "-check")
    with open_session(project, pool, calls, folder, "--out") as session:
        checking = Checking(session.whole, gating, session.executor, folder.kept)
        with session.calling(checking):
            result = checking.run()
        # The end of a CI log is what gets read, so the result comes after the account.
        session.say_account(".", {})
        outputs.give(result, session, time.monotonic() - start)
        return session.end(result.stopped) or (0 if result.passed else NOT_MET)
