"""A drafted frame on its document as it is now."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import PurePath
from typing import Any

from gadfly_core.documents import as_in_0_1, whole_lines
from gadfly_core.documents.following import Followed, follow
from gadfly_core.documents.markup import TAG
from gadfly_core.documents.placeholders import Placeholders
from gadfly_core.documents.spans import Document, readable_ids
from gadfly_core.errors import FrameError, notes_of, quoted
from gadfly_core.frame import FIXED, Body, Frame, Span
from gadfly_core.frame.app import AppCase
from gadfly_core.interventions import variant_of
from gadfly_core.interventions.rendering import OWN_CODE

_SLOT = re.compile(r"\{\{[^{}]*\}\}|\{%|\{\w+\}")
_Ids = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Rebuilt:
    """`frame` is None if an anchor, or another span that a trial names, is `gone`.

    `gone` and `removed` (every other deleted span) have the lines that they had in the frame.
    `anchors` and `added` are spans of the document now. `in_0_1` is the frame that Gadfly 0.1
    made of the same edit.
    """

    frame: Frame | None
    anchors: tuple[Span, ...]
    gone: tuple[Span, ...] = ()
    edited: tuple[Followed, ...] = ()
    added: tuple[Span, ...] = ()
    removed: tuple[Span, ...] = ()
    in_0_1: Frame | None = None


def rebuild(frame: Frame, document: Document, tools: str | None = None) -> Rebuilt:
    """Keeps the frame's name, cases and trials. An unchanged text gives the same hash.

    With `tools`, as JSON text, the document has their descriptions' spans too.
    """
    needed = _named_by_trials(frame)
    named = (span for span in frame.spans if span.id in needed)
    if frame.body.end is None and not all(map(_has_words, named)):
        document = whole_lines.with_structure(document)
    followed, is_same = _compared(frame.body, document.body, document.grain)
    keys = {}
    if tools and frame.app:
        old, new = _described(frame.body, frame.app["tools"]), _described(document.body, tools)
        followed = [*followed, *(one for key in old for one in follow(old[key], new[key]))]
        is_same &= tools == frame.app["tools"]
        keys["app"] = {**frame.app, "tools": tools}
    tested = set() if _claims_no_line(frame) else set(frame.anchors)
    anchors = dict.fromkeys(new for one in followed if one.was.id in tested for new in one.now)
    anchors |= dict.fromkeys(span for span in _others(frame, followed) if span.id in tested)
    if is_same:
        return Rebuilt(frame, tuple(anchors))
    kept = {new.id for one in followed for new in one.now}
    _refuse_new_variables(frame, document)
    missing = [one.was for one in followed if not one.now]
    gone = tuple(span for span in missing if span.id in needed)
    return Rebuilt(
        frame=None
        if gone
        else _on_body(frame, *_carried_over(frame, followed, document, needed), keys),
        anchors=tuple(anchors),
        gone=gone,
        edited=tuple(one for one in followed if one.now and one.is_edited),
        added=tuple(span for span in document.spans if span.id not in kept and _has_words(span)),
        removed=tuple(span for span in missing if span.id not in needed and _has_words(span)),
        in_0_1=as_in_0_1.rebuilt(frame, document.text) if frame.body.end is None else None,
    )


def _refuse_new_variables(frame: Frame, document: Document) -> None:
    """The frame says how its document is filled, and would send a new placeholder as it is."""
    if frame.app is None or frame.battery_kind in OWN_CODE:
        return
    gained = _names_in(document.body) - _names_in(frame.body) - {"id"}
    for at in range(len(frame.cases)) if gained else ():
        if names := sorted(gained & AppCase.of(frame, at).variables.keys()):
            raise FrameError(
                f"{frame.name}: {document.name} now uses the cases' {quoted(names)}",
                "The app's request has another form. Sweep or draft it again.",
            )


@lru_cache(maxsize=2)
def _names_in(body: Body) -> set[str]:
    return Placeholders(body.text_without(())).possible


@lru_cache(maxsize=1)  # a folder's frames all hold the same body
def _compared(old: Body, new: Body, grain: str) -> tuple[list[Followed], bool]:
    text = new.text_without(())
    is_same = old.text_without(()) == text
    was, now = ([span for span in body if not span.part] for body in (old, new))
    if old.end is None:
        is_same = is_same or whole_lines.text_of(was, grain) == text
        was = whole_lines.numbered(was, grain)
    return follow(was, now), is_same


def _described(body: Body, tools: str) -> dict[tuple[str, str], list[Span]]:
    """Each description's spans, by its tool's name and its place there, as tools may move."""
    names, spans = [tool["name"] for tool in json.loads(tools)], defaultdict(list)
    for span in body:
        if span.part.startswith("/"):
            _, at, within = span.part.split("/", 2)
            spans[names[int(at)], within].append(span)
    return spans


def _others(frame: Frame, followed: Sequence[Followed]) -> list[Span]:
    """Those that are not read again, such as the cases' passages."""
    seen = {one.was.id for one in followed}
    return [span for span in frame.spans if span.id not in seen]


def _has_words(span: Span) -> bool:
    return bool(re.search(r"[^\W_]", TAG.sub("", span.text)))


