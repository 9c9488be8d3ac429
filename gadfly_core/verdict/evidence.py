"""The sentences of a finding: what happened, and why each open check is open."""

from collections.abc import Iterator, Sequence

from gadfly_core._support.phrases import listed, points
from gadfly_core.frame import Frame
from gadfly_core.interventions import plan
from gadfly_core.interventions.actions import action
from gadfly_core.verdict import rules
from gadfly_core.verdict.levels import Votes
from gadfly_core.verdict.rates import STEADY_KINDS, Rates
from gadfly_core.verdict.shifts import Shift, Shifts, TrialLayout
from gadfly_core.verdict.statistics import Rate, shortfall_ruled_out

_MOVED = (Shift.MOVES, Shift.STRAYS)
_RULE_WORDS = {
    "no level": "A trial has no agreed answer, so the trials cannot be compared.",
    "split": "The frame asks for a stable answer, and baseline and repeat were not all alike.",
    "repeat moves": "The reader does not agree with itself.",
    "surface moves": "The answer follows the wording or the position, not the meaning.",
    "ablation strays": "The answer moves without the anchors, but not as the frame allows.",
    "control stays": "The reader gives this answer even without what any reader needs.",
    "ablation stays": "The answer does not need the anchors.",
    "sham moves": "Cutting other spans changes the answer too, so the effect is not the anchors'.",
    "inversion misses": "The answer needs the anchors, but does not follow what is said.",
    "ablation carries": "The answer rests on the anchors.",
}


