"""What a sweep found, as plain data. The JSON, the terminal text and the page come from it."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from gadfly_core.frame import Span
from gadfly_core.report import Report, swapped
from gadfly_core.types import Record
from gadfly_core.verdict.rules import CARRIED

SEARCHED = "searched"
UNSTABLE = "unstable"
UNANSWERED = "unanswered"
DIFFUSE = "diffuse"
UNFINISHED = "unfinished"

STATUS_MEANINGS = {
    SEARCHED: "the search ran to its end",
    UNSTABLE: "the answer on the whole document would not settle",
    UNANSWERED: "some cuts got no agreed answer, so it may rest on more",
    DIFFUSE: "the answer also moves with cuts too wide or too many to pin down",
    UNFINISHED: "the sweep stopped before its search was done",
}


@dataclass(frozen=True)
class Find:
    """Spans whose cutting moves one case's answer. Of several, any one is enough to keep it.

    `answer` is the answer with them, and `without` the answer without. `frame` names the frame
    that tested it, and is None if the sweep stopped first. `note` says why it is not confirmed.
    """

    passages: tuple[Span, ...]
    category: str
    answer: str | None
    without: str | None
    frame: str | None = None
    note: str = ""

    @property
    def confirmed(self) -> bool:
        return self.category == CARRIED

    @property
    def lines(self) -> list[int]:
        return [passage.line for passage in self.passages]

    def as_dict(self) -> dict[str, Any]:
        return {
            "lines": self.lines,
            "category": self.category,
            "spans": [passage.id for passage in self.passages],
            "answer": self.answer,
            "without": self.without,
            "frame": self.frame,
            "note": self.note,
        }


@dataclass(frozen=True)
class CaseResult:
    """`status` is a key of `STATUS_MEANINGS`. `finds` includes those that were not confirmed."""

    id: str
    text: str
    baseline: str | None
    status: str
    finds: tuple[Find, ...] = ()

    @property
    def stable(self) -> bool:
        return self.status != UNSTABLE

    @property
    def confirmed(self) -> tuple[Find, ...]:
        return tuple(find for find in self.finds if find.confirmed)

    def as_dict(self) -> dict[str, Any]:
        return {
            "baseline": self.baseline,
            "status": self.status,
            "rests_on": [find.as_dict() for find in self.finds],
        }


@dataclass(frozen=True)
class Closing:
    """The last check: every case that has a baseline, asked with all of `unused` cut together.

    `changed` has the new answer of each case that moved. `unanswered` got no agreed answer.
    """

    unused: tuple[Span, ...]
    held: tuple[str, ...]
    changed: dict[str, str]
    unanswered: tuple[str, ...]

    @property
    def all_held(self) -> bool:
        return not (self.changed or self.unanswered)

    def as_dict(self) -> dict[str, Any]:
        return {
            "lines": [passage.line for passage in self.unused],
            "held": self.all_held,
            "changed": self.changed,
            "unanswered": list(self.unanswered),
        }


@dataclass(frozen=True)
class SweepResult:
    """`closing` is None if the sweep stopped first, or there was nothing to cut or to ask.

    The calls include those kept from before a resume. `stopped` is None, or the reason.
    `reports` are those of the confirming frames, and in the library `records` are their records.
    """

    name: str
    grain: str
    passages: tuple[Span, ...] = field(repr=False)
    cases: tuple[CaseResult, ...]
    closing: Closing | None = field(repr=False)
    search_calls: int
    confirm_calls: int
    stopped: str | None = None
    openings: dict[str, int] = field(default_factory=dict)
    models: list[str] = field(default_factory=list)
    reports: tuple[Report, ...] = field(default=(), repr=False)
    records: tuple[Record, ...] = field(default=(), repr=False)

    @property
    def partial(self) -> bool:
        return self.stopped is not None

    @property
    def cautions(self) -> list[str]:
        """What a reader must know before trusting the finds."""
        return swapped(self.models)

    @cached_property
    def resting(self) -> dict[str, list[str]]:
        """By span id, the ids of the cases that are confirmed to rest on it."""
        cases: dict[str, dict[str, None]] = defaultdict(dict)
        for case in self.cases:
            for find in case.confirmed:
                for passage in find.passages:
                    cases[passage.id][case.id] = None
        return {name: list(ids) for name, ids in cases.items()}

    def as_dict(self) -> dict[str, Any]:
        """What `sweep --json` prints."""
        return {
            "calls": {"search": self.search_calls, "confirm": self.confirm_calls},
            "partial": self.partial,
            "stopped": self.stopped,
            "openings": self.openings,
            "models": self.models,
            "cautions": self.cautions,
            "inputs": {case.id: case.as_dict() for case in self.cases},
            "unused": self.closing and self.closing.as_dict(),
        }
