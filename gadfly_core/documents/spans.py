"""A document as spans: pieces that can be cut, each with a readable id and its true line."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice, repeat
from os import PathLike
from typing import Any, NamedTuple

from gadfly_core._support import limits
from gadfly_core._support.text import with_newlines
from gadfly_core.documents.grains import GRAINS, SpanRun, runs_of
from gadfly_core.errors import UsageError, brief, suggestion
from gadfly_core.frame.app import PASSAGE
from gadfly_core.frame.body import Body, Span

_ID_WORDS, _ID_CHARACTERS = 5, 40
_WORD = re.compile(r"[^\W_]+")
_LINE_END = re.compile(r"[^\S\n]*(?:\n|\Z)")
_BLANK_LINES = re.compile(r"\n(?:[ \t]*\n)+")

Passages = str | Sequence[str] | Mapping[str, str]


@dataclass(frozen=True)
class Document:
    """A text as spans. `source` says where it lives, as a frame keeps that."""

    grain: str
    body: Body
    name: str = "the document"
    source: Mapping[str, Any] | None = None

    @property
    def spans(self) -> tuple[Span, ...]:
        return self.body.spans

    @property
    def end(self) -> str | None:
        return self.body.end

    @property
    def text(self) -> str:
        return self.body.text_without(())

    def with_parts(self, parts: Sequence[Span]) -> "Document":
        """With the spans of tools and passages after its own. Their ids are made readable."""
        if len(self.spans) + len(parts) > limits.SPANS:
            raise UsageError(
                f"the lines and passages are over the limit of {limits.SPANS:,}", "Split the cases."
            )
        ids = readable_ids((span.id for span in parts), self.body.places)
        named = [replace(span, id=name) for span, name in zip(parts, ids, strict=True)]
        return (
            replace(self, body=Body([*self.exact_spans, *named], self.end or "")) if parts else self
        )

    @property
    def exact_spans(self) -> Sequence[Span]:
        """Its spans, with the line break between each two if it is a list of passages."""
        if self.end is not None:
            return self.spans
        return [replace(span, gap="\n" if at else None) for at, span in enumerate(self.spans)]

    def without(self, ids: Collection[str]) -> str:
        """The text as a person would shorten it: blank lines do not pile up where spans were."""
        text, shorter = self.text, self.body.text_without(ids)
        most = max((gap.count("\n") for gap in _BLANK_LINES.findall(text)), default=2)
        shorter = _BLANK_LINES.sub(lambda gap: min(gap[0], "\n" * most, key=_breaks), shorter)
        head, tail = len(text) - len(text.lstrip("\n")), len(text) - len(text.rstrip("\n"))
        return shorter and "\n" * head + shorter.strip("\n") + "\n" * tail


class SourceText(NamedTuple):
    """A text, and the offset in it at which each of these lines of its file starts."""

    text: str
    file: str = ""
    lines: Mapping[int, int] | None = None


def document_of(source: Passages, grain: str = "line") -> Document:
    """A text is split at the grain. A list of passages, or a mapping by id, is taken as it is.

    Each of those has its place in the list, from 1, as its `line`.
    """
    if isinstance(source, str):
        return split(source, grain)
    if isinstance(source, PathLike):
        raise UsageError(f"the passages are a path, {source}", "Give its text: `path.read_text()`.")
    texts = list(source.values() if isinstance(source, Mapping) else source)
    for at, text in enumerate(texts):
        if not (isinstance(text, str) and text.strip()):
            raise UsageError(f"passages[{at}] is {brief(text)}", "Give each passage as text.")
    _check_count(len(texts))
    ids = source if isinstance(source, Mapping) else readable_ids(texts)
    return Document(PASSAGE, Body(map(Span, ids, texts, repeat(PASSAGE), count(1))))


def split(text: str, grain: str = "line") -> Document:
    """The spans of a prompt: Markdown, tagged, indented or plain."""
    return split_all([SourceText(with_newlines(text))], grain)


def split_all(parts: Sequence[SourceText], grain: str) -> Document:
    """One document of several texts, with a blank line between them."""
    if grain not in GRAINS:
        raise UsageError(f"{brief(grain)} is not a grain", suggestion(str(grain), GRAINS))
    runs = _runs_within_limit(parts, grain)
    placed = list(zip(parts, runs, strict=True))
    ids = readable_ids(part.text[a:b] for part, own in placed for one in own for a, b in one.spans)
    spans: list[Span] = []
    left = ""
    for at, (part, own) in enumerate(placed):
        if at:
            above = parts[at - 1].text
            left += "\n" * (2 - above.endswith("\n") - above.endswith("\n\n"))
        made, left = _spans(part, own, ids, left)
        spans += made
    name = ", ".join(dict.fromkeys(part.file for part in parts))
    return Document(grain, Body(spans, left), name or Document.name)


def check_length(text: str, name: str) -> None:
    """Refuse at once what would take long to split."""
    if max(text.count(mark) for mark in ("\n", ". ", "。")) > limits.LINES:
        raise UsageError(
            f"{name} is over the limit of {limits.LINES:,} lines or sentences",
            "Give only the text that the model is sent.",
        )


def readable_ids(texts: Iterable[str], taken: Iterable[str] = ()) -> Iterator[str]:
    """Each text's first words, such as `refunds-are-granted-within-30`. Repeats get a number."""
    used, repeats = set(taken), Counter[str]()
    for text in texts:
        if text.startswith("#"):  # a section is named by its heading alone
            text = text.partition("\n")[0]
        words = islice(_WORD.finditer(text), _ID_WORDS)
        stem = "-".join([word[0] for word in words]).lower()[:_ID_CHARACTERS].rstrip("-") or "span"
        name = stem
        while name in used:
            repeats[stem] += 1
            name = f"{stem}-{repeats[stem] + 1}"
        used.add(name)
        yield name


