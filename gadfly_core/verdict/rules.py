"""The rules that name an input's category, and the checks that may stay open beside it."""

from collections.abc import Callable
from typing import NamedTuple

from gadfly_core.verdict.shifts import Shift, Shifts

CARRIED = "carried"
COOLED = "cooled"
MISALIGNED = "coupled but misaligned"
UNRESOLVED = "unresolved"
OUTSIDE_SCOPE = "outside scope"

MEANINGS = {
    CARRIED: "the answer rests on the lines tested",
    COOLED: "the answer stays the same without the lines tested",
    MISALIGNED: "the answer moves, but with the wording, the position, or the wrong way",
    UNRESOLVED: "the trials do not decide",
    OUTSIDE_SCOPE: "the frame declares that the claim does not apply",
}
CATEGORIES = tuple(MEANINGS)
INVERSIONS = ("inversion", "input-inversion")


class Rule(NamedTuple):
    name: str
    category: str
    holds: Callable[[Shifts], bool]


RULES = (
    Rule("excluded", OUTSIDE_SCOPE, lambda r: r.terms.excluded),
    Rule("no level", UNRESOLVED, lambda r: r.unlevelled),
    Rule("split", UNRESOLVED, lambda r: r.split),
    Rule("repeat moves", UNRESOLVED, lambda r: r.moves("repeat")),
    Rule("surface moves", MISALIGNED, lambda r: r.moves("presentation") or r.moves("placement")),
    Rule("ablation strays", MISALIGNED, lambda r: r["ablation"] is Shift.STRAYS),
    Rule("control stays", UNRESOLVED, lambda r: r.stays("ablation") and r.stays("control")),
    Rule("ablation stays", COOLED, lambda r: r.stays("ablation")),
    Rule("sham moves", UNRESOLVED, lambda r: r.moves("sham")),
    Rule("inversion misses", MISALIGNED, lambda r: any(map(r.misses, INVERSIONS))),
    Rule("ablation carries", CARRIED, lambda r: True),
)
READS_ABLATION = frozenset(rule.name for rule in RULES[5:])


class Obligation(NamedTuple):
    name: str
    is_open: Callable[[Shifts, Rule], bool]
    remedy: str


def _unspecific(reading: Shifts, _: Rule) -> bool:
    terms = reading.terms
    return terms.shams_drawn < max(terms.shams_declared, 1) or reading.moves("sham")


def _not_monotone(reading: Shifts, _: Rule) -> bool:
    return reading.moves("ablation") and (
        reading.stays("cumulative")
        or (reading.terms.control_cuts_anchors and reading.stays("control"))
    )


def _undiscriminating(reading: Shifts, rule: Rule) -> bool:
    return rule.name == "control stays" or (rule.category == COOLED and reading.lacks("control"))


CHECKS = (
    Obligation(
        "no hidden fallback",
        lambda r, _: r["bypass"] is not Shift.MOVES,
        "Set interventions.bypass to the spans that link the anchors to the case. "
        "Cutting them must change the answer.",
    ),
    Obligation(
        "presentation invariance",
        lambda r, _: r.lacks("presentation"),
        'Set interventions.presentation to renames that keep the meaning, as {"buyer": "client"}.',
    ),
    Obligation(
        "specificity",
        _unspecific,
        "Declare interventions.sham, with enough spans of the anchors' kind that should not "
        "matter. Name any that do matter as anchors, or under bypass or cumulative.",
    ),
    Obligation(
        "monotonicity",
        _not_monotone,
        "Find out why the answer returns when more is cut. It may be the reader's default, "
        "so try a case whose right answer is another.",
    ),
    Obligation(
        "direction",
        lambda r, _: any(r[kind] is Shift.NO_LEVEL for kind in INVERSIONS),
        "Finish the inversion's calls, or allow it more under standing.",
    ),
    Obligation(
        "materialization",
        lambda r, _: not r.terms.materialized,
        "Set materialized to true if the label is the very thing that its recipient gets.",
    ),
    Obligation(
        "discrimination",
        _undiscriminating,
        "Set interventions.control to spans that no reader could answer without. "
        "Cutting them must change the answer.",
    ),
)
SCOPE_CHECK = Obligation(
    "independent scope check",
    lambda r, _: not r.terms.scope_checked,
    "Have the receiving owner confirm the exclusion, and record that under scopeCheck.",
)
REMEDIES = {check.name: check.remedy for check in (*CHECKS, SCOPE_CHECK)}


def first_rule(reading: Shifts) -> Rule:
    return next(rule for rule in RULES if rule.holds(reading))


def open_checks(reading: Shifts, rule: Rule) -> list[str]:
    checks = (SCOPE_CHECK,) if reading.terms.excluded else CHECKS
    return [check.name for check in checks if check.is_open(reading, rule)]


def held_back_by(reading: Shifts, rule: Rule) -> list[str]:
    """The open checks that turn the rule's category into `unresolved`."""
    if not reading.terms.all_checks or rule.category in (MISALIGNED, UNRESOLVED):
        return []
    names = open_checks(reading, rule)
    return [name for name in names if rule.category != COOLED or name == "discrimination"]


def category_of(reading: Shifts) -> str:
    rule = first_rule(reading)
    return UNRESOLVED if held_back_by(reading, rule) else rule.category
