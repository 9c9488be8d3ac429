"""Requests, and a run's replies, packed for the page's script to show one at a time.

A thousand requests are nearly the same text. So the page holds each sentence once, and a text is
a few stretches of those.
"""

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import takewhile
from operator import eq

from markupsafe import Markup

from gadfly_coord.console.terminal import safe_lines
from gadfly_core.frame import Frame
from gadfly_core.interventions.rendering import request_as_dict
from gadfly_core.types import Prompt

# A heading and the text under it. None is the text of the input that the sheet is opened from.
Part = tuple[str, str | None]
_PIECE = re.compile(r"[^\n.。]*[.。]?\n*")
_FEW, _SHORT = 3, 200


class Sheets:
    """A sheet is a list of parts. Equal sheets have one number, as do equal texts."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._piece_at: dict[str, int] = {}
        self._texts: dict[tuple[int, ...], int] = {}
        self._sheets: dict[tuple[int | None, ...], int] = {}
        self._text = lru_cache(maxsize=256)(self._add_text)

    def add(self, parts: Iterable[Part]) -> int:
        sheet = tuple(None if text is None else self._text(text) for part in parts for text in part)
        return self._sheets.setdefault(sheet, len(self._sheets))

    def packed(self) -> Markup:
        """JSON that cannot end the element that holds it."""
        pieces = [safe_lines(piece.replace("\r\n", "\n")) for piece in self._pieces]
        tables = {"pieces": pieces, "texts": list(self._texts), "sheets": list(self._sheets)}
        text = json.dumps(tables, ensure_ascii=False, separators=(",", ":"))
        return Markup(text.replace("<", "\\u003c"))

    def _add_text(self, text: str) -> int:
        pieces, ends, done = _PIECE.findall(text)[:-1], list[int](), 0
        while done < len(pieces):
            piece, new = pieces[done], len(self._pieces)
            start = self._piece_at.setdefault(piece, new)
            length = sum(takewhile(bool, map(eq, _from(self._pieces, start), _from(pieces, done))))
            # A short repeat amid new text is written again, so that the stretch stays whole.
            if not length or (ends[-1:] == [new] and length < _FEW and len(piece) < _SHORT):
                self._pieces.append(piece)
                start, length = new, 1
            if ends and ends[-1] == start:
                ends[-1] += length
            else:
                ends += start, start + length
            done += length
        return self._texts.setdefault(tuple(ends), len(self._texts))


def _from(pieces: list[str], start: int) -> Iterator[str]:
    return map(pieces.__getitem__, range(start, len(pieces)))


def request_parts(frame: Frame, prompt: Prompt) -> Iterator[Part]:
    """An app's request, whole. With labels, what the battery is given to put its question with."""
    if not prompt.request:
        yield "question", f"{frame.instruction}\n({', '.join(frame.labels)})"
        yield from (("text", prompt.body), ("case", prompt.input))
        return
    request = request_as_dict(prompt.request)
    for message in request.pop("messages", ()):
        is_text = isinstance(message.get("content"), str)
        if is_text:
            yield message["role"], message["content"]
        said = ("role", "content") if is_text else ("role",)
        if rest := {key: value for key, value in message.items() if key not in said}:
            yield f"{message['role']}, as JSON", _as_json(rest)
    request |= {key: frame.battery[key] for key in ("model", "options") if frame.battery.get(key)}
    yield from (
        (key, one if isinstance(one, str) else _as_json(one)) for key, one in request.items()
    )


def _as_json(value: object) -> str:
    return _indented(json.dumps(value, ensure_ascii=False))


@lru_cache(maxsize=16)  # tools are long, and the same in most requests
def _indented(text: str) -> str:
    return json.dumps(json.loads(text), ensure_ascii=False, indent=2)
