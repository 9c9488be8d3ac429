"""What differs from an expectation, in words. Users' text is in them as it was written."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

from gadfly_core._support.phrases import listed
from gadfly_core.gate.comparing import FrameComparison, Status, is_met, spread
from gadfly_core.gate.expectation import Expectation
from gadfly_core.gate.lines import is_drafted

_UNANSWERED = Status.NO_AGREED_ANSWER, Status.INCOMPLETE


@dataclass(frozen=True)
class Differences:
    """A suite against an expectation. The terminal, the JSON and the page are all this one view."""

    checked: Sequence[FrameComparison]
    expectation: Expectation

    @property
    def is_met(self) -> bool:
        return is_met(self.checked)

    @property
    def headline(self) -> str:
        return conclusion(self.checked, self.expectation.source)

    @cached_property
    def differing(self) -> list[FrameComparison]:
        """The frames that fail, then those that only have new inputs."""
        return sorted((one for one in self.checked if one.differs), key=lambda one: not one.fails)

    @cached_property
    def notes(self) -> list[str]:
        """What may explain a difference, or the lack of one."""
        notes, openings = model_change(self.checked, self.expectation), Counter[str]()
        for one in self.differing:
            if one.report and any(status in _UNANSWERED for status, _ in one.alike):
                openings.update(one.report.openings)
        notes += [f"Calls failed, most often: {why}" for why, _ in openings.most_common(1)]
        if any(one.frame and not one.revision and is_drafted(one.frame) for one in self.checked):
            notes += ["The frames' own copy of the text was read. To test yours: --document FILE"]
        return notes

    def as_dict(self) -> dict[str, Any]:
        frames = [
            {
                "frame": one.title,
                "fails": one.fails,
                "lines": one.lines,
                "inputs": [
                    {"input": own.input, "status": own.status, "detail": own.detail}
                    for own in chain(*one.alike.values())
                ],
            }
            for one in self.differing
        ]
        return {"met": self.is_met, "notes": self.notes, "differing": frames}


def difference_lines(checked: FrameComparison, most: int) -> Iterator[str]:
    """The lines that a frame tests, then its inputs, with those that differ alike as one."""
    if not checked.differs:
        return
    yield f"FAILED {checked.title}" if checked.fails else checked.title
    if checked.fails:
        yield from (f"  {line}" for line in checked.lines)
    for (status, detail), outcomes in checked.alike.items():
        yield f"  {status}: {listed([one.input for one in outcomes], most, mark='')}"
        yield f"    {detail}"
        if status.fails:
            first = outcomes[0]
            differ = any(one.evidence != first.evidence for one in outcomes)
            yield from [f"    For {first.input}:"] * differ
            yield from (f"    - {line}" for line in first.evidence)


def model_change(checked: Sequence[FrameComparison], expectation: Expectation) -> list[str]:
    models = {name for one in checked if one.report for name in one.report.models}
    return model_changed(models, expectation.models, expectation.source)


def model_changed(now: Collection[str], kept: Collection[str], source: str) -> list[str]:
    """Another model may meet an expectation, which is how a change of model is tried."""
    if not (kept and (new := set(now).difference(kept))):
        return []
    names, then = (listed(sorted(one), mark="") for one in (new, kept))
    return [f"The model has changed: {names} answered, where {source} has {then}."]


def conclusion(checked: Sequence[FrameComparison], source: str) -> str:
    """Such as "Expectation not met (expected.jsonl). Inputs: 37 met, 3 changed."."""
    counts = Counter(outcome.status for one in checked for outcome in one.outcomes)
    inputs = f"Inputs: {spread(counts)}." if checked else "There is no frame to check."
    return f"Expectation {'met' if is_met(checked) else 'not met'} ({source}). {inputs}"
