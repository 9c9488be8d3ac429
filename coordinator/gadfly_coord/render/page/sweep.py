"""The pages of a sweep, a cover and a trim: the document as a map of what the cases test."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gadfly_coord.render.page.engine import fill
from gadfly_coord.render.page.room import Room
from gadfly_coord.render.page.sheets import Sheets, request_parts
from gadfly_core.frame import Span
from gadfly_core.frame.body import FIXED
from gadfly_core.search.covering.result import CoverResult
from gadfly_core.search.finds import (
    FAILS,
    FAILS_BECAUSE,
    NO_HELP,
    RESTS_ON,
    STATUS_MEANINGS,
    UNDECIDED,
    CaseResult,
    Sample,
)
from gadfly_core.search.lines import LINE_MEANINGS, LineResult, Pair, pairs_of
from gadfly_core.search.result import SweepResult
from gadfly_core.search.telling import Sentence
from gadfly_core.search.trimming.result import TrimResult
from gadfly_core.verdict.statistics import Rate

_WITH_PASSAGES = {NO_HELP: "from memory", FAILS: "wrong"}
_OUTCOMES = STATUS_MEANINGS | {
    RESTS_ON: "a line or passage: cut it, and the answer changes",
    FAILS_BECAUSE: "a line or passage: cut it, and the case passes",
    UNDECIDED: "the calls neither confirm a line nor rule one out",
    **dict.fromkeys((FAILS, "wrong"), "and no cut made it pass"),
    **dict.fromkeys((NO_HELP, "from memory"), "it holds with everything cut"),
}


class Side(NamedTuple):
    """The calls on one text. `request` is the number of its sheet."""

    title: str
    rate: Rate
    replies: Sequence[Sample]
    request: int


class PairEvidence(NamedTuple):
    """A case with some spans and without. With no `pair`, it is of the document as a whole."""

    place: str
    pair: Pair | None
    said: Sequence[Sentence]
    sides: Sequence[Side]


class Shown(NamedTuple):
    """A case, with its `place` on the page."""

    place: str
    case: CaseResult
    outcome: str
    checks: str
    evidence: list[PairEvidence]


class Map:
    """A sweep by line and by case. `bearing` has the evidence on each span, by its id."""

    def __init__(self, result: SweepResult) -> None:
        self.result, self.sheets, whole = result, Sheets(), result.whole
        self.place = {span.id: f"span-{at}" for at, span in enumerate(whole.spans, 1)}
        self.spans: dict[str, list[Span]] = {"": []}  # the document's, and each case's passages
        for span in whole.spans:
            self.spans.setdefault(span.input, []).append(span)
        self.parts: dict[str, list[LineResult]] = {}  # by file
        for line in result.lines:
            name = line.span.file or ("tools" if line.span.part else result.name)
            self.parts.setdefault(name, []).append(line)
        self._keys = dict(zip(whole.input_ids, whole.cases, strict=True))
        self.cases = {one.id: self._shown(one, at) for at, one in enumerate(result.cases, 1)}
        self.outcomes = Counter(one.outcome for one in self.cases.values())
        self.bearing: dict[str, list[tuple[Shown, PairEvidence]]] = defaultdict(list)
        pairs = [(one, own, own.pair) for one in self.cases.values() for own in one.evidence]
        for status in LINE_MEANINGS:
            for shown, own, pair in pairs:
                for span in pair.spans if pair and pair.status == status else ():
                    self.bearing[span.id].append((shown, own))
        self.room = Room.for_(side.replies for _, own, _ in pairs for side in own.sides)

    def _shown(self, case: CaseResult, number: int) -> Shown:
        place, outcome, keys = f"case-{number}", case.outcome, self._keys.get(case.id, {})
        if case.id in self.spans:
            outcome = _WITH_PASSAGES.get(outcome, outcome)
        checks = [*keys.get("assert", ()), *({"expected": one} for one in keys.get("expected", ()))]
        written = "\n".join(json.dumps(one, ensure_ascii=False) for one in checks)
        return Shown(place, case, outcome, written, list(self._evidence(case, place)))

    def _evidence(self, case: CaseResult, place: str) -> Iterator[PairEvidence]:
        said, pairs = self.result.teller.case(case), list(pairs_of(case))
        for at, (pair, find) in enumerate(zip(pairs, case.finds, strict=False)):
            sides = (
                self._side(
                    case, f"With {self._named(find.spans)}", find.before, find.replies_before
                ),
                self._side(case, "Without", find.after, find.replies_after, find.spans),
            )
            yield PairEvidence(f"{place}-{at}", pair, said[at : at + 1], sides)
        about = next((one for one in pairs if not one.find), None)
        if (rest := said[len(case.finds) :]) or about:
            yield PairEvidence(f"{place}-rest", about, rest, list(self._other_sides(case)))

    def _other_sides(self, case: CaseResult) -> Iterator[Side]:
        """Beside the whole document, the cut of what the case is about, or else of everything."""
        compared = case.claim or (None if case.finds else case.unaided)
        if rate := compared.before if compared else case.rate if case.rate.of else None:
            yield self._side(case, "With the whole document", rate, case.replies)
        if case.claim:
            title = f"Without {self._named(case.about)}"
            yield self._side(case, title, case.claim.after, case.replies_claim, case.about)
        elif compared:
            spans = [*self.spans[""], *self.spans.get(case.id, ())]
            cut = [span for span in spans if span.kind != FIXED]
            yield self._side(case, "With all of it cut", compared.after, case.replies_unaided, cut)

    def _side(
        self,
        case: CaseResult,
        title: str,
        rate: Rate,
        replies: Sequence[Sample],
        without: Sequence[Span] = (),
    ) -> Side:
        parts = request_parts(self.result.whole, self.result.prompt(case.id, without))
        return Side(title, rate, replies, self.sheets.add(parts))

    def _named(self, spans: Sequence[Span]) -> str:
        return self.result.teller.places(spans, "and")


def sweep_page(result: SweepResult, resume: str = "") -> str:
    """`resume` says how to go on, if it stopped."""
    return _page("sweep.html", result, result, resume)


def cover_page(result: CoverResult, resume: str = "") -> str:
    return _page("cover.html", result, result.sweep, resume)


def trim_page(result: TrimResult, resume: str = "") -> str:
    return _page("trim.html", result, result.sweep, resume)


def _page(
    template: str, result: SweepResult | CoverResult | TrimResult, sweep: SweepResult, resume: str
) -> str:
    mapped = Map(sweep)
    return fill(
        template,
        mapped.sheets,
        result=result,
        sweep=sweep,
        map=mapped,
        room=mapped.room,
        headline=result.headline,
        troubles=[one.text for one in result.troubles],
        resume=resume * result.partial,
        has_rates=sweep.whole.quorum > 1,
        OUTCOMES=_OUTCOMES,
        MEANINGS=LINE_MEANINGS,
    )
