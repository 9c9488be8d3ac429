"""Comparing reports with an expectation, input by input."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import islice

from gadfly_core._support.phrases import listed
from gadfly_core.frame import Frame, canonical
from gadfly_core.gate.expectation import Expectation, Wanted
from gadfly_core.gate.lines import Revision, lines_behind
from gadfly_core.report import Report
from gadfly_core.verdict import UNRESOLVED
from gadfly_core.verdict.drift import Drift, answer_drift, differ, risk_for
from gadfly_core.verdict.levels import Votes
from gadfly_core.verdict.statistics import Rate

_MOST_REASONS = 3


class Status(StrEnum):
    MET = "met"
    CHANGED = "changed"
    NO_AGREED_ANSWER = "no agreed answer"
    ANCHOR_GONE = "anchor gone"
    MISSING = "missing"
    INCOMPLETE = "incomplete"
    MIXED_MODELS = "mixed models"
    RESTS_ON_NONE = "rests on no line"
    FAILS_CHECKS = "fails its checks"
    NEW = "new"
    RESTS_ELSEWHERE = "rests on other lines"
    NOT_SHOWN = "lower, perhaps by chance"
    KNOWN_TO_FAIL = "known to fail"
    NOW_PASSES = "now passes"

    @property
    def is_unscored(self) -> bool:
        return self in (Status.NO_AGREED_ANSWER, Status.INCOMPLETE, Status.MIXED_MODELS)

    @property
    def fails(self) -> bool:
        return self.is_unscored or self in _FAILURES


_FAILURES = (
    Status.CHANGED,
    Status.ANCHOR_GONE,
    Status.MISSING,
    Status.RESTS_ON_NONE,
    Status.FAILS_CHECKS,
)


def spread(counts: Mapping[Status, int]) -> str:
    """Such as "37 met, 3 changed"."""
    return ", ".join(f"{counts[status]:,} {status}" for status in Status if status in counts)


@dataclass(frozen=True, slots=True)
class InputComparison:
    """How one input stands. `detail` says what was expected and what was found."""

    input: str
    status: Status
    detail: str
    evidence: Sequence[str] = ()


@dataclass(frozen=True)
class FrameComparison:
    """One frame's outcomes. `frame` is None if only the expectation has it, `report` if not run."""

    title: str
    outcomes: list[InputComparison]
    frame: Frame | None = None
    revision: Revision | None = None
    report: Report | None = None

    @cached_property
    def lines(self) -> list[str]:
        """What the frame tests, how its document has changed, and why calls gave no label."""
        lines = lines_behind(self.frame, self.revision) if self.frame else []
        commonest = islice(self.report.openings.items(), _MOST_REASONS) if self.report else ()
        return lines + [f"no label, {count:,} x {reason}" for reason, count in commonest]

    @cached_property
    def alike(self) -> dict[tuple[Status, str], list[InputComparison]]:
        """The inputs that are not as expected, by their status and detail."""
        alike: dict[tuple[Status, str], list[InputComparison]] = {}
        for outcome in self.outcomes:
            if outcome.status is not Status.MET:
                alike.setdefault((outcome.status, outcome.detail), []).append(outcome)
        return alike

    @property
    def differs(self) -> bool:
        return bool(self.alike)

    @property
    def fails(self) -> bool:
        return any(outcome.status.fails for outcome in self.outcomes)


def is_met(checked: Sequence[FrameComparison]) -> bool:
    """Having nothing to check is no pass."""
    return bool(checked) and not any(one.fails for one in checked)


def check_reports(
    runs: Sequence[tuple[Report, Revision | None]], expectation: Expectation | None
) -> Iterator[FrameComparison]:
    """With no expectation, an input fails only if its finding cannot be trusted."""
    # A model swapped between two frames leaves each of them with the labels of just one.
    models: dict[str, set[str]] = {}
    batteries = [canonical(report.frame.battery) for report, _ in runs]
    for battery, (report, _) in zip(batteries, runs, strict=True):
        models.setdefault(battery, set()).update(report.models)
    risk = risk_for(sum(len(report.frame.input_ids) for report, _ in runs))
    for battery, (report, revision) in zip(batteries, runs, strict=True):
        outcomes = _outcomes(report, expectation, sorted(models[battery]), risk)
        yield FrameComparison(report.title, outcomes, report.frame, revision, report)


def check_gone(frame: Frame, title: str, revision: Revision | None) -> FrameComparison:
    """A frame that could not be run, since its document no longer has an anchor."""
    detail = "not run, since the document no longer has what the frame tests"
    outcomes = [InputComparison(name, Status.ANCHOR_GONE, detail) for name in frame.input_ids]
    return FrameComparison(title, outcomes, frame, revision)


