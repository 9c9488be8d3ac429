"""Telling whether kept records are of this document, model and instruction."""

from gadfly_core._support.hashing import canonical, digest
from gadfly_core.errors import RecordsError
from gadfly_core.frame import Body, Frame
from gadfly_core.records import Record
from gadfly_core.search.cuts import WHOLE, Cut, members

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
    if not (first.frame.startswith(mark_of(base)) or _began_in_0_1(base, first)):
        raise RecordsError(
            "the kept records are of another sweep",
            "Resume with the document, model and flags that it began with, "
            "or start a new one in another folder.",
        )


def _began_in_0_1(base: Frame, first: Record) -> bool:
    probes = ProbesOf01(base)
    hashes = (probes.first_hash("search", 0, WHOLE, calls) for calls in range(1, _MOST_AGREE))
    return first.frame in hashes


class ProbesOf01:
    """How Gadfly 0.1 named the probes of a sweep. Each was a frame, and cut the spans of `body`."""

    def __init__(self, base: Frame) -> None:
        from gadfly_core.documents import as_in_0_1

        self._base, head = base, base.head
        self._head = {key: head[key] for key in _KEYS_IN_0_1}
        self.body = as_in_0_1.split(base.body.text_without(()), head["grain"])

    def body_hash(self, cut: Cut) -> str:
        """The `body` of the records with this cut."""
        return self._kept(cut).hash_without(["cut"])

    def first_hash(self, stage: str, case: int, cut: Cut, calls: int) -> str:
        """The `frame` of the first records that a stage made for this case and cut."""
        own = {
            "name": stage,
            "baseline": {"calls before": 0, "cut": f"{cut:x}"},
            "anchors": ["cut"],
            "inputs": [{"id": self._base.input_ids[case], "text": self._base.input_texts[case]}],
            "interventions": {"ablation": True},
            "standing": {"quorum": calls, "agree": calls},
        }
        return Frame.trusted(canonical(self._head | own), self._kept(cut)).hash

    def _kept(self, cut: Cut) -> Body:
        text = self.body.text_without([self.body.spans[at].id for at in members(cut)])
        spans = [{"id": "kept", "text": text}] if text else []
        spans.append({"id": "cut", "text": "(the spans that are cut)"})
        return Body.trusted(canonical({"spans": spans}))
