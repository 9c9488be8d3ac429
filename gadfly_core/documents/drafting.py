"""Writing frames for a document, so that nobody has to type one."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from hashlib import sha256
from itertools import accumulate, chain, count
from typing import Any

from gadfly_core._support.limits import MIB
from gadfly_core._support.phrases import listed
from gadfly_core.documents.cases import Case
from gadfly_core.documents.places import Place, locate
from gadfly_core.documents.prose import words_of
from gadfly_core.documents.spans import Document
from gadfly_core.errors import UsageError, brief
from gadfly_core.frame import Frame, parse
from gadfly_core.frame.body import FIXED, Span
from gadfly_core.labellers.usual import lacking_checks

INSTRUCTION = "Decide the case by the text alone."
SHAMS, POOLED_SHAMS = 2, 32  # the draws under a quorum, and under rates
# Only a person can supply what these need.
OPEN_CHECKS = ("no hidden fallback", "presentation invariance", "materialization")
_MOST_NAMES = 3
_MOST_BYTES = 1024 * MIB
_SAID = {
    "relation": "The answer to each case rests on the anchors.",
    "locus": "the document, as the reader is given it",
    "role": "the reader named under `battery`",
    "purpose": "to learn which parts of the document decide each case",
    "trajectory": "from the document and a case, through the reader, to a label",
    "crossing": "from the written rule to the answer",
    "promise": "The answer changes when the anchors are cut, and not when others are.",
    "baseline": "the whole document, with the same instruction and reader",
    "carriage": "listed",
}

# A frame for each. Places given together are cut together.
Anchors = Place | Iterable[Place | Iterable[Place]]
Drafts = dict[str, Callable[[], Frame]]


def whole_frame(document: Document, cases: Sequence[Case], **keys: Any) -> Frame:
    """The frame that all others of a document come from. It has every case, and is never run.

    `keys` are its `observe`, `battery` and `standing`, and its `app` if it has one.
    """
    return parse(
        _SAID
        | {
            "name": "the sweep",
            "grain": document.grain,
            "body": document.body,
            "anchors": list(document.body.cuttable[:1]),
            "inputs": [case.as_input() for case in cases],
            "interventions": {"ablation": True},
            "allowed": {"ablation": keys["observe"]["labels"]},
        }
        | ({"source": dict(document.source)} if document.source else {})
        | keys
    )


class Drafter:
    """Makes frames that test some spans of the `whole` frame's document. They share its body."""

    def __init__(self, whole: Frame) -> None:
        self.whole = whole
        self._head: dict[str, Any] = whole.head | {"body": whole.body}
        self._is_by_quorum = "quorum" in whole.standing
        # From the text alone, so that another model or standing cuts the same shams.
        self._seed = sha256("\n".join(span.text for span in whole.spans).encode()).hexdigest()[:16]
        self._kinds: dict[str, Counter[str]] = {}
        for span in whole.spans:
            self._kinds.setdefault(span.input, Counter())[span.kind] += span.kind != FIXED

    def frame(
        self,
        name: str,
        anchors: Sequence[Span],
        cases: Iterable[int] | None = None,
        not_shams: Iterable[Span] = (),
        *,
        control: bool = True,
    ) -> Frame:
        """`cases` are places in the whole frame: by default all, or the one that owns a passage."""
        inputs, owners = self._head["inputs"], {anchor.input for anchor in anchors} - {""}
        if cases is not None:
            inputs = [inputs[at] for at in cases]
        elif owners:
            inputs = [one for one in inputs if one["id"] in owners]
        ids = [anchor.id for anchor in anchors]
        barred = {span.id: span for span in not_shams if span.id not in ids}
        shown = {"", *(one["id"] for one in inputs)}
        trials = {"ablation": True, "sham": self._sham(anchors, barred.values(), shown)}
        trials |= {"repeat": True} if self._is_by_quorum else {}
        trials |= {"eachAnchor": True} if len(anchors) > 1 else {}
        trials |= {"control": "all"} if control and len(ids) < len(self.whole.body.cuttable) else {}
        own = {"name": name, "anchors": ids, "inputs": inputs}
        return parse(self._head | own | {"interventions": trials})

    def frames(self, anchors: Anchors | None) -> Drafts:
        """By name, a function that makes each frame, so that they need not all be in memory."""
        if names := [self.whole.input_ids[at] for at in lacking_checks(self.whole)]:
            raise UsageError(
                f"no check says what a right reply is for {listed(names)}",
                "Give each an `expected` answer or an `assert`, or name a column with --expected.",
                "Or run `sweep`, which learns each case's usual outcome and writes frames too.",
            )
        groups = self._named(anchors)
        size = len(self.whole.body.canonical) + len(repr(self._head["inputs"]))
        if len(groups) * size > _MOST_BYTES:
            raise UsageError(
                f"{len(groups):,} frames, each with the whole document and every case, "
                f"would be over the limit of {_MOST_BYTES // MIB:,} MiB",
                "Name fewer anchors, use a coarser grain, or let `sweep` find those that matter.",
            )
        return {name: partial(self.frame, name, own) for name, own in groups.items()}

    def _named(self, anchors: Anchors | None) -> dict[str, Sequence[Span]]:
        if anchors is None:
            return {span.id: [span] for span in self.whole.spans if span.kind != FIXED}
        document = Document(self._head["grain"], self.whole.body)
        groups = (
            locate(document, one) for one in ([anchors] if isinstance(anchors, Place) else anchors)
        )
        by_name: dict[str, Sequence[Span]] = {}
        for group in dict.fromkeys(map(tuple, groups)):
            if not (free := [span for span in group if span.kind != FIXED]):
                raise UsageError(
                    f"the anchor {brief(group[0].text)} is never cut",
                    "Other lines or the cases' values depend on it. Name another line.",
                )
            by_name[unused_name(free, by_name)] = free
        return by_name

    def _sham(
        self, anchors: Sequence[Span], barred: Collection[Span], inputs: Collection[str]
    ) -> dict[str, Any]:
        """An anchor whose own kind has too few spans left takes its shams from the commonest."""
        free = Counter[str]()
        for name in sorted(self._kinds.keys() & inputs):
            free.update(self._kinds[name])
        free -= Counter(span.kind for span in (*anchors, *barred) if span.input in inputs)
        borrowed = {}
        for anchor in anchors:
            kind = anchor.kind
            if free[kind] < SHAMS and free and free.most_common(1)[0][1] > max(free[kind], 0):
                kind = borrowed[anchor.id] = free.most_common(1)[0][0]
            free[kind] -= SHAMS
        sham: dict[str, Any] = {"draws": SHAMS, "seed": self._seed}
        sham |= {} if self._is_by_quorum else {"draws": POOLED_SHAMS, "pooled": True}
        sham |= {"except": [span.id for span in barred]} if barred else {}
        return sham | ({"kind": borrowed} if borrowed else {})


