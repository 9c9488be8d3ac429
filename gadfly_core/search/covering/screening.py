"""A few calls on a written case, to tell whether it is worth a sweep. No claim rests on this."""

from collections.abc import Mapping

from gadfly_core.frame import Frame
from gadfly_core.labellers import PASS
from gadfly_core.labellers.reading import said
from gadfly_core.records import Record, reply_of
from gadfly_core.search.asking import Probe, Step
from gadfly_core.search.covering.result import BACKWARDS, CANNOT_FAIL, FAILED_CALLS, FAILS
from gadfly_core.search.cuts import WHOLE, cut_of
from gadfly_core.verdict.statistics import Rate

PROMISING = "promising"
CALLS = 3  # on each text, of a model that varies


class Screening:
    """By a case's place, what it came to and its first reply. `lines` are the records of all.

    `about` has the place of each case's line, and `reversals` the probes that reverse it.
    """

    def __init__(
        self, whole: Frame, about: Mapping[int, int], reversals: Mapping[int, Probe], calls: int
    ) -> None:
        self.outcomes: dict[int, str] = {}
        self.replies: dict[int, str] = {}
        self.lines: list[Record] = []
        self._about, self._reversals, self._calls = about, reversals, calls
        places = map(whole.body.places.__getitem__, whole.body.cuttable)
        self._everything = cut_of(at for at in places if not whole.spans[at].input)

    def step(self, case: int) -> Step[None]:
        self.outcomes[case] = yield from self._outcome(case)

    def _outcome(self, case: int) -> Step[str]:
        own, reversal = 1 << self._about[case], self._reversals.get(case)
        (whole,) = yield from self._rates(case, Probe(WHOLE, 0))
        if not whole.of:
            return FAILED_CALLS
        changed = yield from self._rates(case, Probe(own, 0), *[reversal] if reversal else [])
        if whole.share <= 0.5:
            return BACKWARDS if any(one.share > 0.5 for one in changed) else FAILS
        if any(one.of and one.share < whole.share for one in changed):
            return PROMISING
        # Another line may say the same, and then neither cutting nor reversing this one tells.
        none, alone = yield from self._rates(
            case, *(Probe(self._everything ^ x, 0) for x in (0, own))
        )
        return PROMISING if none.of and none.share < 0.5 < alone.share else CANNOT_FAIL

    def _rates(self, case: int, *probes: Probe) -> Step[list[Rate]]:
        answers = yield [probe._replace(calls=self._calls) for probe in probes]
        self.lines += [line for lines in answers for line in lines]
        for reply in filter(None, map(reply_of, answers[0])):
            self.replies.setdefault(case, said(reply))
        return [Rate.among((line.observation for line in lines), PASS) for lines in answers]
