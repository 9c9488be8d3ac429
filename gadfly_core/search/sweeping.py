"""A sweep: search each case, confirm the finds, and last cut all that no case rests on."""

import math
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from gadfly_core.documents.drafting import spans_about
from gadfly_core.execution.executor import Executor
from gadfly_core.frame import Frame
from gadfly_core.frame.app import MODEL_WRITTEN
from gadfly_core.labellers import FAIL, labeller_for
from gadfly_core.labellers.usual import USUAL_CALLS, lacking_checks, usual_of, with_usual
from gadfly_core.records import Record, reply_of
from gadfly_core.report import Report, models_of
from gadfly_core.search.asking import Answers, NoAnswer, Step
from gadfly_core.search.closing import close
from gadfly_core.search.comparing import Comparison, rates_for
from gadfly_core.search.confirming import Confirmation, confirming_calls
from gadfly_core.search.cuts import WHOLE, Cut, cut_of, spans_of
from gadfly_core.search.finds import UNFINISHED, CaseResult, samples_of
from gadfly_core.search.kept import Kept
from gadfly_core.search.passes import Search
from gadfly_core.search.result import SweepResult
from gadfly_core.search.reversing import reverse
from gadfly_core.search.rounds import Rounds
from gadfly_core.search.waves import Waves

_TYPICAL_FALL = 0.8
_NOISY_SEARCH = 2.5  # how much longer a search is, where the model varies
_ROOM = 3  # lines for each case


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

    The search spends only what is left once its finds' confirmation is paid for.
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
        self._executor, self._kept = executor, kept or Kept()
        executor.grades |= self._kept.frames.grades
        self._rounds = Rounds(whole, executor, self._kept.probes)
        self._rates, self._about = rates_for(whole.standing), spans_about(whole)
        usual = estimate(whole, exhaustive)
        self._typical = (usual.search + usual.confirm + usual.grader) // len(whole.cases)
        self._waves: Waves | None = None
        self._reversals: dict[int, Comparison] = {}
        self._tested: set[tuple[int, Cut]] = set()
        self._step = ""
        kept_grades = self._kept.probes.grades | self._kept.frames.grades
        self._graded_before = len(kept_grades) - executor.account.graded

    @property
    def stage(self) -> str:
        """How far it has got, in words."""
        searched = self._waves.ended if self._waves else 0
        return self._step or f"{searched:,} of {len(self._cases):,} cases searched"

    @property
    def _whole(self) -> Frame:
        return self._rounds.base

    def run(self) -> SweepResult:
        """Calls that were set aside and not needed go back to the search, as in a resumed sweep."""
        whole, ledger = self._whole, self._executor.ledger
        while True:
            left, result = ledger.calls_left, self._once()
            if not (result.partial and self._typical / 2 <= self._rounds.calls_left < left):
                return result
            self._kept.probes.rewind()
            self._kept.frames.rewind()
            self._rounds = Rounds(whole, self._executor, self._kept.probes)

    def _once(self) -> SweepResult:
        self._step = ""
        is_complete, closing = self._learn_usual_replies(), None
        confirmation = Confirmation(self._whole, self._rounds, self._kept.frames, self._tested)
        waves = self._waves = Waves(self._rounds, self._exhaustive, confirmation.cost)
        is_complete = is_complete and waves.run(self._cases, self._typical)
        self._step = "confirming the finds"
        is_complete &= confirmation.run(waves.searches)
        if is_complete and self._is_whole:
            self._step = "cutting all that no case rests on"
            is_complete, closing = close(waves.searches, self._rounds, confirmation)
        if is_complete:
            is_complete, self._reversals = reverse(waves.searches, self._rounds)
        probes, frames, tallies = self._kept.probes, self._kept.frames, confirmation.tallies
        return SweepResult(
            self._name,
            self._whole,
            tuple(self._result(at, waves.searches.get(at), confirmation) for at in self._cases),
            closing,
            search_calls=probes.calls,
            confirm_calls=frames.calls,
            grader_calls=self._graded_before + self._executor.account.graded,
            stopped=None if is_complete else self._rounds.halted or self._rounds.shortfall,
            openings=dict((probes.openings + frames.openings).most_common()),
            models=models_of(probes.served | frames.served),
            reports=tuple(map(Report, tallies)),
            records=tuple(line for tally in tallies for line in tally.lines),
        )

    def _learn_usual_replies(self) -> bool:
        """Give a check to each case that has none. Its calls then count as its first baseline."""
        lines: dict[int, list[Record]] = {}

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

    def _result(self, case: int, search: Search | None, confirmation: Confirmation) -> CaseResult:
        whole, about = self._whole, spans_of(self._whole, cut_of(self._about.get(case, ())))
        name, text = whole.input_ids[case], whole.input_texts[case]
        if not search:
            return CaseResult(name, text, None, UNFINISHED, about=about)
        answers, usual, check = search.answers, search.locator.usual, usual_of(whole.cases[case])
        return CaseResult(
            name,
            text,
            usual or None,
            search.status,
            confirmation.finds(case, search) if usual else confirmation.suspects(case),
            answers.rate(WHOLE, usual or answers.commonest()),
            is_failing=usual == FAIL and whole.app is not None,
            check=dict(check) if check else None,
            unaided=search.comparisons.get(search.pool),
            about=about,
            claim=search.comparisons.get(search.claim),
            replies=samples_of(answers.shown, usual),
            is_written=MODEL_WRITTEN in whole.cases[case],
            reversal=self._reversals.get(case),
            replies_unaided=samples_of(answers.records[search.pool], usual) if search.pool else (),
            replies_claim=samples_of(answers.records[search.claim], usual) if search.claim else (),
        )
