"""Naming the lines behind a failure: those that a frame tests, and those that have changed."""

import re
from collections.abc import Iterator
from itertools import takewhile
from operator import eq
from typing import TYPE_CHECKING, NamedTuple

from gadfly_core.frame import Frame

if TYPE_CHECKING:
    from gadfly_core.documents.rebuild import Rebuilt

_MOST = 10
_CHARACTERS = 300


class Revision(NamedTuple):
    """A frame on its document as it is now. `document` is the file's name."""

    document: str
    rebuilt: "Rebuilt"

    @property
    def gone_lines(self) -> list[str]:
        return [
            f"gone from {self.document}, where it was line {one.line}: {_short(one.text)}"
            for one in self.rebuilt.gone[:_MOST]
        ]

    @property
    def edited_lines(self) -> list[str]:
        return [_told(change, self.document) for change in _edits(self.rebuilt)]


class _Change(NamedTuple):
    line: int
    verb: str
    text: str
    before: str = ""


def lines_behind(frame: Frame, revision: Revision | None) -> list[str]:
    """Such as "tests policy.md:5: ..." and "added policy.md:9: ..."."""
    if revision is None:
        return list(_tested(frame, _places_in_frame(frame)))
    lines = revision.rebuilt.anchor_lines
    places = {name: f"{revision.document}:{line}" for name, line in lines.items()}
    changes = list(_changes(frame, revision))
    unchanged = [f"{revision.document} has no edited, added or removed line"]
    gone = revision.gone_lines
    return [*gone, *_tested(frame, places), *(changes if changes or gone else unchanged)]


def is_drafted(frame: Frame) -> bool:
    """Whether its spans are a document's, split at a grain."""
    from gadfly_core.documents.spans import GRAINS  # the Markdown parser is slow to import

    return frame.raw["grain"] in GRAINS


def _places_in_frame(frame: Frame) -> dict[str, str]:
    from gadfly_core.documents.spans import GRAINS, first_lines  # most runs need no document

    grain, anchors = frame.raw["grain"], set(frame.anchors)
    lines = first_lines((span.text for span in frame.spans), grain)
    return {
        span.id: f"`{span.id}`" + (f", line {line}" if grain in GRAINS else "")
        for span, line in zip(frame.spans, lines, strict=True)
        if span.id in anchors
    }


def _tested(frame: Frame, places: dict[str, str]) -> Iterator[str]:
    anchors = [span for span in frame.spans if span.id in places]
    yield from (f"tests {places[span.id]}: {_short(span.text)}" for span in anchors[:_MOST])
    if len(anchors) > _MOST:
        yield f"and {len(anchors) - _MOST:,} more"


def _changes(frame: Frame, revision: Revision) -> Iterator[str]:
    """Of many, those that share most words with the anchors: a contradiction is likely to."""
    rebuilt, anchors = revision.rebuilt, set(frame.anchors)
    changes = [
        *_edits(rebuilt),
        *(_Change(one.line, "added", one.text) for one in rebuilt.added),
        *(_Change(one.line, "removed", one.text) for one in rebuilt.removed),
    ]
    topic = _words(" ".join(span.text for span in frame.spans if span.id in anchors))
    nearest = sorted(changes, key=lambda change: -len(topic & _words(change.text)))
    yield from (_told(change, revision.document) for change in sorted(nearest[:_MOST]))
    if len(changes) > _MOST:
        yield f"and {len(changes) - _MOST:,} more edited, added or removed"


def _edits(rebuilt: "Rebuilt") -> Iterator[_Change]:
    """In a span of many lines, such as a section, only the stretch that differs."""
    for was, now in rebuilt.edited:
        old, new = was.shown.split("\n"), now.shown.split("\n")
        head = _alike(old, new)
        tail = _alike(old[head:][::-1], new[head:][::-1])
        before, after = ("\n".join(lines[head : len(lines) - tail]) for lines in (old, new))
        if after:
            yield _Change(now.line + head, "edited" if before else "added", after, before)
        else:
            yield _Change(was.line + head, "removed", before)


def _alike(old: list[str], new: list[str]) -> int:
    """How many lines both start with."""
    return sum(takewhile(bool, map(eq, old, new)))


def _told(change: _Change, document: str) -> str:
    if change.verb == "removed":
        return f"removed from {document}, where it was line {change.line}: {_short(change.text)}"
    was = f" (was: {_short(change.before)})" if change.before else ""
    return f"{change.verb} {document}:{change.line}: {_short(change.text)}{was}"


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.casefold()))


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _CHARACTERS else f"{line[: _CHARACTERS - 3]}..."
