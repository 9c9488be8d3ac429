"""Lines for a terminal. All text is made safe here, and only here is it given colour."""

import os
import shutil
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TextIO
from unicodedata import combining, east_asian_width

from gadfly_coord.console.terminal import is_terminal, safe

BOLD, DIM, RED, GREEN, YELLOW, BLUE, MAGENTA = "1", "2", "31", "32", "33", "34", "35"
_GAP = "  "
_LEAST_ROOM = 30
_WIDEST_COLUMN = 48  # a longer cell pushes its own line out, not everyone's


class Styled(NamedTuple):
    text: str
    style: str = ""


Piece = Styled | str


@dataclass(frozen=True)
class Layout:
    """With `detail`, no long list is cut short."""

    colour: bool = False
    width: int = 100
    detail: bool = False

    @staticmethod
    def of(stream: TextIO, detail: bool = False) -> "Layout":
        colour = is_terminal(stream) and not os.environ.get("NO_COLOR")
        return Layout(colour, shutil.get_terminal_size((100, 24)).columns, detail)

    def line(self, *pieces: Piece) -> str:
        return "".join(map(self._painted, pieces)).rstrip(" ")

    def paragraph(self, text: str, lead: str = "", style: str = "") -> Iterator[str]:
        """Wrapped to the width, hanging from `lead`."""
        room = self._room(lead)
        parts = textwrap.wrap(safe(text), room, break_long_words=False, break_on_hyphens=False)
        for at, part in enumerate(parts):
            yield self.line(" " * len(lead) if at else lead, Styled(part, style))

    def clipped(self, text: str, lead: str) -> str:
        """As much of the text as fits on a line after `lead`."""
        return clipped(text, self._room(lead))

    def warnings(self, texts: Iterable[str]) -> list[str]:
        return [line for text in texts for line in self.paragraph(text, style=YELLOW)]

    def table(self, rows: Sequence[Sequence[Piece]], indent: str = _GAP) -> Iterator[str]:
        widths = _widths(rows)
        for row in rows:
            padded = [
                self._painted(cell) + " " * (width - _width(cell))
                for cell, width in zip(row, widths, strict=False)
            ]
            yield (indent + _GAP.join(padded)).rstrip(" ")

    def folded_table(self, rows: Sequence[Sequence[Piece]], fixed: int) -> Iterator[str]:
        """A table in as many parts as the width needs, each led by the `fixed` first columns."""
        widths = [width + len(_GAP) for width in _widths(rows)]
        room, start = self.width - sum(widths[:fixed]), fixed
        for end in range(fixed + 1, len(widths) + 1):
            if end == len(widths) or sum(widths[start : end + 1]) > room:
                yield from self.table([[*row[:fixed], *row[start:end]] for row in rows])
                yield ""
                start = end

    def fits(self, rows: Sequence[Sequence[Piece]], fixed: int) -> bool:
        """Whether every part of the folded table would be within the width."""
        widths = [width + len(_GAP) for width in _widths(rows)]
        return sum(widths[:fixed]) + max(widths[fixed:]) <= self.width

    def _room(self, lead: str) -> int:
        return max(self.width - len(lead), _LEAST_ROOM)

    def _painted(self, piece: Piece) -> str:
        if isinstance(piece, str):
            return safe(piece)
        text = safe(piece.text)
        return f"\x1b[{piece.style}m{text}\x1b[0m" if self.colour and piece.style and text else text


def blocks(*parts: Iterable[str]) -> str:
    """Those that have any lines, with a blank line between them."""
    return "\n\n".join(filter(None, map("\n".join, parts))) + "\n"


def clipped(text: str, most: int) -> str:
    """On one line, and no longer than `most`."""
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most - 3]}..."


def _widths(rows: Sequence[Sequence[Piece]]) -> list[int]:
    return [
        min(max(_width(row[at]) for row in rows if at < len(row)), _WIDEST_COLUMN)
        for at in range(max(map(len, rows), default=0))
    ]


def _width(piece: Piece) -> int:
    text = safe(piece if isinstance(piece, str) else piece.text)
    if text.isascii():
        return len(text)
    return sum(0 if combining(char) else 1 + (east_asian_width(char) in "WF") for char in text)
