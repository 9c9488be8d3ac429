"""What the rules read: how each kind of trial stands to the baseline."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from gadfly_core.errors import UsageError, suggestion
from gadfly_core.frame import Frame
from gadfly_core.interventions import plan
from gadfly_core.interventions.shams import shams_declared
from gadfly_core.verdict.levels import OPENING, RISEN, Row, Votes
from gadfly_core.verdict.standing import standing_of


class Shift(Enum):
    ABSENT = auto()  # not declared, or set aside
    NO_LEVEL = auto()
    NO_BASELINE = auto()
    STAYS = auto()
    MOVES = auto()
    STRAYS = auto()  # moves, to a label that the frame does not allow


@dataclass(frozen=True)
class Terms:
    """What the rules need to know of a frame, besides the answers."""

    excluded: bool
    scope_checked: bool
    all_checks: bool
    materialized: bool
    shams_declared: int
    shams_drawn: int
    control_cuts_anchors: bool


class Shifts(dict[str, Shift]):
    """A shift for each kind of trial. The shams count as one, which moves if any does."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.unlevelled = False
        self.split = False

    def __missing__(self, kind: str) -> Shift:
        return Shift.ABSENT

    def moves(self, kind: str) -> bool:
        return self[kind] in (Shift.MOVES, Shift.STRAYS)

    def stays(self, kind: str) -> bool:
        return self[kind] is Shift.STAYS

    def misses(self, kind: str) -> bool:
        """Whether it has a level that is no allowed move."""
        return self[kind] in (Shift.STAYS, Shift.STRAYS)

    def lacks(self, kind: str) -> bool:
        return self[kind] is Shift.ABSENT


class TrialLayout:
    """A frame's trials, and what each may do. Get it with `frame.derived(TrialLayout)`."""

    def __init__(self, frame: Frame) -> None:
        self.trials = plan(frame)
        self.labels, standing = frame.labels, frame.standing
        self.standing = standing_of(standing, (trial.kind for trial in self.trials))
        self.stable: bool = standing.get("stable", False)
        self.rank = {label: rank for rank, label in enumerate(frame.order or ())}
        self.allowed: dict[str, str | dict[str, None]] = {
            _kind(key): value if isinstance(value, str) else dict.fromkeys(value)
            for key, value in frame.allowed.items()
        }
        self.places_of: dict[str, list[int]] = {}
        for at, trial in enumerate(self.trials):
            self.places_of.setdefault(trial.kind, []).append(at)
        by_kind = {trial.kind: trial for trial in self.trials}
        self._input_inversion = by_kind.get("input-inversion")
        control = by_kind.get("control")
        self.terms = Terms(
            excluded=frame.outside_scope is not None,
            scope_checked=frame.scope_checked,
            all_checks=frame.carriage == "all-checks",
            materialized=frame.materialized,
            shams_declared=shams_declared(frame),
            shams_drawn=sum(trial.kind == "sham" for trial in self.trials),
            control_cuts_anchors=bool(control and set(frame.anchors) <= set(control.removed)),
        )
        self._read_trials = [
            tuple([at for at, trial in enumerate(self.trials) if trial.kind not in aside])
            for aside in (("each-anchor", "input-inversion"), ("each-anchor",))
        ]

    def turns(self, text: str) -> bool:
        """Whether an input inversion changes this input. If not, that trial is set aside."""
        return bool(self._input_inversion and self._input_inversion.input_text(text) != text)

    def read_trials(self, inverted: bool) -> tuple[int, ...]:
        """The places in the plan of the trials that the rules read."""
        return self._read_trials[inverted]

    def votes(self, row: Row) -> tuple[Votes, ...]:
        return tuple([self.standing.votes(row, at) for at in range(len(self.trials))])

    def allows(self, kind: str, base: str | None, label: str) -> bool:
        allowed = self.allowed.get(kind)
        if not isinstance(allowed, str):
            return allowed is None or label in allowed
        if base is None:
            return False
        rise = self.rank[label] - self.rank[base]
        return rise < 0 if allowed == "lower" else rise > 0

    def allowed_labels(self, kind: str, base: str | None) -> list[str]:
        allowed = self.allowed.get(kind, {})
        listed = self.rank if isinstance(allowed, str) else allowed
        return [label for label in listed if self.allows(kind, base, label)]

    def shift(self, kind: str, base: str | None, level: str | None) -> Shift:
        if level is None:
            return Shift.NO_LEVEL
        if base is None:
            return Shift.NO_BASELINE
        if level == base:
            return Shift.STAYS
        is_allowed = self.allows(kind, base, base if level == RISEN else level)
        return Shift.MOVES if is_allowed else Shift.STRAYS

    def read(self, votes: Sequence[Votes], inverted: bool) -> Shifts:
        reading, base = Shifts(self.terms), votes[0].level
        for at in self.read_trials(inverted):
            kind, level = self.trials[at].kind, votes[at].toward
            reading.unlevelled |= level is None
            if not reading.moves(kind):
                reading[kind] = self.shift(kind, base, level)
        reading.split = self.stable and len(answers_given(votes[:2])) > 1
        return reading


def answers_given(votes: Sequence[Votes]) -> set[str]:
    """The distinct answers in these trials, with an opening as one of them."""
    labels = {label for one in votes for label, _ in one.counts}
    return labels | {OPENING for one in votes if one.openings}


def allowed_for(frame: Frame, base: str | None, trial: str = "ablation") -> list[str]:
    """The labels that `frame.allowed` lets a trial reach when the baseline's level is `base`."""
    if base is not None and base not in frame.labels:
        raise UsageError(f"{base!r} is not a label", suggestion(base, frame.labels))
    return frame.derived(TrialLayout).allowed_labels(_kind(trial), base)


def _kind(allowed_key: str) -> str:
    return "input-inversion" if allowed_key == "inputInversion" else allowed_key
