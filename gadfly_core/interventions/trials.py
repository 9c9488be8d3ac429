"""The plan: which trials a frame has, and the prompt that each gives."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from gadfly_core._support.hashing import PromptHasher
from gadfly_core.frame import Body, Frame, Span
from gadfly_core.frame.renaming import Renamer, renamer
from gadfly_core.interventions.shams import sham_draws, sham_options

_text_without = lru_cache(maxsize=8)(Body.text_without)


@dataclass(frozen=True)
class Trial:
    """One change to the frame's text.

    It holds the change and builds the body on request, so a long plan stays small. A pooled
    sham has `draws`, a trial for each, which its runs take in turn.
    """

    id: str
    kind: str
    source: Body = field(repr=False, hash=False)
    removed: tuple[str, ...] = ()
    moved: tuple[str, str] | None = None
    rename_body: Renamer | None = field(default=None, repr=False, compare=False)
    rename_input: Renamer | None = field(default=None, repr=False, compare=False)
    draws: tuple["Trial", ...] = field(default=(), repr=False)

    @property
    def spans(self) -> tuple[Span, ...]:
        return without(self._uncut, self.removed)

    @property
    def text(self) -> str:
        return _text_without(self._uncut, self.removed)

    @cached_property
    def body_hash(self) -> str:
        return self._uncut.hash_without(self.removed)

    @cached_property
    def prompt_hash(self) -> PromptHasher:
        """Gives the hash of the prompt for an input's text, as this trial has it."""
        return PromptHasher(self.text)

    def for_run(self, run: int) -> "Trial":
        return self.draws[run % len(self.draws)] if self.draws else self

    def text_of(self, part: str) -> str:
        """What is left of a tool's description."""
        return self._uncut.text_without(self.removed, part)

    def kept(self, part: str, input: str = "") -> list[Span]:
        return self._uncut.kept(self.removed, part, input)

    def input_text(self, text: str) -> str:
        """An input's text as the scorer reads it in this trial."""
        return self.rename_input(text) if self.rename_input else text

    @cached_property
    def _uncut(self) -> Body:
        if self.moved:
            return self.source.moved(*self.moved)
        return _renamed(self.source, self.rename_body) if self.rename_body else self.source


@lru_cache(maxsize=8)  # a suite's frames are often of one document
def _renamed(body: Body, rename: Renamer) -> Body:
    texts = ((span, rename(span.text)) for span in body)
    spans = (span if text == span.text else replace(span, text=text) for span, text in texts)
    return Body(spans, body.end)


def without(spans: Iterable[Span], removed: Collection[str]) -> tuple[Span, ...]:
    """The spans whose ids are not in `removed`."""
    cut = set(removed)
    return tuple([span for span in spans if span.id not in cut] if cut else spans)


def place(spans: Iterable[Span], span_id: str, after: str) -> tuple[Span, ...]:
    """The spans, with `span_id` moved to just behind `after`."""
    return Body(spans).moved(span_id, after).spans


def plan(frame: Frame) -> tuple[Trial, ...]:
    """The frame's trials in plan order. Every input gets all of them."""
    return frame.derived(_planned)


def trial_ids(frame: Frame) -> list[str]:
    """The ids of `plan(frame)`."""
    return [trial.id for trial in plan(frame)]


def _planned(frame: Frame) -> tuple[Trial, ...]:
    if frame.cut is not None:
        return (Trial("probe", "baseline", frame.body, frame.cut),)
    return tuple(_trials(frame))


def _trials(frame: Frame) -> Iterator[Trial]:
    declared, spans = frame.interventions, frame.body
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
    yield from _shams(frame)
    if renames := declared.get("presentation"):
        rename = renamer(renames)
        yield Trial("presentation", "presentation", spans, rename_body=rename, rename_input=rename)
    if move := declared.get("placement"):
        yield Trial("placement", "placement", spans, moved=(move["span"], move["after"]))
    if renames := declared.get("inversion"):
        yield Trial("inversion", "inversion", spans, rename_body=renamer(renames))
    if renames := declared.get("inputInversion"):
        yield Trial("input-inversion", "input-inversion", spans, rename_input=renamer(renames))
    for name in ("bypass", "control"):
        if name in declared:
            yield Trial(name, name, spans, frame.cut_by(name))


def _shams(frame: Frame) -> list[Trial]:
    options = sham_options(frame)
    shams = [
        Trial("sham" if options.get("pooled") else f"sham-{number}", "sham", frame.body, draw)
        for number, draw in enumerate(sham_draws(frame, options["draws"]), 1)
    ]
    return [replace(shams[0], draws=tuple(shams))] if shams and options.get("pooled") else shams
