"""Comparing reports with an expectation, input by input."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from itertools import islice

from gadfly_core.expect.expectation import Expectation, Wanted
from gadfly_core.expect.lines import Revision, lines_behind
from gadfly_core.frame import Frame
from gadfly_core.interventions.wording import listed
from gadfly_core.report import Report
from gadfly_core.verdict import UNRESOLVED, Finding
from gadfly_core.verdict.levels import possible_levels

_MOST_REASONS = 3


class Status(StrEnum):
    MET = "met"
    CHANGED = "changed"
    NO_AGREED_ANSWER = "no agreed answer"
    ANCHOR_GONE = "anchor gone"
    MISSING = "missing"
    INCOMPLETE = "incomplete"
    MIXED_MODELS = "mixed models"
    NEW = "new"

    @property
    def fails(self) -> bool:
        return self not in (Status.MET, Status.NEW)


@dataclass(frozen=True, slots=True)
class Outcome:
    """How one input stands. `detail` says what was expected and what was found."""

    input: str
    status: Status
    detail: str
    evidence: Sequence[str] = ()


@dataclass(frozen=True)
class Checked:
    """One frame's outcomes. `frame` is None if only the expectation has it."""

    title: str
    outcomes: list[Outcome]
    frame: Frame | None = None
    revision: Revision | None = None
    openings: Mapping[str, int] = field(default_factory=dict)

    @cached_property
    def lines(self) -> list[str]:
        """What the frame tests, how its document has changed, and why calls gave no label."""
        lines = lines_behind(self.frame, self.revision) if self.frame else []
        commonest = islice(self.openings.items(), _MOST_REASONS)
        return lines + [f"no label, {count:,} x {reason}" for reason, count in commonest]

    @property
    def differs(self) -> bool:
        return any(outcome.status is not Status.MET for outcome in self.outcomes)

    @property
    def fails(self) -> bool:
        return any(outcome.status.fails for outcome in self.outcomes)


def is_met(checked: Sequence[Checked]) -> bool:
    """Having nothing to check is no pass."""
    return bool(checked) and not any(one.fails for one in checked)


def check_report(
    report: Report, expectation: Expectation | None, revision: Revision | None = None
) -> Checked:
    """With no expectation, an input fails only if its finding cannot be trusted."""
    kept = expectation.inputs_of(report.frame.name, report.reader) if expectation else {}
    outcomes = []
    for case, finding in enumerate(report.findings):
        every = expectation.every if expectation else Wanted(finding.category)
        wanted = every or kept.get(finding.input)
        status, detail = _untrusted(report, case) or _compared(report, case, wanted)
        outcomes.append(Outcome(finding.input, status, detail, finding.evidence))
    outcomes += _missing(kept, set(report.frame.input_ids), "the frame has no such input now")
    return Checked(report.title, outcomes, report.frame, revision, report.openings)


def check_gone(frame: Frame, title: str, revision: Revision | None) -> Checked:
    """A frame that could not be run, since its document no longer has an anchor."""
    detail = "not run, since the document no longer has what the frame tests"
    outcomes = [Outcome(name, Status.ANCHOR_GONE, detail) for name in frame.input_ids]
    return Checked(title, outcomes, frame, revision)


def check_absent(expectation: Expectation, suite: Iterable[tuple[str, str]]) -> Iterator[Checked]:
    """The kept frames that are not in the suite, which is given by name and reader."""
    present = {key for name, reader in suite for key in ((name, reader), (name, ""))}
    for name, by_reader in expectation.kept.items():
        for reader, inputs in by_reader.items():
            if (name, reader) not in present:
                outcomes = _missing(inputs, (), "no such frame was given")
                yield Checked(f"{name} ({reader})" if reader else name, outcomes)


def _untrusted(report: Report, case: int) -> tuple[Status, str] | None:
    """Why an input meets no expectation, not even `unresolved`."""
    tally = report.tally
    if not tally.records:
        return Status.INCOMPLETE, "the frame was not run, or has changed since"
    if report.partial and tally.wants_calls(case):
        return Status.INCOMPLETE, "calls that its verdict needs have no record"
    if len(models := report.models) > 1:
        return Status.MIXED_MODELS, f"the frame's labels came from {listed(models, mark='')}"
    if tally.openings and not tally.trial_votes(case, 0).counts:
        return Status.NO_AGREED_ANSWER, "no call of its baseline gave a label"
    return None


def _compared(report: Report, case: int, wanted: Wanted | None) -> tuple[Status, str]:
    finding = report.findings[case]
    answer = finding.levels["baseline"]
    found = _described(Wanted(finding.category, answer, pins_answer=True))
    if wanted is None:
        return Status.NEW, found
    other_answer = wanted.pins_answer and answer != wanted.answer
    if finding.category == wanted.category and not other_answer:
        return Status.MET, found
    # An agreed answer that differs is a change, however the other trials went.
    is_noise = not (other_answer and answer) and _lacks_agreement(report, case, finding)
    status = Status.NO_AGREED_ANSWER if is_noise else Status.CHANGED
    return status, f"expected {_described(wanted)}; got {found}"


def _lacks_agreement(report: Report, case: int, finding: Finding) -> bool:
    """Whether a trial that the rules read is past reaching a level. A skipped one is not."""
    design, votes = report.tally.design, report.tally.votes(case)
    read = design.read_trials(design.turns(report.frame.input_texts[case]))
    return finding.category == UNRESOLVED and not all(
        possible_levels(votes[at], design.agree, design.labels) for at in read
    )


def _missing(kept: Mapping[str, Wanted], present: Collection[str], why: str) -> list[Outcome]:
    return [
        Outcome(name, Status.MISSING, f"expected {_described(wanted)}; {why}")
        for name, wanted in kept.items()
        if name not in present
    ]


def _described(wanted: Wanted) -> str:
    if not wanted.pins_answer:
        return wanted.category
    answer = f"answering {wanted.answer}" if wanted.answer else "with no baseline answer"
    return f"{wanted.category}, {answer}"
