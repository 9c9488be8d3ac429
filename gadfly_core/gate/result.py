"""What a check found. The terminal, Markdown, JSON, JUnit and the page are all this one view."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from gadfly_core._support.phrases import counted, listed, points
from gadfly_core.frame import Frame, Span
from gadfly_core.gate.differences import FrameComparison, InputComparison
from gadfly_core.gate.lock import UPDATE
from gadfly_core.gate.telling import FEW, GateResult, Status, Story, short
from gadfly_core.search.finds import Sample, place_of
from gadfly_core.search.telling import Trouble
from gadfly_core.verdict.statistics import Rate


class Edit(NamedTuple):
    """A line that differs from the lock. `how` is a `Fate`, or "new" for one added or edited.

    `before` is its text in the lock, if that has it, and `spans` are where it is now.
    """

    how: str
    before: str = ""
    spans: tuple[Span, ...] = ()

    def __str__(self) -> str:
        if not self.spans:
            return f"{self.how}: {short(self.before)}"
        now = short(" ".join(span.text for span in self.spans))
        was = f" (was: {short(self.before)})" if self.before and short(self.before) != now else ""
        return f"{self.how}, at {where(self.spans[0])}: {now}{was}"

    def as_dict(self) -> dict[str, Any]:
        return {"how": self.how, "before": self.before, "spans": list(map(place_of, self.spans))}


class Answer(NamedTuple):
    """A case's commonest label, the calls that gave the lock's, and one reply.

    `reply` is only the start, as a lock keeps it. One that was just given is also kept `whole`.
    """

    label: str | None
    rate: Rate
    reply: str = ""
    whole: Sample | None = None

    @property
    def sample(self) -> Sample:
        return self.whole or Sample(self.label or "", self.reply)

    def as_dict(self) -> dict[str, Any]:
        rate = self.rate._asdict()
        return {
            "label": self.label,
            "rate": rate,
            "reply": self.reply,
            "reason": self.sample.reason,
        }


@dataclass(frozen=True)
class CaseCheck:
    """One case. `before` is None for a new one, and `now` for one that was not asked.

    `lines` are those that it rests on now, and `edits` what became of those in the lock.
    `blame` has the edit behind a failure. It was tested if `is_blame_tested`; else it may be
    several, any of which could be the cause.
    """

    id: str
    text: str
    status: Status
    detail: str
    before: Answer | None = None
    now: Answer | None = None
    lines: tuple[Span, ...] = ()
    edits: tuple[Edit, ...] = ()
    blame: tuple[Edit, ...] = ()
    is_blame_tested: bool = False

    @property
    def blame_lead(self) -> str:
        tested = "To blame, since cutting it brings the answer back"
        return tested if self.is_blame_tested else "Edited since the lock"

    @property
    def evidence(self) -> list[str]:
        """The edit to blame, and the replies, a line for each."""
        lines = [f"{self.blame_lead}: {edit}" for edit in self.blame]
        for when, answer in (("Before", self.before), ("Now", self.now)):
            if answer and answer.reply and self.status.fails and not self.status.is_unscored:
                reason = f" [{short(answer.sample.reason)}]" if answer.sample.reason else ""
                lines.append(f"{when}: {short(answer.reply)}{reason}")
        return lines

    @property
    def story(self) -> list[str]:
        asked = [f"Case: {short(self.text)}"] if self.text else []
        return [*asked, f"{self.detail[0].upper()}{self.detail[1:]}.", *self.evidence]

    def as_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "status": str(self.status),
            "fails": self.status.fails,
            "detail": self.detail,
            "before": self.before and self.before.as_dict(),
            "now": self.now and self.now.as_dict(),
            "lines": list(map(place_of, self.lines)),
            "edits": [edit.as_dict() for edit in self.edits],
            "blame": [edit.as_dict() for edit in self.blame],
            "blame_tested": self.is_blame_tested,
        }


@dataclass(frozen=True, repr=False)
class CheckResult(GateResult):
    """`cases` has those that fail first. It is true if the check `passed`.

    `whole` is the frame of the document and the cases as they are now. `changes` says what
    differs from the lock besides the cases: the model, and how much of the document.
    `written` is None unless the lock was to be renewed, and then says whether that changed it.
    `ruled_out` is the fall in a case's rate that meeting the lock excludes, unless nothing varies.
    """

    lock: str
    whole: Frame
    cases: tuple[CaseCheck, ...]
    calls: int
    models: list[str]
    changes: tuple[str, ...]
    troubles: tuple[Trouble, ...]
    stopped: str | None
    ruled_out: float | None
    written: bool | None = None
    _unit = "case"

    @property
    def statuses(self) -> list[Status]:
        return [case.status for case in self.cases]

    @property
    def failed(self) -> list[CaseCheck]:
        return [case for case in self.cases if case.status.fails]

    @property
    def passed(self) -> bool:
        """A renewed lock accepts every change."""
        return self.written is not None or super().passed

    @property
    def headline(self) -> str:
        if self.written is not None:
            done = f"Wrote {self.lock}" if self.written else f"{self.lock} is up to date"
        else:
            done = f"Check {'passed' if self.passed else 'failed'} ({self.lock})"
        return f"{done}. Cases: {self.counts or 'none'}."

    @cached_property
    def notes(self) -> list[str]:
        """What has changed for the cases that do not fail, each thing once."""
        alike: dict[str, list[str]] = {}
        for case in (case for case in self.cases if not case.status.fails):
            for edit in case.edits:
                alike.setdefault(f"Its line was {edit}", []).append(case.id)
            if case.status is not Status.MET:
                alike.setdefault(f"{case.status}: {case.detail}", []).append(case.id)
        return [f"{listed(names, 3, mark='')}: {note}" for note, names in alike.items()]

    @property
    def advice(self) -> list[str]:
        """What a pass rules out, and what to do next."""
        statuses, said = set(self.statuses), []
        if self.ruled_out and Status.MET in statuses:
            fall = f"a fall of {points(self.ruled_out)} or more in its rate"
            said.append(f"Where a case met the lock, {fall} is ruled out.")
        if self.written is None and any(one.fails and not one.is_unscored for one in statuses):
            said.append(f"If the change is meant, accept it with `{UPDATE}`.")
        elif self.written is None and Status.NEW in statuses:
            said.append(f"To guard the new cases too, run `{UPDATE}`.")
        return said

    def comparisons(self) -> list[FrameComparison]:
        """As `--expect` gives them."""
        cases = [InputComparison(x.id, x.status, x.detail, x.evidence) for x in self.cases]
        return [FrameComparison(self.lock, cases)] if cases else []

    def as_dict(self) -> dict[str, Any]:
        """What `check --json` prints."""
        return {
            "passed": self.passed,
            "troubles": [trouble._asdict() for trouble in self.troubles],
            "lock": self.lock,
            "written": self.written,
            "calls": self.calls,
            "stopped": self.stopped,
            "models": self.models,
            "changes": list(self.changes),
            "ruled_out": self.ruled_out,
            "cases": [case.as_dict() for case in self.cases],
        }

    def __bool__(self) -> bool:
        return self.passed

    def _warnings(self) -> list[str]:
        return [trouble.text for trouble in self.troubles]

    def _stories(self, detail: bool) -> list[Story]:
        mark = "FAILED" if self.written is None else "Accepted"
        return [
            Story(f"{mark} {case.id}: {case.status}", case.story, case.status.is_unscored)
            for case in self.failed
        ]

    def _notes(self, detail: bool) -> list[str]:
        shown = self.notes if detail else self.notes[:FEW]
        rest = f"and {counted(len(self.notes) - FEW, 'more note')} (--detail)"
        return [*self.changes, *shown, *[rest] * (shown != self.notes)]


def where(span: Span) -> str:
    if span.input:
        return f"passage {span.line}"
    return f"{span.file}:{span.line}" if span.file else f"line {span.line}"
