"""`run`."""

from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated

from gadfly_coord import options
from gadfly_coord.console import signals
from gadfly_coord.console.help import Section
from gadfly_coord.options import flag
from gadfly_coord.pool import open_pool
from gadfly_core.errors import UsageError
from gadfly_core.execution.code import Code

Calls = Annotated[
    str | None,
    flag(
        "--calls", "N|auto", "The most calls in all. auto is what the plan needs.", Section.BUDGET
    ),
]
Out = Annotated[
    Path | None, flag("--out -o", "PATH", "The records file. Default: a new one in gadfly-runs/.")
]
Kept = Annotated[list[Path] | None, flag("--kept", "FILE", "Records already made. Repeatable.")]
Retry = Annotated[bool, flag("--retry-openings", None, "With --kept: ask the failed calls again.")]
Only = Annotated[
    list[str] | None,
    flag("--only", "TRIAL", "Ask only these trials. Repeatable, or with commas.", Section.CHOOSING),
]
Settle = Annotated[
    bool, flag("--settle", None, "Leave a trial once its answer is certain.", Section.CHOOSING)
]
StopUnresolved = Annotated[
    bool,
    flag(
        "--stop-unresolved", None, "Leave a case once nothing could resolve it.", Section.CHOOSING
    ),
]
NoShare = Annotated[
    bool, flag("--no-share", None, "Have every frame make its own calls.", Section.CHOOSING)
]
App = Annotated[
    str | None, flag("--app", "module:function", "The app, for frames that test one.", Section.APP)
]
Command = Annotated[
    str | None, flag("--command", "PROGRAM", "The app, if it is a program.", Section.APP)
]
Checks = Annotated[
    list[str] | None,
    flag("--python-check", "module:function", "Let cases run this check. Repeatable.", Section.APP),
]
ProjectFile = Annotated[
    Path | None,
    flag("--project", "FILE", "Take the app, checks and battery that it names.", Section.APP),
]


def command(
    frames: options.Frames,
    calls: Calls = None,
    out: Out = None,
    resume: options.Resume = False,
    kept: Kept = None,
    retry_openings: Retry = False,
    only: Only = None,
    settle: Settle = False,
    stop_unresolved: StopUnresolved = False,
    no_share: NoShare = False,
    app: App = None,
    program: Command = None,
    checks: Checks = None,
    project: ProjectFile = None,
    *,
    changes: options.SuiteOptions,
    pool: options.PoolOptions,
    output: options.OutputOptions,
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