def _runs_within_limit(parts: Sequence[SourceText], grain: str) -> list[list[SpanRun]]:
    runs: list[list[SpanRun]] = []
    total = 0
    for part in parts:
        check_length(part.text, part.file or "the document")
        runs.append([])
        for run in runs_of(part.text, grain):
            runs[-1].append(run)
            _check_count(total := total + len(run.spans))
        _check_count(len(runs[-1]), part.file)
    return runs


def _spans(
    part: SourceText, runs: Sequence[SpanRun], ids: Iterator[str], left: str
) -> tuple[list[Span], str]:
    """The spans, with `left` before the first, and what is left after the last."""
    text, spans, done = part.text, [], 0
    lines = part.lines or dict(enumerate([0, *(end.end() for end in re.finditer("\n", text))], 1))
    numbers, offsets = list(lines), list(lines.values())
    for run, depth in zip(runs, _depths(runs), strict=True):
        lead, tail = _edges(text, run)
        for at, (start, end) in enumerate(run.spans):
            spans.append(
                Span(
                    next(ids),
                    text[start:end],
                    run.kind,
                    numbers[bisect_right(offsets, start) - 1],
                    part.file,
                    before="" if at else left + text[done:lead],
                    open="" if at else text[lead:start],
                    gap=text[run.spans[at - 1][1] : start] if at else None,
                    close=text[end:tail] if at == len(run.spans) - 1 else "",
                    depth=depth,
                )
            )
        done, left = tail, ""
    return spans, text[done:]


def _edges(text: str, run: SpanRun) -> tuple[int, int]:
    """A run takes its indent and line end along only if it shares neither line with a tag."""
    start, end = run.spans[0][0], run.spans[-1][1]
    line_end = _LINE_END.match(text, end)
    if line_end and (run.lead == 0 or text[run.lead - 1] == "\n"):
        return run.lead, line_end.end()
    return start - len(text[run.lead : start].lstrip()), end


def _depths(runs: Sequence[SpanRun]) -> Iterator[int]:
    """For each run, how many items it is nested in."""
    indents: list[int] = []
    for run in runs:
        while indents and indents[-1] >= run.indent:
            indents.pop()
        yield len(indents)
        if run.kind == "item":
            indents.append(run.indent)


def _breaks(text: str) -> int:
    return text.count("\n")


def _check_count(spans: int, name: str = "") -> None:
    if not spans:
        raise UsageError(
            f"{name or 'the document'} is empty", "Give the text that the model reads."
        )
    if spans > limits.SPANS:
        raise UsageError(
            f"the document is over the limit of {limits.SPANS:,} lines or sentences",
            "Use a coarser grain, such as paragraph or section.",
        )
