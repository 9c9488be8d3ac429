"""One case's answers to the cuts that it has been asked about.

Nothing here makes a call. A step is a generator that yields probes and is sent their answers,
so that many cases' steps can wait on one round of calls.
"""

from collections import Counter, defaultdict
from collections.abc import Generator, Mapping
from typing import NamedTuple, TypeVar

from gadfly_core.frame import Frame
from gadfly_core.records import Record
from gadfly_core.search.cuts import WHOLE, Cut
from gadfly_core.verdict.statistics import Rate

_TRIES, _RECORDS_TO_SHOW = 3, 5
# More than a failing service is given before it is dropped. A sweep then stops and can resume,
# where fewer would write the case off.
_TRIES_IN_OUTAGE = 24


class Probe(NamedTuple):
    """Some fresh calls on the document less the spans in `cut`.

    With `on`, they are on that frame's document. It has the same cases.
    """

    cut: Cut
    calls: int
    on: Frame | None = None


_Result = TypeVar("_Result")
# For each probe, it is sent the records of its calls.
Step = Generator[list[Probe], list[list[Record]], _Result]


class NoAnswer(Exception):
    """A cut got only failed calls."""


class Answers:
    """A case's `labels` by cut, in the order of asking. A failed call counts for nothing.

    `records` has the first few for each cut that is a key in it, and `shown` the whole document's.
    """

    def __init__(self) -> None:
        self.labels: dict[Cut, list[str]] = defaultdict(list)
        self.records: dict[Cut, list[Record]] = {WHOLE: []}
        self.rounds = 0

    @property
    def shown(self) -> list[Record]:
        return self.records[WHOLE]

    def commonest(self, cut: Cut = WHOLE, but: str | None = None) -> str | None:
        counts = Counter(label for label in self.labels.get(cut, ()) if label != but)
        return max(counts, key=counts.__getitem__, default=None)

    def rate(self, cut: Cut, usual: str | None) -> Rate:
        return Rate.among(self.labels.get(cut, ()), usual)

    def ask(self, calls: Mapping[Cut, int]) -> Step[None]:
        """Make these calls together. Each cut gains at least one label."""
        for cut in (yield from self._round(calls)):
            yield from self._insist(cut, calls[cut])

    def _round(self, calls: Mapping[Cut, int]) -> Step[list[Cut]]:
        """Gives the cuts that gained no label."""
        probes = [Probe(cut, count) for cut, count in calls.items() if count > 0]
        failed, self.rounds = [], self.rounds + 1
        for probe, lines in zip(probes, (yield probes), strict=True):
            given = [line for line in lines if line.observation]
            self.labels[probe.cut] += [line.observation or "" for line in given]
            if (kept := self.records.get(probe.cut)) is not None:
                kept += given[: _RECORDS_TO_SHOW - len(kept)]
            if not given:
                failed.append(probe.cut)
        return failed

    def _insist(self, cut: Cut, failed: int) -> Step[None]:
        is_cut_to_blame = False
        while failed < _TRIES_IN_OUTAGE and not is_cut_to_blame:
            # It is, if it fails once more after the whole document has got an answer.
            if cut and failed >= _TRIES:
                is_cut_to_blame = not (yield from self._round({WHOLE: 1}))
            if not (yield from self._round({cut: 1})):
                return
            failed += 1
        raise NoAnswer
