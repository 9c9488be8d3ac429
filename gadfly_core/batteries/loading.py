"""Importing the user's own code: a battery, an app or a check."""

import os
import sys
import traceback
from collections.abc import Callable
from functools import reduce
from importlib import import_module
from typing import Any, TypeVar

from gadfly_core.batteries.checking import require_battery
from gadfly_core.calls.keys import without_keys
from gadfly_core.errors import BatteryError, GadflyError, brief, notes_of
from gadfly_core.types import Battery

_OLD_PACKAGE = "midwife"
_Made = TypeVar("_Made")


def load_battery(spec: str) -> Battery:
    """An instance of `module:Class`, from the current folder."""

    def instance(found: Any) -> Battery:
        return require_battery(found() if isinstance(found, type) else found)

    return _loaded(f"--battery {spec}", spec, "Class", os.getcwd(), instance)


def load_function(what: str, spec: str, folder: str) -> Callable[..., Any]:
    def function(found: Callable[..., Any]) -> Callable[..., Any]:
        if not callable(found):
            raise BatteryError(f"is {brief(found)}", "Name a function.")
        return found

    return _loaded(f"{what} {spec}", spec, "function", folder, function)


def _loaded(name: str, spec: str, form: str, folder: str, make: Callable[[Any], _Made]) -> _Made:
    module, _, attribute = spec.partition(":")
    if not all(part.isidentifier() for part in (*module.split("."), *attribute.split("."))):
        raise BatteryError(
            f"{name}: is not module:{form}",
            f"For a {form.lower()} NAME in the file my/reader.py, write my.reader:NAME.",
        )
    if folder not in sys.path:
        sys.path.insert(0, folder)
    try:
        return make(reduce(getattr, attribute.split("."), import_module(module)))
    except (Exception, SystemExit) as error:
        fault, notes = explained(error)
        missing = (isinstance(error, ModuleNotFoundError) and error.name) or ""
        if missing.partition(".")[0] == _OLD_PACKAGE:
            notes.append(f"It is written for `{_OLD_PACKAGE}`. Import from `gadfly_core` instead.")
        elif missing and f"{module}.".startswith(f"{missing}."):
            notes.append(f"Modules are imported from the folder {folder}.")
        raise BatteryError(f"{name}: {fault}", *notes) from None


def explained(error: BaseException) -> tuple[str, list[str]]:
    """A fault and its notes. For an error that is not Gadfly's, they say where it was raised."""
    if isinstance(error, GadflyError):
        return str(error), notes_of(error)
    places = [
        f"Raised in {place.filename}, line {place.lineno}: {place.line}"
        for place in traceback.extract_tb(error.__traceback__)[1:]
        if "importlib" not in place.filename
    ]
    fault, *notes = f"{type(error).__name__}: {error}", *places[-1:], *notes_of(error)
    return without_keys(fault), list(map(without_keys, notes))
