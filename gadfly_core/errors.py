"""Refusals and warnings. A class names the thing to fix, and carries the exit status."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import islice
from typing import ClassVar, TypeVar

_Error = TypeVar("_Error", bound=BaseException)
_MOST_PROBLEMS = 50


class GadflyError(ValueError):
    """Something Gadfly refuses. The message is the fault, and the notes are the remedy."""

    status: ClassVar[int] = 2

    def __init__(self, message: str = "", *notes: str) -> None:
        super().__init__(message)
        noted(self, *notes)


class UsageError(GadflyError):
    """A flag, an argument or a setting cannot work."""

    status = 2


class FrameError(GadflyError):
    """A frame is malformed or contradicts itself."""

    status = 4


class RecordsError(GadflyError):
    """Records, or a report, are malformed or could not have come from the frame."""

    status = 5


class BatteryError(GadflyError):
    """A battery cannot be loaded, or will not serve a frame."""

    status = 6


class GadflyWarning(UserWarning):
    """A run kept its records but fell short of what was asked."""

    status: ClassVar[int] = 1


class OpeningWarning(GadflyWarning):
    """Some calls gave no label."""

    status = 1


class StoppedWarning(GadflyWarning):
    """The run ended with planned calls still to make."""

    status = 3


def noted(error: _Error, *notes: str) -> _Error:
    """Attach the non-empty notes to any exception, and return it."""
    for note in filter(None, notes):
        error.add_note(note)
    return error


def notes_of(error: BaseException) -> list[str]:
    return list(getattr(error, "__notes__", ()))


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


def one_line(value: object) -> bool:
    """True if the text has no line break and no other control character."""
    text = str(value)
    return text.isprintable() or not any(
        char < " " or "\x7f" <= char <= "\x9f" or char in "\u2028\u2029" for char in text
    )


def is_plain(value: object) -> bool:
    """True if the text can stand before ": " in a line of output without confusing it."""
    return one_line(value) and ": " not in str(value)


def plain(value: object) -> str:
    """The text itself if it is plain, otherwise its repr."""
    return str(value) if is_plain(value) else repr(value)


def quoted(values: Iterable[object], most: int = 12) -> str:
    """The reprs of the first few values, for a message."""
    listed = list(values)
    shown = ", ".join(map(brief, listed[:most]))
    return shown if len(listed) <= most else f"{shown} and {len(listed) - most:,} more"


def brief(value: object) -> str:
    """A repr short enough for a message."""
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:77]}..."


def place(path: Iterable[str | int], at: str = "") -> str:
    """A path as it reads in a message, such as `inputs[2].id`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{plain(step)[:80]}" for step in path)
    return (at + "".join(steps)).removeprefix(".") or "the top level"


def suggestion(given: str, known: Iterable[str]) -> str:
    """A note naming what a typo probably meant, or else the choices."""
    by_folded = {name.casefold(): name for name in known}
    if close := get_close_matches(given.casefold()[:100], islice(by_folded, 5_000), n=1):
        return f"Did you mean {by_folded[close[0]]!r}?"
    return f"Use one of {quoted(by_folded.values(), 24)}."
