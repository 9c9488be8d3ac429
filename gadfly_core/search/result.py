"""What a sweep found. The JSON, the terminal text and the page are all this one view."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from gadfly_core._support.phrases import counted
from gadfly_core.frame import Frame, Span
from gadfly_core.frame.body import FIXED
from gadfly_core.interventions import plan
from gadfly_core.interventions.prompts import prompt_of
from gadfly_core.interventions.rendering import OWN_CODE
from gadfly_core.records import Record
from gadfly_core.report import Report
from gadfly_core.search.comparing import CHANGED
from gadfly_core.search.cuts import cut_of
from gadfly_core.search.finds import FAILS, FAILS_BECAUSE, NO_HELP, SEARCHED, CaseResult, Closing
from gadfly_core.search.lines import LINE_MEANINGS, TESTED, LineResult, line_results
from gadfly_core.search.telling import Teller, Trouble, troubles_of
from gadfly_core.types import Prompt

UNREAD = Trouble(
    "unread",
    "No cut of the document changed an answer, so no line is called not needed. "
    "See that your code uses the document that it is given, and not a copy of its own.",
)


@dataclass(frozen=True)
class SweepResult:
    """`whole` is the frame of the document and every case, with the checks that the sweep used.

    `closing` is None if the sweep stopped first, or there was nothing to cut or to ask.
    The calls include those kept from before a resume. `stopped` is None, or the reason.
    `reports` and `records` are those of the confirming frames.
    """

    name: str
    whole: Frame
    cases: tuple[CaseResult, ...]
    closing: Closing | None = field(default=None, repr=False)
    search_calls: int = 0
    confirm_calls: int = 0
    grader_calls: int = 0
    stopped: str | None = None
    openings: dict[str, int] = field(default_factory=dict)
    models: list[str] = field(default_factory=list)
    reports: tuple[Report, ...] = field(default=(), repr=False)
    records: tuple[Record, ...] = field(default=(), repr=False)

    @property
    def partial(self) -> bool:
        return self.stopped is not None

    @cached_property
    def troubles(self) -> list[Trouble]:
        """What a reader must know before trusting the rest, the worst first."""
        calls = self.search_calls + self.confirm_calls
        found = troubles_of(self.cases, self.stopped, calls, self.openings, self.models)
        return [*found, *[UNREAD] * (self._may_be_unread and not self.partial)]

    @cached_property
    def _may_be_unread(self) -> bool:
        """A user's code may ignore the cut document, and every line would then look needless."""
        return (
            self.whole.battery_kind in OWN_CODE
            and any(not span.input and span.kind != FIXED for span in self.whole.spans)
            and any(case.status == SEARCHED for case in self.cases)
            and not any(map(_has_read_the_document, self.cases))
        )

    @cached_property
    def teller(self) -> Teller:
        """Puts a case, a find or the last check in plain words."""
        return Teller(self.whole)

    @cached_property
    def resting(self) -> dict[str, list[str]]:
        """By span id, the ids of the cases that are confirmed to rest on it."""
        cases: dict[str, dict[str, None]] = defaultdict(dict)
        for case in self.cases:
            for find in case.confirmed:
                for span in find.spans:
                    cases[span.id][case.id] = None
        return {name: list(ids) for name, ids in cases.items()}

    @cached_property
    def lines(self) -> tuple[LineResult, ...]:
        doubted = (replace(case, claim=None) for case in self.cases)
        return line_results(self.whole.spans, doubted if self._may_be_unread else self.cases)

    @cached_property
    def statuses(self) -> dict[str, int]:
        """How many lines have each status."""
        counts = Counter(line.status for line in self.lines)
        return {status: counts[status] for status in LINE_MEANINGS if counts[status]}

    @property
    def tested(self) -> tuple[int, int]:
        """How many lines the cases test, and how many could be tested."""
        tested = sum(self.statuses.get(status, 0) for status in TESTED)
        return tested, len(self.lines) - self.statuses.get(FIXED, 0)

    @property
    def headline(self) -> str:
        tested, lines = self.tested
        cases, so_far = counted(len(self.cases), "case"), " so far" * self.partial
        if self.cases and not any(case.baseline or case.rate.of for case in self.cases):
            return "no case got an answer"
        if not lines or any(span.input for span in self.whole.spans):
            passing = [case for case in self.cases if not case.is_failing]
            resting = sum(any(find.passages for find in case.confirmed) for case in passing)
            others = {
                "with no help": sum(case.outcome == NO_HELP for case in self.cases),
                "wrongly": sum(case.outcome in (FAILS, FAILS_BECAUSE) for case in self.cases),
            }
            rest = "".join(f", {n:,} answered {how}" for how, n in others.items() if n)
            return f"{resting:,} of {cases} confirmed to rest on a passage{so_far}{rest}"
        share = f"{tested:,} of {counted(lines, self.teller.unit)} ({tested / lines:.0%})"
        return f"{share} tested by {cases}{so_far}"

    def __str__(self) -> str:
        said = [*(one.text for one in self.troubles), f"{self.name}: {self.headline}"]
        for case in self.cases:
            said.append(f"{case.id}: {' '.join(one.text for one in self.teller.case(case))}")
        return "\n".join(said)

    def prompt(self, case: str, without: Iterable[Span] = ()) -> Prompt:
        """Exactly what was sent for the case with this id. For an app, see its `request`."""
        cut = cut_of(self.whole.body.places[span.id] for span in without)
        probe = self.whole.probe(cut, self.whole.input_ids.index(case), 1)
        return prompt_of(probe, plan(probe)[0], 0)

    def as_dict(self) -> dict[str, Any]:
        """What `sweep --json` prints."""
        calls = self.search_calls, self.confirm_calls, self.grader_calls
        return {
            "troubles": [trouble._asdict() for trouble in self.troubles],
            "calls": dict(zip(("search", "confirm", "grader"), calls, strict=True)),
            "partial": self.partial,
            "stopped": self.stopped,
            "openings": self.openings,
            "models": self.models,
            "tested": dict(zip(("lines", "of"), self.tested, strict=True)),
            "inputs": {case.id: case.as_dict() for case in self.cases},
            "lines": [line.as_dict() for line in self.lines],
            "unused": self.closing and self.closing.as_dict(),
        }


def _has_read_the_document(case: CaseResult) -> bool:
    if case.confirmed:
        return any(find.lines for find in case.confirmed)
    return any(one and one.outcome == CHANGED for one in (case.unaided, case.reversal))
