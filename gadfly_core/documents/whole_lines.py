"""Setting a body that is not exact beside a document. Its spans are whole lines, as written."""

import re
from collections.abc import Sequence
from dataclasses import replace

from gadfly_core.documents.spans import Document
from gadfly_core.frame import Body, Span

_LINE = re.compile(r"^([ \t]*)(\S.*)(\n?)", re.MULTILINE)


def text_of(spans: Sequence[Span], grain: str) -> str:
    """The document that they were split from."""
    return "".join(span.text + _end(span, grain) for span in spans[:-1]) + spans[-1].text


def numbered(spans: Sequence[Span], grain: str) -> list[Span]:
    """Each with its line."""
    result, line = [], 1
    for span in spans:
        blank = span.text.count("\n", 0, len(span.text) - len(span.text.lstrip()))
        result.append(replace(span, line=line + blank))
        line += (span.text + _end(span, grain)).count("\n")
    return result


def with_structure(document: Document) -> Document:
    """With each line of tags or marks as a span too, since such a body may test one."""
    spans: list[Span] = []

    def lifted(between: str, file: str) -> str:
        done = 0
        for found in _LINE.finditer(between):
            before, (margin, marks, end) = between[done : found.start()], found.groups()
            start = spans[-1].last_line + spans[-1].close.count("\n") if spans else 1
            line, done = start + before.count("\n"), found.end()
            spans.append(
                Span(f" {len(spans)}", marks, "text", line, file, before, margin, close=end)
            )
        return between[done:]

    for span in document.spans:
        spans.append(replace(span, before=lifted(span.before, span.file)))
    end = lifted(document.end or "", spans[-1].file)
    return replace(document, body=Body(spans, end))


def _end(span: Span, grain: str) -> str:
    return "" if grain == "sentence" and span.text[-1] in " \t。\uff01\uff1f" else "\n"
