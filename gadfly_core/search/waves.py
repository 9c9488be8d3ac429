"""Searching many cases in waves, each of which starts from what the earlier ones taught."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from gadfly_core.documents.drafting import spans_about
from gadfly_core.labellers.usual import lacking_checks, usual_of
from gadfly_core.search.asking import Probe, Step
from gadfly_core.search.comparing import rates_for
from gadfly_core.search.cuts import cut_of, members
from gadfly_core.search.finds import UNANSWERED
from gadfly_core.search.hints import Hints
from gadfly_core.search.locating import Locator
from gadfly_core.search.noise import Noise
from gadfly_core.search.passes import Brief, Search
from gadfly_core.search.rounds import Rounds, Task

# The cases in the first wave, and how the waves grow.
_WAVES, _STEADY_WAVES = (3, 12), (1, 4)
# Few cases leave most of a service idle, so theirs are wider rounds, and fewer.
_FIRST_WAVE_BITS, _BITS = 1.6, 0.5
_FIRST_WAVE_ROUNDS, _WAVE_ROUNDS = 10, 24


class Waves:
    """`searches` has each case that has begun, by its place.

    A wave waits only so long for a slow case, which then goes on beside the next. All learning is
    between waves, so that what is asked never depends on the budget or on which call ends first.
    `cost` gives the calls to set aside for a case's finds.
    """

    def __init__(
        self, rounds: Rounds, exhaustive: bool, cost: Callable[[int, Search], int]
    ) -> None:
        self.searches: dict[int, Search] = {}
        self._rounds, self._exhaustive, self._cost = rounds, exhaustive, cost
        self._whole = whole = rounds.base
        self._rates = rates = rates_for(whole.standing)
        self._hints, self._noise = Hints(whole), Noise(rates.effect if rates else None)
        self._about, self._lacking = spans_about(whole), set(lacking_checks(whole))
        self._under_way: set[int] = set()
        self._paused: dict[int, Step[None]] = {}
        self._untaught: set[int] = set()
        self._owed_for_ended = 0

    @property
    def ended(self) -> int:
        return len(self.searches) - len(self._under_way)

    def run(self, cases: Sequence[int], typical: int) -> bool:
        """True if every search ended. A case takes about `typical` calls, all told."""
        start, (end, growth) = 0, _WAVES if self._rates else _STEADY_WAVES
        while (wave := cases[start:end]) or self._paused:
            rounds = _FIRST_WAVE_ROUNDS if self._rates and not start else _WAVE_ROUNDS
            tasks = self._tasks(wave, _BITS if start else _FIRST_WAVE_BITS, rounds)
            if not self._rounds.run(tasks, typical, self._owed):
                return False
            self._learn()
            start, end = end, end * growth
        return True

    def _tasks(self, wave: Sequence[int], bits: float, rounds: int) -> Iterator[Task]:
        paused, self._paused = self._paused, {}
        for case in sorted(paused):
            yield case, self._for_rounds(case, paused[case], rounds)
        for case in wave:
            locator = Locator(self._hints.prior(case), self._noise, self._rates, bits)
            search = self.searches[case] = Search(locator, self._brief(case))
            if case in self._lacking:  # it got no reply to learn a check from
                search.status = UNANSWERED
            else:
                self._under_way.add(case)
                self._untaught.add(case)
                yield case, self._for_rounds(case, search.run(), rounds)

    def _brief(self, case: int) -> Brief:
        claim, is_wary = cut_of(self._about.get(case, ())), "quorum" in self._whole.standing
        return Brief(claim, self._exhaustive, is_wary, bool(usual_of(self._whole.cases[case])))

    def _for_rounds(self, case: int, step: Step[None], rounds: int) -> Step[None]:
        try:
            probes = next(step)
            for _ in range(rounds):
                probes = step.send((yield probes))
            self._paused[case] = _going_on(step, probes)
        except StopIteration:
            self._under_way.remove(case)
            self._owed_for_ended += self._cost(case, self.searches[case])

    def _learn(self) -> None:
        behaviours = []
        for case in sorted(self._untaught):
            if (search := self.searches[case]).finds and search.locator.behaviour:
                self._hints.learn(search.locator.prior, len(search.finds), members(search.found))
                behaviours.append(search.locator.behaviour)
            if search.finds or case not in self._under_way:
                self._untaught.remove(case)
        self._noise.learn(behaviours)

    def _owed(self) -> int:
        growing = (self._cost(case, self.searches[case]) for case in self._under_way)
        return self._owed_for_ended + sum(growing)


def _going_on(step: Step[None], probes: list[Probe]) -> Step[None]:
    """The rest of a step that is waiting on these probes."""
    with suppress(StopIteration):
        while True:
            probes = step.send((yield probes))
