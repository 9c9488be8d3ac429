"""Telling the user what was refused: every problem at once, as text or as JSON."""

import sys
from collections.abc import Iterable, Sequence

from gadfly_coord.console.terminal import safe, say, show_json
from gadfly_core.errors import BatteryError, noted, notes_of

FILE_STATUS = 7
_MOST_PROBLEMS = 50
SECTIONS = {2: "usage", 3: "stopped-early", 4: "frames", 5: "records", 6: "batteries", 7: "files"}


def refuse(error: Exception, as_json: bool) -> int:
    """Say it, and give the exit status."""
    status: int = getattr(error, "status", FILE_STATUS)
    message, notes = fault_of(error), notes_of(error)
    section = f"docs/troubleshooting.md#{SECTIONS[status]}"
    if as_json:
        refusal = {"type": type(error).__name__, "status": status, "message": message}
        show_json(refusal | {"notes": notes, "help": section}, sys.stderr)
    else:
        notes = [note for note in notes if note not in message]
        say("\n  ".join([f"error: {safe(message)}", *map(safe, notes)]))
    return status


def fault_of(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


def raise_together(errors: Sequence[Exception]) -> None:
    """One error, of the first one's class, with each fault and its remedy as notes."""
    if len(errors) == 1:
        raise errors[0]
    if errors:
        lines = [
            line
            for error in errors[:_MOST_PROBLEMS]
            for line in (fault_of(error), *(f"  {note}" for note in notes_of(error)))
        ]
        if len(errors) > _MOST_PROBLEMS:
            lines.append(f"... and {len(errors) - _MOST_PROBLEMS:,} more")
        raise noted(type(errors[0])(f"{len(errors):,} problems"), *lines)


def battery_errors(refusals: Iterable[tuple[str, str, Sequence[str]]]) -> list[Exception]:
    """From each frame's name, fault and notes. Frames with one fault get one error."""
    names: dict[tuple[str, ...], list[str]] = {}
    for name, fault, notes in refusals:
        names.setdefault((fault, *notes), []).append(name)
    return [
        BatteryError(f"{first}{f' and {len(rest):,} more' if rest else ''}: {fault}", *notes)
        for (fault, *notes), (first, *rest) in names.items()
    ]
