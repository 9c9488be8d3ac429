"""Naming the lines behind a failure: those that a frame tests, and those that have changed."""

import re
from collections.abc import Callable, Iterator, Sequence, Sized
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from gadfly_core.frame import Frame, Span
from gadfly_core.gate.telling import short

if TYPE_CHECKING:
    from gadfly_core.documents.rebuild import Rebuilt
    from gadfly_core.documents.sources import Specs

_MOST = 10
_DRAFTED = "The answer to each case rests on the anchors."


class Live(NamedTuple):
    """Asks for frames on their documents as they are now: those named here, or else their own.

    If that `is_needed`, as in a gate that makes calls, a draft that has neither is refused.
    """

    documents: "Specs | None" = None
    encoding: str | None = None
    is_needed: bool = False


class Revision(NamedTuple):
    """A frame on its document as it is now. `document` is its name, and `files` were read."""

    document: str
    rebuilt: "Rebuilt"
    files: tuple[Path, ...] = ()

    @property
    def gone_lines(self) -> list[str]:
        return [
            f"gone from {self._file_of(one)}, where it was line {one.line}: {short(one.shown)}"
            for one in self.rebuilt.gone[:_MOST]
        ]

    def changes(self) -> list["Change"]:
        added, removed = self.rebuilt.added, self.rebuilt.removed
        return [
            *self.edits(),
            *(Change(one.file or self.document, one.line, "added", one.shown) for one in added),
            *(Change(self._file_of(one), one.line, "removed", one.shown) for one in removed),
        ]

    def edits(self) -> Iterator["Change"]:
        """In a span of many lines, such as a section, only the stretch that differs."""
        for was, _, now, _ in self.rebuilt.edited:
            old, new = was.shown.split("\n"), "\n".join(one.shown for one in now).split("\n")
            head = _alike(old, new)
            tail = _alike(old[head:][::-1], new[head:][::-1])
            before, after = ("\n".join(lines[head : len(lines) - tail]) for lines in (old, new))
            if after:
                file, verb = now[0].file or self.document, "edited" if before else "added"
                yield Change(file, now[0].line + head, verb, after, before)
            else:
                yield Change(self._file_of(was), was.line + head, "removed", before)

    def _file_of(self, old: Span) -> str:
        return old.file if old.file and len(self.files) > 1 else self.document


class Change(NamedTuple):
    """A line that was edited, added or removed. As text, it says so."""

    file: str
    line: int
    verb: str
    text: str
    before: str = ""

    def __str__(self) -> str:
        if self.verb == "removed":
            return f"removed from {self.file}, where it was line {self.line}: {short(self.text)}"
        was = f" (was: {short(self.before)})" if self.before else ""
        return f"{self.verb} {self.file}:{self.line}: {short(self.text)}{was}"


def lines_behind(frame: Frame, revision: Revision | None) -> list[str]:
    """Such as "tests policy.md:5: ..." and "added policy.md:9: ..."."""
    anchors = [frame.spans[at] for at in sorted(map(frame.body.places.__getitem__, frame.anchors))]
    if revision is None:
        return _tested(anchors, lambda one: f"`{one.id}`" + f", line {one.line}" * bool(one.line))
    document, gone, changes = revision.document, revision.gone_lines, revision.changes()
    tested = _tested(revision.rebuilt.anchors, lambda one: f"{one.file or document}:{one.line}")
    if not (changes or gone):
        return [*tested, f"{document} has no edited, added or removed line"]
    likeliest = sorted(nearest(changes, " ".join(span.text for span in anchors), _MOST))
    return [*gone, *tested, *map(str, likeliest), *_rest(changes, "more edited, added or removed")]


def is_drafted(frame: Frame) -> bool:
    """Whether `draft` or `sweep` made it by splitting a text. Others hold their only copy."""
    head = frame.head
    return bool(head["relation"] == _DRAFTED and head["grain"] != "passage")


def _tested(anchors: Sequence[Span], place: Callable[[Span], str]) -> list[str]:
    lines = [f"tests {place(span)}: {short(span.shown)}" for span in anchors[:_MOST]]
    return lines + _rest(anchors, "more")


def _rest(listed: Sized, what: str) -> list[str]:
    return [f"and {len(listed) - _MOST:,} {what}"] if len(listed) > _MOST else []


_Edit = TypeVar("_Edit", Change, Span)


def nearest(edits: Sequence[_Edit], topic: str, most: int) -> list[_Edit]:
    """Of many, those that share most words with the topic: a contradiction is likely to."""
    words = _words(topic)
    return sorted(edits, key=lambda edit: -len(words & _words(edit.text)))[:most]


def _alike(old: list[str], new: list[str]) -> int:
    """How many lines both start with."""
    return sum(takewhile(bool, map(eq, old, new)))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.casefold()))
