"""`run`."""

from contextlib import closing
from functools import partial
from pathlib import Path

from gadfly_coord import options
from gadfly_coord.console import signals
from gadfly_coord.console.flags import flag
from gadfly_coord.console.help import Section
from gadfly_coord.pool import open_pool
from gadfly_core.errors import UsageError
from gadfly_core.execution.code import Code


def command(
    *,
    frames: list[Path] = options.FRAMES,
    calls: str | None = flag(
        "--calls N|auto", "The most calls in all. auto is what the plan needs.", Section.BUDGET
    ),
    out: Path | None = flag(
        "--out -o PATH", "The records file. Default: a new one in gadfly-runs/."
    ),
    resume: bool = options.RESUME,
    kept: list[Path] | None = flag("--kept FILE", "Records already made. Repeatable."),
    retry_openings: bool = flag("--retry-openings", "With --kept: ask the failed calls again."),
    only: list[str] | None = flag(
        "--only TRIAL", "Ask only these trials. Repeatable, or with commas.", Section.CHOOSING
    ),
    settle: bool = flag("--settle", "Leave a trial once its answer is certain.", Section.CHOOSING),
    stop_unresolved: bool = flag(
        "--stop-unresolved", "Leave a case once nothing could resolve it.", Section.CHOOSING
    ),
    no_share: bool = flag("--no-share", "Have every frame make its own calls.", Section.CHOOSING),
    app: str | None = flag(
        "--app module:function", "The app, for frames that test one.", Section.APP
    ),
    program: str | None = flag("--command PROGRAM", "The app, if it is a program.", Section.APP),
    checks: list[str] | None = flag(
        "--python-check module:function", "Let cases run this check. Repeatable.", Section.APP
    ),
    project: Path | None = flag(
        "--project FILE", "Take the app, checks and battery that it names.", Section.APP
    ),
    changes: options.SuiteOptions,
    pool: options.PoolOptions,
    output: options.VerdictOptions,
) -> int:
    """Make the frames' calls, keep the records, and print the verdicts.

    \b
    Example:
      gadfly run examples/embedded --calls auto --out records.jsonl
    """
    if retry_openings and not kept:
        raise UsageError("--retry-openings needs --kept", "Use --kept OLD.jsonl --out NEW.jsonl.")
    if retry_openings and out and out.resolve() in (path.resolve() for path in kept or ()):
        raise UsageError("--retry-openings needs a new --out", "A record is never written over.")
    code = Code(app, program, checks or ())
    if project:
        from gadfly_coord.project_options import code_of

        code, pool = code_of(project, code, pool)
    with open_pool(pool, pool.budget(calls), code) as executor:
        # Imported only now, so that the workers start meanwhile.
        from gadfly_coord import running, verdicts
        from gadfly_coord.store.kept import count_kept
        from gadfly_coord.store.records_file import RecordsFile
        from gadfly_core.schedule import RunOptions

        suite = verdicts.suite_of(frames, changes, output.expect is not None, runs=True)
        outputs = verdicts.Outputs(suite, output, out, *(kept or ()))
        asked = RunOptions(running.trials_named(only, suite), settle, stop_unresolved, not no_share)
        with closing(RecordsFile(out, resume)) as file:
            run = running.Run(executor, file)
            with count_kept(file, kept or [], suite, retry_openings) as lines, signals.deferred():
                run.make_calls(suite, asked, lines)
        stopped = executor.account.stopped
        missed = outputs.give(partial(run.show, output), run.stream, stopped, run.how_to_resume())
    return executor.account.status or missed
