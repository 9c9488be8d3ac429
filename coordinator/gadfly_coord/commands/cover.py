"""`cover`."""

import shlex
from functools import partial
from pathlib import Path
from typing import Annotated

from gadfly_coord.options import PoolOptions, flag
from gadfly_coord.project_options import ProjectOptions, say_notes
from gadfly_coord.render.cover_text import cover_text
from gadfly_coord.shortening import JobOptions, Session, session_for, show_estimate
from gadfly_core._support.phrases import counted
from gadfly_core.errors import UsageError
from gadfly_core.execution.forecast import Workload
from gadfly_core.project.subject import subject_of, with_a_case
from gadfly_core.search.covering.waves import TRIES, Covering, Subject, cover_estimate

_DEFAULT_OUT = Path("written-cases.yaml")
Out = Annotated[
    Path, flag("--out -o", "FILE", f"A new file for the cases. Default: {_DEFAULT_OUT}.")
]
Writer = Annotated[
    str | None, flag("--writer", "SERVER/MODEL", "Writes the cases. Default: the grader.")
]
Tries = Annotated[
    int, flag("--tries", "N", f"The most cases to write for one line. Default: {TRIES}.")
]


def command(
    flags: ProjectOptions,
    out: Out = _DEFAULT_OUT,
    writer: Writer = None,
    tries: Tries = TRIES,
    *,
    job: JobOptions,
    pool: PoolOptions,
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
    if not job.has_budget(pool):
        _show_estimate(subject, pool, job.as_json)
        return 0
    from gadfly_coord.render.page import cover_page

    enough = cover_estimate(subject).budget
    with session_for(
        "cover", with_a_case(project), out, job, pool, project.files, enough
    ) as session:
        if (kind := session.whole.battery_kind) != subject.whole.battery_kind:
            subject = subject_of(project.with_(battery=[kind]), tries)
        result = session.run(Covering(subject, session.executor, session.folder.paid))
        if result.cases:
            session.write(out, result.text)
        advice = [f"Wrote {counted(len(result.cases), 'case')} to {out}.", _next(session)]
        written = out if result.cases else None
        page, text = partial(cover_page, result), partial(cover_text, result)
        return session.conclude(result, written, page, text, advice if written else [])


def _next(session: Session) -> str:
    reuse = shlex.join(["--from", str(session.folder.path)])
    return f"Read them, and add the file to `inputs`. Then `trim {reuse}` reuses these calls."


def _show_estimate(subject: Subject, pool: PoolOptions, as_json: bool) -> None:
    calls, whole = cover_estimate(subject), subject.whole
    work = [Workload(whole, calls.sweep, is_uncut=True)] if calls.sweep else []
    work += [Workload(whole.with_(battery=dict(subject.writer)), calls.writer, 0, is_uncut=True)]
    # A writer that may use rubrics uses them for some of its checks.
    graded, grader = (calls.testing // 2, {"grader": subject.grader}) if subject.grader else (0, {})
    work += [
        Workload(whole.with_(app={**(whole.app or {}), **grader}), calls.testing, graded, True)
    ]
    said = f"If all {counted(calls.lines, 'line')} need cases, it takes about {{}} calls."
    parts = {name: count for name, count in calls._asdict().items() if name != "lines"}
    show_estimate(said, parts, work, pool, as_json)
