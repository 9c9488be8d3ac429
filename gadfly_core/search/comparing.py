"""Asking about one cut until a fall in the usual answer's rate is shown, or ruled out."""

from collections.abc import Mapping
from itertools import chain, count, repeat
from typing import Any, NamedTuple

from gadfly_core.search.asking import Answers, Step
from gadfly_core.search.cuts import WHOLE, Cut
from gadfly_core.verdict.rates import Rates
from gadfly_core.verdict.standing import RATES
from gadfly_core.verdict.statistics import (
    RULED_OUT,
    Pairs,
    Rate,
    evidence_of_fall,
    evidence_of_less_fall,
    fall_ruled_out,
    shown,
)

HELD, CHANGED, NOT_KNOWN = "held", "changed", "not known"
PATIENCE = 3


class Comparison(NamedTuple):
    """How often a case gave its usual answer `before` a cut and `after`, and what that shows.

    `ruled_out` is the fall that `held` excludes. It is None for a model that never varies.
    """

    outcome: str
    before: Rate = Rate()
    after: Rate = Rate()
    ruled_out: float | None = None

    def as_dict(self) -> dict[str, Any]:
        rates = {"with": self.before._asdict(), "without": self.after._asdict()}
        return {"outcome": self.outcome, **rates, "ruled_out": self.ruled_out}


def rates_for(standing: Mapping[str, Any]) -> Rates | None:
    """The test for probes under a frame's `standing`. A quorum of 1 says that nothing varies."""
    if "quorum" not in standing:
        return Rates(**standing)
    return Rates(**RATES) if standing["quorum"] > 1 else None


def compare(
    answers: Answers, usual: str, cut: Cut, rates: Rates | None, patience: int = PATIENCE
) -> Step[Comparison]:
    """The answers so far count. It may take `patience` times the calls of a clean comparison."""
    while (result := _judged(answers, usual, cut, rates)).outcome == NOT_KNOWN:
        before, after = result.before, result.after
        if not rates:
            yield from answers.ask({cut: 1})
            continue
        left = patience * rates.to_rule_out - after.of
        least = _to_rule_out(_pairs(answers, usual, cut), rates)
        is_falling = after.of > 1 and before.share - after.share >= rates.effect
        if left <= 0 or (least > left and not is_falling):
            break
        more = min(max(least, after.of // 5), rates.to_rule_out, left)
        # More of the baseline helps only to show a fall, or to excuse misses.
        has_misses = before.usual < before.of and after.usual < after.of
        wanted = after.of + more if is_falling or has_misses else 1
        yield from answers.ask({WHOLE: wanted - before.of, cut: more})
    return result


def _judged(answers: Answers, usual: str, cut: Cut, rates: Rates | None) -> Comparison:
    before, after = answers.rate(WHOLE, usual), answers.rate(cut, usual)
    if not rates:
        outcome = NOT_KNOWN if not after.of else HELD if after.usual == after.of else CHANGED
        return Comparison(outcome, before, after)
    if shown(evidence_of_fall(before, after), rates.confidence):
        return Comparison(CHANGED, before, after)
    if shown(evidence_of_less_fall(pairs := _pairs(answers, usual, cut), rates.effect), RULED_OUT):
        return Comparison(HELD, before, after, rates.effect)
    return Comparison(NOT_KNOWN, before, after, fall_ruled_out(pairs))


def _pairs(answers: Answers, usual: str, cut: Cut) -> Pairs:
    """A baseline call that was not made counts as usual, which can only make a fall look larger."""
    pairs, baseline = Pairs(), chain(answers.labels[WHOLE], repeat(usual))
    for first, second in zip(baseline, answers.labels[cut], strict=False):
        pairs = pairs.plus(first == usual, second == usual)
    return pairs


def _to_rule_out(pairs: Pairs, rates: Rates) -> int:
    """The fewest more calls that could do it."""
    hoped = (pairs._replace(alike=pairs.alike + more) for more in count())
    evidence = (evidence_of_less_fall(one, rates.effect) for one in hoped)
    return next(more for more, one in enumerate(evidence) if shown(one, RULED_OUT))
