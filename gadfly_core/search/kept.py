"""The records that a search has paid for, and how they stand in for calls when it goes on."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import dropwhile

from msgspec.structs import replace

from gadfly_core.execution.executor import Keep
from gadfly_core.frame import Frame
from gadfly_core.interventions.prompts import prompt_hash
from gadfly_core.records import Grades, Record, graders_of, grades_in
from gadfly_core.schedule.first_calls import FirstCalls
from gadfly_core.verdict.tally import Tally

_Call = tuple[str, str, str, int]


class Recording(Tally):
    """A tally that keeps its records too."""

    def __init__(self, frame: Frame) -> None:
        super().__init__(frame)
        self._lines: dict[tuple[int, int, int], Record] = {}

    @property
    def lines(self) -> list[Record]:
        """In the order of the plan, whatever order they came in."""
        return [self._lines[place] for place in sorted(self._lines)]

    def lines_of(self, case: int, trial: str) -> list[Record]:
        at = [one.id for one in self.trials].index(trial)
        places = ((case, at, run) for run in range(self.frame.quorum))
        return [self._lines[place] for place in places if place in self._lines]

    def put(self, case: int, trial: int, line: Record) -> None:
        super().put(case, trial, line)
        self._lines[case, trial, line.run] = line


class KeptCalls:
    """Earlier records by case and prompt. `lines` and the totals have the new ones too.

    New records go to `write`. `earlier` must be of the same model and instruction. A kept reply is
    labelled again, so its case's checks may have changed.
    """

    def __init__(self, earlier: Iterable[Record] = (), write: Keep = len) -> None:
        self.lines, self._write = list(earlier), write
        self.grades: Grades = {}
        self.served: set[str] = set()
        self.probes_of = Counter[int]()  # by case, so that no two calls have one name
        self._opening_of: dict[_Call, str | None] = {}
        self._count(self.lines)
        self.rewind()

    def rewind(self) -> None:
        """Count every record so far as `earlier`, and so as one that may stand in for a call."""
        self.earlier = list(self.lines)
        self.by_frame: dict[str, list[Record]] = defaultdict(list)
        # A reply that awaited its grade has two records, and the last is the one to use.
        usable = _after_false_start(self.earlier)
        paid = {_call(line): line for line in usable if not line.shared}
        self._by_prompt: dict[tuple[str, str], deque[Record]] = defaultdict(deque)
        for line in sorted(paid.values(), key=_in_order(self.earlier)):
            self._by_prompt[line.input, line.prompt].append(line)
        for line in self.earlier:
            self.by_frame[line.frame].append(line)

    @property
    def calls(self) -> int:
        return len(self._opening_of)

    @property
    def openings(self) -> Counter[str]:
        return Counter(filter(None, self._opening_of.values()))

    def keep(self, lines: list[Record]) -> None:
        self._write(lines)
        self.lines += lines
        self._count(lines)

    def keep_paid(self, lines: list[Record]) -> None:
        """As `keep`, less copies of earlier records that cost not even a grade."""
        grades = self.grades.keys()
        self.keep([one for one in lines if not one.shared or grades_in(one).keys() - grades])

    def recall(self, probe: Recording) -> Recording:
        """Answer a probe from records that no other probe has had."""
        lines = self._asked(probe, 0, 0, 0) if self._by_prompt else deque()
        for run in range(min(probe.frame.quorum, len(lines))):
            if not probe.offer(0, 0, run, line := lines.popleft()):
                probe.put(0, 0, replace(line, run=run))
        return probe

    def give_back(self, lines: list[Record]) -> None:
        """Let later probes have these records, which were only read and not yet judged."""
        for line in reversed(lines):
            self._by_prompt[line.input, line.prompt].appendleft(line)

    def restore(self, tally: Recording) -> Recording:
        """Give a frame its own records. A case that has none shares those of earlier frames."""
        for line in (own := self.by_frame.get(tally.frame.hash, ())):
            tally.add_kept(line)
        begun = {line.input for line in own}
        for case, name in enumerate(tally.frame.input_ids if self.earlier else ()):
            if name not in begun:
                self._share(tally, case)
        return tally

    def _share(self, tally: Tally, case: int) -> None:
        unused: dict[int, deque[Record]] = {}
        for at, trial in enumerate(tally.trials):
            for run in range(tally.frame.quorum):
                asked = self._asked(tally, case, at, run)
                if id(asked) not in unused:
                    unused[id(asked)] = deque(one for one in asked if one.reply or one.observation)
                if not (lines := unused[id(asked)]):
                    break
                if not tally.offer(case, at, run, line := lines.popleft()):
                    place = {"frame": tally.frame.hash, "trial": trial.id, "run": run}
                    body = trial.for_run(run).body_hash
                    tally.put(
                        case, at, line := replace(line, **place, body=body, usage={}, shared=True)
                    )
                    self.keep([line])

    def _asked(self, tally: Tally, case: int, at: int, run: int) -> deque[Record]:
        frame, trial = tally.frame, tally.trials[at].for_run(run)
        return self._by_prompt[frame.input_ids[case], prompt_hash(frame, trial, case)]

    def _count(self, lines: Iterable[Record]) -> None:
        for line in lines:
            self.grades |= grades_in(line)
            self.served.update(graders_of(line) if line.observation else ())
            if not line.shared:
                self._opening_of[_call(line)] = line.opening
                if not line.opening:
                    self.served.add(line.served)


def _after_false_start(lines: list[Record]) -> list[Record]:
    """A run that was stopped for its first calls' failing asks those again, once that is mended."""
    rest = list(dropwhile(lambda line: line.opening and not line.reply, lines))
    return rest if FirstCalls(len(lines) - len(rest)).is_doubtful else lines


def _call(line: Record) -> _Call:
    return line.frame, line.input, line.trial, line.run


def _in_order(lines: list[Record]) -> Callable[[Record], tuple[int, int]]:
    """By frame as they were asked, and then by run, since answers may overtake each other."""
    places = {name: at for at, name in enumerate(dict.fromkeys(line.frame for line in lines))}
    return lambda line: (places[line.frame], line.run)


@dataclass(frozen=True)
class Kept:
    """A sweep's records, in two pools, so that no call that found a line ever confirms it."""

    probes: KeptCalls = field(default_factory=KeptCalls)
    frames: KeptCalls = field(default_factory=KeptCalls)
