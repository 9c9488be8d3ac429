"""Asking about a text that no cut gives: a line with its sense reversed, or a tidied document."""

from typing import TypeVar

from gadfly_core.documents.spans import readable_ids
from gadfly_core.frame import Body, Frame, Span
from gadfly_core.frame.body import FIXED
from gadfly_core.search.asking import Probe, Step
from gadfly_core.search.cuts import WHOLE, Cut

# A step asks about this cut, and `reworded` sends the other text in its place.
REWORDED: Cut = -1
_Result = TypeVar("_Result")


def reworded(step: Step[_Result], other: Probe) -> Step[_Result]:
    """The step, with `other` asked wherever it asks about `REWORDED`."""
    try:
        probes = next(step)
        while True:
            sent = [other._replace(calls=p.calls) if p.cut == REWORDED else p for p in probes]
            probes = step.send((yield sent))
    except StopIteration as done:
        result: _Result = done.value
        return result


def with_text(whole: Frame, text: str) -> Probe:
    """The probe that sends this text as the document. Tools and passages stay as they are."""
    others = [span for span in whole.spans if span.part]
    name = next(readable_ids(["document"], whole.body.places))
    body = Body([Span(name, text, FIXED), *others], "")
    return Probe(WHOLE, 0, whole.with_(body=body, anchors=[name]))
