"""A drafted frame on its document as it is now."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

from gadfly_core.documents.matching import match
from gadfly_core.documents.spans import GRAINS, Passage, first_lines, readable_ids, split
from gadfly_core.errors import FrameError, brief, notes_of
from gadfly_core.frame import Frame, parse


class Edit(NamedTuple):
    before: Passage
    after: Passage


@dataclass(frozen=True)
class Rebuilt:
    """`frame` is None if an anchor, or another span that a trial names, is `gone`.

    `gone` and `removed` (every other deleted span) have the lines that they had in the frame.
    `added`, each edit's `after` and `anchor_lines` (by span id) have those of the document now.
    """

    frame: Frame | None
    gone: tuple[Passage, ...]
    edited: tuple[Edit, ...]
    added: tuple[Passage, ...]
    anchor_lines: dict[str, int]
    removed: tuple[Passage, ...]


def rebuild(frame: Frame, text: str) -> Rebuilt:
    """Keeps the frame's name, cases, trials and grain. An unchanged text gives the same hash."""
    raw = frame.raw
    if raw["grain"] not in GRAINS:
        raise FrameError(
            f"{frame.name}: was not drafted from a document (its grain is {brief(raw['grain'])})",
            f"Make it with `draft` or `sweep`, or set its grain to one of {', '.join(GRAINS)}.",
        )
    texts = tuple(span.text for span in frame.spans)
    lines = first_lines(texts, raw["grain"])
    old = [Passage(s.id, s.text, s.kind, line) for s, line in zip(frame.spans, lines, strict=True)]
    fresh, origins = _compared(texts, text, raw["grain"])
    new = list(_carried_over(old, fresh, origins))
    now = {passage.id: passage for passage in new}
    needed = _named_by_trials(frame)
    missing = [passage for passage in old if passage.id not in now]
    gone = tuple(passage for passage in missing if passage.id in needed)
    pairs = (Edit(passage, now[passage.id]) for passage in old if passage.id in now)
    return Rebuilt(
        frame=None if gone else _with_body(frame, raw, new),
        gone=gone,
        edited=tuple(pair for pair in pairs if _differ(pair.before.text, pair.after.text)),
        added=tuple(passage for at, passage in enumerate(new) if at not in origins),
        anchor_lines={name: now[name].line for name in frame.anchors if name in now},
        removed=tuple(passage for passage in missing if passage.id not in needed),
    )


@lru_cache(maxsize=1)  # a folder's frames all hold the same text
def _compared(
    texts: tuple[str, ...], text: str, grain: str
) -> tuple[tuple[Passage, ...], dict[int, int]]:
    fresh = split(text, grain).passages
    return fresh, match(texts, [passage.text for passage in fresh])


def _differ(before: str, after: str) -> bool:
    return before != after and before.split() != after.split()


def _carried_over(
    old: Sequence[Passage], fresh: Sequence[Passage], origins: dict[int, int]
) -> Iterator[Passage]:
    """A span that is found again keeps its id, and its kind, which decides the shams."""
    added = (passage.text for at, passage in enumerate(fresh) if at not in origins)
    ids = readable_ids(added, taken=(passage.id for passage in old))
    for at, passage in enumerate(fresh):
        if at in origins:
            yield Passage(old[origins[at]].id, passage.text, old[origins[at]].kind, passage.line)
        else:
            yield replace(passage, id=next(ids))


def _cuts_everything(frame: Frame) -> bool:
    return len(frame.interventions.get("control", ())) == len(frame.spans)


def _named_by_trials(frame: Frame) -> set[str]:
    declared = frame.interventions
    return {
        *frame.anchors,
        *declared.get("cumulative", ()),
        *declared.get("bypass", ()),
        *declared.get("placement", {}).values(),
        *(() if _cuts_everything(frame) else declared.get("control", ())),
    }


def _with_body(frame: Frame, raw: dict[str, Any], new: Sequence[Passage]) -> Frame:
    if [(one.id, one.text) for one in new] == [(span.id, span.text) for span in frame.spans]:
        return frame
    raw["body"] = {"spans": [{"id": one.id, "text": one.text, "kind": one.kind} for one in new]}
    declared = raw["interventions"]
    if _cuts_everything(frame):
        declared["control"] = [one.id for one in new]
        if len(new) == len(frame.anchors):  # it would be the ablation again
            del declared["control"]
    if isinstance(sham := declared.get("sham"), dict):
        kinds = {one.kind for one in new}
        if left := {name: kind for name, kind in sham.pop("kind", {}).items() if kind in kinds}:
            sham["kind"] = left
    try:
        return parse(raw)
    except FrameError as error:
        where = f"{frame.name}, on the document as it is now"
        raise FrameError(f"{where}: {error}", *notes_of(error)) from None
