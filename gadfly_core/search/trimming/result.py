"""What `trim` did. The JSON, the terminal text and the page are all this one view."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import unified_diff
from functools import cached_property
from typing import Any, NamedTuple

from gadfly_core._support.phrases import counted, listed, points
from gadfly_core.frame import Span
from gadfly_core.search.comparing import Comparison
from gadfly_core.search.finds import place_of
from gadfly_core.search.lines import UNTESTED
from gadfly_core.search.paid import AfterSweep
from gadfly_core.search.telling import Trouble

PUT_BACK = "put back"
UNPLACED = "unplaced"
PROTECTED = "protected"
SUPPORTING = "supporting"
IN_A_TOOL = "in a tool"

REASON_MEANINGS = {
    PUT_BACK: "Put back, since a case needs them once the others are cut",
    UNPLACED: "Put back, since a case did not hold and no one line was to blame",
    PROTECTED: "Kept, as you asked",
    SUPPORTING: "Kept, since lines under them stay",
    IN_A_TOOL: "Kept, since they are in the tools' descriptions, which trim leaves alone",
}


class Spared(NamedTuple):
    """A line that stays though its status would let it go. `cases` are those that put it back."""

    span: Span
    reason: str
    cases: tuple[str, ...] = ()


class Tokens(NamedTuple):
    """Those `saved` on each call. Unless the model's service counted them, they are a guess."""

    saved: int = 0
    is_counted: bool = False


@dataclass(frozen=True)
class TrimResult(AfterSweep):
    """`text` is the shorter document, or None if the run stopped before every case held on one.

    `comparisons` has, by case, its passes on the whole text and on the shorter one, all on fresh
    calls. `attempts` counts the shorter texts that were tried.
    """

    attempts: int
    text: str | None = None
    removed: tuple[Span, ...] = ()
    spared: tuple[Spared, ...] = ()
    comparisons: dict[str, Comparison] = field(default_factory=dict)
    tokens: Tokens = field(default=Tokens())

    @cached_property
    def original(self) -> str:
        return self.sweep.whole.body.text_without(())

    @property
    def ruled_out(self) -> float | None:
        """The fall in each case's pass rate. It is None for a model that never varies."""
        return max(filter(None, (one.ruled_out for one in self.comparisons.values())), default=None)

    @cached_property
    def untested(self) -> tuple[Span, ...]:
        """Those of the removed lines that no case tests."""
        ids = {line.span.id for line in self.sweep.lines if line.status == UNTESTED}
        return tuple(span for span in self.removed if span.id in ids)

    @cached_property
    def diff(self) -> list[str]:
        """The lines of a unified diff, which counts those of the text that the model is sent."""
        old, new = (
            text.removesuffix("\n").split("\n") for text in (self.original, self.text or "")
        )
        lines = unified_diff(old, new, self.sweep.name, "trimmed", n=1, lineterm="")
        return list(lines) if self.removed else []

    @property
    def headline(self) -> str:
        unit = self.sweep.teller.unit
        if self.text is None:
            return "no shorter text has been shown to hold"
        if not self.removed:
            return f"no {unit} can be cut"
        lines = sum(not line.span.part for line in self.sweep.lines)
        saved = "about " * (not self.tokens.is_counted) + counted(self.tokens.saved, "token")
        share = f"{1 - len(self.text) / len(self.original):.0%} of its text"
        return (
            f"{len(self.removed):,} of {counted(lines, unit)} cut ({share}), saving {saved} a call"
        )

    @cached_property
    def sentences(self) -> list[str]:
        """What the calls showed, and why some lines stay."""
        return [] if self.text is None else [*self._held(), *self._spared(), *self._left()]

    def as_dict(self) -> dict[str, Any]:
        """What `trim --json` prints: a sweep's keys, and these."""
        spared = [
            place_of(one.span) | {"reason": one.reason, "cases": one.cases} for one in self.spared
        ]
        return super().as_dict() | {
            "text": self.text,
            "diff": "".join(f"{line}\n" for line in self.diff),
            "removed": list(map(place_of, self.removed)),
            "spared": spared,
            "tokens": {"saved": self.tokens.saved, "counted": self.tokens.is_counted},
            "ruled_out": self.ruled_out,
            "attempts": self.attempts,
            "held": {name: one.as_dict() for name, one in self.comparisons.items()},
        }

    def _own_troubles(self) -> Iterator[Trouble]:
        if self.untested:
            count = counted(len(self.untested), f"untested {self.sweep.teller.unit}")
            said = "Your cases hold without them, and that says nothing of other requests."
            yield Trouble(UNTESTED, f"The cut takes {count}. {said}")
        if self.removed and (failing := [one.id for one in self.sweep.cases if one.is_failing]):
            said = "These cases fail with the whole document, so they guard nothing"
            yield Trouble("failing", f"{said}: {listed(failing, mark='')}.")

    def _held(self) -> Iterator[str]:
        if not self.removed:
            return
        cases = counted(len(self.comparisons), "case")
        said = f"On fresh calls, {cases} held with the shorter text"
        if not self.ruled_out:
            yield f"{said}. Each was asked once, as suits a model that does not vary."
        else:
            fall = f"a fall of {points(self.ruled_out)} in its pass rate"
            yield f"{said}. For each, {fall} is ruled out. A smaller one is not: see --effect."

    def _spared(self) -> Iterator[str]:
        for reason, meaning in REASON_MEANINGS.items():
            if own := [one for one in self.spared if one.reason == reason]:
                cases = list(dict.fromkeys(name for one in own for name in one.cases))
                places = self.sweep.teller.places((one.span for one in own), "and")
                named = f" ({listed(cases, mark='')})" if cases else ""
                yield f"{meaning}: {places}{named}."

    def _left(self) -> Iterator[str]:
        tried = {span.id for span in self.untested} | {one.span.id for one in self.spared}
        if left := sum(
            one.status == UNTESTED and one.span.id not in tried for one in self.sweep.lines
        ):
            count = counted(left, f"untested {self.sweep.teller.unit}")
            yield f"It keeps {count}. `cover` tests them, and --untested cuts them anyway."
