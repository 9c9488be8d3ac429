"""A sweep: search each case, confirm the finds, and last cut all that no case rests on."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gadfly_core.documents.cases import Case
from gadfly_core.documents.drafting import Drafter
from gadfly_core.execution.executor import Executor
from gadfly_core.frame import Frame
from gadfly_core.records import RecordLine, as_record
from gadfly_core.report import models_of
from gadfly_core.search.asking import Asker, NoAnswer, Noise, Step
from gadfly_core.search.confirming import Confirmation, confirming_calls
from gadfly_core.search.cuts import Cut, first, members
from gadfly_core.search.kept import KeptCalls
from gadfly_core.search.narrowing import Search
from gadfly_core.search.result import SEARCHED, UNFINISHED, CaseResult, Closing, SweepResult
from gadfly_core.search.rounds import Rounds, Task
from gadfly_core.verdict.quorum import two_thirds

_WAVE_GROWTH = 4
_NOISY_SEARCH = 2.5  # how much longer a search is, at the default quorum's noise


class Estimate(NamedTuple):
    """The calls if each case rests on one line, and a budget that leaves room for three."""

    search: int
    confirm: int
    budget: int


def estimate(whole: Frame, exhaustive: bool) -> Estimate:
    spans, quorum = len(whole.spans), whole.standing.get("quorum", 7)
    search = math.ceil((spans.bit_length() + 6) * (_NOISY_SEARCH if quorum > 1 else 1))
    confirm = confirming_calls(1, quorum)
    singles = spans * (1 + (quorum > 1)) + search if exhaustive else 0
    each = search + singles, confirm, 3 * (search + confirm) + singles
    return Estimate(*(calls * len(whole.input_ids) for calls in each))


class Sweep:
    """The search spends only what is left once its finds' confirmation is paid for.

    Cases go in waves of 1, 3, 12, 48 and so on. Those of a wave are asked together, and start
    from what the earlier waves found.
    """

    def __init__(
        self,
        whole: Frame,
        executor: Executor,
        kept: tuple[KeptCalls, KeptCalls] | None = None,
        *,
        name: str = "the document",
        exhaustive: bool = False,
    ) -> None:
        base = whole if "quorum" in whole.standing else whole.with_(standing=two_thirds(7))
        self._base, self._name, self._exhaustive = base, name, exhaustive
        self._quorum, self._agree = base.quorum, base.standing["agree"]
        self._cases = cases = list(map(Case, base.input_ids, base.input_texts))
        self._ledger, self._passages = executor.ledger, base.spans
        self._places = {case: at for at, case in enumerate(cases)}
        self._lines: list[RecordLine] = []
        self._probed, self._confirmed = kept or (KeptCalls(), KeptCalls(write=self._lines.extend))
        executor.check([base])
        self._rounds = Rounds(base, executor, self._probed)
        self._confirmation = Confirmation(Drafter(base), self._rounds, self._confirmed)
        self._searches: dict[Case, Search] = {}
        self._under_way: dict[Case, Search] = {}
        self._owed_for_ended = 0
        self._noise = Noise()
        self._found: Cut = 0

    @property
    def stage(self) -> str:
        """How far it has got, in words."""
        searched = len(self._searches) - sum(
            search.status == UNFINISHED for search in self._under_way.values()
        )
        return f"{searched:,} of {len(self._cases):,} cases searched"

    def run(self) -> SweepResult:
        searched = self._search()
        self._confirmation.run(self._searches)
        complete, closing = searched and self._confirmation.complete, None
        if complete:
            complete, closing = self._close()
        return SweepResult(
            name=self._name,
            records=tuple(map(as_record, self._lines)),
            grain=self._base.head["grain"],
            passages=self._passages,
            cases=tuple(map(self._result, self._cases)),
            closing=closing,
            search_calls=self._probed.calls,
            confirm_calls=self._confirmed.calls,
            stopped=None if complete else self._rounds.halted or self._shortfall(),
            openings=dict((self._probed.openings + self._confirmed.openings).most_common()),
            models=models_of(self._probed.served | self._confirmed.served),
            reports=tuple(self._confirmation.reports),
        )

    def _search(self) -> bool:
        typical = estimate(self._base.probe(0, 0, self._quorum), self._exhaustive)
        start, end = 0, 1
        while wave := self._cases[start:end]:
            tasks = self._tasks(wave, self._found, self._noise.rate())
            if not self._rounds.run(tasks, typical.search + typical.confirm, self._owed):
                return False
            for search in map(self._searches.__getitem__, wave):
                if search.asker.baseline:
                    self._noise.add(search.asker.noise)
            start, end = end, end * _WAVE_GROWTH
        unused = self._unused
        revisits = (
            (self._places[case], self._searching(case, search.revisit(unused)))
            for case, search in self._searches.items()
            if search.status == SEARCHED and search.finds
        )
        return self._rounds.run(revisits, self._quorum, self._owed)

    def _tasks(self, wave: Sequence[Case], guess: Cut, noise: float) -> Iterator[Task]:
        for case in wave:
            asker = Asker(self._quorum, self._agree, noise)
            search = Search(asker, len(self._passages), guess, self._exhaustive)
            self._searches[case] = search
            yield self._places[case], self._searching(case, search.run())

    def _searching(self, case: Case, step: Step[None]) -> Step[None]:
        search = self._under_way[case] = self._searches[case]
        self._owed_for_ended -= self._confirmation.cost(case, search)
        try:
            yield from step
        finally:  # also when the budget leaves it unfinished
            self._owed_for_ended += self._confirmation.cost(case, self._under_way.pop(case))
        self._found |= search.found

    @property
    def _unused(self) -> Cut:
        return first(len(self._passages)) & ~self._found

    def _owed(self) -> int:
        cost = self._confirmation.cost
        return self._owed_for_ended + sum(cost(*pair) for pair in self._under_way.items())

    def _close(self) -> tuple[bool, Closing | None]:
        """Whether the check was not cut short, and what it showed."""
        unused = self._unused
        cases = [case for case in self._cases if self._searches[case].asker.baseline]
        if not (unused and cases):
            return True, None
        answers: dict[Case, str | None] = {}

        def asking(case: Case) -> Step[None]:
            baseline = self._searches[case].asker.baseline
            asker = Asker(self._quorum, self._agree, self._noise.rate(), baseline)
            try:
                answers[case] = asker.answer(unused) if (yield from asker.moves(unused)) else ""
            except NoAnswer:
                answers[case] = None

        if not self._rounds.run(((self._places[case], asking(case)) for case in cases), typical=1):
            return False, None
        return True, Closing(
            unused=tuple(self._passages[at] for at in members(unused)),
            held=tuple(case.id for case in cases if answers[case] == ""),
            changed={case.id: answer for case in cases if (answer := answers[case])},
            unanswered=tuple(case.id for case in cases if answers[case] is None),
        )

    def _shortfall(self) -> str:
        ledger = self._ledger
        budget = f"{ledger.budget.calls:,} calls"
        if self._rounds.calls_left < ledger.budget.calls - ledger.made:
            budget = f"{ledger.budget.tokens:,} output tokens"
        shortfall = f"the budget of {budget} does not cover the whole sweep"
        if untested := self._confirmation.untested_calls:
            return f"{shortfall}, and finds that need {untested:,} calls are still to confirm"
        return shortfall

    def _result(self, case: Case) -> CaseResult:
        if not (search := self._searches.get(case)):
            return CaseResult(case.id, case.text, None, UNFINISHED)
        finds = (self._confirmation.finds[case.id, cut] for cut in search.finds)
        in_order = tuple(sorted(finds, key=lambda find: find.lines))
        return CaseResult(
            case.id, case.text, search.asker.baseline or None, search.status, in_order
        )
