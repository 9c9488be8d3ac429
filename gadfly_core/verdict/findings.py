"""A finding for each input, and one category over them all."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import asdict, dataclass, field
from functools import lru_cache, partial
from typing import Any

from gadfly_core.frame import Frame
from gadfly_core.verdict import rules
from gadfly_core.verdict.evidence import Evidence
from gadfly_core.verdict.levels import Votes
from gadfly_core.verdict.outlook import unneeded_trials
from gadfly_core.verdict.shifts import TrialLayout


@dataclass
class Finding:
    """One input's category. `levels` has each trial's agreed label, or None.

    `fragile` is true when little would change it: under a quorum one answer, and under rates the
    cutting of other lines. `rates` has each trial's calls that gave the baseline's label, as
    `{"usual", "of"}`. `ruled_out` is the fall in that rate which "no change" excludes.
    `checks` has the obligations as data: why each check is open, by its name.
    """

    input: str
    category: str
    levels: dict[str, str | None] = field(default_factory=dict)
    evidence: list[str] = field(default_factory=list)
    obligations: list[str] = field(default_factory=list)
    fragile: bool = False
    rates: dict[str, dict[str, int]] = field(default_factory=dict)
    ruled_out: float | None = None
    checks: Mapping[str, str] = field(default_factory=dict, repr=False)

    def as_dict(self) -> dict[str, Any]:
        return {name: copy(value) for name, value in vars(self).items() if name != "checks"}


@dataclass
class Overall:
    """A frame's category. `inputs` has the category of each input, by id."""

    category: str
    inputs: dict[str, str]
    evidence: list[str]
    obligations: list[str]

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def find_all(frame: Frame, votes: Iterable[tuple[Votes, ...]]) -> Iterator[Finding]:
    """The findings, from each input's votes. Inputs that voted alike are judged once."""
    layout = frame.derived(TrialLayout)
    find = lru_cache(maxsize=4096)(partial(_find, frame, layout))
    for name, text, own in zip(frame.input_ids, frame.input_texts, votes, strict=True):
        like = find(own, layout.turns(text))
        yield Finding(
            name,
            like.category,
            like.levels.copy(),
            like.evidence.copy(),
            like.obligations.copy(),
            like.fragile,
            {trial: rate.copy() for trial, rate in like.rates.items()},
            like.ruled_out,
            like.checks,
        )


def _find(frame: Frame, layout: TrialLayout, votes: tuple[Votes, ...], inverted: bool) -> Finding:
    levels = {trial.id: one.level for trial, one in zip(layout.trials, votes, strict=True)}
    evidence = Evidence(frame, votes, inverted)
    category, lines = rules.category_of(evidence.reading), evidence.lines()
    if any(one.needed for one in votes) and unneeded_trials(layout, votes, inverted):
        lines.append("No answers to the missing calls could resolve it.")
    if fragile := _fragile_trial(layout, votes, inverted, category):
        lines.append(f"One changed answer, as in {fragile}, would change this category.")
    checks = evidence.open_checks()
    obligations = [f"{check}: {why}" for check, why in checks.items()]
    is_fragile = bool(fragile) or (layout.standing.is_sequential and evidence.reading.moves("sham"))
    rates = _rates(layout, votes), evidence.ruled_out()
    return Finding("", category, levels, lines, obligations, is_fragile, *rates, checks)


def _rates(layout: TrialLayout, votes: Sequence[Votes]) -> dict[str, dict[str, int]]:
    if (usual := votes[0].level) is None:
        return {}
    return {
        trial.id: {"usual": dict(one.counts).get(usual, 0), "of": one.asked - one.openings}
        for trial, one in zip(layout.trials, votes, strict=True)
    }


def _fragile_trial(
    layout: TrialLayout, votes: Sequence[Votes], inverted: bool, category: str
) -> str | None:
    """The first trial in which one changed answer would change the category, if there is one."""
    unlike: dict[tuple[str, Votes], int] = {}
    for at in layout.read_trials(inverted):
        unlike.setdefault((layout.trials[at].kind, votes[at]), at)
    for at in unlike.values():
        for changed in layout.standing.near_misses(votes[at], at, layout.labels):
            reading = layout.read((*votes[:at], changed, *votes[at + 1 :]), inverted)
            if rules.category_of(reading) != category:
                return layout.trials[at].id
    return None


def overall(findings: Iterable[Finding]) -> Overall:
    """A misaligned input decides. Otherwise inputs that differ leave the frame unresolved."""
    findings = list(findings)
    inputs = {finding.input: finding.category for finding in findings}
    counts = Counter(inputs.values())
    category = next(iter(counts)) if len(counts) == 1 else rules.UNRESOLVED
    for deciding in (rules.MISALIGNED, rules.OUTSIDE_SCOPE):
        category = deciding if deciding in counts else category
    evidence = [f"{finding.input}: {line}" for finding in findings for line in finding.evidence]
    if len(counts) > 1:
        evidence.insert(0, f"The inputs differ: {spread(inputs.values())}.")
    return Overall(category, inputs, evidence, _obligations(findings))


def spread(categories: Iterable[str]) -> str:
    """Such as "carried on 3 of 40, cooled on 37"."""
    counts = Counter(categories)
    parts = [f"{name} on {counts[name]:,}" for name in rules.CATEGORIES if name in counts]
    return ", ".join([f"{parts[0]} of {counts.total():,}", *parts[1:]]) if parts else ""


def _obligations(findings: Sequence[Finding]) -> list[str]:
    counts = Counter(line for finding in findings for line in finding.obligations)
    common = [line for line, count in counts.items() if count == len(findings)]
    return common + [
        f"{line} (input {finding.input})"
        for finding in findings
        for line in finding.obligations
        if counts[line] < len(findings)
    ]
