"""Putting what the search found to the test, in ordinary frames and on fresh calls."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from gadfly_core.documents.cases import Case
from gadfly_core.documents.drafting import SHAMS, Drafter, unused_name
from gadfly_core.frame import Frame, Span
from gadfly_core.report import Report
from gadfly_core.schedule import RunOptions
from gadfly_core.search.asking import Asker, Step
from gadfly_core.search.cuts import Cut, cut_of, members
from gadfly_core.search.kept import KeptCalls
from gadfly_core.search.narrowing import Search
from gadfly_core.search.result import Find
from gadfly_core.search.rounds import Rounds
from gadfly_core.verdict import UNRESOLVED, Finding, level
from gadfly_core.verdict.levels import Votes
from gadfly_core.verdict.tally import Tally

_TRIALS = 4 + SHAMS  # with baseline, repeat, ablation and control
_NOT_TESTED = "The sweep stopped before this was tested."
# A case's id, and a cut that moved its answer.
_Key = tuple[str, Cut]


def confirming_calls(size: int, quorum: int) -> int:
    """The most that confirming a find of `size` spans takes, for one case."""
    alone = size if size > 1 else 0
    put_back = size if size > 2 else 0
    return (_TRIALS + alone + put_back) * quorum


class Confirmation:
    """One frame for each find, with the cases that have it.

    A find gets a second frame for cases whose test failed calls left undecided. `finds` has the
    outcome, by case id and cut. `complete` is false if calls were left unmade, and
    `untested_calls` counts those of frames.
    """

    def __init__(self, drafter: Drafter, rounds: Rounds, kept: KeptCalls) -> None:
        self.reports: list[Report] = []
        self.finds: dict[_Key, Find] = {}
        self.complete = True
        self.untested_calls = 0
        self._drafter, self._rounds, self._kept = drafter, rounds, kept
        self._passages = drafter.whole.spans
        self._places = {passage.id: at for at, passage in enumerate(self._passages)}
        self._spoiled: set[_Key] = set()
        self._tested: set[_Key] = set()
        self._paid = Counter(line.input for line in kept.earlier)

    def cost(self, case: Case, search: Search) -> int:
        """The calls to set aside for a case's finds so far."""
        sizes = (cut.bit_count() for cut in search.finds)
        calls = sum(confirming_calls(size, self._drafter.whole.quorum) for size in sizes)
        return max(calls - self._paid[case.id], 0)

    def run(self, searches: Mapping[Case, Search]) -> None:
        for case, search in searches.items():
            for cut, without in search.finds.items():
                self.finds[case.id, cut] = Find(
                    self._spans(cut), UNRESOLVED, search.asker.baseline, without, note=_NOT_TESTED
                )
        while frames := self._new_frames(searches):
            self._test(frames)
        self.reports.sort(key=lambda one: (members(self._cut(one.frame)), one.frame.name))
        wide = [
            (at, self._put_back(case, cut))
            for at, (case, search) in enumerate(searches.items())
            for cut in search.finds
            if cut.bit_count() > 2 and self.finds[case.id, cut].confirmed
        ]
        put_back = self._rounds.run(wide, self._drafter.whole.quorum)
        self.untested_calls += sum(one.tally.planned - one.tally.records for one in self.reports)
        self.complete = put_back and not self.untested_calls

    def _test(self, frames: Iterable[Frame]) -> None:
        tallies = [self._kept.restore(Tally(frame)) for frame in frames]
        missing = [tally for tally in tallies if tally.records < tally.planned]
        self._rounds.ask(missing, RunOptions(share=True), self._kept)
        for report in map(Report, tallies):
            self.reports.append(report)
            cut = self._cut(report.frame)
            for at, finding in enumerate(report.findings):
                key = finding.input, cut
                find = self.finds[key] = self._judged(cut, finding, report.frame)
                is_spoiled = not find.confirmed and _is_spoiled(report.tally.votes(at))
                (self._spoiled if is_spoiled and key not in self._spoiled else self._tested).add(
                    key
                )

    def _new_frames(self, searches: Mapping[Case, Search]) -> list[Frame]:
        """For as many of the finds still to test as the budget covers."""
        left, self.untested_calls = self._rounds.calls_left + self._paid.total(), 0
        cases: dict[Cut, list[Case]] = defaultdict(list)
        for case, search in searches.items():
            for cut in (cut for cut in search.finds if (case.id, cut) not in self._tested):
                if (cost := confirming_calls(cut.bit_count(), self._drafter.whole.quorum)) <= left:
                    left -= cost
                    cases[cut].append(case)
                else:
                    self.untested_calls += cost
        frames, taken = [], {report.frame.name for report in self.reports}
        for cut, own in cases.items():
            found = {at for case in own for at in members(searches[case].found)}
            taken.add(name := unused_name(self._spans(cut), taken))
            others = [self._passages[at] for at in found]
            places = [self._drafter.whole.input_ids.index(case.id) for case in own]
            frames.append(self._drafter.frame(self._spans(cut), places, others, name))
        return frames

    def _judged(self, cut: Cut, finding: Finding, frame: Frame) -> Find:
        levels = finding.levels
        answers = levels["baseline"], levels["ablation"]
        find = Find(self._spans(cut), finding.category, *answers, frame.name)
        if not find.confirmed:
            return replace(find, note=" ".join(finding.evidence[:2]))
        if len(frame.anchors) == 2:  # cutting one alone is putting the other back
            restored = [levels[f"ablation-{name}"] for name in reversed(frame.anchors)]
            return _if_restored(find, restored)
        return find

    def _put_back(self, case: Case, cut: Cut) -> Step[None]:
        """No trial of a frame cuts all its anchors but one, so this asks that with probes."""
        find, whole = self.finds[case.id, cut], self._drafter.whole
        agree = whole.standing["agree"]
        self.finds[case.id, cut] = replace(find, category=UNRESOLVED, note=_NOT_TESTED)
        cuts = [cut ^ 1 << at for at in members(cut)]
        answers = yield from Asker(whole.quorum, agree, 0).ask(cuts, whole.quorum)
        restored = [level(labels, agree) for labels in answers]
        self.finds[case.id, cut] = _if_restored(find, restored)

    def _spans(self, cut: Cut) -> tuple[Span, ...]:
        return tuple(self._passages[at] for at in members(cut))

    def _cut(self, frame: Frame) -> Cut:
        return cut_of(self._places[name] for name in frame.anchors)


def _is_spoiled(trials: Sequence[Votes]) -> bool:
    """Whether every call was made, and failed ones left some trial with no agreed answer."""
    is_done = not any(votes.missing for votes in trials)
    return is_done and any(votes.openings and votes.level is None for votes in trials)


def _if_restored(find: Find, restored: list[str | None]) -> Find:
    """`restored` has the answer with each span put back alone. Each must be the baseline's."""
    for passage, answer in zip(find.passages, restored, strict=True):
        if answer != find.answer:
            note = f"Putting back line {passage.line} alone did not restore the answer."
            return replace(find, category=UNRESOLVED, note=note)
    return find
