"""One frame's verdict and totals as data. The text, the JSON and the page all come from it."""

from functools import cached_property
from typing import Any

from gadfly_core.records import GRADER_MARK
from gadfly_core.verdict import UNRESOLVED, Finding, Overall, overall
from gadfly_core.verdict.tally import Tally

FAILED, UNFINISHED, NOT_RUN = "failed calls", "unfinished", "not run"
# What is shown in place of `unresolved` where that says nothing of the model.
NO_FINDING = {
    FAILED: "too many calls failed to tell anything",
    UNFINISHED: "the run stopped before the calls that decide it",
    NOT_RUN: "there is no record to judge",
}


def models_of(served: set[str]) -> list[str]:
    """Who gave the labels, with the graders if there was more than one.

    A router's `via` part names a provider, not another model.
    """
    graders = {one for one in served if one.endswith(GRADER_MARK)}
    models = {one.partition(" via ")[0] for one in served - graders} - {""}
    return sorted(models) + sorted(graders if len(graders) > 1 else ())


def swapped(models: list[str]) -> list[str]:
    """A caution, if there was more than one."""
    said = f"The answers came from {len(models)} models: {', '.join(models[:10])}."
    return [said] if len(models) > 1 else []


class Report:
    """It depends on the records alone, and not on their order.

    `title` is the frame's name, with its file or reader where two frames have one name.
    `reader` names the frame's reader where several are compared.
    """

    def __init__(self, tally: Tally, title: str = "", reader: str = "") -> None:
        self.tally = tally
        self.frame = tally.frame
        self.title = title or tally.frame.name
        self.reader = reader

    @cached_property
    def findings(self) -> list[Finding]:
        return self.tally.findings()

    @cached_property
    def overall(self) -> Overall:
        return overall(self.findings)

    @cached_property
    def partial(self) -> bool:
        """Whether calls are missing that could change a finding. Those skipped rightly are not."""
        tally = self.tally
        if tally.records == tally.planned:
            return False
        cases = range(len(self.frame.input_ids))
        return not tally.records or any(map(tally.wants_calls, cases))

    @cached_property
    def states(self) -> list[str]:
        """For each input its category, or the key of `NO_FINDING` that kept it from having one."""
        tally = self.tally
        if not tally.served:
            return [FAILED if tally.records else NOT_RUN] * len(self.frame.input_ids)
        return [
            self._why_unresolved(case) if finding.category == UNRESOLVED else finding.category
            for case, finding in enumerate(self.findings)
        ]

    def _why_unresolved(self, case: int) -> str:
        tally = self.tally
        if tally.openings and any(map(tally.standing.is_lost, tally.votes(case))):
            return FAILED
        return UNFINISHED if self.partial and tally.wants_calls(case) else UNRESOLVED

    @property
    def models(self) -> list[str]:
        return models_of(self.tally.served)

    @property
    def openings(self) -> dict[str, int]:
        """The count for each reason, commonest first."""
        return dict(sorted(self.tally.openings.items(), key=lambda pair: (-pair[1], pair[0])))

    @property
    def cautions(self) -> list[str]:
        """What a reader must know before trusting the verdict."""
        tally, lines = self.tally, swapped(self.models)
        if reason := next(iter(self.openings), ""):
            if not tally.served:
                lines.append(f"Every call failed, so nothing was learned: {reason}")
            elif lost := self.states.count(FAILED):
                inputs = f"{lost:,} of {len(self.states):,} inputs"
                lines.append(f"Failed calls left {inputs} with no finding, most often: {reason}")
            else:
                lines.append(f"Some calls failed, and count for no answer. Most often: {reason}")
        if not tally.records:
            lines.append("Not run, or changed since it was: there is no record of this frame.")
        elif self.partial and tally.standing.is_sequential:
            cases = range(len(self.frame.input_ids))
            waiting = sum(map(tally.wants_calls, cases))
            lines.append(f"Partial: {waiting:,} of {len(cases):,} inputs need more calls.")
        elif self.partial:
            lines.append(f"Partial: {tally.records:,} of {tally.planned:,} calls have a record.")
        return lines

    def as_dict(self) -> dict[str, Any]:
        """What `report --json` prints."""
        tally = self.tally
        return {
            "frame": self.frame.name,
            "hash": self.frame.hash,
            **({"reader": self.reader} if self.reader else {}),
            "cautions": self.cautions,
            "records": tally.records,
            "planned": tally.planned,
            "partial": self.partial,
            "shared": tally.shared,
            "usage": dict(sorted(tally.usage.items())),
            "openings": self.openings,
            "models": self.models,
            "overall": vars(self.overall),
            "findings": [finding.as_dict() for finding in self.findings],
        }