def check_absent(
    expectation: Expectation, suite: Iterable[tuple[str, str]]
) -> Iterator[FrameComparison]:
    """The kept frames that are not in the suite, which is given by name and reader."""
    present = {key for name, reader in suite for key in ((name, reader), (name, ""))}
    for name, by_reader in expectation.kept.items():
        for reader, inputs in by_reader.items():
            if (name, reader) not in present:
                outcomes = _missing(inputs, (), "no such frame was given")
                yield FrameComparison(f"{name} ({reader})" if reader else name, outcomes)


def _outcomes(
    report: Report, expectation: Expectation | None, models: list[str], risk: float
) -> list[InputComparison]:
    kept = expectation.inputs_of(report.frame.name, report.reader) if expectation else {}
    outcomes = []
    for case, finding in enumerate(report.findings):
        every = expectation.every if expectation else Wanted(finding.category)
        wanted = every or kept.get(finding.input)
        status, detail = _untrusted(report, case, models) or _compared(report, case, wanted, risk)
        # With no label for the baseline, the evidence only says so again for each trial.
        evidence = finding.evidence if report.tally.trial_votes(case, 0).counts else ()
        outcomes.append(InputComparison(finding.input, status, detail, evidence))
    return outcomes + _missing(kept, set(report.frame.input_ids), "the frame has no such input now")


def _untrusted(report: Report, case: int, models: list[str]) -> tuple[Status, str] | None:
    """Why an input meets no expectation, not even `unresolved`."""
    tally = report.tally
    if not tally.records:
        return Status.INCOMPLETE, "the frame was not run, or has changed since"
    baseline = tally.trial_votes(case, 0)
    if not baseline.asked or (report.partial and tally.wants_calls(case)):
        return Status.INCOMPLETE, "calls that its verdict needs have no record"
    if len(models) > 1:
        return Status.MIXED_MODELS, f"this reader's labels came from {listed(models, mark='')}"
    if not baseline.counts:
        return Status.NO_AGREED_ANSWER, "no call of its baseline gave a label"
    return None


def _compared(report: Report, case: int, wanted: Wanted | None, risk: float) -> tuple[Status, str]:
    finding = report.findings[case]
    answer = finding.levels["baseline"]
    found = _described(Wanted(finding.category, answer, pins_answer=True))
    unagreed = _without_agreement(report, case) if finding.category == UNRESOLVED else {}
    other_answer = wanted and wanted.pins_answer and answer != wanted.answer
    differs = wanted and (other_answer or finding.category != wanted.category)
    if wanted and wanted.rates and report.tally.standing.is_sequential:
        if change := _rate_changed(report, case, wanted, bool(differs), risk):
            return Status.CHANGED, f"expected {_described(wanted)}; got {found}: {change}"
        found += ", with rates as they were" * bool(differs)
    elif wanted and differs:
        # An agreed answer that differs is a change, however the other trials went.
        is_noise = unagreed and not (other_answer and answer)
        status = Status.NO_AGREED_ANSWER if is_noise else Status.CHANGED
        return status, f"expected {_described(wanted)}; got {found}"
    if failed := [name for name, votes in unagreed.items() if report.tally.standing.is_lost(votes)]:
        return Status.NO_AGREED_ANSWER, f"too few calls gave a label in {listed(failed, mark='')}"
    return Status.MET if wanted else Status.NEW, found


def _rate_changed(report: Report, case: int, wanted: Wanted, differs: bool, risk: float) -> str:
    """A verdict near a line falls on either side by chance, so the counts must differ too."""
    for at, trial in enumerate(report.tally.trials):
        now = Rate.among(report.tally.answers(case, at), wanted.answer)
        if not (kept := wanted.rates.get(trial.id)):
            continue
        has_fallen = at == 0 and answer_drift(kept, now, risk) is Drift.CHANGED
        if has_fallen or (differs and differ(kept, now)):
            return f"{trial.id} gave {wanted.answer} in {now} calls, against {kept} then"
    return ""


def _without_agreement(report: Report, case: int) -> dict[str, Votes]:
    """The trials that the rules read and that are past reaching a level. A skipped one is not."""
    layout, votes = report.tally.layout, report.tally.votes(case)
    read = layout.read_trials(layout.turns(report.frame.input_texts[case]))
    return {
        layout.trials[at].id: votes[at]
        for at in read
        if not layout.standing.possible_levels(votes[at], layout.labels)
    }


def _missing(
    kept: Mapping[str, Wanted], present: Collection[str], why: str
) -> list[InputComparison]:
    return [
        InputComparison(name, Status.MISSING, f"expected {_described(wanted)}; {why}")
        for name, wanted in kept.items()
        if name not in present
    ]


def _described(wanted: Wanted) -> str:
    if not wanted.pins_answer:
        return wanted.category
    answer = f"answering {wanted.answer}" if wanted.answer else "with no baseline answer"
    return f"{wanted.category}, {answer}"
