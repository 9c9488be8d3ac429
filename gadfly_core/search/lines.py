"""What a sweep says of each line of the document."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from gadfly_core.frame import Span
from gadfly_core.frame.body import FIXED
from gadfly_core.search.finds import SEARCHED, UNDECIDED, CaseResult, Find, place_of

NEEDED = "needed"
BACKED_UP = "backed up"
HARMFUL = "harmful"
IGNORED = "ignored"
NOT_NEEDED = "not needed"
UNTESTED = "untested"

# Where several fit a line, it gets the first. So any doubt keeps it from being `not needed`.
LINE_MEANINGS = {
    NEEDED: "a case was confirmed to rest on it",
    BACKED_UP: "cases need it only if another line goes too",
    HARMFUL: "a failing case was confirmed to pass without it",
    IGNORED: "a case about it fails with it",
    UNDECIDED: "the calls point to it, but did not confirm it",
    NOT_NEEDED: "a case about it passes without it, and no case needs it",
    UNTESTED: "no case tests it, so it is not known to be useless",
    FIXED: "it is never cut",
}
TESTED = (NEEDED, BACKED_UP, HARMFUL, IGNORED, NOT_NEEDED)


class Pair(NamedTuple):
    """What one case says of some spans. Other cases may give the same spans another status."""

    spans: tuple[Span, ...]
    status: str
    find: Find | None = None


class LineResult(NamedTuple):
    """A span and its `status`. `cases` has what each case that bears on it says, by id."""

    span: Span
    status: str
    cases: dict[str, str]

    def as_dict(self) -> dict[str, Any]:
        return place_of(self.span) | {"status": self.status, "cases": self.cases}


def line_results(spans: Iterable[Span], cases: Iterable[CaseResult]) -> tuple[LineResult, ...]:
    """For each span but the cases' own passages."""
    rank = list(LINE_MEANINGS).index
    said: dict[str, dict[str, str]] = defaultdict(dict)
    for case in cases:
        for span, status in ((span, one.status) for one in pairs_of(case) for span in one.spans):
            said[span.id][case.id] = min(status, said[span.id].get(case.id, status), key=rank)
    results = []
    for span in (span for span in spans if not span.input):
        own, otherwise = said.get(span.id, {}), FIXED if span.kind == FIXED else UNTESTED
        results.append(LineResult(span, min(own.values(), key=rank, default=otherwise), own))
    return tuple(results)


def pairs_of(case: CaseResult) -> Iterator[Pair]:
    """The case's finds, and then what it shows of the lines that it is about."""
    for find in case.finds:
        helpful = BACKED_UP if find.spans[1:] else NEEDED
        status = UNDECIDED if not find.confirmed else HARMFUL if case.is_failing else helpful
        yield Pair(find.spans, status, find)
    if case.about and case.is_failing and case.status == SEARCHED:
        yield Pair(case.about, IGNORED)
    elif case.spares_its_line:
        yield Pair(case.about, NOT_NEEDED)
