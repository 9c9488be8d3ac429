"""From what a sweep found to a lock's entries."""

from collections.abc import Iterable
from contextlib import suppress

from gadfly_core._support import limits
from gadfly_core.execution.executor import Executor
from gadfly_core.frame import Frame
from gadfly_core.gate.expectation import Counts
from gadfly_core.gate.lock import Gating, Lock, LockedCase, Resting, case_mark
from gadfly_core.labellers import FAIL, PASS
from gadfly_core.labellers.reading import said
from gadfly_core.labellers.usual import lacking_checks, usual_of
from gadfly_core.report import models_of
from gadfly_core.search.asking import Answers, NoAnswer, Step
from gadfly_core.search.cuts import WHOLE
from gadfly_core.search.finds import CaseResult, Sample, samples_of
from gadfly_core.search.kept import KeptCalls
from gadfly_core.search.result import SweepResult
from gadfly_core.search.rounds import Rounds
from gadfly_core.types import Completion
from gadfly_core.verdict.drift import DriftTest
from gadfly_core.verdict.statistics import Rate

_LONGEST_REPLY = 400
_NO_CALLS, _OFTEN = Rate(), 1 / 3
_TO_FIND_THE_COMMONEST, _TO_BE_FAILING = 20, 6


def write_first_lock(
    swept: SweepResult, given: Frame, executor: Executor, kept: KeptCalls, gating: Gating
) -> bool:
    """False if the sweep was not whole, met two models, or left a case with no answer."""
    if swept.partial or len(swept.models) > 1:
        return False
    test = DriftTest(len(given.cases), gating.effect)
    entries = locked_cases(swept, given, Rounds(swept.whole, executor, kept), test)
    models = sorted({*swept.models, *models_of(kept.served)})
    if is_whole := len(entries) == len(given.cases) and len(models) < 2:
        Lock.of(given, models, entries, test.fall).write(gating.path)
    return is_whole


def locked_cases(
    swept: SweepResult, given: Frame, rounds: Rounds, test: DriftTest
) -> dict[str, LockedCase]:
    """An entry for each case that could be answered, before the budget ran out.

    `given` is the project's frame, before any check was learned. A search needs few calls on
    the whole document, and a gate more, so this makes the rest.
    """
    whole, entries = swept.whole, dict[str, LockedCase]()
    rounds.base, lacking = whole, set(lacking_checks(whole))
    places = whole.input_places

    def locking(case: CaseResult) -> Step[None]:
        at, answers = places[case.id], Answers()
        known = case.rate if case.baseline else Rate()
        with suppress(NoAnswer):
            answer, rate = yield from measured(whole, test, answers, case.baseline, known)
            # A search takes its answer from a few calls, which may have been the rare ones.
            if is_failing(whole, answer) and rate.share <= 1 - _OFTEN:
                answer, rate = yield from measured(whole, test, answers, PASS)
            if rate.share < 0.5 and (other := _to_guard(whole, answers)) not in (None, answer):
                answer, rate = yield from measured(whole, test, answers, other)
            usual = usual_of(whole.cases[at])
            entries[case.id] = LockedCase(
                answer,
                Counts(*rate),
                case_mark(given, at),
                resting_of(case) if answer == case.baseline else (),
                dict(usual) if usual else None,
                reply_in(whole, (*case.replies, *samples_of(answers.shown, answer)), answer),
            )

    asked = (case for case in swept.cases if places[case.id] not in lacking)
    rounds.run(((places[case.id], locking(case)) for case in asked), 1)
    return entries


def measured(
    whole: Frame, test: DriftTest, answers: Answers, answer: str | None, known: Rate = _NO_CALLS
) -> Step[tuple[str, Rate]]:
    """The case's answer, and its rate in enough calls for a later check to see it fall."""
    if answer is None:
        yield from answers.ask({WHOLE: _TO_FIND_THE_COMMONEST if whole.quorum > 1 else 1})
        answer = _to_guard(whole, answers) or ""
    if whole.quorum == 1:
        return answer, Rate(1, 1)
    while True:
        rate = known.plus(answers.rate(WHOLE, answer))
        most = _TO_BE_FAILING - rate.usual if is_failing(whole, answer) else limits.QUORUM
        if most <= 0 or not (more := test.calls_to_keep(rate)):
            return answer, rate
        yield from answers.ask({WHOLE: min(more, most)})


def _to_guard(whole: Frame, answers: Answers) -> str | None:
    """A case that often passes is held to that, since one that is locked as failing is not held."""
    is_passing = whole.app is not None and answers.rate(WHOLE, PASS).share >= _OFTEN
    return PASS if is_passing else answers.commonest()


def resting_of(case: CaseResult) -> tuple[Resting, ...]:
    return tuple(Resting.on(find.spans, Counts(*find.after)) for find in case.confirmed)


def is_failing(whole: Frame, answer: str | None) -> bool:
    return whole.app is not None and answer == FAIL


def reply_in(whole: Frame, samples: Iterable[Sample], label: str | None) -> str:
    """The start of a reply with this label. With labels, the label is all there is to show."""
    own = next((one for one in samples if one.label == label), None)
    if whole.app is None or own is None:
        return ""
    return said(Completion(own.text, own.tool_calls))[:_LONGEST_REPLY]
