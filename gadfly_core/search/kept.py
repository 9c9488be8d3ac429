"""The records that a search has paid for, and how they stand in for calls when it goes on."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable

from msgspec.structs import replace

from gadfly_core.execution.executor import Keep
from gadfly_core.interventions.prompts import hash_of, prompt_of
from gadfly_core.records import RecordLine
from gadfly_core.verdict.tally import Tally


class KeptCalls:
    """Earlier records by case and prompt, and the totals of those and of the new ones.

    New records go to `write`. `earlier` must be of the same model and instruction.
    """

    def __init__(self, earlier: Iterable[RecordLine] = (), write: Keep = len) -> None:
        self.earlier, self._write = list(earlier), write
        self.calls = 0
        self.openings: Counter[str] = Counter()
        self.served: set[str] = set()
        self._by_prompt: dict[tuple[str, str], deque[RecordLine]] = defaultdict(deque)
        self.by_frame: dict[str, list[RecordLine]] = defaultdict(list)
        for line in self.earlier:
            self.by_frame[line.frame].append(line)
            if line.shared is not True:
                self._by_prompt[line.input, line.prompt].append(line)
        self._count(self.earlier)

    def keep(self, lines: list[RecordLine]) -> None:
        self._write(lines)
        self._count(lines)

    def recall(self, probe: Tally) -> Tally:
        """Answer a probe from records that no other probe has had."""
        lines = self._asked(probe, 0, 0, 0) if self.earlier else deque()
        for run in range(min(probe.frame.quorum, len(lines))):
            probe.put(0, 0, replace(lines.popleft(), run=run))
        return probe

    def restore(self, tally: Tally) -> Tally:
        """Give a frame its own records. A case that has none shares those of earlier frames."""
        for line in (own := self.by_frame.get(tally.frame.hash, ())):
            tally.add_kept(line)
        begun = {line.input for line in own}
        for case, name in enumerate(tally.frame.input_ids if self.earlier else ()):
            if name not in begun:
                self._share(tally, case)
        return tally

    def _share(self, tally: Tally, case: int) -> None:
        unused: dict[int, deque[RecordLine]] = {}
        for at, trial in enumerate(tally.trials):
            for run in range(tally.frame.quorum):
                asked = self._asked(tally, case, at, run)
                lines = unused.setdefault(id(asked), deque(one for one in asked if not one.opening))
                if not lines:
                    break
                place = {"frame": tally.frame.hash, "trial": trial.id, "run": run}
                body = trial.for_run(run).body_hash
                line = replace(lines.popleft(), **place, body=body, usage={}, shared=True)
                tally.put(case, at, line)
                self.keep([line])

    def _asked(self, tally: Tally, case: int, at: int, run: int) -> deque[RecordLine]:
        frame, trial = tally.frame, tally.trials[at].for_run(run)
        return self._by_prompt[frame.input_ids[case], hash_of(prompt_of(frame, trial, case), trial)]

    def _count(self, lines: Iterable[RecordLine]) -> None:
        for line in lines:
            if line.shared is not True:
                self.calls += 1
                if line.opening:
                    self.openings[line.opening] += 1
                else:
                    self.served.add(line.served)
