"""What each line of a prompt is.

A prompt is Markdown only loosely: an indent does not make code, a line does not run on into the
item above it, and tags hide nothing. So a Markdown parser misreads it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from gadfly_core.documents.markup import TAG, markup_of
from gadfly_core.documents.prose import TextLine, ends_sentence, is_unfinished
from gadfly_core.frame.body import FIXED

# Kinds of line that are no span: a row of marks such as `---`, and what a cut must never cross.
DIVIDER, BORDER = "divider", "border"
TABLE_HEAD = "table-head"
PROSE = ("text", "item", "quote")

_SURE_MARKER = r"(?:[-*+•‣◦▪●○■]|1[.)])[^\S\n]+|[•・][^\S\n]*"
_OTHER_MARKER = (
    r"(?:\d{1,3}(?:\.\d{1,3})*[.)]|[A-Za-z][.)]|[ivx]{2,4}[.)]|\(\w{1,3}\)|[\u2013—·→])[^\S\n]+"
    r"|(?:[\d一二三四五六七八九十]{1,3}[、\uff09]|\d{1,3}\uff0e(?!\d)|[①-⑳])[^\S\n]*"
)
LINE_START = re.compile(
    r"(?P<indent>(?:[^\S\n]|>(?![=\d]))*+)"
    rf"(?:(?P<heading>#{{1,6}}[^\S\n]+)|(?P<item>{_SURE_MARKER})|(?P<maybe>{_OTHER_MARKER}))?"
)
_SEGMENT = re.compile(r"[^\n\0]+|\0+")
_FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+)[ \t]*\n((?:#.*\n)*[\w-]+ ?[:=](?:.*\n)+?)\1[ \t]*$", re.M
)
_FIELD = re.compile(r"^\S.*(?:\n+(?:[ \t\]]|- ).*)*", re.MULTILINE)
_MARKS_ONLY = re.compile(r"[\s!-/:-@\[-`{-~—\u2500-\u259f]*+")
_TABLE_RULE = re.compile(r"(?=.*\|)[ \t>]*+\|?(?: *:?-+:? *\|?)++[ \t]*$", re.MULTILINE)
_UNDERLINE = re.compile(r"[ \t]*\n[ \t]*(?:={3,}|-{3,})[ \t]*$", re.MULTILINE)
_BLOCK_TAGS = re.compile(r"(?:\{%(?:(?!%\}).)*+%\}\s*)+", re.DOTALL)
_ALONE = re.compile(r"\{\{?[^{}]+\}\}?|<!--.*-->|\{#.*#\}", re.DOTALL)
_BRACKETS = re.compile(r"^[ \t]*([}\]])|([{\[])[ \t]*$", re.MULTILINE)
_MOST_DATA_LINES = 60


@dataclass(slots=True)
class SourceLine:
    """A line's words, as offsets. Its indent and bullet start at `lead`.

    It may be a block of several lines, such as code, or the part of a line between two tags.
    """

    kind: str
    lead: int
    start: int
    end: int
    indent: int = 0


class Outline:
    """A text's lines, and `masked`: the text with letters in place of all that must stay whole."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.masked, self._fences = markup_of(text)
        self._data = _data_blocks(self.masked)

    def __iter__(self) -> Iterator[SourceLine]:
        at = 0
        if front := _FRONT_MATTER.match(self.text):
            for field in _FIELD.finditer(self.text, *front.span(2)):
                start = field.start()
                yield SourceLine("field", start, start, start + len(field[0].rstrip()))
            at = front.end()
            yield SourceLine(BORDER, at, at, at)
        above, list_indent = None, None
        while found := _SEGMENT.search(self.masked, at):
            line = self._line(*found.span(), above, list_indent)
            at = max(found.end(), line.end) if line else found.end()
            if line and line.kind == "item":
                list_indent = line.indent
            elif not (line and self.is_next(above, line)):
                list_indent = None
            if above := line:
                yield line

    def is_next(self, above: SourceLine | None, line: SourceLine) -> bool:
        """Whether only one line end is between the two."""
        return above is not None and self.text[above.end : line.lead].lstrip(" \t\r\xa0") == "\n"

    def as_text(self, line: SourceLine) -> TextLine:
        return TextLine(self.text[line.start : line.end], line.start - line.lead)

    def _line(
        self, lead: int, end: int, above: SourceLine | None, list_indent: int | None
    ) -> SourceLine | None:
        if self.masked[lead] == "\0":
            return SourceLine(BORDER, lead, lead, end)
        end = lead + len(self.masked[lead:end].rstrip())
        found = LINE_START.match(self.masked, lead, end)
        if not found or found.end() == end:
            return None
        indent = len(found["indent"].expandtabs(4))
        line = SourceLine(
            "quote" if ">" in found["indent"] else "text", lead, found.end(), end, indent
        )
        if not self.is_next(above, line):
            above = None
        if found["maybe"] and list_indent is None and self._is_unfinished(above):
            line.start = found.end("indent")  # as in "until the\n3. of May"
        elif found["item"] or found["maybe"]:
            line.kind = "item"
        elif found["heading"]:
            line.kind = "heading"
        line.kind, line.end = self._block(line, above) or (line.kind, end)
        return line

    def _is_unfinished(self, line: SourceLine | None) -> bool:
        return line is not None and line.kind in PROSE and is_unfinished(self.as_text(line))

    def _block(self, line: SourceLine, above: SourceLine | None) -> tuple[str, int] | None:
        """The kind and the end of a line that is not prose."""
        words, end = self.text[line.start : line.end], line.end
        if code_end := self._fences.get(line.start) or self._data.get(end):
            return "code", code_end
        if _BLOCK_TAGS.fullmatch(words):
            return FIXED, end
        if (words[0] == "<" and TAG.fullmatch(words) and "=" not in words) or words[:3] == "```":
            return BORDER, end
        if _MARKS_ONLY.fullmatch(words):
            return DIVIDER, end
        if line.kind not in ("text", "quote"):
            return None
        if "|" in words:
            if rule := _TABLE_RULE.match(
                self.text, self.text.find("\n", end) + 1 or len(self.text)
            ):
                return TABLE_HEAD, rule.start() + len(rule[0].rstrip())
            if words[0] == "|" or (above and above.kind in (TABLE_HEAD, "row")):
                return "row", end
        if not (above or ends_sentence(words)) and (under := _UNDERLINE.match(self.text, end)):
            return "heading", end + len(under[0].rstrip())
        return ("slot", end) if _ALONE.fullmatch(words) and not self._is_unfinished(above) else None


def _data_blocks(masked: str) -> dict[int, int]:
    """For a short block of JSON with no fence, from the end of its first line to its end."""
    blocks, opened = {}, []
    for found in _BRACKETS.finditer(masked):
        if found[2]:
            opened.append(found.end(2))
        elif opened and found.end() - (start := opened.pop()) < 200 * _MOST_DATA_LINES:
            end = start + len(masked[start : found.end()] + _rest_of_line(masked, found.end()))
            if masked.count("\n", start, end) < _MOST_DATA_LINES and "\0" not in masked[start:end]:
                blocks[start] = end
    return blocks


def _rest_of_line(masked: str, at: int) -> str:
    rest = _SEGMENT.match(masked, at)
    return rest[0].rstrip().rstrip("\0") if rest else ""
