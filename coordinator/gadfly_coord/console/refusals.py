"""Telling the user what was refused, as text or as JSON."""

import sys
from collections.abc import Iterable, Sequence

from gadfly_coord.console.terminal import say_lines, show_json
from gadfly_core.errors import BatteryError, fault_of, notes_of

FILE_STATUS, NOT_MET = 7, 8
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
        say_lines([f"error: {message}", *(f"  {note}" for note in notes)])
    return status


def battery_errors(refusals: Iterable[tuple[str, str, Sequence[str]]]) -> list[Exception]:
    """From each frame's name, fault and notes. Frames with one fault get one error."""
    names: dict[tuple[str, ...], list[str]] = {}
    for name, fault, notes in refusals:
        names.setdefault((fault, *notes), []).append(name)
    return [
        BatteryError(f"{first}{f' and {len(rest):,} more' if rest else ''}: {fault}", *notes)
        for (fault, *notes), (first, *rest) in names.items()
    ]
