"""What a sweep learned of each case, as plain data."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gadfly_core.frame import Span
from gadfly_core.labellers.usual import usual_tools
from gadfly_core.records import Record, reply_of
from gadfly_core.search.comparing import CHANGED, HELD, NOT_KNOWN, Comparison
from gadfly_core.types import ToolCall
from gadfly_core.verdict.rules import CARRIED
from gadfly_core.verdict.statistics import Rate

SEARCHED = "searched"
UNSTABLE = "unstable"
FRAGILE = "fragile"
UNANSWERED = "unanswered"
DIFFUSE = "diffuse"
UNFINISHED = "unfinished"

STATUS_MEANINGS = {
    SEARCHED: "the search ran to its end",
    UNSTABLE: "the answer on the whole document would not settle",
    FRAGILE: "cutting unrelated lines also changes the answer, so no line is named",
    UNANSWERED: "some cuts got only failed calls, so it may rest on more",
    DIFFUSE: "the answer also moves with cuts too wide or too many to pin down",
    UNFINISHED: "the sweep stopped before its search was done",
}

# What a case comes to, where that is not simply its status.
RESTS_ON = "rests on"
FAILS_BECAUSE = "fails because of"
FAILS = "fails"
NO_HELP = "needs no help"
UNDECIDED = "undecided"

_REPLIES_TO_SHOW = 3


class Sample(NamedTuple):
    """One reply and its label. `reason` is the check's or the grader's."""

    label: str
    text: str
    tool_calls: tuple[ToolCall, ...] = ()
    reason: str = ""


def samples_of(lines: list[Record], first: str | None) -> tuple[Sample, ...]:
    """A few replies: one with the label `first`, then one with each other label, then more."""
    given = sorted(
        (one for one in lines if one.observation), key=lambda one: one.observation != first
    )
    labels = [one.observation for one in given]
    chosen = sorted(range(len(given)), key=lambda at: labels.index(labels[at]) != at)
    return tuple(_sample(given[at]) for at in chosen[:_REPLIES_TO_SHOW])


def _sample(line: Record) -> Sample:
    if not (reply := reply_of(line)):
        return Sample(line.observation or "", line.raw)
    reason = line.grade.get("reason", "") if line.grade else ""
    return Sample(line.observation or "", reply.text, reply.tool_calls, reason)


def place_of(span: Span) -> dict[str, Any]:
    return {"file": span.file or None, "line": span.line, "text": span.text, "id": span.id}


@dataclass(frozen=True)
class Find:
    """Spans whose cutting moves one case's answer. Of several, any one is enough to keep it.

    `answer` is the answer with them, and `instead` the answer without. `before` and `after` count
    the fresh calls that gave `answer`, with them and without. `frame` names the frame that tested
    it, and is None if the sweep stopped first. `note` says why it is not confirmed. Of several
    spans, `ruled_out` is the fall that was ruled out with any one put back.
    """

    spans: tuple[Span, ...]
    category: str
    answer: str | None
    instead: str | None
    frame: str | None = None
    note: str = ""
    before: Rate = field(default=Rate())
    after: Rate = field(default=Rate())
    ruled_out: float | None = None
    replies_before: tuple[Sample, ...] = field(default=(), repr=False)
    replies_after: tuple[Sample, ...] = field(default=(), repr=False)

    @property
    def confirmed(self) -> bool:
        return self.category == CARRIED

    @property
    def lines(self) -> list[int]:
        return [span.line for span in self.spans if not span.input]

    @property
    def passages(self) -> list[int]:
        """The places, from 1, of those that are the case's own passages."""
        return [span.line for span in self.spans if span.input]

    def as_dict(self) -> dict[str, Any]:
        return {
            "lines": self.lines,
            "passages": self.passages,
            "category": self.category,
            "spans": list(map(place_of, self.spans)),
            "answer": self.answer,
            "instead": self.instead,
            "with": self.before._asdict(),
            "without": self.after._asdict(),
            "ruled_out": self.ruled_out,
            "frame": self.frame,
            "note": self.note,
        }


