"""`sweep`."""

import shlex
import sys
from pathlib import Path

from gadfly_coord import options
from gadfly_coord.console import terminal
from gadfly_coord.console.flags import flag
from gadfly_coord.options import PoolOptions
from gadfly_coord.project_options import ProjectOptions, command_for, run_flags, say_notes
from gadfly_coord.render.layout import Layout
from gadfly_coord.render.sweep_text import sweep_text
from gadfly_coord.session import Session, open_session
from gadfly_coord.store.records_file import latest_path
from gadfly_coord.store.sweep_folder import Folder
from gadfly_core.gate.lock import UPDATE
from gadfly_core.gate.locking import write_first_lock
from gadfly_core.gate.others import others_report
from gadfly_core.project import Project
from gadfly_core.search.result import SweepResult
from gadfly_core.search.sweeping import Sweep, estimate


def command(
    *,
    flags: ProjectOptions,
    calls: str | None = options.CALLS,
    show: bool = flag("--show", "Print the first request, and make no call."),
    exhaustive: bool = flag(
        "--exhaustive", "Also cut each line alone, and seek exceptions in every case."
    ),
    out: Path | None = flag("--out -o DIR", "For the records. Default: a new one in gadfly-runs/."),
    resume: bool = flag("--resume", "Go on with --out, or else with the latest sweep."),
    pool: PoolOptions,
    detail: bool = options.DETAIL,
    as_json: bool = options.JSON,
) -> int:
    """Find the lines that each case's answer rests on, and confirm them on fresh calls.

    \b
    Example:
      gadfly sweep --spend 2    # with a gadfly.toml
      gadfly sweep prompt.md --inputs cases.yaml --model ollama/granite4 --calls auto
    """
    project = flags.load(pool)
    say_notes(project)
    if show:
        request = project.request(output_tokens=pool.output_tokens, config=pool.config)
        terminal.show_json(request, indent=None if as_json else 2)
        return 0
    if not pool.has_budget(calls):
        from gadfly_coord.estimate import show_sweep_estimate

        show_sweep_estimate(project, exhaustive, pool, as_json)
        return 0
    folder = Folder(out or (latest_path("-sweep") if resume else None), resume)
    with open_session(project, pool, calls, folder, "--out") as session:
        whole, executor, name = session.whole, session.executor, project.document.name
        session.limit_auto(estimate(whole, exhaustive).budget)
        sweep = Sweep(whole, executor, folder.kept, name=name, exhaustive=exhaustive)
        with session.calling(sweep):
            result = folder.finished(whole, name, exhaustive) or sweep.run()
            swept = executor.account.made
            notes = _guard(result, session, project, folder)
        gate = _gate_command(project, pool, folder)
        if as_json:
            own = {"out": str(folder.path), "made": executor.account.made, "gate": gate}
            session.show_json(result.as_dict() | own)
        else:
            terminal.show(sweep_text(result, Layout.of(sys.stdout, detail)))
        parts = _parts(result, executor.account.made, executor.account.made - swept)
        session.say_account(f"{parts}. Report: {folder.page}", result.openings)
        terminal.say_lines(notes)
        status = session.end(result.stopped)
    if gate:
        terminal.say_lines(["To check these answers after an edit to the document:", f"  {gate}"])
    return status


def _guard(result: SweepResult, session: Session, project: Project, folder: Folder) -> list[str]:
    """Write what will guard the answers: a project's lock, or the folder's frames. Gives notes."""
    executor, lock, notes, others = session.executor, project.lock_path, [], None
    if not (_is_as_filed(project) and (project.wants_lock or lock.exists())):
        others = others_report(result, executor, folder.kept)
    if others and others.partial:
        notes.append(f"The cases with no line are not guarded yet. {session.how_to_resume()}")
    if project.wants_lock:
        gating = project.gating(update=True)
        if result.partial:
            notes.append(f"A whole sweep writes {lock}, which `check` needs.")
        elif write_first_lock(result, session.whole, executor, folder.kept.probes, gating):
            notes.append(f"Wrote {lock}: commit it.")
        else:
            notes.append(f"The lock could not be written. Make it with `{UPDATE}`.")
    folder.conclude(result, others, session.how_to_resume())
    return notes


def _is_as_filed(project: Project) -> bool:
    """Whether the project file alone says what was swept."""
    return project.file is not None and project.keys == Project.load(project.file).keys


def _gate_command(project: Project, pool: PoolOptions, folder: Folder) -> str | None:
    """What checks these answers later. None if there is nothing to hold them to yet."""
    if _is_as_filed(project):
        config = ["--config", str(pool.config)] * bool(pool.config)
        return command_for(project, "check", *config) if project.lock_path.exists() else None
    words = ["run", str(folder.frames), "--expect", str(folder.expected), "--calls", "auto"]
    again = shlex.join([terminal.program(), *words, *run_flags(project, pool)])
    return again if folder.expected.stat().st_size else None


def _parts(result: SweepResult, made: int, guarding: int) -> str:
    """What the calls were for, with those from before a resume."""
    total = result.search_calls + result.confirm_calls + result.grader_calls + guarding
    said = f", of {total:,} so far" * (total > made)
    said += f": {result.search_calls:,} to search, {result.confirm_calls:,} to confirm"
    said += f", {result.grader_calls:,} to grade" * bool(result.grader_calls)
    return said + f", {guarding:,} to prepare later checks" * bool(guarding)