def unused_name(anchors: Sequence[Span], taken: Collection[str]) -> str:
    more = [f"{len(anchors) - _MOST_NAMES}-more"] if len(anchors) > _MOST_NAMES else []
    stem = "+".join([anchor.id for anchor in anchors[:_MOST_NAMES]] + more)
    names = chain([stem], (f"{stem}.{number}" for number in count(2)))
    return next(name for name in names if name not in taken)


def spans_about(whole: Frame) -> dict[int, tuple[int, ...]]:
    """By a case's place, those of the spans that its `about` quotes, if it quotes one place."""
    asking = {at: case["about"] for at, case in enumerate(whole.cases) if "about" in case}
    if not asking:
        return {}
    by_input = defaultdict[str, dict[int, str]](dict)
    for at, span in enumerate(whole.spans):
        by_input[span.input][at] = _spaced(span.text)
    shared, found = _Quotable(by_input[""]), {}
    for case, about in asking.items():
        words, own = _spaced(about), _Quotable(by_input[whole.input_ids[case]])
        quotes = [*shared.quotes(words), *own.quotes(words)]
        # A line's every word names it, though a longer one has them.
        lines = [one for one in quotes if _spaced(whole.spans[one[0]].text) == words]
        free = {tuple(at for at in one if whole.spans[at].kind != FIXED) for one in lines or quotes}
        if len(free := free - {()}) == 1:
            found[case] = free.pop()
    return found


class _Quotable:
    """Spans' words, given by their places, as one text."""

    def __init__(self, texts: Mapping[int, str]) -> None:
        self._places, self._text = list(texts), " " + "".join(texts.values())
        self._starts = list(accumulate(map(len, texts.values()), initial=0))

    def quotes(self, words: str) -> Iterator[list[int]]:
        """For each time that the words occur, the places that they run over."""
        at, starts = -1, self._starts
        while words and (at := self._text.find(f" {words}", at + 1)) >= 0:
            yield self._places[bisect_right(starts, at) - 1 : bisect_left(starts, at + len(words))]


def _spaced(text: str) -> str:
    return "".join(f"{word} " for word in words_of(text))