@dataclass(frozen=True)
class CaseResult:
    """One case. `status` is a key of `STATUS_MEANINGS`, and `finds` include the unconfirmed.

    `baseline` is its usual label, and `rate` counts that on the whole document. `check` is the
    one that its usual reply gave it, if it came with none. `unaided` compares it with everything
    cut, and `claim` with the spans that it is `about` cut, where those were tested.
    `reversal` compares it with that line reversed, if it `is_written` by a model.
    """

    id: str
    text: str
    baseline: str | None
    status: str
    finds: tuple[Find, ...] = ()
    rate: Rate = field(default=Rate())
    is_failing: bool = False
    check: dict[str, Any] | None = None
    unaided: Comparison | None = None
    about: tuple[Span, ...] = ()
    claim: Comparison | None = None
    replies: tuple[Sample, ...] = field(default=(), repr=False)
    is_written: bool = False
    reversal: Comparison | None = None
    replies_unaided: tuple[Sample, ...] = field(default=(), repr=False)
    replies_claim: tuple[Sample, ...] = field(default=(), repr=False)

    @property
    def holds_without_its_line(self) -> bool:
        """A check that compares neither a tool nor a word can show nothing of a line."""
        has_held = self.claim and self.claim.outcome == HELD and not self.is_failing
        return bool(has_held) and usual_tools(self.check) != []

    @property
    def spares_its_line(self) -> bool:
        """Whether it shows that what it is `about` is not needed. A model's check may be idle."""
        can_fail = not self.is_written or (self.reversal and self.reversal.outcome == CHANGED)
        return self.holds_without_its_line and bool(can_fail) and self.status == SEARCHED

    @property
    def stable(self) -> bool:
        return self.status != UNSTABLE

    @property
    def confirmed(self) -> tuple[Find, ...]:
        return tuple(find for find in self.finds if find.confirmed)

    @property
    def outcome(self) -> str:
        """What the case comes to, in a few words."""
        if self.confirmed:
            return FAILS_BECAUSE if self.is_failing else RESTS_ON
        if self.status != SEARCHED:
            return self.status
        if self.is_failing:
            return FAILS
        is_unaided = not self.finds and self.unaided and self.unaided.outcome == HELD
        return NO_HELP if is_unaided else UNDECIDED

    def as_dict(self) -> dict[str, Any]:
        return {
            "baseline": self.baseline,
            "status": self.status,
            "outcome": self.outcome,
            "rate": self.rate._asdict(),
            "rests_on": [find.as_dict() for find in self.finds],
            "unaided": self.unaided and self.unaided.as_dict(),
            "model_written": self.is_written,
            "reversed": self.reversal and self.reversal.as_dict(),
        }


@dataclass(frozen=True)
class Closing:
    """The last check: each case asked with all of `unused` cut together.

    Every case is in `comparisons`, even one that was too unsteady to ask. `changed` has the new
    answer of each that moved. `unconfirmed` were left in, though not confirmed to be needed.
    """

    unused: tuple[Span, ...]
    comparisons: dict[str, Comparison]
    changed: dict[str, str]
    unconfirmed: tuple[Span, ...] = ()

    @property
    def held(self) -> tuple[str, ...]:
        return self._with(HELD)

    @property
    def not_known(self) -> tuple[str, ...]:
        return self._with(NOT_KNOWN)

    @property
    def all_held(self) -> bool:
        return not (self._with(CHANGED) or self.not_known)

    @property
    def ruled_out(self) -> float | None:
        """The fall that `held` excludes. It is None for a model that never varies."""
        return max(
            filter(None, (self.comparisons[one].ruled_out for one in self.held)), default=None
        )

    def _with(self, outcome: str) -> tuple[str, ...]:
        return tuple(name for name, one in self.comparisons.items() if one.outcome == outcome)

    def as_dict(self) -> dict[str, Any]:
        return {
            "lines": [span.line for span in self.unused if not span.input],
            "held": self.all_held,
            "changed": self.changed,
            "unanswered": list(self.not_known),
            "ruled_out": self.ruled_out,
            "unconfirmed": [span.line for span in self.unconfirmed if not span.input],
            "inputs": {name: one.as_dict() for name, one in self.comparisons.items()},
        }
