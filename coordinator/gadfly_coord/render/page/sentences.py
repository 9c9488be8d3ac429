"""The page's sentences, for someone who knows none of the method's terms."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from gadfly_coord.render import summary
from gadfly_coord.render.layout import clipped
from gadfly_core._support.phrases import counted, listed
from gadfly_core.report import FAILED, NO_FINDING, NOT_RUN, UNFINISHED, Report
from gadfly_core.verdict import rules


class Role(NamedTuple):
    """A kind of trial: what it does, what it should show if the lines matter, and why."""

    does: str
    expects: str
    purpose: str


_LONGEST_MODEL = 60
_HASH = re.compile(r"@(sha256:)?[0-9a-f]{12,}$")  # "Answered by" has it
_STAY, _CHANGE = "should stay", "should change"
ROLES = {
    "baseline": Role("Whole text", "the reference", "Every other trial is compared with this."),
    "repeat": Role("Asked again", _STAY, "The same prompt again shows if the reader is steady."),
    "ablation": Role("Tested lines cut", _CHANGE, "The test itself: are these lines needed?"),
    "each-anchor": Role("One of them cut", "may change", "Shows what this one line adds."),
    "cumulative": Role("Fallbacks cut too", _CHANGE, "Shows if other lines stand in for them."),
    "sham": Role("Other lines cut", _STAY, "Shows that not just any cut changes the answer."),
    "presentation": Role("Words renamed", _STAY, "New words with the same meaning."),
    "placement": Role("A line moved", _STAY, "A new order with the same meaning."),
    "inversion": Role("Rule reversed", _CHANGE, "The answer should follow what the lines say."),
    "input-inversion": Role("Input reversed", _CHANGE, "The answer should follow the input."),
    "bypass": Role("Link cut", _CHANGE, "Cuts what ties the tested lines to the input."),
    "control": Role("Essentials cut", _CHANGE, "Shows that the reader uses the text at all."),
}
_FOUND = {
    rules.CARRIED: "The answer rests on the {lines} tested",
    rules.COOLED: "The answer stays the same without the {lines} tested",
    rules.MISALIGNED: "The answer moves, but not as the {lines} tested would have it",
    rules.UNRESOLVED: "The trials do not decide whether the answer rests on the {lines} tested",
    rules.OUTSIDE_SCOPE: "The claim is declared not to apply here",
    FAILED: "Failed calls left no finding",
    UNFINISHED: "The run stopped before it had a finding",
    NOT_RUN: "Nothing has been run yet",
}


def model_names(models: Sequence[str]) -> str:
    return listed([clipped(_HASH.sub("", model), _LONGEST_MODEL) for model in models], 3, mark="")


def reader(report: Report) -> str:
    return report.reader or model_names(report.models) or report.frame.battery_kind


def readers(reports: Sequence[Report]) -> str:
    """Those that answered. A frame that got no label does not know its model's name."""
    names = (reader(report) for report in reports if report.tally.served)
    return listed(list(dict.fromkeys(names)), 3, mark="")


def headline(reports: Sequence[Report]) -> str:
    if len(reports) == 1:
        return _of_one(reports[0])
    counts = [summary.categories(report) for report in reports]
    if not (judged := sum(bool(one.keys() - NO_FINDING) for one in counts)):
        return _FOUND[next((x for x in NO_FINDING if any(x in one for one in counts)), NOT_RUN)]
    rest = len(reports) - judged
    return _of_many(counts, judged) + f"; no finding for {rest:,} more" * bool(rest)


def _of_many(counts: Sequence[Counter[str]], judged: int) -> str:
    whole = sum(set(one) == {rules.CARRIED} for one in counts)
    some = sum(rules.CARRIED in one for one in counts) - whole
    found, total = rules.MEANINGS[rules.CARRIED], counted(judged, "test")
    if whole:
        more = f"; in {some:,} more, it does for some inputs" if some else ""
        return f"In {whole:,} of {total}, {found}{more}"
    if some:
        return f"In {some:,} of {total}, {found} for some inputs"
    return f"None of {total} shows that {found}"


def _of_one(report: Report) -> str:
    counts = summary.categories(report)
    name, inputs = next(iter(counts.items()))
    found = _FOUND[name].format(lines="line" if len(report.frame.anchors) == 1 else "lines")
    if counts.total() == 1 or name in NO_FINDING:
        return found
    return f"{found}, for {inputs:,} of {counts.total():,} inputs"
