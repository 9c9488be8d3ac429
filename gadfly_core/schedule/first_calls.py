"""Leaving a model that never gives a label, before its plan is spent on failed calls."""

from dataclasses import dataclass

from gadfly_core.types import Service
from gadfly_core.verdict.tally import Tally

_DOUBTFUL, _HOPELESS = 10, 20


@dataclass(slots=True)
class FirstCalls:
    """The calls for one model's answers, with a grader's, until one of them gives a label.

    The first to fail may all be of one odd case. So ten more go singly, on other cases.
    """

    failed: int = 0
    is_trusted: bool = False
    given_up: str | None = None

    @property
    def is_doubtful(self) -> bool:
        return self.failed >= _DOUBTFUL and not self.is_trusted

    def has_room(self, under_way: int, is_graded: bool) -> bool:
        """Replies may come faster than grades, so those are held back before any has failed."""
        if not (under_way and (self.failed or is_graded)):
            return True
        return self.failed + under_way * (1 + is_graded) < _DOUBTFUL

    def ended(self, opening: str | None, calls: int, is_alone: bool) -> None:
        if not opening:
            self.is_trusted = True
        elif is_alone or not self.is_doubtful:
            self.failed += calls
            if self.failed >= _HOPELESS and not self.is_trusted:
                self.given_up = f"{self.failed} calls in a row failed ({opening})"


def needs_watching(tally: Tally, service: Service) -> bool:
    """Not if it has a label already, or is a fixed plan of labels from a local scorer."""
    frame = tally.frame
    may_cost = service.metered or service.notice or frame.battery_kind == "chat"
    is_open_ended = frame.app is not None or frame.cut is not None
    return bool(may_cost or is_open_ended) and tally.records == tally.openings.total()
