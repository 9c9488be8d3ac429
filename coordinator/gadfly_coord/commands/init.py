"""`init`: write gadfly.toml, and say what to do next."""

from pathlib import Path

from gadfly_coord import options
from gadfly_coord.console import terminal
from gadfly_coord.console.flags import flag
from gadfly_coord.console.help import Section
from gadfly_coord.project_options import ProjectOptions, command_for
from gadfly_core._support.phrases import counted, listed
from gadfly_core.project.keys import FILE_NAME
from gadfly_core.project.starting import Started, init

_ESTIMATES = "says what it would cost and how to set a limit, with no call"
_WITH_NO_CASES = {"cover": _ESTIMATES, "cover --calls auto": "has a model write cases"}
_NEXT = {
    "sweep": _ESTIMATES,
    "sweep --calls auto": "finds the lines that each case rests on, and writes gadfly.lock",
    "check": "fails if a case's answer has changed: run it in CI",
}


def command(
    flags: ProjectOptions,
    force: bool = flag("--force", "Write over the files that init writes.", Section.OTHER),
    config: Path | None = options.CONFIG,
    as_json: bool = options.JSON,
) -> None:
    """Write gadfly.toml, so that the other commands need no flags. It makes no call.

    DOCUMENT may be a promptfooconfig.yaml. Its prompt, provider, tests and checks are carried over,
    and all that could not be is listed.

    \b
    Example:
      gadfly init prompt.md --inputs cases.yaml --model openai/gpt-6-luna
    """
    started = init(flags.file or FILE_NAME, force=force, config=config, **flags.keys())
    if as_json:
        written = list(map(str, started.written))
        terminal.show_json(
            {"written": written, "not_carried": started.left, "to_do": started.to_do}
        )
    else:
        terminal.show_lines(_lines(started))


def _lines(started: Started) -> list[str]:
    project = started.project
    lines = [f"Wrote {listed(list(map(str, started.written)), mark='')}."]
    if project.keys.keys() >= {"document", "inputs"}:
        lines[0] += f" The project has {counted(len(project.cases), 'case')}."
    for heading, items in (("Not carried over:", started.left), ("First:", started.to_do)):
        lines += ["", heading, *(f"  - {item}" for item in items)] if items else []
    steps = _NEXT if "inputs" in project.keys else _WITH_NO_CASES
    commands = {command_for(project, *step.split()): does for step, does in steps.items()}
    width = max(map(len, commands))
    return [*lines, "", "Next:", *(f"  {one:{width}}  # {does}" for one, does in commands.items())]