def _cuts_everything(frame: Frame) -> bool:
    return set(frame.cut_by("control")) >= set(frame.body.cuttable)


def _claims_no_line(frame: Frame) -> bool:
    """Whether it only guards answers, and cuts the whole document, whatever that now holds."""
    return frame.outside_scope is not None and set(frame.anchors) >= set(frame.body.cuttable)


def _named_by_trials(frame: Frame) -> set[str]:
    return {
        *(() if _claims_no_line(frame) else frame.anchors),
        *frame.cut_by("cumulative"),
        *frame.cut_by("bypass"),
        *frame.interventions.get("placement", {}).values(),
        *(() if _cuts_everything(frame) else frame.cut_by("control")),
    }


def _carried_over(
    frame: Frame, followed: Sequence[Followed], document: Document, needed: set[str]
) -> tuple[Body, _Ids]:
    """The new body, and the ids in it for each old id.

    A span that is found again keeps its id, and its kind, which decides the shams.
    """
    heirs: dict[str, Span] = {}
    for one in sorted(followed, key=lambda one: one.was.id not in needed):
        for span in one.now:
            heirs.setdefault(span.id, one.was)
    spans, absorbed = _reunited(document.spans, heirs, needed)
    firsts = {heirs[span.id].id: span.id for span in reversed(spans) if span.id in heirs}
    ids = {new: old for old, new in firsts.items()}
    fresh = {span.id: span.text for span in spans if span.id not in ids}
    ids |= zip(fresh, readable_ids(fresh.values(), taken=frame.body.places), strict=True)
    has_files = len({span.file for span in spans}) > 1
    carried = [
        replace(
            span,
            id=ids[span.id],
            kind=_kind(span, heirs.get(span.id), frame),
            file=PurePath(span.file).name if has_files else "",  # the same hash from any folder
        )
        for span in spans
    ]
    others = _others(frame, followed)
    now = {one.was.id: [ids[absorbed.get(new.id, new.id)] for new in one.now] for one in followed}
    return Body([*carried, *others], document.end), now | {one.id: [one.id] for one in others}


def _kind(span: Span, was: Span | None, frame: Frame) -> str:
    """In an app's template, a span that has gained a placeholder is cut no more."""
    if was and frame.body.end is None:  # such a frame may test any line, even a table's head
        return was.kind
    gained = set(_SLOT.findall(span.text)) - set(_SLOT.findall(was.text if was else ""))
    if span.kind == FIXED or (gained and frame.app is not None and not span.part):
        return FIXED
    return (was or span).kind


def _reunited(
    spans: Iterable[Span], heirs: Mapping[str, Span], needed: set[str]
) -> tuple[list[Span], dict[str, str]]:
    """A tested span that was split in place stays one span, so that its trials stay as they were.

    Also gives the span that each later part went into.
    """
    result: list[Span] = []
    absorbed = {}
    for span in spans:
        was = heirs.get(span.id)
        above = result[-1] if result and was and was.id in needed else None
        if above and heirs.get(above.id) is was and not span.before.strip():
            between = above.close + span.before + span.open if span.gap is None else span.gap
            result[-1] = replace(above, text=above.text + between + span.text, close=span.close)
            absorbed[span.id] = above.id
        else:
            result.append(span)
    return result, absorbed


def _on_body(frame: Frame, body: Body, now: _Ids, keys: Mapping[str, Any]) -> Frame:
    def renamed(ids: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(new for old in ids for new in now[old]))

    anchors = list(body.cuttable) if _claims_no_line(frame) else renamed(frame.anchors)
    trials = frame.interventions
    if fixed := [one for one in body if one.kind == FIXED and one.id in anchors]:
        raise FrameError(
            f"{frame.name}: line {fixed[0].line}, which it tests, can no longer be cut",
            "It now holds a template's tag or a table's head. Sweep or draft it again.",
        )
    for name in ("cumulative", "bypass", "control"):
        if name in trials:
            trials[name] = renamed(frame.cut_by(name))
    if _cuts_everything(frame):
        trials["control"] = "all"
        if set(anchors) >= set(body.cuttable):  # it would be the ablation again
            del trials["control"]
    if len(anchors) == 1:
        trials.pop("eachAnchor", None)
    if "placement" in trials:
        trials["placement"] = {key: now[old][-1] for key, old in trials["placement"].items()}
    if isinstance(sham := trials.get("sham"), dict):
        trials["sham"] = dict(_sham_keys(sham, {span.kind for span in body}, now))
    try:
        return variant_of(frame, body=body, anchors=anchors, interventions=trials, **keys)
    except FrameError as error:
        where = f"{frame.name}, on the document as it is now"
        raise FrameError(f"{where}: {error}", *notes_of(error)) from None


def _sham_keys(sham: dict[str, Any], kinds: set[str], now: _Ids) -> Iterator[tuple[str, Any]]:
    """Those that still name something."""
    borrowed = sham.get("kind", {}).items()
    changed = {
        "kind": {new: kind for old, kind in borrowed if kind in kinds for new in now[old]},
        "except": list(dict.fromkeys(new for old in sham.get("except", ()) for new in now[old])),
    }
    return ((key, value) for key, value in (sham | changed).items() if value or key not in changed)
