"""One frame's answers by input, trial and run, fed one record at a time."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from gadfly_core.errors import RecordsError, UsageError, brief, notes_of
from gadfly_core.frame import Frame
from gadfly_core.interventions.prompts import prompt_hash
from gadfly_core.records import (
    Grades,
    Record,
    as_record,
    battery_hash,
    graders_of,
    grades_in,
    reply_of,
)
from gadfly_core.verdict.findings import Finding, find_all
from gadfly_core.verdict.levels import MISSING, OPENING, Row, Votes
from gadfly_core.verdict.outlook import unneeded_trials
from gadfly_core.verdict.shifts import TrialLayout

_SAME_FRAME = "Use the frame as it was when the records were made."


class Tally:
    """It keeps a pointer for each call and a few totals, and only the records `offered` to it.

    Inputs and trials are named by their place in the frame and its plan. `planned` is the most
    calls that the frame may take. If `examples` is made a dict, it gets each input's first record
    of each trial and label. Those with one run and answer are kept once, whatever their place.
    `bodies` has the hashes by trial id, if they are known already.
    """

    def __init__(self, frame: Frame, bodies: Mapping[str, str] | None = None) -> None:
        if not isinstance(frame, Frame):
            raise UsageError(f"{brief(frame)} is not a Frame", "Pass it through `situate` first.")
        self.frame = frame
        self.layout = frame.derived(TrialLayout)
        self.trials, self.standing = self.layout.trials, self.layout.standing
        self._unasked: list[str | None] = [MISSING] * (len(self.trials) * frame.quorum)
        self.planned = len(self._unasked) * len(frame.input_ids)
        self.records = self.shared = 0
        self.usage: dict[str, int] = {}
        self.openings: Counter[str] = Counter()
        self.served: set[str] = set()
        self.offered: dict[tuple[int, int, int], Record] = {}
        self.grades: Grades = {}
        self.examples: dict[int, dict[tuple[int, str | None], Record]] | None = None
        self._answers: dict[object, Record] = {}
        self._rows: list[list[str | None] | None] = [None] * len(frame.input_ids)
        self._most = frame.quorum
        self._labels = {label: label for label in frame.labels}
        self._trial_at = {trial.id: at for at, trial in enumerate(self.trials)}
        self._input_at = frame.input_places
        self._bodies = dict(bodies or {})

    @classmethod
    def of(cls, frame: Frame, records: Iterable[Record | Mapping[str, Any]]) -> "Tally":
        tally = cls(frame)
        tally.add_all(records)
        return tally

    def add_all(self, records: Iterable[Record | Mapping[str, Any]], kept: bool = False) -> None:
        for number, record in enumerate(records):
            try:
                (self.add_kept if kept else self.add)(as_record(record))
            except RecordsError as error:
                raise RecordsError(f"records[{number}]: {error}", *notes_of(error)) from None

    def add(self, record: Record) -> None:
        """Count a record, or refuse one that a run of this frame could not have made."""
        frame, remedy = self.frame, _SAME_FRAME
        case, trial = self._input_at.get(record.input), self._trial_at.get(record.trial)
        if record.frame != frame.hash:
            fault = f"is of the frame {brief(record.frame[:12])}, not of {frame.hash[:12]!r}"
        elif record.battery != frame.battery_kind:
            fault = f"is of the battery {brief(record.battery)}, not {brief(frame.battery_kind)}"
        elif case is None:
            fault = "names an input that the frame does not have"
        elif trial is None:
            fault = "names a trial that the frame does not plan"
        elif record.body != (self._bodies.get(record.trial) or self._body_hash(trial, record.run)):
            fault = "has another body than is planned"
        elif not 0 <= record.run < self._most:
            fault = f"is outside the quorum of {frame.quorum}"
        elif (
            record.observation in self._labels
            if record.opening is None
            else record.opening and record.observation is None
        ):
            return self.put(case, trial, record)
        else:
            is_pending = record.pending and not (record.observation or record.opening)
            if is_pending and self.offer(case, trial, record.run, record):
                return None
            fault = "needs either one of the frame's labels as `observation`, or an `opening`"
            remedy = "Remove the record, and make its call again."
        raise RecordsError(f"{_call(record)} {fault}", remedy)

    def add_kept(self, record: Record) -> None:
        """As `add`, for a record that stands in for a call: its prompt must be the planned one."""
        self.add(record)
        self.grades |= grades_in(record)
        trial = self.trials[self._trial_at[record.trial]].for_run(record.run)
        if record.prompt != prompt_hash(self.frame, trial, self._input_at[record.input]):
            raise RecordsError(f"{_call(record)} has another prompt than is planned", _SAME_FRAME)

    def offer(self, case: int, trial: int, run: int, record: Record) -> bool:
        """Have a kept reply, of any frame, labelled in place of this run's call.

        False if it is not a reply of this frame's model to this run's request.
        """
        if not (0 <= run < self._most and record.battery_hash == battery_hash(self.frame)):
            return False
        asked = self.trials[trial].for_run(run)
        if not reply_of(record) or record.prompt != prompt_hash(self.frame, asked, case):
            return False
        self.grades |= grades_in(record)
        if not self.answered(case, trial, run):
            self.offered[case, trial, run] = record
        return True

    def offer_alike(self, record: Record) -> bool:
        """`offer` another frame's record for the run that has the same input, trial and number."""
        place = self._place_of(record)
        if place and (*place, record.run) not in self.offered:
            return self.offer(*place, record.run, record)
        return False

    def put(self, case: int, trial: int, record: Record) -> None:
        """Count a record that is known to fit the frame."""
        row = self._rows[case]
        if row is None:
            row = self._rows[case] = self._unasked.copy()
        slot = trial * self._most + record.run
        if row[slot] is not MISSING:
            raise RecordsError(f"{_call(record)} has a second record", "Keep one of the two.")
        if record.observation is None:
            row[slot] = OPENING
            self.openings[record.opening or ""] += 1
        else:
            row[slot] = self._labels[record.observation]
            self.served.add(record.served)
            if record.grade:
                self.served.update(graders_of(record))
        self.records += 1
        if self.examples is not None:
            kept, key = self.examples.setdefault(case, {}), (trial, record.observation)
            if record.run <= kept.get(key, record).run:
                answer = record.run, record.observation, record.opening, record.raw
                kept[key] = record if record.reply else self._answers.setdefault(answer, record)
        if self.offered:
            self.offered.pop((case, trial, record.run), None)
        if record.shared:
            self.shared += 1
        if spent := record.usage:
            usage = self.usage
            for name in spent:
                usage[name] = usage.get(name, 0) + spent[name]

    def has(self, record: Record) -> bool:
        """Whether the call that this record is of has been counted."""
        place = self._place_of(record)
        return bool(place and 0 <= record.run < self._most and self.answered(*place, record.run))

    def answered(self, case: int, trial: int, run: int) -> bool:
        row = self._rows[case]
        return row is not None and row[trial * self._most + run] is not MISSING

    def answers(self, case: int, trial: int) -> Row:
        """By run: a label, OPENING or MISSING."""
        return (self._rows[case] or self._unasked)[trial * self._most : (trial + 1) * self._most]

    def trial_votes(self, case: int, trial: int) -> Votes:
        return self.standing.votes(self._rows[case] or self._unasked, trial)

    def votes(self, case: int) -> tuple[Votes, ...]:
        """An input's votes, in plan order."""
        return self.layout.votes(self._rows[case] or self._unasked)

    def open_runs(self, case: int, trial: int, only_sure: bool = False) -> list[int]:
        """The runs that may still be asked, or those that are sure to be, if a quorum is whole."""
        runs = [run for run, got in enumerate(self.answers(case, trial)) if got is MISSING]
        if not self.standing.is_sequential:
            return runs
        if only_sure:
            return runs[: self.trial_votes(case, trial).needed]
        return runs * any(votes.needed for votes in self.votes(case))

    def missing(self, trials: Iterable[int], only_sure: bool = False) -> int:
        """How many `open_runs` these trials have, over all inputs."""
        trials, cases = list(trials), len(self._rows)
        if not self.records:
            return cases * sum(len(self.open_runs(0, at, only_sure)) for at in trials)
        if len(trials) == len(self.trials) and not self.standing.is_sequential:
            return self.planned - self.records
        return sum(len(self.open_runs(x, at, only_sure)) for x in range(cases) for at in trials)

    @property
    def least(self) -> int:
        """The calls that are sure to be asked still. Under rates, `planned` is far more."""
        return self.missing(range(len(self.trials)), only_sure=True)

    def unneeded(self, case: int) -> frozenset[str]:
        """The trials that this input can do without, since nothing could resolve it."""
        inverted = self.layout.turns(self.frame.input_texts[case])
        return unneeded_trials(self.layout, self.votes(case), inverted)

    def wants_calls(self, case: int) -> bool:
        """Whether a run that skips all it rightly can would still ask something of this input."""
        pairs = zip(self.trials, self.votes(case), strict=True)
        unsettled = {trial.id for trial, votes in pairs if votes.needed}
        return bool(unsettled and unsettled - self.unneeded(case))

    def findings(self) -> list[Finding]:
        return list(find_all(self.frame, map(self.votes, range(len(self._rows)))))

    def _body_hash(self, at: int, run: int) -> str:
        trial = self.trials[at]
        if not trial.draws:  # else it has a body for each run
            self._bodies[trial.id] = trial.body_hash
        return trial.for_run(run).body_hash

    def _place_of(self, record: Record) -> tuple[int, int] | None:
        case, trial = self._input_at.get(record.input), self._trial_at.get(record.trial)
        return None if case is None or trial is None else (case, trial)


def _call(record: Record) -> str:
    return f"input {brief(record.input)}, trial {brief(record.trial)}, run {record.run}"
