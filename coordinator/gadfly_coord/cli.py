"""`gadfly`: picks the command, and turns whatever ends it into an exit status."""

import gc
import sys
import traceback
from importlib import import_module
from importlib.util import find_spec

import typer

from gadfly_coord.console import signals, terminal
from gadfly_coord.console.flags import for_typer
from gadfly_coord.console.help import GroupedCommand, Program, Section
from gadfly_coord.console.refusals import refuse
from gadfly_core.errors import GadflyError, UsageError

# Each is the function `command` of the module of its name in `gadfly_coord.commands`.
_EVERYDAY = {
    "init": "Start a project: write gadfly.toml.",
    "sweep": "Find the lines of your prompt that each answer rests on.",
    "check": "Fail if an answer has changed since gadfly.lock, as in CI.",
    "cover": "Have a model write cases for the lines that none tests.",
    "trim": "Write the prompt less the lines that are not needed.",
}
COMMANDS = _EVERYDAY | {
    "draft": "Write frames from a document and its cases.",
    "check-frame": "Check frames, with no call.",
    "plan": "Show each frame's trials, and the calls they need.",
    "run": "Make the calls, keep the records, print the verdicts.",
    "report": "Print the verdicts from kept records, with no call.",
    "portfolio": "Count several reports side by side.",
    "schema": "Print the JSON Schema of a frame.",
}
_HELP = """Find out which lines of your prompt a model really follows, and keep it so.

\b
Example:
  gadfly init prompt.md --inputs cases.yaml --model openai/gpt-6-luna
  gadfly sweep --spend 2
  gadfly check
"""
_NOT_POSIX = "the command line needs Linux or macOS", "On Windows use WSL, or the library."
_BUG_STATUS, _PIPE_STATUS = 70, 141


def main() -> None:
    # A large run makes millions of objects and few cycles. The default would rescan them often.
    gc.set_threshold(200_000, 50, 100)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    if not find_spec("fcntl"):
        sys.exit(refuse(UsageError(*_NOT_POSIX), as_json="--json" in sys.argv))
    signals.install()
    try:
        try:
            status = _status_of(sys.argv[1:])
            sys.stdout.flush()
        finally:
            signals.uninstall()
    except signals.Interrupted as interrupted:
        status = interrupted.status
    except BrokenPipeError:
        terminal.silence(sys.stdout)
        status = _PIPE_STATUS
    except (GadflyError, OSError) as error:
        status = refuse(error, as_json="--json" in sys.argv)
        terminal.silence(sys.stdout)  # it may be what failed, and would fail again at exit
    except Exception:
        terminal.say(f"{traceback.format_exc()}This is a bug in Gadfly. Please report it.")
        status = _BUG_STATUS
    gc.freeze()  # so that exit does not scan it all once more
    sys.exit(128 + number if (number := signals.received()) else status)


def _status_of(arguments: list[str]) -> int:
    name = arguments[0] if arguments else ""
    program = typer.main.get_command(_app(name))
    try:
        # The parser empties the list that it is given.
        with program.make_context(terminal.program(), [*arguments] or ["--help"]) as context:
            return int(program.invoke(context) or 0)
    except typer.Exit as done:
        return done.exit_code if arguments else UsageError.status
    except typer.TyperException as error:
        helper = " ".join([terminal.program(), *([name] if name in COMMANDS else []), "--help"])
        meaning = getattr(getattr(error, "param", None), "help", None) or ""
        raise UsageError(error.format_message(), meaning, f"See `{helper}`.") from None


def _app(wanted: str) -> typer.Typer:
    """Only the wanted command is imported, so that none waits for another's libraries."""
    app = typer.Typer(
        cls=Program,
        help=_HELP,
        epilog="`gadfly COMMAND --help` lists a command's options.",
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )

    @app.callback()
    def options(
        version: bool = typer.Option(
            False, "--version", callback=_show_version, is_eager=True, help="Print the version."
        ),
    ) -> None: ...

    for name, summary in COMMANDS.items():
        module = f"gadfly_coord.commands.{name.replace('-', '_')}"
        function = import_module(module).command if name == wanted else lambda: None
        section = Section.EVERYDAY if name in _EVERYDAY else Section.FRAMES
        add = app.command(name, cls=GroupedCommand, short_help=summary, rich_help_panel=section)
        add(for_typer(function))
    return app


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        terminal.show(f"gadfly {version('gadfly')}")
        raise typer.Exit
