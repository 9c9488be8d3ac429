"""Trimming: sweep, choose what to cut, and put lines back until every case holds on fresh calls."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import NamedTuple

from gadfly_core.documents.spans import Document
from gadfly_core.execution.executor import Executor
from gadfly_core.frame import Body, Frame, Span
from gadfly_core.frame.body import FIXED
from gadfly_core.interventions import plan
from gadfly_core.interventions.prompts import prompt_hash
from gadfly_core.labellers import PASS
from gadfly_core.search.asking import Answers, NoAnswer, Step
from gadfly_core.search.comparing import CHANGED, HELD, NOT_KNOWN, Comparison, compare, rates_for
from gadfly_core.search.cuts import WHOLE
from gadfly_core.search.finds import SEARCHED
from gadfly_core.search.lines import NOT_NEEDED, UNTESTED
from gadfly_core.search.paid import Paid
from gadfly_core.search.result import UNREAD, SweepResult
from gadfly_core.search.rewording import REWORDED, reworded, with_text
from gadfly_core.search.rounds import Rounds
from gadfly_core.search.sweeping import Sweep, estimate
from gadfly_core.search.trimming.outline import supporting
from gadfly_core.search.trimming.result import (
    IN_A_TOOL,
    PROTECTED,
    PUT_BACK,
    SUPPORTING,
    UNPLACED,
    Spared,
    Tokens,
    TrimResult,
)

_BYTES_A_TOKEN = 4
_FRESH_SWEEPS = 0.6  # what the calls after the sweep come to, as a share of its own


@dataclass(frozen=True)
class Cutting:
    """What the user lets go of the document `name`: `untested` lines too, but no id in `keep`."""

    name: str
    untested: bool = False
    keep: Collection[str] = ()


class TrimEstimate(NamedTuple):
    """The usual calls, and a budget with room to put lines back several times."""

    sweep: int
    fresh: int
    budget: int


def trim_estimate(whole: Frame) -> TrimEstimate:
    own = estimate(whole)
    swept = own.search + own.confirm
    return TrimEstimate(swept, round(swept * _FRESH_SWEEPS), 3 * own.budget)


class _Stopped(Exception):
    pass


class Trimming:
    """Only a text on which every case held is ever given. `stage` is in words."""

    def __init__(self, whole: Frame, executor: Executor, paid: Paid, cutting: Cutting) -> None:
        paid.require_of(whole)
        executor.check([whole])
        self.stage = "sweeping the cases"
        self._whole, self._cutting = whole, cutting
        self._executor, self._paid, self._rates = executor, paid, rates_for(whole.standing)
        self._cut: dict[str, Span] = {}
        self._spared: list[Spared] = []
        self._baselines: dict[int, list[str]] = {}
        self._attempts = 0

    def run(self) -> TrimResult:
        swept = self._paid.sweep(self._whole, self._executor, self._cutting.name)
        self._whole = swept.whole  # with the checks that it learned
        try:
            self._choose(swept)
            comparisons = self._shorten(swept)
        except _Stopped as stop:
            return TrimResult(self._paid.totalled(swept, stop.args[0]), self._paid, self._attempts)
        places = self._whole.body.places
        return TrimResult(
            self._paid.totalled(swept, None),
            self._paid,
            self._attempts,
            self._text,
            tuple(sorted(self._cut.values(), key=lambda span: places[span.id])),
            tuple(sorted(self._spared, key=lambda one: places[one.span.id])),
            comparisons,
            self._tokens(),
        )

    @property
    def _text(self) -> str:
        document = Document("", self._whole.body)
        return document.without(self._cut) if self._cut else document.text

    def _choose(self, swept: SweepResult) -> None:
        """The lines that are surest to be spare come first."""
        if swept.stopped:
            raise _Stopped(swept.stopped)
        if unanswered := [at for at, case in enumerate(swept.cases) if not case.rate.of]:
            raise self._unanswered(unanswered[0])
        for status in (NOT_NEEDED, UNTESTED)[: 1 + self._cutting.untested]:
            self._cut |= {line.span.id: line.span for line in swept.lines if line.status == status}
        if self._cut and not any(case.baseline == PASS for case in swept.cases):
            raise _Stopped("no case passes with the whole document, so none can guard a cut")
        if self._cut and UNREAD in swept.troubles:
            raise _Stopped("nothing shows that your code reads the document that it is given")
        self._spare([span.id for span in self._cut.values() if span.part], IN_A_TOOL)
        self._spare(self._cutting.keep, PROTECTED)

    def _shorten(self, swept: SweepResult) -> dict[str, Comparison]:
        """It searches once more first, since an exception cut with its rule changes no answer."""
        passing = (
            at
            for at, one in enumerate(swept.cases)
            if one.baseline == PASS and one.status == SEARCHED
        )
        if len(self._cut) > 1:
            self._put_back(list(passing))
        while self._cut:
            comparisons = self._ask_all(swept)
            if not (moved := [at for at, one in comparisons.items() if one.outcome != HELD]):
                return {self._whole.input_ids[at]: comparisons[at] for at in sorted(comparisons)}
            if not self._put_back(moved):
                names = [self._whole.input_ids[at] for at in moved]
                self._spare(list(self._cut)[len(self._cut) // 2 :], UNPLACED, names)
        return {}

    def _spare(self, ids: Iterable[str], reason: str, cases: Sequence[str] = ()) -> None:
        cut, by = self._cut, tuple(cases)
        self._spared += [Spared(cut.pop(name), reason, by) for name in ids if name in cut]
        over = supporting(self._whole.spans, cut)
        self._spared += [Spared(cut.pop(name), SUPPORTING) for name in over]

    def _put_back(self, cases: Sequence[int]) -> bool:
        """Search these cases within the cut, and spare all that is suspected. True if any is."""
        self.stage = f"searching {len(self._cut):,} lines to cut"
        whole, before = self._whole, len(self._cut)
        spans = (one if one.id in self._cut else replace(one, kind=FIXED) for one in whole.spans)
        inputs = whole.inputs
        for one in inputs:
            one.get("case", {}).pop("about", None)  # the sweep has tested those claims
        keys = {"name": f"search {self._attempts}", "anchors": [next(iter(self._cut))]}
        within = whole.with_(body=Body(spans, whole.body.end), inputs=list(inputs), **keys)
        result = Sweep(within, self._executor, self._paid.kept, only=cases).run()
        if result.stopped:
            raise _Stopped(result.stopped)
        for case in (one for one in result.cases if not one.is_failing):
            self._spare(
                [span.id for find in case.finds for span in find.spans], PUT_BACK, [case.id]
            )
        return len(self._cut) < before

    def _ask_all(self, swept: SweepResult) -> dict[int, Comparison]:
        self._attempts += 1
        self.stage = f"asking every case with {len(self._cut):,} lines cut"
        whole = self._whole.with_(name=f"shorter {self._attempts}")
        rounds, shorter = (
            Rounds(whole, self._executor, self._paid.shorter),
            with_text(whole, self._text),
        )
        comparisons: dict[int, Comparison] = {}

        def asking(case: int) -> Step[None]:
            seen = swept.cases[case]
            is_clean = seen.baseline == PASS and seen.rate.usual == seen.rate.of
            comparisons[case] = yield from reworded(self._comparing(case, is_clean), shorter)

        typical = 2 * self._rates.to_rule_out if self._rates else 2
        if not rounds.run(((at, asking(at)) for at in range(len(whole.cases))), typical):
            raise _Stopped(rounds.halted or rounds.shortfall)
        if unanswered := [at for at in comparisons if not self._baselines[at]]:
            raise self._unanswered(unanswered[0])
        return comparisons

    def _comparing(self, case: int, is_clean: bool) -> Step[Comparison]:
        """Of passes, whatever the usual answer: a failing case may get better, and not worse."""
        answers, rates = Answers(), self._rates
        baseline = answers.labels[WHOLE] = self._baselines.setdefault(case, [])
        calls = rates.to_rule_out if rates else 1
        try:
            yield from answers.ask(
                {WHOLE: (1 if is_clean else calls) - len(baseline), REWORDED: calls}
            )
            if rates:
                return (yield from compare(answers, PASS, REWORDED, rates, rates.most // calls))
        except NoAnswer:
            return Comparison(NOT_KNOWN)
        before, after = (answers.rate(cut, PASS) for cut in (WHOLE, REWORDED))
        return Comparison(HELD if after.share >= before.share else CHANGED, before, after)

    def _unanswered(self, case: int) -> _Stopped:
        name = self._whole.input_ids[case]
        return _Stopped(f"the case {name} got only failed calls, so it cannot be shown to hold")

    def _tokens(self) -> Tokens:
        """The difference that the service counted between a case's two requests."""
        lines = self._paid.shorter.lines
        counts = {
            one.prompt: one.usage["input_tokens"] for one in lines if one.usage.get("input_tokens")
        }
        text, cases = self._text, range(len(self._whole.cases) if counts else 0)
        frames = self._whole, with_text(self._whole, text).on or self._whole
        pairs = ([counts.get(_request_hash(one, at)) for one in frames] for at in cases)
        if saved := [before - after for before, after in pairs if before and after]:
            return Tokens(round(median(saved)), is_counted=True)
        less = len(self._whole.body.text_without(()).encode()) - len(text.encode())
        return Tokens(round(less / _BYTES_A_TOKEN))


def _request_hash(whole: Frame, case: int) -> str:
    probe = whole.probe(WHOLE, case, 1)
    return prompt_hash(probe, plan(probe)[0], 0)
