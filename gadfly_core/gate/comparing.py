"""Comparing a suite's reports with an expectation, input by input."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from gadfly_core._support.phrases import listed
from gadfly_core.frame import canonical
from gadfly_core.gate.differences import FrameComparison, InputComparison
from gadfly_core.gate.expectation import Expectation, Wanted
from gadfly_core.gate.suite import Suite
from gadfly_core.gate.telling import Status
from gadfly_core.report import Report
from gadfly_core.verdict import UNRESOLVED
from gadfly_core.verdict.drift import FALL, Drift, DriftTest, differ
from gadfly_core.verdict.levels import Votes
from gadfly_core.verdict.statistics import Rate

_GONE = "not run, since the document no longer has what the frame tests"


def compare(
    suite: Suite, reports: Sequence[Report], expectation: Expectation | None
) -> list[FrameComparison]:
    """With no expectation, an input fails only if its finding cannot be trusted."""
    compared = []
    for one in suite.gone:
        outcomes = [
            InputComparison(name, Status.ANCHOR_GONE, _GONE) for name in one.frame.input_ids
        ]
        compared.append(FrameComparison(one.title, outcomes, one.frame, one.revision))
    # A model swapped between two frames leaves each of them with the labels of just one.
    models = defaultdict[str, set[str]](set)
    for report in reports:
        models[canonical(report.frame.battery)].update(report.models)
    inputs = sum(len(report.frame.input_ids) for report in reports)
    for report, one in zip(reports, suite.frames, strict=True):
        frame = report.frame
        test = DriftTest(inputs, min(frame.standing.get("effect", FALL), FALL))
        outcomes = _outcomes(report, expectation, sorted(models[canonical(frame.battery)]), test)
        compared.append(FrameComparison(report.title, outcomes, frame, one.revision, report))
    return [*compared, *(_absent(expectation, suite) if expectation else ())]


def _absent(expectation: Expectation, suite: Suite) -> Iterator[FrameComparison]:
    """The kept frames that are in no shard of the suite."""
    present = {key for name, reader in suite.names for key in ((name, reader), (name, ""))}
    for name, by_reader in expectation.kept.items():
        for reader, inputs in by_reader.items():
            if (name, reader) not in present:
                outcomes = _missing(inputs, (), "no such frame was given")
                yield FrameComparison(f"{name} ({reader})" if reader else name, outcomes)


def _outcomes(
    report: Report, expectation: Expectation | None, models: list[str], test: DriftTest
) -> list[InputComparison]:
    kept = expectation.inputs_of(report.frame.name, report.reader) if expectation else {}
    outcomes = []
    for case, finding in enumerate(report.findings):
        every = expectation.every if expectation else Wanted(finding.category)
        wanted = every or kept.get(finding.input)
        status, detail = _untrusted(report, case, models) or _compared(report, case, wanted, test)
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


def _compared(
    report: Report, case: int, wanted: Wanted | None, test: DriftTest
) -> tuple[Status, str]:
    finding = report.findings[case]
    answer = finding.levels["baseline"]
    found = _described(Wanted(finding.category, answer, pins_answer=True))
    unagreed = _without_agreement(report, case) if finding.category == UNRESOLVED else {}
    other_answer = wanted and wanted.pins_answer and answer != wanted.answer
    differs = wanted and (other_answer or finding.category != wanted.category)
    if wanted and wanted.rates and report.tally.standing.is_sequential:
        if change := _rate_changed(report, case, wanted, bool(differs), test):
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


def _rate_changed(report: Report, case: int, wanted: Wanted, differs: bool, test: DriftTest) -> str:
    """A verdict near a line falls on either side by chance, so the counts must differ too."""
    for at, trial in enumerate(report.tally.trials):
        now = Rate.among(report.tally.answers(case, at), wanted.answer)
        if not (kept := wanted.rates.get(trial.id)):
            continue
        has_fallen = at == 0 and test.of_answer(kept, now) is Drift.CHANGED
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
