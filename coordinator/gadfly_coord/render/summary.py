"""What the terminal and the page both say first: the outcomes, the cautions and the totals."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from gadfly_core._support.phrases import counted, listed
from gadfly_core.frame import Span, canonical
from gadfly_core.report import NO_FINDING, NOT_RUN, Report, swapped
from gadfly_core.verdict import rules
from gadfly_core.verdict.findings import Finding

MIXED = "inputs differ"
# Frames are listed under these, in this order. Trouble comes first.
HEADINGS = {
    **{name: meaning for name, meaning in NO_FINDING.items() if name != NOT_RUN},
    rules.CARRIED: rules.MEANINGS[rules.CARRIED],
    MIXED: "the finding depends on the input, so the frame as a whole is unresolved",
    **rules.MEANINGS,
    NOT_RUN: NO_FINDING[NOT_RUN],
}


class OpenCheck(NamedTuple):
    name: str
    why: str
    remedy: str
    inputs: str  # those that it is open for, or nothing if that is all of them


def categories(report: Report) -> Counter[str]:
    """How many inputs have each category, in the order of the headings."""
    counts = Counter(report.states)
    return Counter({name: counts[name] for name in HEADINGS if name in counts})


def heading(report: Report) -> str:
    if len(counts := categories(report)) == 1 or not counts.keys() - NO_FINDING:
        return next(iter(counts))
    return MIXED if report.overall.category == rules.UNRESOLVED else report.overall.category


def by_heading(reports: Sequence[Report]) -> dict[str, list[Report]]:
    groups: dict[str, list[Report]] = {name: [] for name in HEADINGS}
    for report in reports:
        groups[heading(report)].append(report)
    return {name: group for name, group in groups.items() if group}


def heading_counts(reports: Sequence[Report]) -> dict[str, int]:
    return {name: len(group) for name, group in by_heading(reports).items()}


def shares(report: Report) -> str:
    """Such as "cooled", "cooled on 40 of 40", or "carried on 3 of 40, cooled on 37"."""
    counts = categories(report)
    if counts.total() == 1 or NOT_RUN in counts:
        return next(iter(counts))
    (first, most), *rest = sorted(counts.items(), key=lambda pair: pair[0] in NO_FINDING)
    others = "".join(f", {name} on {count:,}" for name, count in rest)
    return f"{first} on {most:,} of {counts.total():,}{others}"


def outcome(report: Report) -> str:
    """The shares, and the frame's own category where the inputs differ."""
    differ = len(categories(report)) > 1
    return shares(report) + (f" (overall {report.overall.category})" if differ else "")


def met(reports: Sequence[Report]) -> list[str]:
    """The categories that some input has."""
    names = {name for report in reports for name in categories(report)}
    return [name for name in (*rules.CATEGORIES, *NO_FINDING) if name in names - {NOT_RUN}]


def is_fragile(report: Report, finding: Finding) -> bool:
    """With one call a trial, nearly every finding is, so a mark would tell nothing."""
    return finding.fragile and report.frame.quorum > 1


def marks(report: Report) -> list[str]:
    """A word for each reason to doubt a frame's outcome."""
    if not report.tally.records:
        return []
    fragile = sum(is_fragile(report, finding) for finding in report.findings)
    doubts = {
        "several models": len(report.models) > 1,
        "partial": report.partial,
        f"{fragile:,} fragile" if len(report.findings) > 1 else "fragile": fragile,
    }
    return [word for word, holds in doubts.items() if holds]


def anchors(report: Report) -> list[Span]:
    wanted = set(report.frame.anchors)
    return [span for span in report.frame.spans if span.id in wanted]


def open_checks(report: Report) -> list[OpenCheck]:
    inputs: dict[tuple[str, str], list[str]] = defaultdict(list)
    for finding in report.findings:
        for check in finding.checks.items():
            inputs[check].append(finding.input)
    checks = []
    for (name, why), names in inputs.items():
        some = "" if len(names) == len(report.findings) else listed(names, 3, mark="")
        checks.append(OpenCheck(name, why, rules.REMEDIES[name], some))
    return checks


def cautions(reports: Sequence[Report]) -> list[str]:
    """Each caution once, with its frames. Mixed models come first: nothing else shows them."""
    titles: dict[str, list[str]] = defaultdict(list)
    for report in sorted(reports, key=lambda report: len(report.models) < 2):
        for line in report.cautions:
            titles[line].append(report.title)
    if len(reports) == 1:
        return list(titles)
    own = [f"{listed(names, 3, mark='')}: {line}" for line, names in titles.items()]
    between = (line for lines in swapped_between(reports).values() for line in lines)
    return [*dict.fromkeys(line for line in between if line not in titles), *own]


def swapped_between(reports: Sequence[Report]) -> dict[Report, list[str]]:
    """The caution that a frame cannot give itself: another got its answers from another model."""
    alike: dict[str, list[Report]] = defaultdict(list)
    for report in reports:
        alike[canonical(report.frame.battery)].append(report)
    cautions: dict[Report, list[str]] = {}
    for group in alike.values():
        models = sorted({name for report in group for name in report.models})
        cautions |= {report: swapped(models) for report in group if report.models != models}
    return cautions


class Totals:
    """The calls behind some reports."""

    def __init__(self, reports: Sequence[Report]) -> None:
        self.planned = sum(report.tally.planned for report in reports)
        self._is_sequential = any(report.tally.standing.is_sequential for report in reports)
        self.records = sum(report.tally.records for report in reports)
        self.shared = sum(report.tally.shared for report in reports)
        self.served = sorted({name for report in reports for name in report.tally.served} - {""})
        usage: Counter[str] = Counter()
        openings: Counter[str] = Counter()
        for report in reports:
            usage.update(report.tally.usage)
            openings.update(report.tally.openings)
        self.usage = [f"{usage[name]:,} {name.replace('_', ' ')}" for name in sorted(+usage)]
        self.openings = sorted(openings.items(), key=lambda pair: (-pair[1], pair[0]))
        self.unanswered = openings.total()

    @property
    def calls(self) -> str:
        """Such as "70 records of 70 planned: 55 calls, and 15 shared with another frame"."""
        records = counted(self.records, "record")
        records += "" if self._is_sequential else f" of {self.planned:,} planned"
        if not self.shared:
            return f"{records}, none shared"
        own = counted(self.records - self.shared, "call")
        return f"{records}: {own}, and {self.shared:,} shared with another frame"
