"""A text split as Gadfly 0.1 split it, and a frame of that version rebuilt on it.

Stored records name their frame by its hash, so these rules can never change. They serve only to
recognise such records: nothing new is drafted by them.
"""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from gadfly_core.documents.matching import Pairing
from gadfly_core.documents.spans import readable_ids
from gadfly_core.errors import FrameError
from gadfly_core.frame import Body, Frame, Span, canonical

_MARKER = re.compile(r"\s*(?:[-*+>]\s+|#+\s+|\d{1,9}[.)]\s+)*")
_SENTENCE_END = re.compile(
    r"""(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\b[DM]r)(?<!\bMs)(?<!\bMrs)(?<!\bNo)(?<!\b[A-Z])"""
    r"""[.!?]["')\]*_\u201d\u2019]*[ \t]+(?=[^\sa-z])|[\u3002\uff01\uff1f](?=\S)"""
)
_CLOSED = re.compile(r"""[.!?:\u3002\uff01\uff1f]["')\]*_\u201d\u2019]*\s*$""")
_KINDS = {
    "blockquote_open": "quote",
    "list_item_open": "item",
    "heading_open": "heading",
    "table_open": "row",
    "fence": "code",
    "code_block": "code",
    "hr": "divider",
}
_LIKE, _REACH = 0.4, 20


@dataclass
class _Line:
    at: int
    text: str
    kind: str = "text"
    goes_on: bool = False  # with the item or block above it


def split(text: str, grain: str) -> Body:
    """Each span is whole lines or a sentence, with its bullet and the blank lines after it."""
    pieces = list(_pieces(text, grain))
    ids = readable_ids(_naming(text) for text, _ in pieces)
    return _body(Span(name, *piece) for name, piece in zip(ids, pieces, strict=True))


def rebuilt(frame: Frame, text: str) -> Frame | None:
    """What `--document` made of the frame and an edited text, if it made anything."""
    body, trials = _followed(frame.body, text, frame.head["grain"]), frame.interventions
    if len(trials.get("control", ())) == len(frame.spans):
        trials["control"] = list(body.places)
        if len(body) == len(frame.anchors):
            del trials["control"]
    if isinstance(sham := trials.get("sham"), dict):
        kinds = {span.kind for span in body}
        if left := {name: kind for name, kind in sham.pop("kind", {}).items() if kind in kinds}:
            sham["kind"] = left
    try:
        return frame.with_(body=body, interventions=trials)
    except FrameError:  # such as for an anchor that it took to be gone
        return None


@lru_cache(maxsize=1)  # a folder's frames all hold the same body
def _followed(old: Body, text: str, grain: str) -> Body:
    """A span that is found again keeps its id and its kind."""
    new = split(text, grain).spans
    was = {after: old.spans[before] for before, (after,) in _matched(old.spans, new).items()}
    ids = readable_ids(
        (_naming(one.text) for at, one in enumerate(new) if at not in was), old.places
    )
    return _body(
        replace(was[at], text=span.text) if at in was else replace(span, id=next(ids))
        for at, span in enumerate(new)
    )


def _body(spans: Iterable[Span]) -> Body:
    """Even the default kind was written out, and so is part of the hash."""
    written = [{"id": span.id, "text": span.text, "kind": span.kind} for span in spans]
    return Body.trusted(canonical({"spans": written}))


def _matched(old: Sequence[Span], new: Sequence[Span]) -> dict[int, list[int]]:
    words = [[_words(span.text) for span in side] for side in (old, new)]
    pairing = Pairing(*words)
    pairing.by_text_in_place()

    def likeness(*places: int) -> float:
        ours, theirs = (
            {word.strip(".,;:").lower() for word in side[at]}
            for side, at in zip(words, places, strict=True)
        )
        return 2 * len(ours & theirs) / max(len(ours) + len(theirs), 1)

    for olds, news in pairing.rewritten_stretches():
        near = (
            (-likeness(before, after), before, after)
            for rank, before in enumerate(olds)
            for after in news[max(rank - _REACH, 0) : rank + _REACH]
        )
        for unlikeness, before, after in sorted(near):
            fits = -unlikeness >= _LIKE or len(olds) == len(news) == 1
            if fits and pairing.are_free(before, after):
                pairing.pair(before, after)
    return pairing.fates


def _pieces(text: str, grain: str) -> Iterator[tuple[str, str]]:
    """Each span's text and kind."""
    texts = text.split("\n")
    lines = _outline(texts)
    firsts = lines[:1] + [line for above, line in pairwise(lines) if _starts(grain, above, line)]
    bounds = [0, *(line.at for line in firsts[1:]), len(texts)]
    for first, (top, bottom) in zip(firsts, pairwise(bounds), strict=False):
        whole, cuts = "\n".join(texts[top:bottom]), []
        if grain == "sentence" and first.kind in ("text", "item", "quote"):
            cuts = [found.end() for found in _SENTENCE_END.finditer(whole, _start(whole))]
        for start, end in pairwise([0, *cuts, len(whole)]):
            yield whole[start:end], "section" if grain == "section" else first.kind


def _starts(grain: str, above: _Line, line: _Line) -> bool:
    if line.goes_on or grain == "line":
        return not line.goes_on
    if grain == "section":
        return line.kind == "heading"
    if line.at > above.at + 1:
        return True
    if grain == "paragraph":
        return "heading" in (above.kind, line.kind)
    return not (above.kind == line.kind == "text" and not _CLOSED.search(above.text[-20:]))


def _outline(texts: list[str]) -> list[_Line]:
    """The lines that are not blank, read as Markdown."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    lines = [_Line(at, text) for at, text in enumerate(texts)]
    for token in parser.disable(["inline", "reference"]).parse(textwrap.dedent("\n".join(texts))):
        if token.map and (kind := _KINDS.get(token.type)):
            _mark(lines[token.map[0] : token.map[1]], kind)
    return [line for line in lines if line.text.strip()]


def _mark(block: list[_Line], kind: str) -> None:
    """Outer blocks come first, so a nested item takes its lines from its parent."""
    first, *rest = block
    if kind == "item":
        first.kind, first.goes_on = kind, False
        for line in rest:
            if line.text.strip() and _margin(line) <= _margin(first):
                break
            line.kind, line.goes_on = kind, True
    elif first.kind != "item" or kind == "row":
        for line in block:
            line.kind, line.goes_on = kind, kind == "code" and line is not first
        if kind == "heading" and rest:  # underlined: only the last line of text is the heading
            for line in block[:-2]:
                line.kind = "text"
            block[-1].goes_on = True
        elif kind == "row":
            first.kind, rest[0].goes_on = "table-head", True


def _margin(line: _Line) -> int:
    return len(line.text) - len(line.text.lstrip(" \t>"))


def _start(text: str) -> int:
    """Where the words start, behind any bullet, number or heading mark."""
    return found.end() if (found := _MARKER.match(text)) else 0


def _words(text: str) -> tuple[str, ...]:
    return tuple(text[_start(text) :].split() or [""])


def _naming(text: str) -> str:
    """The words that a span's id is made of."""
    marker, words = text[: _start(text)], text[_start(text) :]
    return f"#{words}" if "#" in marker else f" {words}"
