"""What `cover` did. The JSON, the terminal text and the page are all this one view."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from gadfly_core._support.phrases import counted
from gadfly_core._support.yaml_files import yaml_text
from gadfly_core.errors import brief
from gadfly_core.frame import Span
from gadfly_core.search.covering.form import Row, asked_in
from gadfly_core.search.finds import CaseResult, place_of
from gadfly_core.search.lines import TESTED
from gadfly_core.search.paid import AfterSweep
from gadfly_core.search.telling import Trouble

KEPT = "kept"
NO_RULE = "no rule"
NO_REPLY = "no reply"
UNUSABLE = "unusable"
FAILED_CALLS = "failed calls"
CANNOT_FAIL = "cannot fail"
BACKWARDS = "backwards"
FAILS = "fails"
NOT_SHOWN = "not shown"
UNFINISHED = "unfinished"

OUTCOME_MEANINGS = {
    KEPT: "the case tests the line",
    NO_RULE: "the writer says that the line is no rule",
    NO_REPLY: "the writer's call failed",
    UNUSABLE: "the writer's reply could not be used",
    FAILED_CALLS: "the case got only failed calls",
    CANNOT_FAIL: "the case passed without the line, and did not fail with it reversed",
    BACKWARDS: "the case failed with the line, and passed with it cut or reversed",
    FAILS: "the case failed with the line, and its check may be to blame",
    NOT_SHOWN: "more calls did not show that the case tests the line",
    UNFINISHED: "the run stopped before the case was tested",
}
_HEADING = """\
# A model wrote these cases. Read them, delete any that asks for what you do not want, and then add
# this file to `inputs`. Each is `about` one line. A sweep calls that line not needed only if the
# case passes without it, and fails when it is `reversed`.
"""
_MOST_TOLD = 600
_MANY_UNUSABLE = 0.5


class Attempt(NamedTuple):
    """One proposal for a line. `outcome` is a key of `OUTCOME_MEANINGS`.

    `reply` is one that the app gave to the case, with the whole document.
    """

    outcome: str
    case: Row | None = None
    detail: str = ""
    reply: str = ""

    @property
    def meaning(self) -> str:
        return OUTCOME_MEANINGS[self.outcome] + f" ({self.detail})" * bool(self.detail)

    @property
    def told(self) -> str:
        """As the writer reads it, when it tries again."""
        if not self.case:
            return self.meaning
        written = asked_in(self.case) | {"check": self.case["assert"]}
        case, reply = (json.dumps(one, ensure_ascii=False) for one in (written, self.reply))
        replied = f" The assistant replied: {reply[:_MOST_TOLD]}" if self.reply else ""
        return f"{self.meaning}: {case[:_MOST_TOLD]}{replied}"


class CoveredLine(NamedTuple):
    """A line that no case tested, with its `status` now and the writer's `attempts` at it."""

    span: Span
    status: str
    attempts: tuple[Attempt, ...]

    @property
    def cases(self) -> list[Row]:
        return [one.case for one in self.attempts if one.case and one.outcome == KEPT]

    @property
    def why(self) -> str:
        """Why it has no case of its own, in words."""
        if self.cases:
            return ""
        other = ["A case that was written for another line tests it."] * (self.status in TESTED)
        if not self.attempts:
            return other[0] if other else "The run stopped before it was tried."
        counts = Counter(one.meaning for one in self.attempts).most_common()
        said = "; ".join(text + f" ({count} times)" * (count > 1) for text, count in counts)
        return " ".join([f"{said[0].upper()}{said[1:]}.", *other])

    def as_dict(self) -> dict[str, Any]:
        attempts = [one._asdict() for one in self.attempts]
        return place_of(self.span) | {"status": self.status, "attempts": attempts}


@dataclass(frozen=True)
class CoverResult(AfterSweep):
    """`sweep` has the project's cases and the kept ones, so it gives every line's status now.

    `lines` are those that were untested or undecided, and `tested_before` counts the rest.
    """

    lines: tuple[CoveredLine, ...]
    tested_before: int
    writer: str

    @property
    def cases(self) -> list[Row]:
        """The kept ones, as a file has them. A project's `cases` takes them as they are."""
        return [case for line in self.lines for case in line.cases]

    @property
    def text(self) -> str:
        """The file of the kept cases, in YAML."""
        return "\n".join([_HEADING, *(yaml_text([case]) for case in self.cases)])

    def case(self, name: str) -> CaseResult:
        """What the calls showed of the case with this id."""
        return self._by_id[name]

    def evidence(self, line: CoveredLine, name: str) -> str:
        """In words, what the calls on the case with this id showed of its own line."""
        case, teller = self.case(name), self.sweep.teller
        if finds := [one for one in case.confirmed if line.span.id in (s.id for s in one.spans)]:
            return teller.find(case, finds[0])
        if case.claim and case.reversal:
            without, turned = case.claim.after, case.reversal.after
            return f"It passed {without} times without the line, and {turned} with it reversed."
        reply = case.replies[0].text if case.replies else ""
        return f"It failed {case.rate} times with the line. One reply: {brief(reply)}"

    @cached_property
    def _by_id(self) -> dict[str, CaseResult]:
        return {case.id: case for case in self.sweep.cases}

    @property
    def writer_calls(self) -> int:
        return len(self.paid.writer.lines)

    @cached_property
    def outcomes(self) -> dict[str, int]:
        """How many attempts came to each."""
        counts = Counter(one.outcome for line in self.lines for one in line.attempts)
        return {outcome: counts[outcome] for outcome in OUTCOME_MEANINGS if counts[outcome]}

    @property
    def headline(self) -> str:
        (tested, lines), kept = self.sweep.tested, counted(len(self.cases), "written case")
        share = f"{tested:,} of {counted(lines, self.sweep.teller.unit)} tested"
        return f"{share}{' so far' * self.partial}, up from {self.tested_before:,}, with {kept}"

    def as_dict(self) -> dict[str, Any]:
        """What `cover --json` prints: a sweep's keys, and these."""
        swept = super().as_dict()
        return swept | {
            "calls": swept["calls"] | {"writer": self.writer_calls},
            "tested": swept["tested"] | {"before": self.tested_before},
            "writer": self.writer,
            "written": self.cases,
            "outcomes": self.outcomes,
            "tried": [line.as_dict() for line in self.lines],
        }

    def _own_troubles(self) -> Iterator[Trouble]:
        attempts = [one for line in self.lines for one in line.attempts]
        for outcome, least in ((NO_REPLY, 0), (UNUSABLE, _MANY_UNUSABLE)):
            details = Counter(one.detail for one in attempts if one.outcome == outcome)
            if details.total() > least * len(attempts):
                said = f"In {details.total():,} of {len(attempts):,} tries"
                reason = details.most_common(1)[0][0]
                yield Trouble("writer", f"{said} {OUTCOME_MEANINGS[outcome]}, most often: {reason}")
