"""The files that flags such as `--html` name. `-` is standard output."""

from collections.abc import Mapping
from pathlib import Path

from gadfly_coord.console import terminal
from gadfly_core.errors import UsageError


def require_writable(outputs: Mapping[str, Path], *in_use: Path | None) -> None:
    """Refuse now a file, by its flag, that could not be written later or is already `in_use`."""
    for flag, path in outputs.items():
        if str(path) == "-":
            continue
        if any(other and other.resolve() == path.resolve() for other in in_use):
            raise UsageError(f"{flag} {path} would write over a file in use", "Name another file.")
        in_use += (path,)
        path.parent.mkdir(parents=True, exist_ok=True)
        existed = path.exists()
        path.open("a").close()
        if not existed:
            path.unlink()


def write_output(path: Path, text: str) -> None:
    if str(path) == "-":
        terminal.show(text)
    else:
        path.write_text(text, encoding="utf-8", errors="backslashreplace")
        terminal.say_lines([f"Wrote {path}."])
