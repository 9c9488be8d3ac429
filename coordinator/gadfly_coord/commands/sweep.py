"""`sweep`."""

from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

from gadfly_coord import options
from gadfly_coord.console import terminal
from gadfly_coord.console.help import Section
from gadfly_coord.estimate import show_estimate
from gadfly_coord.options import PoolOptions, flag
from gadfly_coord.project_options import ProjectOptions, pool_for, run_flags, say_notes
from gadfly_coord.running import resuming_command
from gadfly_coord.store.sweep_folder import Folder
from gadfly_coord.sweeping import Commands, run_sweep
from gadfly_core.project import Project
from gadfly_core.search.sweeping import estimate

Calls = Annotated[
    str | None,
    flag("--calls", "N|auto", "The most calls. With no budget, print an estimate.", Section.BUDGET),
]
Show = Annotated[bool, flag("--show", None, "Print the first request, and make no call.")]
Out = Annotated[
    Path | None, flag("--out -o", "DIR", "The sweep's folder. Default: a new one in gadfly-runs/.")
]
Exhaustive = Annotated[
    bool, flag("--exhaustive", None, "Also cut each line alone, and seek exceptions in every case.")
]
Detail = Annotated[
    bool, flag("--detail", None, "Show every line and case, however many.", Section.OUTPUT)
]


def command(
    flags: ProjectOptions,
    calls: Calls = None,
    show: Show = False,
    exhaustive: Exhaustive = False,
    out: Out = None,
    resume: options.Resume = False,
    *,
    pool: PoolOptions,
    detail: Detail = False,
    as_json: options.Json = False,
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
        terminal.show_json(project.request(), indent=None if as_json else 2)
        return 0
    if calls is None and pool.spend is None:
        show_estimate(project.frame(), exhaustive, pool, as_json)
        return 0
    budget = pool.budget(calls)
    with closing(Folder(out, resume)) as folder, pool_for(project, pool, budget) as served:
        whole, executor = served
        if calls and calls.lower() == "auto":
            executor.ledger.budget = replace(budget, calls=estimate(whole, exhaustive).budget)
        again = partial(resuming_command, None if out else folder.path, executor.ledger)
        commands = Commands(
            again, run_flags(project, pool), project.lock_path, _check(project, pool)
        )
        name, wants_lock = project.document.name, project.wants_lock
        swept = run_sweep(executor, whole, folder, commands, exhaustive, name, wants_lock)
        swept.show(as_json, detail)
    return swept.status


def _check(project: Project, pool: PoolOptions) -> list[str]:
    """The words of `check`, if the project file alone says what was swept."""
    if project.file is None or project.keys != Project.load(project.file).keys:
        return []
    words = ["check", *["--project", str(project.file)] * (project.file != Path("gadfly.toml"))]
    return words + ["--config", str(pool.config)] * bool(pool.config)
