"""Putting what the search found to the test, in ordinary frames and on fresh calls."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import reduce
from operator import or_

from gadfly_core.documents.drafting import SHAMS, Drafter, unused_name
from gadfly_core.frame import Frame
from gadfly_core.labellers import labeller_for
from gadfly_core.report import Report
from gadfly_core.schedule import RunOptions
from gadfly_core.search.asking import Answers, NoAnswer, Step
from gadfly_core.search.comparing import HELD, NOT_KNOWN, compare
from gadfly_core.search.cuts import WHOLE, Cut, members, spans_of
from gadfly_core.search.evidence import NOT_TESTED, FindTest, if_restored, unconfirmed
from gadfly_core.search.finds import FRAGILE, UNFINISHED, UNSTABLE, Find
from gadfly_core.search.kept import KeptCalls, Recording
from gadfly_core.search.passes import Search
from gadfly_core.search.rounds import Rounds
from gadfly_core.verdict import UNRESOLVED
from gadfly_core.verdict.standing import CONFIDENCE
from gadfly_core.verdict.statistics import evidence_of_fall, shown

# Shams need only be shown to do much less than the find does, which takes far fewer calls where its
# fall is steep. By the least fall, this is the `effect` of its frame.
_MIDDLING = 0.45
_EFFECTS = {0.7: 0.6, _MIDDLING: _MIDDLING}
_MOST_RUNS = 85  # of a trial in such a frame
_CALLS_FOR_A_WHOLE_FALL = 18
_MOST_TESTS = _MOST_SEARCHES = 2
_MOST_SPOILED = 2  # tests that do not count: one outage can end a frame and begin the next
# A case's place, and a cut that moved its answer.
_Key = tuple[int, Cut]


def confirming_calls(whole: Frame, size: int, fall: float) -> int:
    """About what it takes to confirm a find of `size` spans, for one case."""
    extra = size * ((size > 1) + (size > 2))  # each is cut alone, and each put back alone
    if "quorum" in whole.standing:
        return (4 + SHAMS + extra) * whole.quorum
    return math.ceil(_CALLS_FOR_A_WHOLE_FALL / math.pow(max(fall, 0.1), 1.5) * (1 + extra / 3))


class Confirmation:
    """One frame for each find, with the cases that have it. `tallies` are those of the frames.

    A case whose find is refuted is searched again. A find is tested once more if that search gives
    it too, if failed calls spoiled its test, or if a line found later may have been its sham.
    `tested` has those whose calls are paid for.
    """

    def __init__(self, whole: Frame, rounds: Rounds, kept: KeptCalls, tested: set[_Key]) -> None:
        self.tallies: list[Recording] = []
        self._tested = tested
        self._whole, self._rounds, self._kept = whole, rounds, kept
        self._drafters = {0.0: Drafter(whole)}
        for fall, effect in _EFFECTS.items():
            if whole.standing.get("effect", 1) < effect:
                standing = {**whole.standing, "effect": effect, "most": _MOST_RUNS}
                self._drafters[fall] = Drafter(whole.with_(standing=standing))
        self._finds: dict[_Key, Find] = {}
        self._tests, self._spoiled = Counter[_Key](), Counter[_Key]()
        self._tested_beside: dict[_Key, Cut] = {}
        self._searches = Counter[int]()
        self._has_baseline: set[int] = set()
        self._paid = Counter(line.input for line in kept.earlier)

    def cost(self, case: int, search: Search) -> int:
        """The calls to set aside for a case's finds so far."""
        new = {cut: fall for cut, fall in search.finds.items() if (case, cut) not in self._tested}
        calls = sum(confirming_calls(self._whole, cut.bit_count(), new[cut]) for cut in new)
        unpaid = max(calls - self._paid[self._whole.input_ids[case]], 0)
        return unpaid * (1 + labeller_for(self._whole, case).grades)

    def finds(self, case: int, search: Search) -> tuple[Find, ...]:
        def untested(cut: Cut) -> Find:
            answers = search.locator.usual, search.answers.commonest(cut, search.locator.usual)
            return Find(spans_of(self._whole, cut), UNRESOLVED, *answers, note=NOT_TESTED)

        in_order = sorted(search.finds, key=members)
        return tuple(self._finds.get((case, cut)) or untested(cut) for cut in in_order)

    def suspects(self, case: int) -> tuple[Find, ...]:
        """Of a case with no usual answer, the finds that fresh calls showed to move its rate."""
        own = (find for key, find in self._finds.items() if key[0] == case)
        moving = (one for one in own if shown(evidence_of_fall(one.before, one.after), CONFIDENCE))
        said = 'Without it, "{0.answer}" came {0.after} times, against {0.before}.'
        return tuple(unconfirmed(find, said.format(find)) for find in moving)

    def run(self, searches: Mapping[int, Search]) -> bool:
        """Test each find that is still to test. True if no call was left unmade."""
        while frames := list(self._frames(searches)):
            tallies = [self._kept.restore(Recording(frame)) for frame in frames]
            self._rounds.ask(tallies, RunOptions(share=True), self._kept.keep)
            self.tallies += tallies
            tests: dict[int, list[FindTest]] = defaultdict(list)
            for tally in tallies:
                for at, finding in enumerate(tally.findings()):
                    case = self._whole.input_places[finding.input]
                    tests[case].append(FindTest(tally, at, finding, searches[case].locator.usual))
            steps = ((case, self._follow_up(case, searches[case], tests[case])) for case in tests)
            if not self._rounds.run(steps, 1) or any(Report(one).partial for one in tallies):
                return False
        return True

    def _frames(self, searches: Mapping[int, Search]) -> Iterator[Frame]:
        cases: dict[tuple[Cut, Drafter], list[int]] = defaultdict(list)
        for case, search in searches.items():
            for cut, fall in search.finds.items():
                find, key = self._finds.get((case, cut)), (case, cut)
                is_done = find and (find.confirmed or self._tested_beside.get(key) == search.found)
                counted = self._tests[key] - min(self._spoiled[key], _MOST_SPOILED)
                if not is_done and counted < _MOST_TESTS:
                    # "Any one is enough" must not hide that one span alone halves the rate.
                    most = min(fall, _MIDDLING) if cut.bit_count() > 1 else fall
                    least = max(least for least in self._drafters if least <= most)
                    cases[cut, self._drafters[least]].append(case)
                    self._tests[key] += 1
        taken = {tally.frame.name for tally in self.tallies}
        for (cut, drafter), own in cases.items():
            found = reduce(or_, (searches[case].found for case in own))
            anchors, not_shams = spans_of(self._whole, cut), spans_of(self._whole, found)
            taken.add(name := unused_name(anchors, taken))
            yield drafter.frame(
                name, anchors, own, not_shams, control="quorum" in self._whole.standing
            )

    def _follow_up(self, case: int, search: Search, tests: list[FindTest]) -> Step[None]:
        """Read a case's tests, and ask what a frame alone cannot show."""
        # Frames share their baselines' calls, so only one frame's may count again.
        baseline = max((test.labels("baseline") for test in tests), key=len)
        if case not in self._has_baseline:
            self._has_baseline.add(case)
            search.answers.labels[WHOLE] += baseline
        finds = {test.cut: self._read(case, search, test) for test in tests}
        missed = list(dict.fromkeys(cut for test in tests for cut in test.missed_shams))
        # These are not confirmed until the rest of this step is done.
        waiting = {
            cut: find
            for cut, find in finds.items()
            if find.confirmed and (missed or cut.bit_count() > 2)
        }
        self._finds |= {(case, cut): unconfirmed(find) for cut, find in waiting.items()}
        if search.status == UNFINISHED:  # a sham that missed may be a line that is yet to be found
            return
        if any(test.shows_fragile for test in tests):
            search.give_up(FRAGILE)
            return
        yield from search.doubt(missed)
        if search.status == UNSTABLE:
            return
        if search.locator.usual != tests[0].usual:  # the search began again
            self._finds = {key: find for key, find in self._finds.items() if key[0] != case}
            return
        for cut in (cut for cut in waiting if cut in search.finds):
            self._finds[case, cut] = yield from _put_back(waiting[cut], cut, search, baseline)
        refuted = {test.cut: test.labels("ablation") for test in tests if test.is_refuted}
        if refuted and self._searches[case] < _MOST_SEARCHES:
            self._searches[case] += 1
            yield from search.reconsider(refuted)

    def _read(self, case: int, search: Search, test: FindTest) -> Find:
        """Keep the test's result, and set up another test if it calls for one."""
        find = self._finds[case, test.cut] = test.find()
        self._tested.add((case, test.cut))
        if test.lone_anchor:
            search.finds[test.lone_anchor] = search.finds.pop(test.cut)
        elif test.is_spoiled:
            self._spoiled[case, test.cut] += 1
        elif not test.is_refuted:
            self._tested_beside[case, test.cut] = search.found
        return find


def _put_back(find: Find, cut: Cut, search: Search, baseline: list[str]) -> Step[Find]:
    """No trial of a frame cuts all of three or more anchors but one, so this asks with probes."""
    if cut.bit_count() <= 2:
        return find
    answers, restored, usual, rates = Answers(), [], search.locator.usual, search.locator.rates
    answers.labels[WHOLE] += baseline
    for place in members(cut):
        try:
            restored.append((yield from compare(answers, usual, cut ^ 1 << place, rates)).outcome)
        except NoAnswer:
            restored.append(NOT_KNOWN)
    return if_restored(find, [one == HELD for one in restored], rates.effect if rates else None)
