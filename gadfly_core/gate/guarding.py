"""The calls that hold one case to its lock, and those that find the edit to blame."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from gadfly_core._support import limits
from gadfly_core.documents.following import Followed
from gadfly_core.frame import FIXED, Frame, Span
from gadfly_core.gate.edits import Edits
from gadfly_core.gate.expectation import Counts
from gadfly_core.gate.lock import LockedCase
from gadfly_core.gate.locking import is_failing
from gadfly_core.search.asking import Answers, NoAnswer, Step
from gadfly_core.search.cuts import WHOLE, Cut, cut_of
from gadfly_core.verdict.drift import Drift, DriftTest
from gadfly_core.verdict.levels import slots
from gadfly_core.verdict.standing import RATES, standing_of
from gadfly_core.verdict.statistics import RULED_OUT, Rate, evidence_above, evidence_below, shown

_CALLS_WITHOUT, _CALLS_TO_BLAME = (2, 64), (4, 32)  # at first, and at most
_STEADY_WEIGHT = 20


class Guard:
    """One case. `drift` is of its answer, and `rests` of its lines; each is None until known.

    With no `locked` entry it only learns the `usual` answer. If that entry `is_failing`, its
    lines only say why, and are not guarded.
    """

    def __init__(
        self, whole: Frame, name: str, locked: LockedCase | None, edits: Edits, test: DriftTest
    ) -> None:
        self.name, self.locked, self.answers = name, locked, Answers()
        self.is_failing = is_failing(whole, locked.answer if locked else None)
        self.drift: Drift | None = None
        self.rests: bool | None = None
        self.usual: str | None = None
        self.is_ended = self.is_unanswered = False
        self.culprit: Span | None = None
        self.suspects = edits.new_for(name)
        self.lines = {
            resting: edits.follow(resting.lines, name)
            for resting in (locked.rests_on if locked else ())
        }
        self._places, self._test, self._is_steady = whole.body.places, test, whole.quorum == 1

    @property
    def followed(self) -> list[Followed]:
        return list(dict.fromkeys(one for own in self.lines.values() for one in own))

    def rate(self, cut: Cut = WHOLE) -> Rate:
        return self.answers.rate(cut, self.locked.answer if self.locked else self.usual)

    def hold(self) -> Step[None]:
        try:
            yield from self._hold(self.locked) if self.locked else self._learn()
        except NoAnswer:
            self.is_unanswered = True
        self.is_ended = True

    def blame(self) -> Step[None]:
        """Halve the new lines, down to one whose cutting brings the answer back."""
        if self.drift is not Drift.CHANGED or self.is_failing:
            return
        suspects = [span for span in self.suspects if span.kind != FIXED]
        try:
            if not suspects or not (yield from self._restores(suspects)):
                return
            while len(suspects) > 1:
                first, second = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
                suspects = first if (yield from self._restores(first)) else second
            if (yield from self._restores(suspects)):
                self.culprit = suspects[0]
        except NoAnswer:
            return

    def _hold(self, locked: LockedCase) -> Step[None]:
        kept = _weighed(locked.rate)
        # One that is known to fail cannot fail the gate, so it is not worth as many.
        calls = (
            self._test.calls_to_hold(kept),
            self._test.most_calls // (4 if self.is_failing else 1),
        )
        self.drift = yield from self._until(WHOLE, partial(self._test.of_answer, kept), *calls)
        if self.drift is not Drift.CHANGED and not self.is_failing and self.lines:
            self.rests = yield from self._rests(min(kept.share, self.rate().share))

    def _rests(self, share: float) -> Step[bool]:
        """On any of its lines, of which those that mattered most are tried first."""
        for resting in sorted(self.lines, key=lambda one: one.without.rate.share):
            if cut := self._cut(span for one in self.lines[resting] for span in one.now):
                test = partial(self._test.of_resting, share, _weighed(resting.without))
                drift = yield from self._until(cut, test, *_CALLS_WITHOUT, holds_if_usual=False)
                is_edited = any(one.is_edited or not one.now for one in self.lines[resting])
                if drift is Drift.HELD or (drift is Drift.OPEN and not is_edited):
                    return True
        return False

    def _restores(self, spans: Sequence[Span]) -> Step[bool]:
        before = self.locked.rate.rate.share if self.locked else 1
        halfway = (before + self.rate().share) / 2

        def test(rate: Rate) -> Drift:
            if shown(evidence_above(rate, halfway), RULED_OUT):
                return Drift.HELD
            return Drift.CHANGED if shown(evidence_below(rate, halfway), RULED_OUT) else Drift.OPEN

        drift = yield from self._until(self._cut(spans), test, *_CALLS_TO_BLAME)
        return drift is Drift.HELD

    def _until(
        self,
        cut: Cut,
        test: Callable[[Rate], Drift],
        first: int,
        most: int,
        holds_if_usual: bool = True,
    ) -> Step[Drift]:
        """Double the calls until the test decides. A model that never varies is asked once."""
        while True:
            rate = self.rate(cut)
            if rate.of and self._is_steady:
                return Drift.HELD if bool(rate.usual) == holds_if_usual else Drift.CHANGED
            if rate.of and ((drift := test(rate)) is not Drift.OPEN or rate.of >= most):
                return drift
            total = 1 if self._is_steady else min(max(first, 2 * rate.of), most)
            while (more := total - self.rate(cut).of) > 0:
                yield from self.answers.ask({cut: min(more, limits.QUORUM)})

    def _learn(self) -> Step[None]:
        written = {"quorum": 1, "agree": 1} if self._is_steady else RATES
        standing, most = standing_of(written, ["baseline"]), written.get("most", 1)
        while (votes := standing.votes(slots(self.answers.labels[WHOLE], most), 0)).needed:
            yield from self.answers.ask({WHOLE: votes.needed})
        self.usual = votes.level or self.answers.commonest()

    def _cut(self, spans: Iterable[Span]) -> Cut:
        return cut_of({self._places[span.id] for span in spans if span.kind != FIXED})


def _weighed(kept: Counts) -> Rate:
    """Only a model that never varies is asked once, so that one call stands for many."""
    return Rate(kept.usual * _STEADY_WEIGHT, _STEADY_WEIGHT) if kept.of == 1 else kept.rate
