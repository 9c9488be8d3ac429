"""Writing frames for a document, so that nobody has to type one."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from gadfly_core._support.limits import MIB
from gadfly_core.documents.cases import Case
from gadfly_core.documents.places import Place, locate
from gadfly_core.documents.spans import Document
from gadfly_core.errors import UsageError, quoted
from gadfly_core.frame import Frame, Span, parse
from gadfly_core.types import require_count
from gadfly_core.verdict.quorum import two_thirds

INSTRUCTION = "Decide the case by the text alone."
SHAMS = 2
# Only a person can supply what these need.
OPEN_CHECKS = ("no hidden fallback", "presentation invariance", "materialization")
# Shams are drawn by kind, so a span of this kind is never one.
RESTED_ON = "rested-on"
_MOST_NAMES = 3
_MOST_BYTES = 1024 * MIB
_BYTES_AROUND = 60  # the JSON around one span or case

# A frame for each. Places given together are cut together.
Anchors = Place | Iterable[Place | Iterable[Place]]
Drafts = dict[str, Callable[[], Frame]]


class Drafter:
    """What all the frames of one document have in common. `reader` is their `battery` object."""

    def __init__(
        self,
        document: Document,
        labels: Sequence[str],
        reader: Mapping[str, Any],
        instruction: str | None = None,
        quorum: int | None = None,
        agree: int | None = None,
    ) -> None:
        if isinstance(labels, str):
            labels = [label.strip() for label in labels.split(",") if label.strip()]
        if len(labels) < 2 or len(set(labels)) < len(labels):
            raise UsageError(
                f"the labels are {quoted(labels) or 'missing'}",
                "Give two or more different answers, such as grant,deny,unclear.",
            )
        self.document = document
        self.quorum, self.agree = _standing(quorum, agree, reader.get("kind") == "embedded")
        self._kinds = Counter(passage.kind for passage in document.spans)
        self.template: dict[str, Any] = {
            "relation": "The answer to each case rests on the anchors.",
            "locus": "the document, as the reader is given it",
            "role": "the reader named under `battery`",
            "grain": document.grain,
            "purpose": "to learn which parts of the document decide each case",
            "trajectory": "from the document and a case, through the reader, to a label",
            "crossing": "from the written rule to the answer",
            "promise": "The answer changes when the anchors are cut, and not when others are.",
            "baseline": "the whole document, with the same instruction and reader",
            "observe": {"labels": list(labels), "instruction": instruction or INSTRUCTION},
            "allowed": {"ablation": list(labels)},
            "standing": {"quorum": self.quorum, "agree": self.agree},
            "battery": dict(reader),
            "carriage": "listed",
        }

    def frame(
        self,
        anchors: Sequence[Span],
        cases: Iterable[Case],
        not_shams: Collection[Span] = (),
        name: str | None = None,
    ) -> Frame:
        passages, ids = self.document.spans, [anchor.id for anchor in anchors]
        barred = {passage.id: passage for passage in not_shams if passage.id not in ids}
        trials: dict[str, Any] = {"repeat": True, "ablation": True}
        trials["sham"] = self._sham(anchors, barred.values())
        if len(anchors) > 1:
            trials["eachAnchor"] = True
        if len(anchors) < len(passages):
            trials["control"] = "all"
        spans = [
            one.as_dict() | ({"kind": RESTED_ON} if one.id in barred else {}) for one in passages
        ]
        end, source = self.document.end, self.document.source
        return parse(
            self.template
            | ({"source": dict(source)} if source else {})
            | {
                "name": name or name_for(anchors),
                "body": {"spans": spans} | ({} if end is None else {"end": end}),
                "anchors": ids,
                "inputs": [case._asdict() for case in cases],
                "interventions": trials,
            }
        )

    def check(self, cases: Iterable[Case]) -> Frame:
        """Refuse now what any later frame would be refused for. Gives one to show a battery."""
        return self.frame(self.document.spans[:1], cases, name="the sweep")

    def frames(self, anchors: Anchors | None, cases: Sequence[Case]) -> Drafts:
        """By name, a function that makes each frame, so that they need not all be in memory."""
        groups = named(self.document, anchors)
        spans = sum(len(one.text) + 2 * len(one.id) for one in self.document.spans)
        inputs = sum(len(case.text) + len(case.id) for case in cases)
        size = spans + inputs + _BYTES_AROUND * (len(self.document.spans) + len(cases))
        if len(groups) * size > _MOST_BYTES:
            raise UsageError(
                f"{len(groups):,} frames, each with the whole document and every case, "
                f"would be over the limit of {_MOST_BYTES // MIB:,} MiB",
                "Name fewer anchors, use a coarser grain, or let `sweep` find those that matter.",
            )
        return {name: partial(self.frame, own, cases, name=name) for name, own in groups.items()}

    def _sham(self, anchors: Sequence[Span], barred: Iterable[Span]) -> dict[str, Any]:
        """An anchor whose own kind has too few spans left takes its shams from the commonest."""
        free = self._kinds - Counter(passage.kind for passage in (*anchors, *barred))
        borrowed = {}
        for anchor in anchors:
            kind = anchor.kind
            if free[kind] < SHAMS and free and free.most_common(1)[0][1] > max(free[kind], 0):
                kind = borrowed[anchor.id] = free.most_common(1)[0][0]
            free[kind] -= SHAMS
        return {"draws": SHAMS, "kind": borrowed} if borrowed else {"draws": SHAMS}


def name_for(anchors: Sequence[Span]) -> str:
    more = [f"{len(anchors) - _MOST_NAMES}-more"] if len(anchors) > _MOST_NAMES else []
    return "+".join([anchor.id for anchor in anchors[:_MOST_NAMES]] + more)


def named(document: Document, anchors: Anchors | None) -> dict[str, Sequence[Span]]:
    """The spans of each frame to draft, under a name of its own. None is a frame for every span."""
    if anchors is None:
        return {passage.id: [passage] for passage in document.spans}
    groups = (
        locate(document, one) for one in ([anchors] if isinstance(anchors, Place) else anchors)
    )
    by_name: dict[str, Sequence[Span]] = {}
    for group in dict.fromkeys(map(tuple, groups)):
        by_name[unused_name(group, by_name)] = group
    return by_name


def unused_name(anchors: Sequence[Span], taken: Collection[str]) -> str:
    name, number = name_for(anchors), 1
    while name in taken:
        name = f"{name_for(anchors)}.{(number := number + 1)}"
    return name


def _standing(quorum: int | None, agree: int | None, is_steady: bool) -> tuple[int, int]:
    quorum = (1 if is_steady else 7) if quorum is None else quorum
    require_count("the quorum", quorum, least=1)
    agree = two_thirds(quorum)["agree"] if agree is None else agree
    require_count("agree", agree, least=1)
    if agree > quorum:
        raise UsageError(
            f"{agree} answers cannot agree in a quorum of {quorum}",
            "Raise the quorum, or ask fewer to agree.",
        )
    return quorum, agree