class Evidence:
    """One input's votes, told in words. Trials are named by their place in the plan."""

    def __init__(self, frame: Frame, votes: Sequence[Votes], inverted: bool) -> None:
        self._frame, self._votes, self._inverted = frame, votes, inverted
        self._layout = frame.derived(TrialLayout)
        self._base = votes[0].level
        self.reading = self._layout.read(votes, inverted)
        self._rule = rules.first_rule(self.reading)

    def lines(self) -> list[str]:
        reading, rule = self.reading, self._rule
        if rule.name == "excluded":
            lines = [f"The frame declares this outside scope: {self._frame.outside_scope}"]
        else:
            lines = [_RULE_WORDS[rule.name], *self._grounds(rule.name, reading)]
        if "each-anchor" in self._layout.places_of and rule.name in rules.READS_ABLATION:
            lines += self._each_anchor(reading)
        if rule.name in rules.READS_ABLATION:
            lines += self._size()
        if held := rules.held_back_by(reading, rule):
            names = listed(held, len(held), mark="")
            lines.append(f"It would be {rule.category}, but an open check held it back: {names}.")
        set_aside = "input-inversion" in self._layout.places_of and not self._inverted
        if set_aside and rule.name != "excluded":
            lines.append("input-inversion leaves this input's text unchanged, so it is set aside.")
        return lines + self._unasked()

    def open_checks(self) -> dict[str, str]:
        checks = rules.open_checks(self.reading, self._rule)
        return {check: self._why_open(check, self.reading) for check in checks}

    def _grounds(self, rule: str, reading: Shifts) -> list[str]:
        if rule == "no level":
            moved = [kind for kind in ("repeat", "sham") if reading.moves(kind)]
            return [*self._unlevelled(), *self._told(moved, *_MOVED)]
        if rule == "split":
            return [f"{self._layout.trials[at].id} got {self._votes[at]}." for at in (0, 1)]
        if rule == "repeat moves":
            return self._told(["repeat"])
        if rule == "surface moves":
            return self._told(["presentation", "placement"], *_MOVED)
        lines = self._told(["ablation"])
        if rule in ("control stays", "ablation stays"):
            lines += self._told(["control"])
            if reading.moves("cumulative"):
                lines += [f"{self._told(['cumulative'])[0]} The decision rests elsewhere too."]
            lines += self._told(rules.INVERSIONS, *_MOVED)
        elif rule == "sham moves":
            lines += self._told(["sham"], *_MOVED)
        elif rule == "inversion misses":
            lines += self._told(rules.INVERSIONS, Shift.STAYS, Shift.STRAYS)
        elif rule == "ablation carries":
            if self._layout.standing.is_sequential:
                lines += self._told(STEADY_KINDS[1:])
            elif steady := self._frame.derived(_steady_trials):
                lines.append(f"It held at {self._base} under {steady}.")
            lines += self._told([*rules.INVERSIONS, "bypass", "control"])
        return lines

    def _shift(self, at: int) -> Shift:
        return self._layout.shift(self._layout.trials[at].kind, self._base, self._votes[at].toward)

    def _places(self, kinds: Sequence[str], shifts: Sequence[Shift]) -> list[int]:
        """The trials of these kinds that the rules read. No `shifts` means any."""
        return [
            at
            for kind in kinds
            if self._inverted or kind != "input-inversion"
            for at in self._layout.places_of.get(kind, ())
            if not shifts or self._shift(at) in shifts
        ]

    def _told(self, kinds: Sequence[str], *shifts: Shift) -> list[str]:
        return list(map(self._sentence, self._places(kinds, shifts)))

    def _sentence(self, at: int) -> str:
        trial, votes, shift = self._layout.trials[at], self._votes[at], self._shift(at)
        share = f"({trial.id}, {votes.counts[0][1]} of {votes.asked})"
        if shift is Shift.STAYS:
            result = f"left the answer at {self._base} {share}"
        else:
            result = f"changed the answer from {self._base} to {votes.level} {share}"
        if votes.rate:
            result = self._by_rates(at)
        if shift is Shift.STRAYS:
            allowed = self._layout.allowed_labels(trial.kind, self._base)
            result += f"; the frame allows {listed(allowed, mark='', last='or') or 'no move'}"
        return f"{self._frame.derived(_actions)[at]} {result}."

    def _by_rates(self, at: int) -> str:
        votes, name = self._votes[at], self._layout.trials[at].id
        counts = f"{self._base} in {votes.rate} calls, against {self._votes[0].rate} ({name})"
        if votes.has_risen:
            return f"made the answer more common: {counts}"
        if votes.level == self._base:
            return f"left the answer as it was: {counts}"
        return f"moved the answer toward {votes.level}: {counts}"

    def ruled_out(self) -> float | None:
        """The size of change that the trials which stayed rule out. For a quorum, the ablation."""
        if isinstance(standing := self._layout.standing, Rates):
            stayed = self._base and any(one.toward == self._base for one in self._votes[1:])
            return standing.effect if stayed else None
        if not self.reading.stays("ablation") or self._frame.quorum == 1:
            return None
        votes = self._votes[self._layout.places_of["ablation"][0]]
        return shortfall_ruled_out(Rate(votes.counts[0][1], votes.asked - votes.openings))

    def _size(self) -> list[str]:
        """No change is ever shown to be nil, so say how much may hide in it."""
        if (size := self.ruled_out()) is None:
            is_single = self.reading.stays("ablation")
            return ["One call a trial misses a change in a reader whose answers vary."] * is_single
        where = "Where it stayed" if self._layout.standing.is_sequential else "Without the anchors"
        return [f"{where}, a fall of {points(size)} or more is ruled out; a smaller one is not."]

    def _unlevelled(self) -> Iterator[str]:
        for at in self._layout.read_trials(self._inverted):
            votes = self._votes[at]
            if votes.level is None and votes.asked:
                need = votes.doubt if votes.is_settled else "the missing calls are needed"
                yield f"{self._layout.trials[at].id} has no level: it got {votes}, and {need}."

    def _each_anchor(self, reading: Shifts) -> Iterator[str]:
        alone: dict[Shift, list[str]] = {}
        for at in self._layout.places_of["each-anchor"]:
            alone.setdefault(self._shift(at), []).append(self._anchor(at))
        for shift, words in (
            (Shift.MOVES, "Cut alone, each of these moves the answer"),
            (Shift.STAYS, "Cut alone, each of these adds nothing"),
            (Shift.NO_LEVEL, "Cut alone, each of these has no level"),
        ):
            if shift in alone:
                yield f"{words}: {listed(alone[shift], 20, mark='')}."
        if reading.moves("ablation") and list(alone) == [Shift.STAYS]:
            yield "No anchor moves it alone: whichever one is cut, the others suffice."

    def _anchor(self, at: int) -> str:
        rate = self._votes[at].rate
        return f"`{self._layout.trials[at].removed[0]}`" + (f" ({rate})" if rate else "")

    def _unasked(self) -> list[str]:
        unfinished: dict[str, list[str]] = {"Never asked": [], "Not asked to the end": []}
        for at, votes in enumerate(self._votes):
            if votes.missing and (not votes.is_settled or not self._layout.standing.is_sequential):
                words = "Not asked to the end" if votes.asked else "Never asked"
                unfinished[words].append(self._layout.trials[at].id)
        return [f"{words}: {listed(ids, 20, mark='')}." for words, ids in unfinished.items() if ids]

    def _why_open(self, check: str, reading: Shifts) -> str:
        if check == "no hidden fallback":
            return {
                Shift.ABSENT: "there is no bypass trial",
                Shift.NO_LEVEL: "the bypass has no level",
                Shift.NO_BASELINE: "the baseline has no level to compare the bypass with",
                Shift.STAYS: "the answer survives the bypass, so it may come another way",
                Shift.STRAYS: "the bypass moves the answer to a label outside allowed.bypass",
            }[reading["bypass"]]
        if check == "specificity":
            drawn, declared = reading.terms.shams_drawn, reading.terms.shams_declared
            if moved := [self._layout.trials[at].id for at in self._places(["sham"], _MOVED)]:
                return f"{listed(moved, mark='')} moved the answer too"
            short = f"only {drawn} of {declared} shams could be drawn"
            return short if declared else "there is no sham trial"
        if check == "discrimination":
            absent = reading.lacks("control")
            return (
                "there is no control trial" if absent else "the control left the answer as it was"
            )
        return {
            "presentation invariance": "there is no presentation trial",
            "monotonicity": "cutting the anchors moves the answer, yet cutting more restores it",
            "direction": "an inversion has no level",
            "materialization": "the frame does not say that the recipient gets the label itself",
            "independent scope check": "the receiving owner has not confirmed the exclusion",
        }[check]


def _actions(frame: Frame) -> list[str]:
    return [did[0].upper() + did[1:] for did in map(action, plan(frame))]


def _steady_trials(frame: Frame) -> str:
    """The trials that should leave the answer as it is."""
    return listed([one.id for one in plan(frame)[1:] if one.kind in STEADY_KINDS], 8, mark="")
