"""`--help`: commands and flags in sections, the everyday ones first."""

from collections import defaultdict
from collections.abc import Iterable
from enum import StrEnum
from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption


class Section(StrEnum):
    """In the order of the page."""

    EVERYDAY = "Everyday commands"
    FRAMES = "Commands for frames, which state a claim by hand"
    ARGUMENTS = "Arguments"
    BUDGET = "Budget"
    OWN = "Options"
    APP = "Your app"
    OUTPUT = "Output"
    JUDGING = "Judging replies"
    READING = "Reading the files"
    CHOOSING = "Which calls to make"
    CHANGING = "Changing the frames"
    PACE = "Pace and limits"
    LABELS = "A question with fixed answers, in place of your app's"
    OTHER = "Other"


class GroupedCommand(TyperCommand):
    """The parser's types, ranges and defaults are left out: each flag's help says what matters."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = (one.metavar or "" for one in self.params if isinstance(one, TyperArgument))
        return [*arguments, "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        _write(formatter, _parameter_rows(self.get_params(ctx)))


class Program(TyperGroup):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["COMMAND", "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        commands = [
            (one.rich_help_panel, name, one.short_help)
            for name, one in self.commands.items()
            if isinstance(one, GroupedCommand)
        ]
        _write(formatter, [*commands, *_parameter_rows(self.get_params(ctx))])


Row = tuple[str | None, str, str | None]  # its section, what is typed, and what that does


def _parameter_rows(parameters: Iterable[object]) -> Iterable[Row]:
    for one in parameters:
        if isinstance(one, TyperArgument):
            yield Section.ARGUMENTS, (one.metavar or "").strip("[]."), one.help
        elif isinstance(one, TyperOption):
            names = ", ".join(sorted(one.opts, key=len))
            yield one.rich_help_panel, f"{names} {one.metavar or ''}".strip(), one.help


def _write(formatter: Any, rows: Iterable[Row]) -> None:
    sections = defaultdict(list)
    for section, typed, meaning in rows:
        sections[section or Section.OTHER].append((typed, meaning))
    for section in filter(sections.get, Section):
        with formatter.section(section):
            formatter.write_dl(sections[section])
