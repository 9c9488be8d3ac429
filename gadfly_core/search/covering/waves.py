"""Covering: sweep the cases that there are, then write and test more, a wave of lines at a time.

A written case gets its status from an ordinary sweep, so a later sweep holds it to the same test.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import Any, NamedTuple

from gadfly_core.errors import UsageError
from gadfly_core.execution.executor import Executor
from gadfly_core.frame import Frame, Span
from gadfly_core.frame.body import FIXED
from gadfly_core.records import Record, reply_of
from gadfly_core.schedule.errands import errand_frame
from gadfly_core.search.comparing import rates_for
from gadfly_core.search.covering import screening
from gadfly_core.search.covering.form import CaseForm, Row, asked_in
from gadfly_core.search.covering.proposals import NoRule, Unusable, case_in
from gadfly_core.search.covering.result import (
    FAILS,
    KEPT,
    NO_REPLY,
    NO_RULE,
    NOT_SHOWN,
    UNFINISHED,
    UNUSABLE,
    Attempt,
    CoveredLine,
    CoverResult,
)
from gadfly_core.search.covering.screening import PROMISING, Screening
from gadfly_core.search.covering.writer import Writer
from gadfly_core.search.finds import CaseResult
from gadfly_core.search.lines import BACKED_UP, IGNORED, NEEDED, NOT_NEEDED, TESTED, line_results
from gadfly_core.search.paid import Paid
from gadfly_core.search.result import SweepResult
from gadfly_core.search.reversing import reversals
from gadfly_core.search.rounds import Rounds
from gadfly_core.search.sweeping import Sweep, estimate
from gadfly_core.types import Request

TRIES = 5
_PROOFS = NEEDED, BACKED_UP, NOT_NEEDED  # what one passing case can show
# A small first wave gives a small budget something to show.
_FIRST_WAVE, _WAVE = 4, 32
_TO_CALL_IGNORED = _TO_CALL_NO_RULE = 2
_USUAL_TRIES, _USUAL_TEXTS, _MOST_TEXTS, _ROOM = 1.6, 3, 5, 3


@dataclass(frozen=True)
class Subject:
    """A project, as covering needs it. `whole` has its cases, or a stand-in if it has none.

    `frame_with` adds written cases to its own, and `check` raises UsageError for one that it
    could not send.
    """

    name: str
    whole: Frame
    has_cases: bool
    form: CaseForm
    writer: Mapping[str, Any]
    grader: Mapping[str, Any] | None
    tries: int
    frame_with: Callable[[Sequence[Row]], Frame]
    check: Callable[[Row], object]


class CoverEstimate(NamedTuple):
    """The calls if all `lines` are untested, and a budget with room for every try."""

    lines: int
    sweep: int
    writer: int
    testing: int
    budget: int


def cover_estimate(subject: Subject) -> CoverEstimate:
    whole, tries = subject.whole, subject.tries
    lines = sum(span.kind != FIXED and not span.input for span in whole.spans)
    own, calls = estimate(whole), _screening_calls(whole)
    swept = own.search + own.confirm
    each, writer = swept / len(whole.cases), round(lines * min(tries, _USUAL_TRIES))
    testing = round(lines * each + writer * calls * _USUAL_TEXTS)
    most = lines * (tries * calls * _MOST_TEXTS + _ROOM * each) * (1 + subject.form.has_grader)
    budget = own.budget + 2 * lines * tries + round(most)
    return CoverEstimate(lines, swept * subject.has_cases, writer, testing, budget)


def _screening_calls(whole: Frame) -> int:
    return screening.CALLS if rates_for(whole.standing) else 1


class _Try(NamedTuple):
    line: Span
    number: int
    case: Row


class Covering:
    """Each line gets up to `tries` cases, until one proves something. `stage` is in words.

    Replies that hold no case are counted apart, and there may be as many.
    """

    def __init__(self, subject: Subject, executor: Executor, paid: Paid) -> None:
        paid.require_of(subject.whole)
        executor.check([subject.whole, errand_frame(subject.writer)])
        self.stage = "sweeping the cases"
        self._subject, self._executor, self._paid = subject, executor, paid
        self._writer = Writer(subject.writer, subject.form, subject.whole, paid.writer)
        self._attempts: dict[str, list[Attempt]] = defaultdict(list)
        self._kept: dict[str, CaseResult] = {}
        self._ids = set(subject.whole.input_ids)
        self._stopped: str | None = None

    def run(self) -> CoverResult:
        subject = self._subject
        first = SweepResult(subject.name, subject.whole, ())
        if subject.has_cases:
            first = self._paid.sweep(subject.whole, self._executor, subject.name)
        self._stopped, size = first.stopped, _FIRST_WAVE
        wanting = [one.span for one in first.lines if one.status not in (*TESTED, FIXED)]
        while not self._stopped:
            results = line_results(wanting, self._kept.values())
            # Short of `needed`, what another line's case shows of it is weak: it gets its own.
            left = [one.span for one in results if one.status != NEEDED]
            if not (left := list(filter(self._may_try, left))):
                break
            wave = left[:size]
            self.stage = f"{len(wanting) - len(left):,} of {len(wanting):,} lines done"
            self._sweep([*self._screened(self._written(wave)), *self._failing(wave)])
            size = _WAVE
        return self._result(first, wanting)

    def _may_try(self, line: Span) -> bool:
        """One word of the writer's is enough for a heading, and for no other line."""
        outcomes = [one.outcome for one in self._attempts[line.id]]
        said = outcomes.count(NO_RULE)
        is_no_rule = said == len(outcomes) >= (1 if line.kind == "heading" else _TO_CALL_NO_RULE)
        cases = sum(bool(one.case) for one in self._attempts[line.id])
        has_tries = max(cases, len(outcomes) - cases) < self._subject.tries
        return has_tries and not (is_no_rule or KEPT in outcomes)

    def _written(self, wave: Sequence[Span]) -> list[_Try]:
        requests = [self._writer.request(line, self._attempts[line.id]) for line in wave]
        records, tries = self._writer.ask(self._executor, requests), []
        if None in records:
            self._stopped = self._executor.account.stopped
            return []
        for line, request, record in zip(wave, requests, filter(None, records), strict=True):
            attempts = self._attempts[line.id]
            attempts.append(attempt := self._attempt(line, request, record))
            tries += [_Try(line, len(attempts) - 1, attempt.case)] if attempt.case else []
        if not self._writer.has_replied:
            self._stopped = f"the writer gave no reply: {attempt.detail}"
        return tries

    def _attempt(self, line: Span, request: Request, record: Record) -> Attempt:
        if not (reply := reply_of(record)):
            return Attempt(NO_REPLY, detail=record.opening or "")
        shown = "\n".join(message["content"] for message in request.messages)
        try:
            case = case_in(reply.text, shown, line, self._subject.form, self._writer.name)
            self._subject.check(case)
        except NoRule:
            return Attempt(NO_RULE)
        except (Unusable, UsageError) as error:
            return Attempt(UNUSABLE, detail=str(error).removeprefix("cases[0]: "))
        earlier = (one.case for one in self._attempts[line.id] if one.case)
        if any(
            asked_in(one) == asked_in(case) and one["assert"] == case["assert"] for one in earlier
        ):
            return Attempt(UNUSABLE, detail="it repeats an earlier case")
        names = (f"written-{line.id}" + f"-{number}" * (number > 1) for number in count(1))
        self._ids.add(name := next(one for one in names if one not in self._ids))
        return Attempt(UNFINISHED, {"id": name} | case)

    def _screened(self, tries: Sequence[_Try]) -> list[_Try]:
        """Those that are worth a sweep, which then has their calls so far."""
        if not tries:
            return []
        whole, by_place = self._frame(tries)
        about = {at: whole.body.places[one.line.id] for at, one in by_place.items()}
        whole, calls = whole.with_(name="screening"), _screening_calls(whole)
        reversed_lines = reversals(whole, {at: [place] for at, place in about.items()})
        screen = Screening(whole, about, reversed_lines, calls)
        rounds = Rounds(whole, self._executor, self._paid.kept.probes)
        if not rounds.run(((at, screen.step(at)) for at in by_place), calls * _USUAL_TEXTS):
            self._stopped = rounds.halted or rounds.shortfall
        self._paid.kept.probes.give_back(screen.lines)
        for at, outcome in screen.outcomes.items():
            so_far = UNFINISHED if outcome == PROMISING else outcome
            self._conclude(by_place[at], so_far, reply=screen.replies.get(at, ""))
        return [one for at, one in by_place.items() if screen.outcomes.get(at) == PROMISING]

    def _failing(self, wave: Sequence[Span]) -> list[_Try]:
        """Two different failing cases for each line whose tries all proved nothing else.

        A check that cannot pass fails too, so a line is not called ignored while it has a try left.
        """
        tries: list[_Try] = []
        for line in wave:
            attempts = self._attempts[line.id]
            failing = {
                repr(asked_in(one.case)): _Try(line, at, one.case)
                for at, one in enumerate(attempts)
                if one.case and one.outcome == FAILS
            }
            if not self._may_try(line) and len(failing) >= _TO_CALL_IGNORED:
                tries += islice(failing.values(), _TO_CALL_IGNORED)
        return tries

    def _sweep(self, tries: Sequence[_Try]) -> None:
        if self._stopped or not tries:
            return
        whole, by_place = self._frame(tries)
        result = Sweep(whole, self._executor, self._paid.kept, only=by_place).run()
        self._stopped, said = result.stopped, {one.span.id: one.cases for one in result.lines}
        statuses = [said[one.line.id].get(one.case["id"]) for one in tries]
        by_line = Counter(zip((one.line.id for one in tries), statuses, strict=True))
        for one, case, status in zip(tries, result.cases, statuses, strict=True):
            name = one.line.id
            is_proved = any(by_line[name, proof] for proof in _PROOFS)
            is_ignored = not is_proved and by_line[name, IGNORED] >= _TO_CALL_IGNORED
            if status in _PROOFS or (status == IGNORED and is_ignored):
                self._kept[case.id] = case
                self._conclude(one, KEPT)
            elif not self._stopped:
                self._conclude(one, FAILS if case.is_failing else NOT_SHOWN)

    def _frame(self, tries: Sequence[_Try]) -> tuple[Frame, dict[int, _Try]]:
        whole = self._subject.frame_with([one.case for one in tries])
        return whole, dict(enumerate(tries, len(whole.cases) - len(tries)))

    def _conclude(self, one: _Try, outcome: str, **more: Any) -> None:
        attempts = self._attempts[one.line.id]
        attempts[one.number] = attempts[one.number]._replace(outcome=outcome, **more)

    def _result(self, first: SweepResult, wanting: Sequence[Span]) -> CoverResult:
        attempts = (one for line in wanting for one in self._attempts[line.id])
        kept = [one.case for one in attempts if one.case and one.outcome == KEPT]
        swept = first
        if kept:
            whole, own = self._subject.frame_with(kept), len(first.cases)
            whole = whole.with_(inputs=[*first.whole.inputs[:own], *whole.inputs[own:]])
            cases = *first.cases, *(self._kept[case["id"]] for case in kept)
            swept = replace(first, whole=whole, cases=cases, closing=None)
        swept = self._paid.totalled(swept, self._stopped)
        lines = tuple(
            CoveredLine(one.span, one.status, tuple(self._attempts[one.span.id]))
            for one in line_results(wanting, swept.cases)
        )
        return CoverResult(swept, self._paid, lines, first.tested[0], self._writer.name)
