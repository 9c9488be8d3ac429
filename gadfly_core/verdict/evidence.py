"""The sentences of a finding: what happened, and why each open check is open."""

from collections.abc import Iterator, Sequence

from gadfly_core.frame import Frame
from gadfly_core.interventions import Trial
from gadfly_core.interventions.wording import action, listed
from gadfly_core.verdict import rules
from gadfly_core.verdict.levels import Votes
from gadfly_core.verdict.reading import STABLE_PAIR, Design, Reading, Shift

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


class Account:
    """One input's votes, told in words."""

    def __init__(self, frame: Frame, votes: Sequence[Votes], turned: bool) -> None:
        self._frame, self._turned = frame, turned
        self._design = design = frame.derived(Design)
        self._base = votes[0].level
        self._votes = {trial.id: one for trial, one in zip(design.trials, votes, strict=True)}
        self._read = [design.trials[at] for at in design.read_trials(turned)]

    def evidence(self, reading: Reading, rule: rules.Rule) -> list[str]:
        if rule.name == "excluded":
            lines = [f"The frame declares this outside scope: {self._frame.outside_scope}"]
        else:
            lines = [_RULE_WORDS[rule.name], *self._grounds(rule.name, reading)]
        if rule.name in rules.READS_ABLATION:
            lines += self._each_anchor(reading)
        if held := rules.held_back_by(reading, rule):
            names = listed(held, len(held), mark="")
            lines.append(f"It would be {rule.category}, but an open check held it back: {names}.")
        if "input-inversion" in self._votes and not self._turned and rule.name != "excluded":
            lines.append("input-inversion leaves this input's text unchanged, so it is set aside.")
        return lines + list(self._unasked())

    def obligation(self, check: str, reading: Reading) -> str:
        return f"{check}: {self._why_open(check, reading)}"

    def _grounds(self, rule: str, reading: Reading) -> list[str]:
        if rule == "no level":
            return [*self._unlevelled(), *self._told(["repeat", "sham"], *_MOVED)]
        if rule == "split":
            return [f"{name} got {self._votes[name]}." for name in STABLE_PAIR]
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
            steady = ("repeat", "sham", "presentation", "placement")
            if held := [trial.id for trial in self._read if trial.kind in steady]:
                lines.append(f"It held at {self._base} under {listed(held, 8, mark='')}.")
            lines += self._told([*rules.INVERSIONS, "bypass", "control"])
        return lines

    def _shift(self, trial: Trial) -> Shift:
        return self._design.shift(trial.kind, self._base, self._votes[trial.id].level)

    def _trials(self, kinds: Sequence[str], *shifts: Shift) -> list[Trial]:
        chosen = (trial for trial in self._read if trial.kind in kinds)
        return [trial for trial in chosen if not shifts or self._shift(trial) in shifts]

    def _told(self, kinds: Sequence[str], *shifts: Shift) -> list[str]:
        return [self._sentence(trial) for trial in self._trials(kinds, *shifts)]

    def _sentence(self, trial: Trial) -> str:
        votes, shift, did = self._votes[trial.id], self._shift(trial), action(trial)
        share = f"({trial.id}, {votes.counts[0][1]} of {votes.asked})"
        if shift is Shift.STAYS:
            result = f"left the answer at {self._base} {share}"
        else:
            result = f"changed the answer from {self._base} to {votes.level} {share}"
        if shift is Shift.STRAYS:
            allowed = self._design.allowed_labels(trial.kind, self._base)
            result += f"; the frame allows {listed(allowed, mark='', last='or') or 'no move'}"
        return f"{did[0].upper()}{did[1:]} {result}."

    def _unlevelled(self) -> Iterator[str]:
        for trial in self._read:
            votes = self._votes[trial.id]
            if votes.level is None and votes.asked:
                need = f"one label needs {self._frame.agree} of {self._frame.quorum}"
                if sum(count >= self._frame.agree for _, count in votes.counts) > 1:
                    need = f"only one label may reach {self._frame.agree}"
                elif votes.missing:
                    need = "the missing calls could still decide it" if votes.needed else need
                yield f"{trial.id} has no level: it got {votes}, and {need}."

    def _each_anchor(self, reading: Reading) -> Iterator[str]:
        alone: dict[Shift, list[str]] = {}
        for trial in self._design.trials:
            if trial.kind == "each-anchor":
                alone.setdefault(self._shift(trial), []).extend(trial.removed)
        for shift, words in (
            (Shift.MOVES, "Cut alone, each of these moves the answer"),
            (Shift.STAYS, "Cut alone, each of these adds nothing"),
            (Shift.NO_LEVEL, "Cut alone, each of these has no level"),
        ):
            if shift in alone:
                yield f"{words}: {listed(alone[shift], 20)}."
        if reading.moves("ablation") and list(alone) == [Shift.STAYS]:
            yield "No anchor moves it alone: whichever one is cut, the others suffice."

    def _unasked(self) -> Iterator[str]:
        unfinished = {name: votes.asked for name, votes in self._votes.items() if votes.missing}
        for begun, words in ((False, "Never asked"), (True, "Not asked to the end")):
            if names := [name for name, asked in unfinished.items() if bool(asked) == begun]:
                yield f"{words}: {listed(names, 20, mark='')}."

    def _why_open(self, check: str, reading: Reading) -> str:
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
            if moved := self._trials(["sham"], *_MOVED):
                return f"{listed([trial.id for trial in moved], mark='')} moved the answer too"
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
