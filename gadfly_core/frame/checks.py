"""Everything that a frame must satisfy: plain JSON, the right shape, and parts that agree."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any, NoReturn

from jsonpointer import resolve_pointer

from gadfly_core._support import limits
from gadfly_core._support.hashing import canonical
from gadfly_core._support.validation import checked
from gadfly_core.errors import FrameError, brief, place, suggestion
from gadfly_core.frame.body import Body
from gadfly_core.frame.fields import BodyShape, FrameShape
from gadfly_core.frame.renaming import Renamer, renamer

if TYPE_CHECKING:
    from gadfly_core.frame.model import Frame

_CHECKED_BODY = {"spans": [{"id": "-", "text": "-"}]}
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_WRITABLE_BITS = 14_000  # Python will not write a number of more than 4,300 digits


def checked_shape(raw: Any) -> tuple[str, Body]:
    """The canonical text of all but the body, and the body."""
    body = raw.get("body") if isinstance(raw, dict) else None
    rest = raw | {"body": _CHECKED_BODY} if isinstance(body, Body) else raw
    _check_counts(rest)
    _check_json(rest, ())
    checked(FrameShape, rest, FrameError)
    head = canonical({key: value for key, value in raw.items() if key not in ("$schema", "body")})
    body = body if isinstance(body, Body) else _laid_out(body)
    if len(head) + len(body.canonical) > limits.FILE_BYTES:
        _refuse("the frame", f"is over the limit of {limits.FILE_BYTES >> 20} MiB", "Split it.")
    return head, body


def checked_body(raw: object) -> Body:
    _check_counts({"body": raw})
    _check_json(raw, ("body",))
    checked(BodyShape, raw, FrameError, "body")
    return _laid_out(raw)


def _laid_out(raw: object) -> Body:
    body = Body.trusted(canonical(raw))
    _check_distinct([span.id for span in body], body.places, "body.spans")
    parts = [key for key, _ in groupby(body, lambda span: (span.part, span.input))]
    if len(set(parts)) < len(parts):
        _refuse("body.spans", "has one part's spans in two places", "Keep them together.")
    return body


def check_agreement(frame: Frame) -> None:
    declared = frame.interventions
    _check_ids(frame, declared)
    _check_cuts(frame, declared)
    _check_sham(frame, declared.get("sham"))
    _check_placement(frame, declared.get("placement"))
    _check_presentation(frame, declared.get("presentation"))
    _check_inversions(frame, declared)
    _check_allowed(frame, declared)
    _check_standing(frame, declared)
    _check_app(frame)


def _refuse(where: str, fault: str, remedy: str) -> NoReturn:
    raise FrameError(f"{where}: {fault}", remedy)


def _check_counts(raw: object) -> None:
    """Ahead of the shape's own limits, so that a frame past one is refused before it is walked."""
    match raw:
        case {"inputs": list(inputs)} if len(inputs) > limits.INPUTS:
            _refuse("inputs", f"is over the limit of {limits.INPUTS:,}", "Split the frame.")
        case {"body": {"spans": list(spans)}} if len(spans) > limits.SPANS:
            _refuse("body.spans", f"is over the limit of {limits.SPANS:,}", "Join some of them.")


def _check_json(value: object, path: tuple[str | int, ...]) -> None:
    """Refuse what has no canonical form."""
    if isinstance(value, dict | list):
        if len(path) >= limits.NESTING:
            _refuse(place(path[:3]), f"is nested past the limit of {limits.NESTING}", "Flatten it.")
        for key in value if isinstance(value, dict) else ():
            if not (isinstance(key, str) and (key.isascii() or not _SURROGATE.search(key))):
                _refuse(place(path), f"has the key {brief(key)}", "Keys must be whole text.")
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            if not (type(member) is str and member.isascii()):
                _check_json(member, (*path, key))
    elif isinstance(value, str):
        if _SURROGATE.search(value):
            _refuse(place(path), "holds a lone surrogate", "Write the whole character.")
    elif isinstance(value, float):
        if not math.isfinite(value):
            _refuse(place(path), f"is {value}", "JSON has no NaN or infinity. Write a number.")
    elif isinstance(value, int):
        if value.bit_length() > _WRITABLE_BITS:
            _refuse(place(path), "has too many digits", "Write it as a string.")
    elif value is not None:
        _refuse(place(path), f"is a {type(value).__name__}", "Use dict, list, str, int or float.")


