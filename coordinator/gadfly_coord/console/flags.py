"""Declaring a flag: as the default of a command's parameter, or of a field in a group of flags."""

from collections.abc import Callable
from dataclasses import field, fields, is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any

from typer import Argument, Option

from gadfly_coord.console.help import Section


def flag(
    typed: str, help: str, section: Section = Section.OWN, default: object = None, **limits: Any
) -> Any:
    """`typed` is such as "--out -o FILE". A flag with no value is a switch, and is off."""
    names = typed.split()
    value = None if names[-1].startswith("-") else names.pop()
    default = default if value else False
    option = Option(default, *names, metavar=value, help=help, rich_help_panel=section, **limits)
    return field(default=default, metadata={"typer": option})


def argument(typed: str, help: str) -> Any:
    """One in brackets, such as "[DOCUMENT]...", may be left out."""
    default = None if typed.startswith("[") else ...
    return field(default=None, metadata={"typer": Argument(default, metavar=typed, help=help)})


def for_typer(command: Callable[..., object]) -> Callable[..., object]:
    """The command with a parameter for each flag. One that is a dataclass is a group of flags."""
    groups: dict[str, Any] = {}
    flags = []
    for one in signature(command).parameters.values():
        if is_dataclass(one.annotation):
            groups[one.name] = one.annotation
            flags += [(own.name, own.type, own) for own in fields(one.annotation)]
        else:
            flags.append((one.name, one.annotation, one.default))

    @wraps(command)
    def grouping(**given: Any) -> object:
        for name, group in groups.items():
            given[name] = group(**{own.name: given.pop(own.name) for own in fields(group)})
        return command(**given)

    grouping.__annotations__ = {name: kind for name, kind, _ in flags}
    grouping.__signature__ = Signature(  # type: ignore[attr-defined]
        [
            Parameter(name, Parameter.KEYWORD_ONLY, default=own.metadata["typer"], annotation=kind)
            for name, kind, own in flags
        ]
    )
    return grouping
