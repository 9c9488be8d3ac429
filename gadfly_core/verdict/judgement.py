"""What the rules make of an input's levels, worked out once for each pattern of levels."""

from collections.abc import Sequence
from typing import NamedTuple

from gadfly_core.verdict import rules
from gadfly_core.verdict.shifts import Shifts, TrialLayout

_MOST_REMEMBERED = 2048


class Judgement(NamedTuple):
    reading: Shifts
    rule: rules.Rule
    category: str
    held_back_by: Sequence[str]
    open_checks: Sequence[str]


def judged(
    design: TrialLayout, levels: tuple[str | None, ...], split: bool, inverted: bool
) -> Judgement:
    known: dict[object, Judgement] = design.judgements
    if judgement := known.get((levels, split, inverted)):
        return judgement
    reading = design.read(levels, split, inverted)
    rule = rules.first_rule(reading)
    held = rules.held_back_by(reading, rule)
    category = rules.UNRESOLVED if held else rule.category
    judgement = Judgement(reading, rule, category, held, rules.open_checks(reading, rule))
    if len(known) >= _MOST_REMEMBERED:
        known.clear()
    known[levels, split, inverted] = judgement
    return judgement
