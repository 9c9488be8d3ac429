"""Writing to the user: results on standard output, and messages on standard error."""

import os
import re
import shutil
import sys
from collections.abc import Iterable
from typing import TextIO

# Controls, line separators, the marks that reorder text, and halves of surrogate pairs.
_UNSAFE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_CLEAR_BELOW = "\r\x1b[J"


def safe(text: object) -> str:
    """The text on one line, with whatever a terminal would obey written as an escape."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def safe_lines(text: str) -> str:
    """As `safe`, but line breaks and tabs stay."""
    return _UNSAFE.sub(lambda found: found[0] if found[0] in "\n\t" else safe(found[0]), text)


def say(message: str) -> None:
    """A message, made safe."""
    _to_stderr(f"{_CLEAR_BELOW if is_terminal(sys.stderr) else ''}{safe_lines(message)}\n")


def say_lines(lines: Iterable[str]) -> None:
    """Messages of one line each, whatever users' text is in them."""
    if text := "\n".join(map(safe, lines)):
        say(text)


def show_transient(lines: list[str]) -> None:
    """Lines for a terminal, with the cursor left above them, so the next text replaces them."""
    columns, rows = shutil.get_terminal_size()
    shown = [f"{line[: columns - 1]}\n" for line in lines[: rows - 1]]
    _to_stderr(_CLEAR_BELOW + "".join(shown) + (f"\x1b[{len(shown)}A" if shown else ""))


def _to_stderr(text: str) -> None:
    try:
        print(text, end="", file=sys.stderr, flush=True)
    except OSError:  # losing standard error must not end a run
        silence(sys.stderr)


def show(text: str, stream: TextIO | None = None) -> None:
    """A result, as it is: the caller has made users' text `safe`."""
    print(text.removesuffix("\n"), file=stream or sys.stdout, flush=True)


def show_lines(lines: Iterable[str]) -> None:
    show("\n".join(map(safe, lines)))


def show_json(value: object, stream: TextIO | None = None, indent: int | None = None) -> None:
    """In ASCII, which every terminal and shell passes on unchanged."""
    import json

    (stream or sys.stdout).write(json.dumps(value, indent=indent) + "\n")


def silence(stream: TextIO) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def program() -> str:
    """The name that this program was started by."""
    return os.path.basename(sys.argv[0])
