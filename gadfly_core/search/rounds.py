"""Turning many cases' probes into frames, and asking them together."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import compress, islice
from typing import Protocol

from gadfly_core._support.limits import MIB
from gadfly_core.documents.cases import Case
from gadfly_core.documents.drafting import Drafter
from gadfly_core.frame import Frame, canonical
from gadfly_core.schedule import Ledger, RunOptions
from gadfly_core.search.asking import Probe, Step
from gadfly_core.search.cuts import Cut, first, flags
from gadfly_core.verdict.tally import Tally

SAME_SWEEP = (
    "Resume with the document, cases, labels, instruction, reader and quorum that it began with, "
    "or start a new one in another folder."
)
_PROBING = RunOptions(only=("ablation",))
_ABLATION = 1  # its place in a probe's plan
_MOST_CASES, _ROUND_BYTES = 256, 32 * MIB
_OPENINGS_TO_GIVE_UP = 64


class Bench(Protocol):
    """What makes a sweep's calls and keeps their records: the library's runner, or the pool."""

    @property
    def ledger(self) -> Ledger: ...

    @property
    def earlier_frames(self) -> Collection[Frame]:
        """The confirming frames from before a resume."""

    def recall(self, frame: Frame) -> Tally:
        """With the records that the frame has from before a resume."""

    def ask(self, tallies: Sequence[Tally], choices: RunOptions, confirming: bool) -> str | None:
        """Make the missing calls. Gives the reason, if it could not make them all."""


Task = tuple[Case, Step[None]]
_Waiting = tuple[Case, Step[None], list[Probe]]


class Rounds:
    """`calls` counts the probes' calls. `halted` is set once no more can be made at all."""

    def __init__(self, drafter: Drafter, bench: Bench) -> None:
        self.calls = 0
        self.openings: Counter[str] = Counter()
        self.halted: str | None = None
        self._drafter, self._bench = drafter, bench
        self._texts = [passage.text for passage in drafter.document.passages]
        self._size = sum(map(len, self._texts))
        self._fruitless: int | None = 0

    @property
    def calls_left(self) -> int:
        """Under a budget of tokens, at the tokens that a call has taken so far."""
        ledger = self._bench.ledger
        if self.halted or ledger.allowance <= 0:
            return 0
        left = ledger.budget.calls - ledger.made
        if ledger.budget.tokens is not None and ledger.tokens:
            tokens = ledger.budget.tokens - ledger.tokens - ledger.budget.output_tokens_per_call
            left = min(left, 1 + tokens * ledger.made // ledger.tokens)
        return left

    def run(
        self, stage: str, tasks: Iterable[Task], typical: int, owed: Callable[[], int] = int
    ) -> bool:
        """Take the tasks as far as the budget allows, less the calls `owed`. True if all ended.

        No more are under way than the budget could finish at `typical` calls each. What a task
        asks never depends on the others, so a resumed run asks the same whatever its budget.
        """
        fresh, active, ended = self._started(tasks), list[_Waiting](), True
        most = max(min(_MOST_CASES, _ROUND_BYTES // self._size), 1)
        while True:
            spare = max(self.calls_left - owed(), 0)
            room = max(min(most, spare // typical), 1) - len(active)
            if not (active := active + list(islice(fresh, max(room, 0)))):
                return ended
            going = []
            for case, step, tallies in self._ask_round(stage, active, spare):
                if tallies is None:
                    ended = False
                else:
                    going += _resumed(case, step, list(map(self._answers, tallies)))
            active = going

    def ask(self, tallies: Sequence[Tally], choices: RunOptions, confirming: bool) -> None:
        if tallies and not self.halted:
            self.halted = self._bench.ask(tallies, choices, confirming)

    def _started(self, tasks: Iterable[Task]) -> Iterator[_Waiting]:
        for case, step in tasks:
            yield from _resumed(case, step, None)

    def _ask_round(
        self, stage: str, active: Sequence[_Waiting], spare: int
    ) -> Iterator[tuple[Case, Step[None], list[Tally] | None]]:
        """Each task with its probes' tallies, or with None if they could not all be asked."""
        bodies: dict[Cut, str] = {}
        wanted: dict[Cut, list[Tally]] = {}
        prepared = []
        for case, step, probes in active:
            for probe in probes:
                if probe.cut not in bodies:
                    bodies[probe.cut] = self._body(probe.cut)
            tallies = [
                self._bench.recall(self._frame(stage, case, probe, bodies[probe.cut]))
                for probe in probes
            ]
            prepared.append((case, step, tallies))
            if (cost := sum(map(_missing, tallies))) <= spare:
                spare -= cost
                for probe, tally in zip(probes, tallies, strict=True):
                    wanted.setdefault(probe.cut, []).extend([tally] if _missing(tally) else [])
        # Grouped by cut, so that a model server's prompt cache holds each body.
        asked = [tally for group in wanted.values() for tally in group]
        self.ask(asked, _PROBING, confirming=False)
        self._give_up_if_fruitless(asked)
        for case, step, tallies in prepared:
            for tally in tallies:
                self.calls += tally.records
                self.openings.update(tally.openings)
            yield case, step, None if any(map(_missing, tallies)) else tallies

    def _give_up_if_fruitless(self, asked: Sequence[Tally]) -> None:
        if self._fruitless is None or any(tally.served for tally in asked):
            self._fruitless = None
            return
        self._fruitless += sum(tally.records for tally in asked)
        if self._fruitless >= _OPENINGS_TO_GIVE_UP:
            self.halted = self.halted or f"none of the first {self._fruitless} calls gave a label"

    def _body(self, cut: Cut) -> str:
        return "\n".join(compress(self._texts, flags(first(len(self._texts)) & ~cut)))

    def _frame(self, stage: str, case: Case, probe: Probe, body: str) -> Frame:
        """An ordinary frame, whose ablation is the probe. All that is kept is one span.

        The parts that vary were checked when the sweep began.
        """
        kept = [{"id": "kept", "text": body}] if body else []
        spans = {"spans": [*kept, {"id": "cut", "text": "(the spans that are cut)"}]}
        own = {
            "name": stage,
            "baseline": {"calls before": probe.before, "cut": f"{probe.cut:x}"},
            "anchors": ["cut"],
            "inputs": [case._asdict()],
            "interventions": {"ablation": True},
            "standing": {"quorum": probe.calls, "agree": probe.calls},
        }
        return Frame.trusted(canonical(self._drafter.template | own), canonical(spans))

    @staticmethod
    def _answers(tally: Tally) -> list[str | None]:
        return [label or None for label in tally.answers(0, _ABLATION)]


def _missing(tally: Tally) -> int:
    return tally.frame.quorum - tally.records


def _resumed(
    case: Case, step: Step[None], answers: list[list[str | None]] | None
) -> list[_Waiting]:
    """The task with its next probes, or nothing if it has ended."""
    try:
        return [(case, step, next(step) if answers is None else step.send(answers))]
    except StopIteration:
        return []
