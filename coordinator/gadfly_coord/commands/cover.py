"""`cover`."""

import shlex
from pathlib import Path

from gadfly_coord import options
from gadfly_coord.console import terminal
from gadfly_coord.console.flags import flag
from gadfly_coord.estimate import show_cover_estimate
from gadfly_coord.project_options import ProjectOptions, say_notes
from gadfly_coord.render.cover_text import cover_text
from gadfly_coord.session import open_session
from gadfly_coord.shortening import FolderOptions, conclude, encoded
from gadfly_core._support.phrases import counted
from gadfly_core.errors import UsageError
from gadfly_core.project.subject import subject_of, with_a_case
from gadfly_core.search.covering.waves import TRIES, Covering, cover_estimate

_OUT = Path("written-cases.yaml")


def command(
    *,
    flags: ProjectOptions,
    calls: str | None = options.CALLS,
    out: Path = flag("--out -o FILE", f"A new file for the cases. Default: {_OUT}.", default=_OUT),
    writer: str | None = flag("--writer SERVER/MODEL", "Writes the cases. Default: the grader."),
    tries: int = flag(
        "--tries N", f"The most cases to write for one line. Default: {TRIES}.", default=TRIES
    ),
    records: FolderOptions,
    pool: options.PoolOptions,
    as_json: bool = options.JSON,
) -> int:
    """Have a model write cases for the lines that none tests, and keep those that prove something.

    \b
    Example:
      gadfly cover prompt.md --model openai/gpt-6-luna --spend 2
    """
    project = flags.load(pool).with_(writer=writer)
    subject = subject_of(project, tries)
    say_notes(with_a_case(project))
    if out.suffix.lower() not in (".yaml", ".yml"):
        raise UsageError(f"--out is {out}, and the cases are YAML", "End its name with .yaml.")
    if not pool.has_budget(calls):
        show_cover_estimate(subject, pool, as_json)
        return 0
    from gadfly_coord.render.page import cover_page

    folder = records.folder_for("cover", project, out)
    with open_session(with_a_case(project), pool, calls, folder, "--folder") as session:
        if (kind := session.whole.battery_kind) != subject.whole.battery_kind:
            subject = subject_of(project.with_(battery=[kind]), tries)
        session.limit_auto(cover_estimate(subject).budget)
        with session.calling(covering := Covering(subject, session.executor, folder.paid)):
            result = covering.run()
        if is_written := bool(result.cases):
            folder.write(encoded(result.text, project))
        status = conclude(session, folder, result, cover_page, cover_text, is_written, as_json)
    if is_written:
        reuse = shlex.join(["trim", "--from", str(folder.path)])
        advice = f"Read them, and add the file to `inputs`. Then `{reuse}` reuses these calls."
        terminal.say_lines([f"Wrote {counted(len(result.cases), 'case')} to {out}.", advice])
    return status
