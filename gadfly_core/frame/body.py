"""A frame's text as spans, and what is left of it when some are cut."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from hashlib import sha256
from itertools import compress, groupby, pairwise
from operator import getitem
from typing import Any
from weakref import WeakValueDictionary

from gadfly_core._support.hashing import canonical, canonical_texts

FIXED = "fixed"  # the kind of a span that no search cuts


@dataclass(frozen=True, slots=True)
class Span:
    """A piece of the body that a trial can cut: a rule, a paragraph, a passage.

    In an exact body, spans come in runs, such as the sentences of one list item. One with a `gap`
    goes on with the run above it, and the gap is written only between two spans that are kept.
    A run's `open` and `close` go when all of it is cut. What is `before` it always stays. An
    item's bullet also stays while anything of greater `depth` is kept under it, which would else
    seem to belong to the item above.

    `part` is empty for the document. Else it names a tool's description, or one `input`'s passages.
    """

    id: str
    text: str
    kind: str = "text"
    line: int = 0
    file: str = ""
    before: str = ""
    open: str = ""
    gap: str | None = None
    close: str = ""
    part: str = ""
    input: str = ""
    depth: int = 0

    @property
    def shown(self) -> str:
        """The text with its bullet, and without the blank lines around it."""
        text = self.open + self.text
        return text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :].rstrip()

    @property
    def last_line(self) -> int:
        return self.line + self.shown.count("\n")

    def as_dict(self) -> dict[str, Any]:
        values = ((one, getattr(self, one.name)) for one in fields(self))
        return {one.name: value for one, value in values if value != one.default}


class Body:
    """Spans that are prepared once, for all the frames and trials that cut some of them.

    With an `end`, it is exact: uncut, its text is the document's. Without, each span is a line.
    """

    def __init__(self, spans: Iterable[Span], end: str | None = None) -> None:
        self.spans, self.end = tuple(spans), end

    @staticmethod
    def trusted(text: str) -> "Body":
        """From the `canonical` text of one that was checked. Equal texts give one object."""
        if (body := _bodies.get(text)) is None:
            raw = json.loads(text)
            body = _bodies[text] = Body([Span(**span) for span in raw["spans"]], raw.get("end"))
            body.canonical = text
        return body

    @cached_property
    def canonical(self) -> str:
        end = {} if self.end is None else {"end": self.end}
        return canonical({"spans": [span.as_dict() for span in self.spans]} | end)

    @cached_property
    def places(self) -> Mapping[str, int]:
        """Each span's place, by its id."""
        return {span.id: at for at, span in enumerate(self.spans)}

    @cached_property
    def cuttable(self) -> tuple[str, ...]:
        """The ids of the spans that are not fixed."""
        return tuple([span.id for span in self.spans if span.kind != FIXED])

    @cached_property
    def part_names(self) -> frozenset[str]:
        return frozenset(span.part for span in self.spans)

    def text_without(self, removed: Collection[str], part: str = "", input: str = "") -> str:
        """The document, or another part."""
        found = self._parts.get((part, input))
        end = "" if part else self.end or ""
        if not found:
            return end
        text = found.text(staying := self._staying(removed)[found.places]) + end
        return "" if text.isspace() and not any(staying) else text

    def kept(self, removed: Collection[str], part: str = "", input: str = "") -> list[Span]:
        places = found.places if (found := self._parts.get((part, input))) else slice(0)
        return list(compress(self.spans[places], self._staying(removed)[places]))

    def hash_without(self, removed: Collection[str]) -> str:
        pairs = b",".join(compress(self._canonical_pairs, self._staying(removed)))
        return sha256(b"[%b]" % pairs).hexdigest()

    def moved(self, span_id: str, after: str) -> "Body":
        """With one span just behind another. It stays an item only where that one ends a run."""
        spans, end = list(self.spans), self.end
        moved = spans.pop(at := self.places[span_id])
        goes_on = at < len(spans) and spans[at].gap is not None
        if moved.gap is not None:
            spans[at - 1] = replace(spans[at - 1], close=moved.close)
        elif goes_on:
            spans[at] = replace(spans[at], before=moved.before, open=moved.open, gap=None)
        elif at < len(spans) and not spans[at].part:
            spans[at] = replace(spans[at], before=moved.before + spans[at].before)
        elif end is not None:
            end = moved.before + end
        above = spans[to := [span.id for span in spans].index(after)]
        is_run = moved.gap is None and not goes_on
        if end is None or (is_run and moved.close and above.close):
            moved = replace(moved, before="")
        else:
            spans[to] = replace(above, close="")
            moved = replace(moved, before="", open="", gap=" ", close=above.close)
        return Body([*spans[: to + 1], moved, *spans[to + 1 :]], end)

    def _staying(self, removed: Collection[str]) -> bytearray:
        staying, places = bytearray(b"\1") * len(self.spans), self.places
        for name in removed:
            staying[places[name]] = False
        return staying

    @cached_property
    def _parts(self) -> dict[tuple[str, str], "_Part"]:
        parts, start = {}, 0
        for key, group in groupby(self.spans, lambda span: (span.part, span.input)):
            parts[key] = _Part(list(group), start, is_exact=self.end is not None)
            start = parts[key].places.stop
        return parts

    @cached_property
    def _canonical_pairs(self) -> list[bytes]:
        return [canonical_texts((span.id, span.text)) for span in self.spans]

    def __iter__(self) -> Iterator[Span]:
        return iter(self.spans)

    def __len__(self) -> int:
        return len(self.spans)


_bodies: WeakValueDictionary[str, Body] = WeakValueDictionary()


class _Part:
    """Spans that make one text. A search cuts it thousands of times, so most is done once."""

    def __init__(self, spans: Sequence[Span], start: int, is_exact: bool) -> None:
        self.places = slice(start, start + len(spans))
        self._spans, self._lines = spans, None if is_exact else [span.text for span in spans]
        if is_exact:
            starts = [at for at, span in enumerate(spans) if span.gap is None or not at]
            runs = [slice(a, b) for a, b in pairwise([*starts, len(spans)])]
            self._long_runs = [run for run in runs if run.stop > run.start + 1]
            self._parents = list(_parents(spans, runs))
            self._cut_or_kept = [(one.before, _joined([one], b"\1")) for one in spans]

    def text(self, staying: bytearray) -> str:
        if self._lines is not None:
            return "\n".join(compress(self._lines, staying))
        pieces: list[str] = list(map(getitem, self._cut_or_kept, staying))
        for run in self._long_runs:
            pieces[run] = [""] * (run.stop - run.start)
            pieces[run.start] = _joined(self._spans[run], staying[run])
        for run, nested in self._parents:
            if not any(staying[run]) and any(staying[nested]):
                pieces[run.start] += self._spans[run.start].open + self._spans[run.stop - 1].close
        return "".join(pieces)


def _parents(spans: Sequence[Span], runs: Sequence[slice]) -> Iterator[tuple[slice, slice]]:
    """Each run that has spans nested under it, and those."""
    for run in runs:
        end = run.stop
        while end < len(spans) and spans[end].depth > spans[run.start].depth:
            end += 1
        if end > run.stop:
            yield run, slice(run.stop, end)


def _joined(run: Sequence[Span], staying: Iterable[int]) -> str:
    if not (kept := list(compress(run, staying))):
        return run[0].before
    rest = "".join([f"{span.gap}{span.text}" for span in kept[1:]])
    return f"{run[0].before}{run[0].open}{kept[0].text}{rest}{run[-1].close}"
