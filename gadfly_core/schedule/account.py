"""What came of a run's calls."""

import warnings
from collections import Counter
from dataclasses import dataclass, field

from gadfly_core.errors import OpeningWarning, StoppedWarning
from gadfly_core.schedule.spend import Spend


@dataclass
class Account:
    """The totals of one run, or of several. `stopped` says why calls were left unmade.

    `planned` counts the calls that were still to make, `skipped` those of them that were not
    needed, and `graded` those `made` that went to a grader. `labelled` counts the records with a
    label, and `shared` those that another frame's call gave.
    """

    planned: int = 0
    made: int = 0
    graded: int = 0
    labelled: int = 0
    shared: int = 0
    skipped: int = 0
    openings: Counter[str] = field(default_factory=Counter)
    usage: Counter[str] = field(default_factory=Counter)
    spend: Spend = field(default_factory=Spend)
    stopped: str | None = None

    def count(self, usage: dict[str, int], calls: int) -> None:
        self.made += calls
        for name in usage:
            self.usage[name] += usage[name]

    def add(self, later: "Account") -> None:
        for name in ("planned", "made", "graded", "labelled", "shared", "skipped"):
            setattr(self, name, getattr(self, name) + getattr(later, name))
        self.openings.update(later.openings)
        self.usage.update(later.usage)
        self.spend.update(later.spend)
        self.stopped = later.stopped or self.stopped

    @property
    def status(self) -> int:
        """A command's exit status."""
        if self.openings and not self.labelled:
            return OpeningWarning.status
        return StoppedWarning.status if self.stopped else 0

    def warn(self) -> None:
        """Tell the caller of a library function where the run fell short."""
        if self.openings:
            failed, reason = self.openings.total(), self.openings.most_common(1)[0][0]
            said = f"{failed:,} of {self.made:,} calls failed, most often: {reason}"
            warnings.warn(said, OpeningWarning, stacklevel=3)
        if self.stopped:
            warnings.warn(f"the run stopped early: {self.stopped}", StoppedWarning, stacklevel=3)
