"""A finding for each input, and one category over them all."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import lru_cache, partial
from typing import Any

from gadfly_core.frame import Frame
from gadfly_core.verdict import rules
from gadfly_core.verdict.evidence import Account
from gadfly_core.verdict.firmness import fragile_trial
from gadfly_core.verdict.judgement import judged
from gadfly_core.verdict.levels import Votes
from gadfly_core.verdict.outlook import unneeded_trials
from gadfly_core.verdict.shifts import TrialLayout


@dataclass
class Finding:
    """One input's category. `levels` has each trial's agreed label, or None.

    `fragile` is true when one changed answer would change the category.
    """

    input: str
    category: str
    levels: dict[str, str | None] = field(default_factory=dict)
    evidence: list[str] = field(default_factory=list)
    obligations: list[str] = field(default_factory=list)
    fragile: bool = False

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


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
    design = frame.derived(TrialLayout)
    find = lru_cache(maxsize=4096)(partial(_find, frame, design))
    for name, text, own in zip(frame.input_ids, frame.input_texts, votes, strict=True):
        like = find(own, design.turns(text))
        lines = like.evidence.copy(), like.obligations.copy()
        yield Finding(name, like.category, like.levels.copy(), *lines, like.fragile)


def _find(frame: Frame, design: TrialLayout, votes: tuple[Votes, ...], inverted: bool) -> Finding:
    levels = {trial.id: one.level for trial, one in zip(design.trials, votes, strict=True)}
    judgement = judged(design, tuple(levels.values()), design.is_split(votes), inverted)
    account = Account(frame, votes, inverted, judgement)
    evidence = account.evidence()
    if any(one.needed for one in votes) and unneeded_trials(design, votes, inverted):
        evidence.append("No answers to the missing calls could resolve it.")
    if fragile := fragile_trial(design, votes, inverted, judgement.category):
        evidence.append(f"One changed answer, as in {fragile}, would change this category.")
    return Finding("", judgement.category, levels, evidence, account.obligations(), bool(fragile))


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
