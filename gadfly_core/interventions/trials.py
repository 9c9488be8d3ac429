"""The plan: which trials a frame has, and the prompt that each gives."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from itertools import compress

from gadfly_core._support.hashing import canonical_texts
from gadfly_core.frame import Frame, Span
from gadfly_core.frame.renaming import Renamer
from gadfly_core.interventions.shams import sham_draws, shams_declared
from gadfly_core.types import Prompt


class Body(tuple[Span, ...]):
    """Spans that are prepared once, for the many trials that cut a few of them."""

    def text_without(self, removed: Collection[str]) -> str:
        return "\n".join(compress(self._texts, self._staying(removed)))

    def hash_without(self, removed: Collection[str]) -> str:
        pairs = b",".join(compress(self._canonical_pairs, self._staying(removed)))
        return sha256(b"[%b]" % pairs).hexdigest()

    def _staying(self, removed: Collection[str]) -> bytearray:
        staying = bytearray(b"\1") * len(self)
        for name in removed:
            staying[self._places[name]] = False
        return staying

    @cached_property
    def _places(self) -> dict[str, int]:
        return {span.id: at for at, span in enumerate(self)}

    @cached_property
    def _texts(self) -> list[str]:
        return [span.text for span in self]

    @cached_property
    def _canonical_pairs(self) -> list[bytes]:
        return [canonical_texts((span.id, span.text)) for span in self]


@dataclass(frozen=True)
class Trial:
    """One change to the frame's text.

    It holds the change and builds the body on request, so a long plan stays small.
    """

    id: str
    kind: str
    source: Body = field(repr=False, hash=False)
    removed: tuple[str, ...] = ()
    moved: tuple[str, str] | None = None
    rename_body: Renamer | None = field(default=None, repr=False, compare=False)
    rename_input: Renamer | None = field(default=None, repr=False, compare=False)

    @property
    def spans(self) -> tuple[Span, ...]:
        return without(self._uncut, self.removed)

    @property
    def text(self) -> str:
        return self._uncut.text_without(self.removed)

    @cached_property
    def body_hash(self) -> str:
        return self._uncut.hash_without(self.removed)

    def input_text(self, text: str) -> str:
        """An input's text as the scorer reads it in this trial."""
        return self.rename_input(text) if self.rename_input else text

    @cached_property
    def _uncut(self) -> Body:
        if self.moved:
            return Body(place(self.source, *self.moved))
        if rename := self.rename_body:
            return Body(
                span if (text := rename(span.text)) == span.text else Span(span.id, text, span.kind)
                for span in self.source
            )
        return self.source


def without(spans: Iterable[Span], removed: Collection[str]) -> tuple[Span, ...]:
    """The spans whose ids are not in `removed`."""
    cut = set(removed)
    return tuple([span for span in spans if span.id not in cut] if cut else spans)


def place(spans: Iterable[Span], span_id: str, after: str) -> tuple[Span, ...]:
    """The spans, with `span_id` moved to just behind `after`."""
    ordered = list(spans)
    moved = ordered.pop([span.id for span in ordered].index(span_id))
    ordered.insert([span.id for span in ordered].index(after) + 1, moved)
    return tuple(ordered)


def plan(frame: Frame) -> tuple[Trial, ...]:
    """The frame's trials in plan order. Every input gets all of them."""
    return frame.derived(_planned)


def trial_ids(frame: Frame) -> list[str]:
    """The ids of `plan(frame)`."""
    return [trial.id for trial in plan(frame)]


def prompt(frame: Frame, trial: Trial, x: Mapping[str, str]) -> Prompt:
    """The exact text that the scorer gets for one trial of the input `x`."""
    return Prompt(trial.text, trial.input_text(x["text"]))


def _planned(frame: Frame) -> tuple[Trial, ...]:
    return tuple(_trials(frame))


def _trials(frame: Frame) -> Iterator[Trial]:
    declared, spans = frame.interventions, Body(frame.spans)
    yield Trial("baseline", "baseline", spans)
    if declared.get("repeat"):
        yield Trial("repeat", "repeat", spans)
    yield Trial("ablation", "ablation", spans, frame.anchors)
    if declared.get("eachAnchor"):
        for anchor in frame.anchors:
            yield Trial(f"ablation-{anchor}", "each-anchor", spans, (anchor,))
    if fallbacks := declared.get("cumulative"):
        cut = tuple(dict.fromkeys([*frame.anchors, *fallbacks]))
        yield Trial("cumulative", "cumulative", spans, cut)
    for number, draw in enumerate(sham_draws(frame, shams_declared(frame)), 1):
        yield Trial(f"sham-{number}", "sham", spans, draw)
    if renames := declared.get("presentation"):
        rename = Renamer(renames)
        yield Trial("presentation", "presentation", spans, rename_body=rename, rename_input=rename)
    if move := declared.get("placement"):
        yield Trial("placement", "placement", spans, moved=(move["span"], move["after"]))
    if renames := declared.get("inversion"):
        yield Trial("inversion", "inversion", spans, rename_body=Renamer(renames))
    if renames := declared.get("inputInversion"):
        yield Trial("input-inversion", "input-inversion", spans, rename_input=Renamer(renames))
    for name in ("bypass", "control"):
        if name in declared:
            yield Trial(name, name, spans, tuple(declared[name]))
