"""The page of a sweep: the document, with the cases that rest on each line."""

import math
from collections import defaultdict
from typing import NamedTuple

from gadfly_coord.render import summary
from gadfly_coord.render.page.engine import fill
from gadfly_core._support.phrases import counted
from gadfly_core.frame import Span
from gadfly_core.search.finds import SEARCHED, STATUS_MEANINGS, CaseResult, Find
from gadfly_core.search.result import SweepResult

_SHADES = 4


class Shared(NamedTuple):
    """One cut, and the cases whose answers it moved."""

    passages: tuple[Span, ...]
    confirmed: bool
    cases: list[tuple[CaseResult, Find]]


class Row(NamedTuple):
    """A span of the document. `shade` is 0 if no case rests on it, and grows with `resting`."""

    passage: Span
    resting: int
    shade: int
    cuts: list[Shared]

    @property
    def finding(self) -> str:
        if self.resting:
            return "some case rests on it"
        return "not confirmed" if self.cuts else "nothing found"

    @property
    def partners(self) -> list[int]:
        """The lines that back this one up, for some case."""
        together = {passage for cut in self.cuts if cut.confirmed for passage in cut.passages}
        return sorted({passage.line for passage in together - {self.passage}})


def sweep_page(result: SweepResult) -> str:
    cuts = _cuts(result)
    return fill(
        "sweep.html",
        ["sweep"],
        result=result,
        headline=_headline(result),
        cautions=[trouble.text for trouble in result.troubles],
        rows=_rows(result, cuts),
        backups=[cut for cut in cuts if cut.confirmed and len(cut.passages) > 1],
        place={passage.id: f"span-{at}" for at, passage in enumerate(result.whole.spans, 1)},
        cases={case.id: case for case in result.cases},
        served=summary.Totals(result.reports).served,
        SEARCHED=SEARCHED,
        STATUS_MEANINGS=STATUS_MEANINGS,
    )


def _cuts(result: SweepResult) -> list[Shared]:
    """Those that were confirmed come first, and of those the single lines."""
    cases = defaultdict(list)
    for case in result.cases:
        for find in case.finds:
            cases[find.spans, find.confirmed].append((case, find))
    cuts = [Shared(*key, own) for key, own in cases.items()]
    return sorted(cuts, key=lambda cut: (not cut.confirmed, len(cut.passages), -len(cut.cases)))


def _rows(result: SweepResult, cuts: list[Shared]) -> list[Row]:
    own: dict[str, list[Shared]] = defaultdict(list)
    for cut in cuts:
        for passage in cut.passages:
            own[passage.id].append(cut)
    most = max(map(len, result.resting.values()), default=1)
    counts = [len(result.resting.get(passage.id, ())) for passage in result.whole.spans]
    return [
        Row(passage, count, math.ceil(_SHADES * count / most), own[passage.id])
        for passage, count in zip(result.whole.spans, counts, strict=True)
    ]


def _headline(result: SweepResult) -> str:
    spans, cases = counted(len(result.whole.spans), result.teller.unit), len(result.cases)
    if not (resting := sum(bool(case.confirmed) for case in result.cases)):
        return f"No answer was {'yet ' * result.partial}shown to rest on any of {spans}"
    found = f"{len(result.resting):,} of {spans}"
    if cases == 1:
        return f"The answer rests on {found}"
    if resting == cases:
        return f"The answers to {cases:,} cases rest on {found}"
    return f"For {resting:,} of {cases:,} cases, the answer rests on {found}"
