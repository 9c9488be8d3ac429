"""What differs from an expectation, frame by frame."""

import sys
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import Any, NamedTuple

from gadfly_core._support.phrases import listed
from gadfly_core.frame import Frame
from gadfly_core.gate.expectation import Expectation
from gadfly_core.gate.lines import Revision, is_drafted, lines_behind
from gadfly_core.gate.telling import FEW, GateResult, Status, Story
from gadfly_core.report import Report

_MOST_REASONS = 3
_UNANSWERED = Status.NO_AGREED_ANSWER, Status.INCOMPLETE


class InputComparison(NamedTuple):
    """How one input stands. `detail` says what was expected and what was found."""

    input: str
    status: Status
    detail: str
    evidence: Sequence[str] = ()


@dataclass(frozen=True)
class FrameComparison:
    """One frame's outcomes. `frame` is None if only the expectation has it, `report` if not run."""

    title: str
    outcomes: list[InputComparison]
    frame: Frame | None = None
    revision: Revision | None = None
    report: Report | None = None

    @cached_property
    def lines(self) -> list[str]:
        """What the frame tests, how its document has changed, and why calls gave no label."""
        lines = lines_behind(self.frame, self.revision) if self.frame else []
        commonest = islice(self.report.openings.items(), _MOST_REASONS) if self.report else ()
        return lines + [f"no label, {count:,} x {reason}" for reason, count in commonest]

    @cached_property
    def alike(self) -> dict[tuple[Status, str], list[InputComparison]]:
        """The inputs that are not as expected, by their status and detail."""
        alike: dict[tuple[Status, str], list[InputComparison]] = {}
        for outcome in self.outcomes:
            if outcome.status is not Status.MET:
                alike.setdefault((outcome.status, outcome.detail), []).append(outcome)
        return alike

    @property
    def fails(self) -> bool:
        return any(outcome.status.fails for outcome in self.outcomes)

    @property
    def is_unanswered(self) -> bool:
        return bool(self.report and not self.report.tally.served)

    def told(self, most: int) -> Iterator[str]:
        """The lines that it tests, then its inputs, with up to `most` that differ alike as one."""
        yield from self.lines if self.fails else ()
        for (status, detail), (first, *others) in self.alike.items():
            yield f"{status}: {listed([one.input for one in (first, *others)], most, mark='')}"
            yield f"  {detail}"
            if status.fails:
                if any(one.evidence != first.evidence for one in others):
                    yield f"  For {first.input}:"
                yield from (f"  - {line}" for line in first.evidence)


@dataclass(frozen=True, repr=False)
class Differences(GateResult):
    """A suite against an expectation. The terminal, the JSON and the page are all this one view."""

    frames: Sequence[FrameComparison]
    expectation: Expectation
    _unit = "frame"

    @cached_property
    def statuses(self) -> list[Status]:
        return [outcome.status for one in self.frames for outcome in one.outcomes]

    @property
    def headline(self) -> str:
        inputs = f"Inputs: {self.counts}." if self.frames else "There is no frame to check."
        outcome = "met" if self.passed else "not met"
        return f"Expectation {outcome} ({self.expectation.source}). {inputs}"

    @cached_property
    def differing(self) -> list[FrameComparison]:
        """The frames that fail, then those that only have new inputs."""
        return sorted((one for one in self.frames if one.alike), key=lambda one: not one.fails)

    @cached_property
    def notes(self) -> list[str]:
        """What may explain a difference, or the lack of one."""
        models = {name for one in self.frames if one.report for name in one.report.models}
        notes = model_changed(models, self.expectation.models, self.expectation.source)
        openings = Counter[str]()
        for one in self.differing:
            if one.report and any(status in _UNANSWERED for status, _ in one.alike):
                openings.update(one.report.openings)
        notes += [f"Calls failed, most often: {why}" for why, _ in openings.most_common(1)]
        if any(one.frame and not one.revision and is_drafted(one.frame) for one in self.frames):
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
        return {"met": self.passed, "notes": self.notes, "differing": frames}

    def _stories(self, detail: bool) -> list[Story]:
        """Of the frames with no answer, one whose calls failed says more than one never run."""

        def is_unasked(one: FrameComparison) -> bool:
            return one.is_unanswered and not (one.report and one.report.openings)

        most = sys.maxsize if detail else FEW
        return [
            Story("FAILED " * one.fails + one.title, list(one.told(most)), one.is_unanswered)
            for one in sorted(self.differing, key=is_unasked)
        ]

    def _notes(self, detail: bool) -> list[str]:
        return self.notes


def model_changed(now: Collection[str], kept: Collection[str], source: str) -> list[str]:
    """Another model may pass a gate, which is how a change of model is tried."""
    if not (kept and (new := set(now).difference(kept))):
        return []
    names, then = (listed(sorted(one), mark="") for one in (new, kept))
    return [f"The model has changed: {names} answered, where {source} has {then}."]
