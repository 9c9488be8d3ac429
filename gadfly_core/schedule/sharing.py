"""One call for several frames that would make the same one.

A frame numbers its uses of a request 0, 1, 2... over its whole plan. Frames share a call only
where that number is equal too, so no frame ever counts one draw twice.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from hashlib import sha256

from gadfly_core.frame import Frame
from gadfly_core.interventions import Trial
from gadfly_core.interventions.prompts import has_passages, hash_of, parts_of
from gadfly_core.schedule.frame_calls import Cell, FrameCalls

# An input as the reader gets it: its text, with anything else that the battery sends for it.
_Case = str | tuple[str, str]
_Cases = tuple[_Case, ...]
Extras = Callable[[Frame], Mapping[str, str]]


class Sharing:
    """An index of frames whose service, battery and `observe` are equal. It holds no answers."""

    def __init__(self, works: Sequence[FrameCalls], extras: Extras) -> None:
        self._by_body: dict[bytes, dict[FrameCalls, list[int]]] = defaultdict(dict)
        self._bodies = {work: _body_keys(work) for work in works}
        for work, keys in self._bodies.items():
            for trial, key in enumerate(keys):
                self._by_body[key].setdefault(work, []).append(trial)
        self._cases = {work: _cases_by_trial(work, extras(work.frame)) for work in works}
        versions = {work: {id(one): one for one in own} for work, own in self._cases.items()}
        frames_with: Counter[_Case] = Counter()
        for own in versions.values():
            frames_with.update(set().union(*own.values()))
        self._by_case: dict[_Case, list[FrameCalls]] = defaultdict(list)
        self._places: dict[int, dict[_Case, list[int]]] = {}
        alike: dict[_Cases, dict[_Case, list[int]]] = {}
        for work, own in versions.items():
            for identity, cases in own.items():
                if cases not in alike:
                    alike[cases] = _places_of(cases, frames_with)
                self._places[identity] = alike[cases]
            for case in set().union(*(self._places[identity] for identity in own)):
                self._by_case[case].append(work)

    def partners(self, cell: Cell, run: int) -> Iterator[tuple[Cell, int]]:
        """The cell and run, in each other frame that asks it, that this call would answer too."""
        work, at, trial = cell
        case, users = self._cases[work][trial][at], self._by_body[self._bodies[work][trial]]
        if len(users) < 2 or not (askers := self._by_case.get(case)):
            return
        number = self._rank(work, users[work], trial, case, at) * work.frame.quorum + run
        for other in askers if len(askers) < len(users) else users:
            if other is work:
                continue
            rank, own_run = divmod(number, other.frame.quorum)
            for own_trial in users.get(other, ()):
                places = self._places_in(other, own_trial).get(case, ())
                if rank < len(places):
                    if own_trial in other.asked:
                        yield (other, places[rank], own_trial), own_run
                    break
                rank -= len(places)

    def saving(self, only_sure: bool = False) -> int:
        """How many of the missing records, or of those sure to come, need no call of their own."""
        saved = 0
        for users in self._by_body.values():
            if len(users) > 1:
                calls: dict[_Case, int] = defaultdict(int)
                for work, trials in users.items():
                    for case, numbers in self._missing_numbers(work, trials, only_sure):
                        saved += (calls[case] & numbers).bit_count()
                        calls[case] |= numbers
        return saved

    def _missing_numbers(
        self, work: FrameCalls, trials: list[int], only_sure: bool
    ) -> Iterator[tuple[_Case, int]]:
        """For each request on one body, the numbers of the uses still to make, as a bit mask."""
        tally, quorum = work.tally, work.frame.quorum
        used: Counter[_Case] = Counter()
        for trial in trials:
            for case, places in self._places_in(work, trial).items():
                if trial in work.asked:
                    mask = (1 << len(places) * quorum) - 1
                    if tally.records or tally.offered or (only_sure and work.is_sequential):
                        runs = enumerate(tally.open_runs(at, trial, only_sure) for at in places)
                        mask = sum(
                            1 << n * quorum + run
                            for n, own in runs
                            for run in own
                            if (places[n], trial, run) not in tally.offered
                        )
                    yield case, mask << used[case] * quorum
                used[case] += len(places)

    def _rank(self, work: FrameCalls, trials: list[int], trial: int, case: _Case, at: int) -> int:
        before = trials[: trials.index(trial)]
        earlier = sum(len(self._places_in(work, other).get(case, ())) for other in before)
        return earlier + bisect_left(self._places_in(work, trial)[case], at)

    def _places_in(self, work: FrameCalls, trial: int) -> dict[_Case, list[int]]:
        return self._places[id(self._cases[work][trial])]


def _body_keys(work: FrameCalls) -> list[bytes]:
    # Not the body hash, which also covers the spans' ids: those never reach a reader.
    # A pooled sham has a body for each run, and is not shared.
    texts = (f"{id(work)}\0" * bool(trial.draws) + trial.text for trial in work.tally.trials)
    return [sha256(text.encode()).digest() for text in texts]


def _cases_by_trial(work: FrameCalls, extras: Mapping[str, str]) -> list[_Cases]:
    """Trials that leave the inputs alone get one and the same tuple."""

    def cases(texts: Sequence[str]) -> _Cases:
        return tuple((text, extras[text]) if text in extras else text for text in texts)

    def prompts(trial: Trial) -> _Cases:
        each = (parts_of(frame, trial, at) for at in range(len(texts)))
        return tuple((hash_of(one, trial), extras.get(one[1], "")) for one in each)

    frame, texts = work.frame, work.frame.input_texts
    if frame.app is not None or has_passages(frame):  # more than the input's text may differ
        return list(map(prompts, work.tally.trials))
    unchanged = cases(texts) if extras else texts
    return [
        cases(list(map(trial.input_text, texts))) if trial.rename_input else unchanged
        for trial in work.tally.trials
    ]


def _places_of(cases: _Cases, frames_with: Counter[_Case]) -> dict[_Case, list[int]]:
    places: dict[_Case, list[int]] = {}
    for at, case in enumerate(cases):
        if frames_with[case] > 1:
            places.setdefault(case, []).append(at)
    return places
