"""A sweep: search each case, confirm the finds, and last cut all that no case rests on."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import reduce
from operator import or_
from typing import NamedTuple

from gadfly_core.documents.drafting import spans_about
from gadfly_core.execution.executor import Executor
from gadfly_core.frame import Frame, Span
from gadfly_core.labellers import labeller_for
from gadfly_core.labellers.usual import USUAL_CALLS, lacking_checks, usual_of, with_usual
from gadfly_core.records import RecordLine, as_record, reply_of
from gadfly_core.report import Report, models_of
from gadfly_core.search.asking import Answers, NoAnswer, Step
from gadfly_core.search.comparing import CHANGED, HELD, NOT_KNOWN, Comparison, rates_for
from gadfly_core.search.confirming import Confirmation, confirming_calls
from gadfly_core.search.cuts import WHOLE, Cut, cut_of, members
from gadfly_core.search.finds import (
    FRAGILE,
    SEARCHED,
    UNANSWERED,
    UNFINISHED,
    UNSTABLE,
    CaseResult,
    Closing,
    samples_of,
)
from gadfly_core.search.hints import Hints
from gadfly_core.search.kept import Kept
from gadfly_core.search.locating import Locator
from gadfly_core.search.noise import Noise
from gadfly_core.search.passes import Search
from gadfly_core.search.result import SweepResult
from gadfly_core.search.rounds import Rounds, Task

_FAIL = "fail"
# The cases in the first wave, and how the waves grow.
_WAVES, _STEADY_WAVES = (3, 12), (1, 4)
# Few cases leave most of a service idle, so theirs are wider rounds, and fewer.
_FIRST_WAVE_BITS, _BITS = 1.6, 0.5
_TYPICAL_FALL, _NOISY_SEARCH, _ROOM = 0.8, 2.5, 3


class Estimate(NamedTuple):
    """The calls if each case rests on one line, and a budget that leaves room for three."""

    search: int
    confirm: int
    budget: int
    grader: int = 0


def estimate(whole: Frame, exhaustive: bool = False) -> Estimate:
    cases, rates = len(whole.cases), rates_for(whole.standing)
    own = sum(bool(span.input) for span in whole.spans)
    spans = len(whole.body.cuttable) - own + math.ceil(own / cases)
    search = spans.bit_length() + 5
    search = math.ceil(search * _NOISY_SEARCH) + rates.to_rule_out if rates else search + 1
    singles = spans * (2 if rates else 1) + search if exhaustive else 0
    confirm = confirming_calls(whole, 1, _TYPICAL_FALL)
    by_meaning = lacking_checks(whole) if (whole.app or {}).get("outcome") == "meaning" else ()
    grades = len(by_meaning) + sum(labeller_for(whole, at).grades for at in range(cases))
    # One hard case can take many times the mean, and few cases do not even that out.
    budget = (_ROOM * (search + confirm) + singles) * (1 + (_ROOM * bool(rates)) / cases)
    graded = (search + singles + confirm) * grades
    return Estimate(
        (search + singles) * cases, confirm * cases, round(budget * (cases + grades)), graded
    )


class Sweep:
    """Sweeps the cases of `whole`, or `only` those at some places, which leaves out the last check.

    Cases go in waves. Those of a wave are asked together, and start from what the earlier waves
    taught. The search spends only what is left once its finds' confirmation is paid for.
    """

    def __init__(
        self,
        whole: Frame,
        executor: Executor,
        kept: Kept | None = None,
        *,
        name: str = "the document",
        exhaustive: bool = False,
        only: Collection[int] | None = None,
    ) -> None:
        executor.check([whole])
        self._name, self._exhaustive, self._is_whole = name, exhaustive, only is None
        self._cases = sorted(range(len(whole.cases)) if only is None else only)
        self._account, self._kept = executor.account, kept or Kept()
        executor.grades |= self._kept.frames.grades
        self._rounds = Rounds(whole, executor, self._kept.probes)
        self._rates, self._about = rates_for(whole.standing), spans_about(whole)
        self._searches: dict[int, Search] = {}
        self._owed: dict[int, int] = {}
        self._under_way: set[int] = set()
        self._step = ""
        kept_grades = self._kept.probes.grades | self._kept.frames.grades
        self._graded_before = len(kept_grades) - self._account.graded

    @property
    def stage(self) -> str:
        """How far it has got, in words."""
        searched = len(self._searches) - len(self._under_way)
        return self._step or f"{searched:,} of {len(self._cases):,} cases searched"

    @property
    def _whole(self) -> Frame:
        return self._rounds.base

    def run(self) -> SweepResult:
        is_complete, closing = self._learn_usual_replies(), None
        self._confirmation = Confirmation(self._whole, self._rounds, self._kept.frames)
        is_complete = is_complete and self._search()
        is_complete &= self._confirm()
        if is_complete and self._is_whole:
            is_complete, closing = self._close()
        probes, frames, tallies = self._kept.probes, self._kept.frames, self._confirmation.tallies
        return SweepResult(
            self._name,
            self._whole,
            tuple(map(self._result, self._cases)),
            closing,
            search_calls=probes.calls,
            confirm_calls=frames.calls,
            grader_calls=self._graded_before + self._account.graded,
            stopped=None if is_complete else self._rounds.halted or self._rounds.shortfall,
            openings=dict((probes.openings + frames.openings).most_common()),
            models=models_of(probes.served | frames.served),
            reports=tuple(map(Report, tallies)),
            records=tuple(as_record(line) for tally in tallies for line in tally.lines),
        )

    def _learn_usual_replies(self) -> bool:
        """Give a check to each case that has none. Its calls then count as its first baseline."""
        lines: dict[int, list[RecordLine]] = {}

        def asking(case: int) -> Step[None]:
            with suppress(NoAnswer):
                yield from (answers := Answers()).ask({WHOLE: USUAL_CALLS if self._rates else 1})
                lines[case] = answers.shown

        lacking = sorted(set(lacking_checks(self._whole)).intersection(self._cases))
        is_complete = self._rounds.run(((case, asking(case)) for case in lacking), 1)
        if lines:
            replies = {case: list(filter(None, map(reply_of, lines[case]))) for case in lines}
            self._rounds.base = with_usual(self._whole, replies)
            self._kept.probes.give_back([line for own in lines.values() for line in own])
        return is_complete

    def _search(self) -> bool:
        hints, noise = Hints(self._whole), Noise(self._rates.effect if self._rates else None)
        lacking, typical = set(lacking_checks(self._whole)), estimate(self._whole, self._exhaustive)
        calls = (typical.search + typical.confirm + typical.grader) // len(self._whole.cases)

        def tasks(wave: Sequence[int], bits: float) -> Iterator[Task]:
            for case in wave:
                locator = Locator(hints.prior(case), noise, self._rates, bits)
                claim, is_wary = cut_of(self._about.get(case, ())), "quorum" in self._whole.standing
                search = Search(locator, claim, self._exhaustive, is_wary)
                self._searches[case] = search
                if case in lacking:
                    search.status = UNANSWERED
                else:
                    yield case, self._searching(case, search.run())

        start, (end, growth) = 0, _WAVES if self._rates else _STEADY_WAVES
        while wave := self._cases[start:end]:
            bits = _BITS if start else _FIRST_WAVE_BITS
            if not self._rounds.run(tasks(wave, bits), calls, self._owing):
                return False
            for search in filter(lambda one: one.finds, map(self._searches.__getitem__, wave)):
                hints.learn(search.locator.prior, len(search.finds), members(search.found))
                noise.learn(search.locator.behaviour or noise.chances())
            start, end = end, end * growth
        return True

    def _searching(self, case: int, step: Step[None]) -> Step[None]:
        self._under_way.add(case)
        yield from step
        self._under_way.remove(case)
        self._owed[case] = self._confirmation.cost(case, self._searches[case])

    def _owing(self) -> int:
        growing = (self._confirmation.cost(case, self._searches[case]) for case in self._under_way)
        return sum(self._owed.values()) + sum(growing)

    def _confirm(self) -> bool:
        self._step = "confirming the finds"
        return self._confirmation.run(self._searches)

    def _close(self) -> tuple[bool, Closing | None]:
        """Whether the last check was not cut short, and what it showed.

        A case that it moves is searched again, and what that finds changes the cut for all. So it
        begins with a glance, whose calls are all that is lost when that happens.
        """
        for step in (self._glancing, self._testing):
            if not (self._each(step) and self._confirm()):
                return False, None
        if not self._each(self._comparing):
            return False, None
        unused = self._unused()
        is_empty = not (unused and any(one.locator.usual for one in self._searches.values()))
        return True, None if is_empty else self._closing(unused)

    def _each(self, step: Callable[[Search, Cut], Step[None]]) -> bool:
        self._step = "cutting all that no case rests on"
        searches, unused = self._searches.items(), self._unused()
        steady = [pair for pair in searches if pair[1].locator.usual and pair[1].status != FRAGILE]
        return self._rounds.run(((case, step(one, unused & one.pool)) for case, one in steady), 1)

    @staticmethod
    def _comparing(search: Search, cut: Cut) -> Step[None]:
        with suppress(NoAnswer):
            yield from search.compare(cut) if cut else ()

    @staticmethod
    def _glancing(search: Search, cut: Cut) -> Step[None]:
        if search.status == SEARCHED and search.finds:
            yield from search.revisit(cut, has_moved=False)

    def _testing(self, search: Search, cut: Cut) -> Step[None]:
        yield from self._comparing(search, cut)
        if search.status == SEARCHED and (seen := search.comparisons.get(cut)):
            effect = self._rates.effect if self._rates else 1
            if seen.outcome != HELD and seen.before.share - seen.after.share >= effect:
                yield from search.revisit(cut, has_moved=True)

    def _unused(self) -> Cut:
        searches = self._searches.values()
        pools, found = (one.pool for one in searches), (one.found for one in searches)
        return reduce(or_, pools, WHOLE) & ~reduce(or_, found, WHOLE)

    def _closing(self, unused: Cut) -> Closing:
        comparisons, changed, confirmed, kept = {}, {}, set[Span](), dict[Span, None]()
        for case, search in self._searches.items():
            name, cut = self._whole.input_ids[case], unused & search.pool
            untested = Comparison(NOT_KNOWN if cut else HELD)
            comparisons[name] = search.comparisons.get(cut, untested)
            if comparisons[name].outcome == CHANGED:
                changed[name] = search.answers.commonest(cut, but=search.locator.usual) or ""
            for find in self._confirmation.finds(case, search):
                kept |= dict.fromkeys(find.spans)
                confirmed.update(find.spans if find.confirmed else ())
        unconfirmed = tuple(span for span in kept if span not in confirmed)
        return Closing(self._spans(unused), comparisons, changed, unconfirmed)

    def _result(self, case: int) -> CaseResult:
        whole, about = self._whole, self._spans(cut_of(self._about.get(case, ())))
        name, text = whole.input_ids[case], whole.input_texts[case]
        if not (search := self._searches.get(case)):
            return CaseResult(name, text, None, UNFINISHED, about=about)
        answers, usual, check = search.answers, search.locator.usual, usual_of(whole.cases[case])
        rate, is_failing = answers.rate(WHOLE, usual or answers.commonest()), usual == _FAIL
        replies = samples_of(answers.shown, usual)
        if check and is_failing:  # most replies are unlike the one that was taken for usual
            return CaseResult(name, text, None, UNSTABLE, rate=rate, about=about, replies=replies)
        return CaseResult(
            name,
            text,
            usual or None,
            search.status,
            self._confirmation.finds(case, search),
            rate,
            is_failing=is_failing and whole.app is not None,
            check=dict(check) if check else None,
            unaided=search.comparisons.get(search.pool),
            about=about,
            claim=search.comparisons.get(search.claim),
            replies=replies,
        )

    def _spans(self, cut: Cut) -> tuple[Span, ...]:
        return tuple(self._whole.spans[at] for at in members(cut))
