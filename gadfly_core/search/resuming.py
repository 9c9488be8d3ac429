"""Telling whether kept records are of this document, model and instruction."""

from dataclasses import replace

from gadfly_core._support.hashing import canonical, digest
from gadfly_core.errors import RecordsError
from gadfly_core.frame import Body, Frame
from gadfly_core.records import Record

_MARK_DIGITS = 16
_MOST_AGREE = 100
_KEYS_IN_0_1 = (
    *("relation", "locus", "role", "grain", "purpose", "trajectory", "crossing", "promise"),
    *("observe", "allowed", "battery", "carriage"),
)


def mark_of(base: Frame) -> str:
    """The start of each probe's hash. A prompt's own hash says nothing of who was asked."""
    return digest([base.body.text_without(()), base.battery, base.observe])[:_MARK_DIGITS]


def require_same(base: Frame, first: Record) -> None:
    """Refuse to go on from a search that began with this record, unless it was of `base`."""
    is_ours = first.frame.startswith(mark_of(base))
    if not (is_ours or any(_began_in_0_1(base, text, first) for text in _texts_in_0_1(base))):
        raise RecordsError(
            "the kept records are of another sweep",
            "Resume with the document, model, labels and instruction that it began with, "
            "or start a new one in another folder.",
        )


def _texts_in_0_1(base: Frame) -> set[str]:
    """At the grain of sentences, it broke a line between two."""
    spans = [replace(one, gap=" \n") if one.gap == " " else one for one in base.spans]
    return {body.text_without(()) for body in (base.body, Body(spans, base.body.end))}


def _began_in_0_1(base: Frame, text: str, first: Record) -> bool:
    """There a probe was a frame of its own, and the first asked one case on the whole text."""
    head, kept = base.head, {"id": "kept", "text": text}
    body = canonical({"spans": [kept, {"id": "cut", "text": "(the spans that are cut)"}]})
    probe = {key: head[key] for key in _KEYS_IN_0_1} | {
        "name": "search",
        "baseline": {"calls before": 0, "cut": "0"},
        "anchors": ["cut"],
        "inputs": [{"id": base.input_ids[0], "text": base.input_texts[0]}],
        "interventions": {"ablation": True},
    }
    heads = (probe | {"standing": {"quorum": n, "agree": n}} for n in range(1, _MOST_AGREE))
    return any(Frame.trusted(canonical(one), body).hash == first.frame for one in heads)