def _check_distinct(ids: Sequence[str], places: Mapping[str, int], where: str) -> None:
    """`places` has the last place of each id."""
    for at, name in enumerate(ids) if len(places) < len(ids) else ():
        if places[name] != at:
            fault = f"{brief(name)} is also the id of {where}[{at}]"
            _refuse(f"{where}[{places[name]}].id", fault, "Give each its own id.")


def _check_known(names: Iterable[str], known: Collection[str], where: str, what: str) -> None:
    for name in names:
        if name not in known:
            _refuse(where, f"{brief(name)} is not {what}", suggestion(name, known))


def _check_ids(frame: Frame, declared: dict[str, Any]) -> None:
    _check_distinct(frame.input_ids, frame.input_places, "inputs")
    known = frame.body.places
    _check_known(frame.anchors, known, "anchors", "a span's id")
    for trial in ("cumulative", "bypass", "control"):
        _check_known(frame.cut_by(trial), known, f"interventions.{trial}", "a span's id")
    for key, name in declared.get("placement", {}).items():
        _check_known([name], known, f"interventions.placement.{key}", "a span's id")


def _check_cuts(frame: Frame, declared: dict[str, Any]) -> None:
    anchors = set(frame.anchors)
    if declared.get("eachAnchor") and len(anchors) == 1:
        _refuse("interventions.eachAnchor", "there is only one anchor", "Remove it, or add one.")
    if "cumulative" in declared and anchors.issuperset(declared["cumulative"]):
        _refuse(
            "interventions.cumulative",
            "adds no span to the anchors",
            "Name the other spans that the decision could fall back on.",
        )
    for trial in ("bypass", "control"):
        if set(frame.cut_by(trial)) == anchors:
            _refuse(
                f"interventions.{trial}",
                "cuts exactly the anchors, as the ablation does",
                "Name other spans, or remove this trial.",
            )


def _check_sham(frame: Frame, sham: object) -> None:
    if not isinstance(sham, dict):
        return
    known = frame.body.places
    _check_known(sham.get("except", ()), known, "interventions.sham.except", "a span's id")
    if "kind" not in sham:
        return
    where = "interventions.sham.kind"
    kind_of = {span.id: span.kind for span in frame.spans}
    _check_known(sham["kind"], dict.fromkeys(frame.anchors), where, "an anchor")
    _check_known(sham["kind"].values(), dict.fromkeys(kind_of.values()), where, "any span's kind")
    for anchor, kind in sham["kind"].items():
        if kind == kind_of[anchor]:
            _refuse(f"{where}.{anchor}", "is the anchor's own kind", "Remove it, or name another.")


def _check_placement(frame: Frame, placement: dict[str, str] | None) -> None:
    if placement is None:
        return
    places = frame.body.places
    ends = [frame.spans[places[name]] for name in placement.values()]
    if len({(span.part, span.input) for span in ends}) > 1:
        _refuse("interventions.placement", "moves a span to another part", "Keep it in its own.")
    if places[placement["span"]] - places[placement["after"]] in (0, 1):
        _refuse(
            "interventions.placement",
            "would leave the order unchanged",
            "Set `after` to a span that is neither the moved one nor the one before it.",
        )


def _check_presentation(frame: Frame, renames: dict[str, str] | None) -> None:
    if renames is None:
        return
    rename = renamer(renames)
    if any(rename(span.text) != span.text for span in frame.spans):
        return
    for name, text in zip(frame.input_ids, frame.input_texts, strict=True):
        if rename(text) == text:
            _refuse(
                "interventions.presentation",
                f"changes neither the body nor the input {brief(name)}",
                "Rename a whole word that one of them holds.",
            )


