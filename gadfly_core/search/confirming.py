"""Putting what the search found to the test, in ordinary frames and on fresh calls."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from gadfly_core.documents.drafting import SHAMS, Drafter, unused_name
from gadfly_core.frame import Frame
from gadfly_core.labellers import labeller_for
from gadfly_core.report import Report
from gadfly_core.schedule import RunOptions
from gadfly_core.search.asking import Answers, NoAnswer, Step
from gadfly_core.search.comparing import HELD, compare
from gadfly_core.search.cuts import WHOLE, Cut, cut_of, members, spans_of
from gadfly_core.search.finds import FRAGILE, UNFINISHED, Find, samples_of
from gadfly_core.search.kept import KeptCalls, Recording
from gadfly_core.search.passes import Search
from gadfly_core.search.rounds import Rounds
from gadfly_core.verdict import COOLED, UNRESOLVED, Finding
from gadfly_core.verdict.standing import standing_for
from gadfly_core.verdict.statistics import Rate

# Shams need only be shown to do much less than the find does, which takes far fewer calls where its
# fall is steep. By the least fall, this is the `effect` of its frame.
_EFFECTS = {0.7: 0.6, 0.5: 0.4}
_CALLS_FOR_A_WHOLE_FALL = 22
_MOST_TESTS = 2
_NOT_TESTED = "The sweep stopped before this was tested."
# A case's place, and a cut that moved its answer.
_Key = tuple[int, Cut]


def confirming_calls(whole: Frame, size: int, fall: float) -> int:
    """About what it takes to confirm a find of `size` spans, for one case."""
    extra = size * ((size > 1) + (size > 2))  # each is cut alone, and each put back alone
    if "quorum" in whole.standing:
        return (3 + SHAMS + extra) * whole.quorum
    return math.ceil(_CALLS_FOR_A_WHOLE_FALL / math.pow(max(fall, 0.1), 1.5) * (1 + extra / 3))


class Confirmation:
    """One frame for each find, with the cases that have it. `tallies` are those of the frames.

    A find is tested once more if failed calls spoiled its test, or if a line that was found later
    may have been drawn as a sham.
    """

    def __init__(self, whole: Frame, rounds: Rounds, kept: KeptCalls) -> None:
        self.tallies: list[Recording] = []
        self._whole, self._rounds, self._kept = whole, rounds, kept
        self._places = {name: at for at, name in enumerate(whole.input_ids)}
        self._drafters, self._effect = {0.0: Drafter(whole)}, whole.standing.get("effect", 1)
        for fall, effect in _EFFECTS.items():
            if self._effect < effect:
                standing = standing_for(effect=effect)
                self._drafters[fall] = Drafter(whole.with_(standing=standing))
        self._finds: dict[_Key, Find] = {}
        self._tests = Counter[_Key]()
        self._tested_beside: dict[_Key, Cut] = {}
        self._has_baseline: set[int] = set()
        self._paid = Counter(line.input for line in kept.earlier)

    def cost(self, case: int, search: Search) -> int:
        """The calls to set aside for a case's finds so far."""
        new = {cut: fall for cut, fall in search.finds.items() if not self._tests[case, cut]}
        calls = sum(confirming_calls(self._whole, cut.bit_count(), new[cut]) for cut in new)
        unpaid = max(calls - self._paid[self._whole.input_ids[case]], 0)
        return unpaid * (1 + labeller_for(self._whole, case).grades)

    def finds(self, case: int, search: Search) -> tuple[Find, ...]:
        def untested(cut: Cut) -> Find:
            answers = search.locator.usual, search.answers.commonest(cut, search.locator.usual)
            return Find(spans_of(self._whole, cut), UNRESOLVED, *answers, note=_NOT_TESTED)

        in_order = sorted(search.finds, key=members)
        return tuple(self._finds.get((case, cut)) or untested(cut) for cut in in_order)

    def run(self, searches: Mapping[int, Search]) -> bool:
        """Test each find that is still to test. True if no call was left unmade."""
        while frames := list(self._frames(searches)):
            tallies = [self._kept.restore(Recording(frame)) for frame in frames]
            self._rounds.ask(tallies, RunOptions(share=True), self._kept.keep)
            self.tallies += tallies
            results: dict[int, list[tuple[Recording, int, Finding]]] = defaultdict(list)
            for tally in tallies:
                for at, finding in enumerate(tally.findings()):
                    results[self._places[finding.input]].append((tally, at, finding))
            steps = (
                (case, self._judge(case, searches[case], own)) for case, own in results.items()
            )
            if not self._rounds.run(steps, 1) or any(Report(one).partial for one in tallies):
                return False
        return True

    def _frames(self, searches: Mapping[int, Search]) -> Iterator[Frame]:
        cases: dict[tuple[Cut, Drafter], list[int]] = defaultdict(list)
        for case, search in searches.items():
            for cut, fall in search.finds.items():
                find, key = self._finds.get((case, cut)), (case, cut)
                is_done = find and (find.confirmed or self._tested_beside.get(key) == search.found)
                if not is_done and self._tests[key] < _MOST_TESTS:
                    least = max(least for least in self._drafters if least <= fall)
                    cases[cut, self._drafters[least]].append(case)
                    self._tests[key] += 1
        taken = {tally.frame.name for tally in self.tallies}
        for (cut, drafter), own in cases.items():
            found = cut_of({at for case in own for at in members(searches[case].found)})
            taken.add(name := unused_name(spans_of(self._whole, cut), taken))
            yield drafter.frame(
                spans_of(self._whole, cut), own, spans_of(self._whole, found), name, control=False
            )

    def _judge(
        self, case: int, search: Search, results: list[tuple[Recording, int, Finding]]
    ) -> Step[None]:
        """Read a case's tests, and follow up what a frame alone cannot show."""
        usual, missed = search.locator.usual, dict[Cut, None]()
        # Frames share their baselines' calls, so only one frame's may count again.
        baseline = max((list(filter(None, one.answers(at, 0))) for one, at, _ in results), key=len)
        if case not in self._has_baseline:
            self._has_baseline.add(case)
            search.answers.labels[WHOLE] += baseline
        for tally, at, finding in results:
            cut = self._cut(tally.frame.anchors)
            find = self._finds[case, cut] = self._found(cut, usual, tally, at, finding)
            is_spoiled = any(one.openings and one.level is None for one in tally.votes(at))
            fall = find.before.share - find.after.share
            if tally.frame.standing.get("effect", 0) > self._effect <= fall and not find.confirmed:
                search.finds[cut] = min(fall, self._effect)  # it is less steep than it seemed
            elif not is_spoiled:
                self._tested_beside[case, cut] = search.found
            missed |= dict.fromkeys(self._missed_shams(tally, at, usual))
        if search.status == UNFINISHED:
            # A sham that missed may be a line that the search had yet to find.
            for tally, _, _ in results:
                if missed or len(tally.frame.anchors) > 2:
                    self._put_in_doubt(case, self._cut(tally.frame.anchors))
            return
        if any(one.standing.is_sequential and finding.fragile for one, _, finding in results):
            search.give_up(FRAGILE)
            return
        # Until all that follows is done, none of them is confirmed.
        tested = {cut: self._finds[case, cut] for cut in search.finds if (case, cut) in self._finds}
        confirmed = {cut: find for cut, find in tested.items() if find.confirmed}
        for cut in confirmed:
            self._put_in_doubt(case, cut)
        for cut, find in tested.items() if confirmed else ():
            if find.category == COOLED and (case, cut) in self._tested_beside:
                del search.finds[cut]  # it was a stray answer, beside the real find
        yield from search.doubt(list(missed))
        for cut, find in confirmed.items():
            if cut in search.finds and search.locator.usual == usual:
                self._finds[case, cut] = yield from _put_back(find, cut, search, baseline)

    def _put_in_doubt(self, case: int, cut: Cut) -> None:
        if (find := self._finds[case, cut]).confirmed:
            self._finds[case, cut] = replace(find, category=UNRESOLVED, note=_NOT_TESTED)

    def _found(self, cut: Cut, usual: str, tally: Recording, at: int, finding: Finding) -> Find:
        levels, frame = finding.levels, tally.frame
        before, after = (tally.lines_of(at, trial) for trial in ("baseline", "ablation"))
        find = Find(
            spans_of(self._whole, cut),
            finding.category,
            usual,
            levels["ablation"],
            frame.name,
            before=Rate.among((line.observation for line in before), usual),
            after=Rate.among((line.observation for line in after), usual),
            replies_before=samples_of(before, usual),
            replies_after=samples_of(after, levels["ablation"]),
        )
        if not find.confirmed:
            note = _NOT_TESTED if tally.wants_calls(at) else " ".join(finding.evidence[:2])
            return replace(find, note=note)
        if levels["baseline"] != usual:
            return replace(find, category=UNRESOLVED, note="The usual answer changed meanwhile.")
        if len(frame.anchors) == 2:  # cutting one alone is putting the other back
            restored = [levels[f"ablation-{name}"] == usual for name in reversed(frame.anchors)]
            return _if_restored(find, restored)
        return find

    def _missed_shams(self, tally: Recording, case: int, usual: str) -> Iterator[Cut]:
        for at, trial in enumerate(tally.trials):
            for run, label in enumerate(tally.answers(case, at) if trial.kind == "sham" else ()):
                if label and label != usual:
                    yield self._cut(trial.for_run(run).removed)

    def _cut(self, ids: tuple[str, ...]) -> Cut:
        return cut_of(self._whole.body.places[name] for name in ids)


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
            restored.append("")
    return _if_restored(find, [outcome == HELD for outcome in restored])


def _if_restored(find: Find, restored: list[bool]) -> Find:
    """`restored` says of each span whether putting it back alone gave the usual answer."""
    for span, is_restored in zip(find.spans, restored, strict=True):
        if not is_restored:
            which = f"{'passage' if span.input else 'line'} {span.line}"
            note = f"Putting back {which} alone did not restore the answer."
            return replace(find, category=UNRESOLVED, note=note)
    return find
