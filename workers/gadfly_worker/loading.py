"""Importing a battery of the user's own, from the current folder."""

import os
import sys
import traceback
from functools import reduce
from importlib import import_module

from gadfly_core.batteries.checking import require_battery
from gadfly_core.errors import BatteryError, GadflyError, notes_of
from gadfly_core.types import Battery

_OLD_PACKAGE = "midwife"


def load_battery(spec: str) -> Battery:
    """An instance of `module:Class`."""
    module, _, attribute = spec.partition(":")
    if not all(part.isidentifier() for part in (*module.split("."), *attribute.split("."))):
        raise BatteryError(
            f"--battery {spec}: is not module:Class",
            "For the class Reader in the file my/reader.py, write my.reader:Reader.",
        )
    sys.path.insert(0, os.getcwd())
    try:
        found = reduce(getattr, attribute.split("."), import_module(module))
        return require_battery(found() if isinstance(found, type) else found)
    except (Exception, SystemExit) as error:
        fault, notes = explained(error)
        missing = (isinstance(error, ModuleNotFoundError) and error.name) or ""
        if missing.partition(".")[0] == _OLD_PACKAGE:
            notes.append(f"It is written for `{_OLD_PACKAGE}`. Import from `gadfly_core` instead.")
        elif missing and f"{module}.".startswith(f"{missing}."):
            notes.append(f"Modules are imported from the current folder, {os.getcwd()}.")
        raise BatteryError(f"--battery {spec}: {fault}", *notes) from None


def explained(error: BaseException) -> tuple[str, list[str]]:
    """A fault and its notes. For an error that is not Gadfly's, they say where it was raised."""
    if isinstance(error, GadflyError):
        return str(error), notes_of(error)
    places = [
        f"Raised in {place.filename}, line {place.lineno}: {place.line}"
        for place in traceback.extract_tb(error.__traceback__)[1:]
        if "importlib" not in place.filename
    ]
    return f"{type(error).__name__}: {error}", [*places[-1:], *notes_of(error)]
