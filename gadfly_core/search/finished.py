"""The result of a sweep that Gadfly 0.1 finished, read from its frames and records.

Today's search asks other cuts, so to replay it over those records would make new calls.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from gadfly_core.documents.whole_lines import numbered
from gadfly_core.frame import Body, Frame
from gadfly_core.records import Record
from gadfly_core.report import Report, models_of
from gadfly_core.search.comparing import CHANGED, HELD, NOT_KNOWN, Comparison
from gadfly_core.search.cuts import WHOLE, Cut, cut_of, first, members, spans_of
from gadfly_core.search.evidence import FindTest, if_restored
from gadfly_core.search.finds import (
    DIFFUSE,
    SEARCHED,
    UNANSWERED,
    UNSTABLE,
    CaseResult,
    Closing,
    Find,
)
from gadfly_core.search.kept import Kept, Recording
from gadfly_core.search.result import SweepResult
from gadfly_core.search.resuming import ProbesOf01, mark_of
from gadfly_core.verdict.standing import RATES
from gadfly_core.verdict.statistics import Pairs, Rate, fall_ruled_out

_CLEAR = 1 / 8


def finished_in_0_1(
    given: Frame,
    kept: Kept,
    frames: Iterable[Frame],
    name: str,
    exhaustive: bool,
) -> SweepResult | None:
    """None unless that sweep ran to its end, and did all that is asked now.

    `frames` are those that tested its finds.
    """
    lines, mark = kept.probes.earlier, mark_of(given)
    if not lines or any(line.frame.startswith(mark) for line in lines):
        return None
    frames = sorted(frames, key=lambda one: (len(one.name), one.name))  # a second test comes later
    sweep = _Stored(given, kept, frames)
    if not sweep.is_finished or (exhaustive and not sweep.is_exhaustive):
        return None
    cases = tuple(map(sweep.case, range(len(given.cases))))
    return SweepResult(
        name,
        sweep.whole,
        cases,
        sweep.closing(cases),
        search_calls=kept.probes.calls,
        confirm_calls=kept.frames.calls,
        openings=dict((kept.probes.openings + kept.frames.openings).most_common()),
        models=models_of(kept.probes.served | kept.frames.served),
        reports=tuple(map(Report, sweep.tallies)),
        records=tuple(line for tally in sweep.tallies for line in tally.lines),
    )


class _Stored:
    """`whole` has the spans as 0.1 split them, since those are what it tested."""

    def __init__(self, given: Frame, kept: Kept, frames: Sequence[Frame]) -> None:
        self._given, self._probes = given, ProbesOf01(given)
        spans = numbered(self._probes.body.spans, given.head["grain"])
        body = Body(replace(span, file=given.spans[0].file) for span in spans)
        standing = frames[0].standing if frames else given.standing
        self.whole = given.with_(body=body, anchors=[spans[0].id], standing=standing)
        self.tallies = [Recording(frame) for frame in frames]
        for tally in self.tallies:
            for line in kept.frames.by_frame.get(tally.frame.hash, ()):
                tally.add_kept(line)
        found = {name for frame in frames for name in frame.anchors}
        self._unused = cut_of(at for at, span in enumerate(spans) if span.id not in found)
        self._lines: dict[tuple[str, str], list[Record]] = defaultdict(list)
        for line in kept.probes.earlier:
            self._lines[line.input, line.body].append(line)
        self._last = [self._stage("closing", at, self._unused) for at in range(len(given.cases))]

    @property
    def is_finished(self) -> bool:
        """It went to the end of each case, but for one whose answer would not settle."""
        cases = range(len(self.whole.cases))
        return (
            self._given.standing in (RATES, self.whole.standing)
            and {name for name, _ in self._lines} == set(self.whole.input_ids)
            and all(self._stage("search", at, WHOLE) for at in cases)
            and not any(Report(tally).partial for tally in self.tallies)
            and any(map(self._has_ended, cases))
            and all(self._has_ended(at) or len(set(self._labels(at, WHOLE))) != 1 for at in cases)
        )

    @property
    def is_exhaustive(self) -> bool:
        asked = {body for _, body in self._lines}
        return all(self._probes.body_hash(1 << at) in asked for at in range(len(self.whole.spans)))

    def case(self, at: int) -> CaseResult:
        name, text = self.whole.input_ids[at], self.whole.input_texts[at]
        labels = self._labels(at, WHOLE)
        if not (usual := _commonest(labels)) or not self._has_ended(at):
            return CaseResult(name, text, None, UNSTABLE if usual else UNANSWERED)
        finds = {find.spans: find for find in self._finds(at, usual)}
        in_order = tuple(sorted(finds.values(), key=lambda find: find.lines))
        unaided = self._compared(at, usual, self._labels(at, first(len(self.whole.spans))))
        status = DIFFUSE if unaided.outcome == CHANGED and not finds else SEARCHED
        rate = Rate.among(labels, usual)
        return CaseResult(name, text, usual, status, in_order, rate, unaided=unaided)

    def closing(self, cases: Sequence[CaseResult]) -> Closing | None:
        comparisons, changed = {}, {}
        for at, (case, last) in enumerate(zip(cases, self._last, strict=True)):
            labels = [line.observation for line in last if line.observation]
            comparisons[case.id] = self._compared(at, case.baseline, labels)
            if comparisons[case.id].outcome == CHANGED:
                changed[case.id] = _commonest(one for one in labels if one != case.baseline)
        unused = spans_of(self.whole, self._unused)
        return Closing(unused, comparisons, changed) if unused else None

    def _has_ended(self, at: int) -> bool:
        """With its last check. If no line was left for one, with a find or with everything cut."""
        if self._unused:
            return bool(self._last[at])
        has_find = any(self.whole.input_ids[at] in one.frame.input_ids for one in self.tallies)
        return has_find or bool(self._asked(at, first(len(self.whole.spans))))

    def _finds(self, case: int, usual: str) -> Iterator[Find]:
        name = self.whole.input_ids[case]
        for tally in (one for one in self.tallies if name in one.frame.input_ids):
            at = tally.frame.input_ids.index(name)
            test = FindTest(tally, at, list(tally.findings())[at], usual)
            find = replace(test.find(), spans=spans_of(self.whole, test.cut))
            if find.confirmed and len(find.spans) > 2:  # its last probes put each span back alone
                asked = (self._asked(case, test.cut ^ 1 << one) for one in members(test.cut))
                last = ([line.observation for line in own[-self.whole.quorum :]] for own in asked)
                agree = self.whole.standing["agree"]
                find = if_restored(find, [labels.count(usual) >= agree for labels in last], None)
            yield find

    def _compared(self, at: int, usual: str | None, labels: Sequence[str]) -> Comparison:
        """By a clear majority, as it was judged. So few calls may rule out only a steep fall."""
        before, after = Rate.among(self._labels(at, WHOLE), usual), Rate.among(labels, usual)
        if not (usual and labels) or abs(after.share - 0.5) < _CLEAR:
            return Comparison(NOT_KNOWN, before, after)
        if after.share < 0.5:
            return Comparison(CHANGED, before, after)
        ruled_out = fall_ruled_out(Pairs(after.of - after.usual, 0, after.usual))
        return Comparison(HELD, before, after, ruled_out if self.whole.quorum > 1 else None)

    def _stage(self, stage: str, at: int, cut: Cut) -> list[Record]:
        """The case's records with this cut, from the first that this stage made."""
        lines = self._asked(at, cut)
        calls = Counter(line.frame for line in lines)
        for start, line in enumerate(lines):
            if line.frame == self._probes.first_hash(stage, at, cut, calls[line.frame]):
                return lines[start:]
        return []

    def _labels(self, at: int, cut: Cut) -> list[str]:
        return [line.observation for line in self._asked(at, cut) if line.observation]

    def _asked(self, at: int, cut: Cut) -> list[Record]:
        return self._lines.get((self.whole.input_ids[at], self._probes.body_hash(cut)), [])


def _commonest(labels: Iterable[str]) -> str:
    return next((label for label, _ in Counter(labels).most_common(1)), "")
