"""A text's lines as runs of spans, at each grain."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from gadfly_core.documents.outline import (
    BORDER,
    DIVIDER,
    PROSE,
    TABLE_HEAD,
    Outline,
    SourceLine,
)
from gadfly_core.documents.prose import ends_sentence, is_full, is_numbered, sentences, wrapped
from gadfly_core.frame.body import FIXED

GRAINS = ("line", "sentence", "paragraph", "section")


@dataclass(slots=True)
class SpanRun:
    """The spans that share one indent or bullet, which starts at `lead`. Each is two offsets."""

    kind: str
    lead: int
    indent: int
    spans: list[tuple[int, int]]


def runs_of(text: str, grain: str) -> Iterator[SpanRun]:
    outline = Outline(text)
    if grain in ("paragraph", "section"):
        yield from _coarse(outline, grain)
        return
    for lines in _grouped(outline, _is_in_paragraph):
        first = lines[0]
        if first.kind in PROSE:
            yield from _prose(outline, lines, grain)
        elif first.kind not in (BORDER, DIVIDER):
            kind = {TABLE_HEAD: FIXED, "slot": "text"}.get(first.kind, first.kind)
            yield SpanRun(kind, first.lead, first.indent, [(first.start, first.end)])


def _grouped(
    outline: Outline, belongs: Callable[[Outline, SourceLine, SourceLine], bool]
) -> Iterator[list[SourceLine]]:
    group: list[SourceLine] = []
    for line in outline:
        if group and not belongs(outline, group[-1], line):
            yield group
            group = []
        group.append(line)
    if group:
        yield group


def _is_in_paragraph(outline: Outline, above: SourceLine, line: SourceLine) -> bool:
    goes_on = line.kind in ("text", "quote") and above.kind in (line.kind, "item")
    return goes_on and outline.is_next(above, line)


def _prose(outline: Outline, lines: list[SourceLine], grain: str) -> Iterator[SpanRun]:
    first = lines[0]
    thoughts, is_title = [[first]], False
    if len(lines) > 1:
        is_item = first.kind == "item" and lines[1].indent > first.indent
        texts = [outline.as_text(line) for line in lines]
        for line, is_wrapped in zip(lines[1:], wrapped(texts, is_item), strict=True):
            if not is_wrapped:
                thoughts.append([])
            thoughts[-1].append(line)
        is_short = not is_full(texts[0], texts[1], max(text.width for text in texts))
        is_title = is_short and len(thoughts[0]) == 1 and not ends_sentence(texts[0].words)
    if first.kind == "item":
        outside = (at for at, one in enumerate(thoughts) if at and one[0].indent <= first.indent)
        count = next(outside, len(thoughts))
        own, thoughts = thoughts[:count], thoughts[count:]
        if grain == "sentence" or is_numbered(outline.masked[first.start : own[-1][-1].end]):
            spans = [span for thought in own for span in _sentences(outline, thought)]
        elif is_title:  # each line under it is a rule
            spans = [(thought[0].start, thought[-1].end) for thought in own]
        else:
            spans = [(first.start, own[-1][-1].end)]
        yield SpanRun("item", first.lead, first.indent, spans)
    for thought in thoughts:
        first = thought[0]
        yield SpanRun(first.kind, first.lead, first.indent, _sentences(outline, thought))


def _sentences(outline: Outline, lines: Sequence[SourceLine]) -> list[tuple[int, int]]:
    masked, start = outline.masked, lines[0].start
    rest = (masked[b.start : b.end].rjust(b.end - a.end) for a, b in pairwise(lines))
    words = "".join([masked[start : lines[0].end], *rest])  # with no `>` from a quote's margin
    return [(start + begin, start + end) for begin, end in sentences(words)]


def _coarse(outline: Outline, grain: str) -> Iterator[SpanRun]:
    for lines in _grouped(outline, _is_in_section if grain == "section" else _is_in_block):
        if worded := [line for line in lines if line.kind not in (BORDER, DIVIDER)]:
            first = worded[0]
            kind = {TABLE_HEAD: "row", "slot": "text"}.get(first.kind, first.kind)
            if grain == "section" and kind != FIXED:
                kind = "section"
            lead, end = lines[0].lead, lines[-1].end
            yield SpanRun(kind, lead, 0, [(end - len(outline.text[lead:end].lstrip()), end)])


def _is_in_section(outline: Outline, above: SourceLine, line: SourceLine) -> bool:
    return line.kind != "heading" and not {above.kind, line.kind} & {BORDER, FIXED}


def _is_in_block(outline: Outline, above: SourceLine, line: SourceLine) -> bool:
    is_apart = {above.kind, line.kind} & {BORDER, FIXED, DIVIDER, "heading"}
    return not is_apart and outline.is_next(above, line)
