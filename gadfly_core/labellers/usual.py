"""The check for a case that has none: a reply must come out as its usual one does."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gadfly_core._support.hashing import canonical
from gadfly_core.errors import UsageError, brief, quoted
from gadfly_core.frame import Frame
from gadfly_core.labellers import reading
from gadfly_core.labellers.base import Check, Context, Result
from gadfly_core.labellers.grading import graded
from gadfly_core.types import Completion

USUAL = "usual"  # the check's type
USUAL_CALLS = 5  # replies to the whole document from which to pick the usual one
MEANING = "meaning"
_SAME_MEANING = (
    "It passes if it makes the same decision as the usual reply, and does not drop or contradict "
    "a fact that the decision depends on. Wording, tone, order and length do not matter."
)


@dataclass
class Usual(Check):
    """The reply's `outcome` is `value`, as it usually is with the whole document."""

    outcome: str
    value: Any

    def __post_init__(self) -> None:
        check_outcome(self.outcome)

    def evaluate(self, reply: Completion, context: Context) -> Result:
        found = outcome_of(reply, self.outcome)
        if reading.same_json(found, self.value):
            return Result(True, "is as usual")
        if self.outcome == "tool":
            now, usual = (quoted(names) or "no tool" for names in (found, self.value))
            return Result(False, f"calls {now}, and usually {usual}")
        return Result(False, f"gives {brief(found)}, and usually {brief(self.value)}")


class UsualMeaning(Usual):
    asks = "grader"

    def evaluate(self, reply: Completion, context: Context) -> Result:
        if (text := reading.said(reply)) == self.value:
            return Result(True, "is as usual")
        parts = {"case": context.case.described(), "usual-reply": str(self.value), "reply": text}
        return graded(_SAME_MEANING, parts, context)


def check_outcome(outcome: object) -> None:
    kind, _, rest = str(outcome).partition(":")
    if kind == "regex" and rest:
        reading.compiled(rest)
    elif kind == "json":
        reading.check_pointer(rest)
    elif outcome not in ("tool", "reply", MEANING):
        raise ValueError(
            f"{brief(outcome)} is not an outcome",
            "Use tool, reply, meaning, regex:PATTERN or json:POINTER.",
        )


def outcome_of(reply: Completion, outcome: str) -> Any:
    """The part of a reply that must stay the same. None if a pattern or a pointer finds none."""
    kind, _, rest = outcome.partition(":")
    if kind == "tool":
        return sorted({call.name for call in reply.tool_calls})
    if kind == "regex":
        return reading.match_in(reply.text, rest)
    if kind == "json":
        return None if (found := reading.json_at(reply.text, rest)) is reading.NOTHING else found
    return reading.said(reply)


def has_check(case: Mapping[str, Any]) -> bool:
    return bool(case.get("assert") or case.get("expected"))


def lacking_checks(frame: Frame) -> list[int]:
    """The places of the cases whose usual outcome must be learned before they can be judged."""
    if frame.app is None:
        return []
    return [at for at, case in enumerate(frame.cases) if not has_check(case)]


def usual_of(case: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """The check that a case was given by `with_usual`, if it was."""
    return next((one for one in case.get("assert", ()) if one["type"] == USUAL), None)


def usual_tools(check: Mapping[str, Any] | None) -> list[str] | None:
    """The tools that a usual reply calls, if they are all that this check compares."""
    return list(check["value"]) if check and check["outcome"] == "tool" else None


def with_usual(frame: Frame, replies: Mapping[int, Sequence[Completion]]) -> Frame:
    """The frame, with a check for each case that has replies to the whole document."""
    outcome, inputs = (frame.app or {}).get("outcome", MEANING), frame.inputs
    usual = {at: _usual_outcome(own, outcome) for at, own in replies.items() if own}
    if usual and all(value is None for value in usual.values()):
        raise UsageError(
            f"the outcome {brief(outcome)} finds nothing in any case's usual reply",
            f"One reply is {brief(replies[min(usual)][0].text)}. Correct --outcome.",
        )
    for at, value in usual.items():
        check = {"type": USUAL, "outcome": outcome, "value": value}
        inputs[at]["case"] = {**frame.cases[at], "assert": [check]}
    return frame.with_(inputs=list(inputs))


def _usual_outcome(replies: Sequence[Completion], outcome: str) -> Any:
    """A tie goes to the first."""
    outcomes = [outcome_of(reply, outcome) for reply in replies]
    if outcome == MEANING:
        return _most_typical(outcomes)
    counts = Counter(map(canonical, outcomes))
    return max(outcomes, key=lambda one: counts[canonical(one)])


def _most_typical(texts: Sequence[str]) -> str:
    """The text that shares the most words with the others. It costs no call to the grader."""
    words = [set(re.findall(r"\w+", text.casefold())) for text in texts]
    likeness = [sum(len(own & one) / (len(own | one) or 1) for one in words) for own in words]
    return texts[likeness.index(max(likeness))]