def _check_inversions(frame: Frame, declared: dict[str, Any]) -> None:
    if renames := declared.get("inversion"):
        where, anchors = "interventions.inversion", set(frame.anchors)
        texts = [span.text for span in frame.spans if span.id in anchors]
        rename = _check_turns(renames, texts, where, "anchor")
        for span in frame.spans:
            if span.id not in anchors and (phrases := rename.keys_in(span.text)):
                _refuse(
                    where,
                    f"{brief(min(phrases))} also occurs in {brief(span.id)}, which is no anchor",
                    "Lengthen the phrase until only the anchors hold it.",
                )
    if renames := declared.get("inputInversion"):
        _check_turns(renames, frame.input_texts, "interventions.inputInversion", "input")


def _check_turns(renames: dict[str, str], texts: Sequence[str], where: str, what: str) -> Renamer:
    rename = renamer(renames)
    if absent := _absent(renames, texts):
        _refuse(
            where,
            f"{brief(min(absent))} occurs in no {what}",
            f"Copy the phrase from an {what}. It must match whole words.",
        )
    if all(rename(text) == text for text in texts):
        _refuse(where, f"changes no {what}", "Map a phrase to one with another sense.")
    return rename


def _absent(renames: dict[str, str], texts: Sequence[str]) -> set[str]:
    """A phrase that is found may hide one that lies within it, so the rest are sought again."""
    phrases = set(renames)
    while True:
        finder, sought = renamer(dict.fromkeys(phrases, "")), len(phrases)
        for text in texts:
            phrases.difference_update(finder.keys_in(text))
            if not phrases:
                return set()
        if len(phrases) == sought:
            return phrases


def _check_allowed(frame: Frame, declared: dict[str, Any]) -> None:
    labels, allowed = dict.fromkeys(frame.labels), frame.allowed
    if frame.order is not None and set(frame.order) != set(labels):
        _refuse("observe.order", "is not exactly the labels", "List each label, from low to high.")
    for trial in ("inversion", "inputInversion"):
        if trial in declared and trial not in allowed:
            _refuse(f"allowed.{trial}", "is missing", "List the labels that this trial must reach.")
    for trial, outcomes in allowed.items():
        where = f"allowed.{trial}"
        if trial not in declared:
            _refuse(where, "has no trial", f"Declare interventions.{trial}, or remove this.")
        if isinstance(outcomes, list):
            _check_known(outcomes, labels, where, "a label")
        elif frame.order is None:
            _refuse(where, f"{outcomes!r} needs ordered labels", "Add observe.order, low to high.")


def _check_standing(frame: Frame, declared: dict[str, Any]) -> None:
    standing = frame.standing
    rates, quorum = ("confidence", "effect", "most"), ("quorum", "agree", "stable")
    is_rates = "quorum" not in standing and any(key in standing for key in rates)
    forms = "Give confidence, effect and most, or else quorum and agree."
    for key in rates if is_rates else quorum[:2]:
        if key not in standing:
            _refuse(f"standing.{key}", "is missing", forms)
    for key in quorum if is_rates else rates:
        if key in standing:
            _refuse(f"standing.{key}", "belongs to the other kind of standing", forms)
    if standing.get("agree", 0) > frame.quorum:
        _refuse("standing.agree", "is more than the quorum", f"Write {frame.quorum} or less.")
    if standing.get("stable") and not declared.get("repeat"):
        _refuse("standing.stable", "needs a repeat trial", "Set interventions.repeat to true.")
    if frame.scope_checked and frame.outside_scope is None:
        _refuse("scopeCheck", "has no exclusion to check", "Add outsideScope, or remove this.")


def _check_app(frame: Frame) -> None:
    if frame.app is None:
        return
    if set(frame.labels) != {"pass", "fail"}:
        _refuse("observe.labels", "are not those of an app", 'Write ["pass", "fail"].')
    for at, case in enumerate(frame.cases):
        if not (case.get("assert") or case.get("expected") or "outcome" in frame.app):
            _refuse(f"inputs[{at}].case", "has no check", "Give it an `assert` or an `expected`.")
    tools = json.loads(frame.app.get("tools", "[]"))
    for part in frame.body.part_names:
        if part.startswith("/") and not isinstance(resolve_pointer(tools, part, None), str):
            _refuse("body.spans", f"{brief(part)} is no text in app.tools", "Correct its `part`.")
