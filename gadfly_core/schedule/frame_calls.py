"""One frame's part in a run: which of its trials are asked, in what order, and how often."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from gadfly_core.errors import UsageError, brief, suggestion
from gadfly_core.verdict.levels import MISSING
from gadfly_core.verdict.tally import Tally

DECISIVE = ("baseline", "repeat", "ablation", "control", "presentation", "placement")


@dataclass(frozen=True)
class RunOptions:
    """`by_input` finishes each input in turn. Otherwise a body's prompts are asked together."""

    only: Collection[str] | None = None
    settle: bool = False
    stop_unresolved: bool = False
    share: bool = False
    by_input: bool = False

    def check(self, tallies: Iterable[Tally]) -> None:
        if self.only:
            known = {trial.id: None for tally in tallies for trial in tally.trials}
            for name in self.only:
                if name not in known:
                    raise UsageError(f"{brief(name)} is not a trial", suggestion(str(name), known))


class FrameCalls:
    """`asked` has the places in the plan of the trials that this run asks."""

    def __init__(self, tally: Tally, options: RunOptions) -> None:
        self.tally, self.frame, self.options = tally, tally.frame, options
        self.asked = {
            at: None
            for at, trial in enumerate(tally.trials)
            if options.only is None or trial.id in options.only
        }
        self.is_sequential = tally.standing.is_sequential
        # Rates compare each trial with the baseline as both grow, so they cannot go one by one.
        self._is_staged = options.stop_unresolved and not self.is_sequential

    @cached_property
    def _order(self) -> list[int]:
        trials = self.tally.trials
        if self.options.stop_unresolved:
            rank = {name: at for at, name in enumerate(DECISIVE)}
            return sorted(self.asked, key=lambda at: rank.get(trials[at].id, len(rank)))
        if self.options.by_input:
            return list(self.asked)
        first: dict[str, int] = {}
        return sorted(self.asked, key=lambda at: first.setdefault(trials[at].body_hash, at))

    @cached_property
    def _following(self) -> dict[int | None, int]:
        return dict(zip([None, *self._order], self._order, strict=False))

    def cells(self) -> Iterator["Cell"]:
        """With `stop_unresolved`, each input's first cell only: `after` gives the rest."""
        cases = range(len(self.frame.input_ids))
        if self._is_staged:
            return filter(None, (self.after(case, None) for case in cases))
        if self.options.by_input:
            return ((self, case, trial) for case in cases for trial in self._order)
        return ((self, case, trial) for trial in self._order for case in cases)

    def after(self, case: int, trial: int | None) -> "Cell | None":
        """The input's next cell that could still matter, once `trial` has all its answers."""
        if not self._is_staged:
            return None
        unneeded = self.tally.unneeded(case)
        while (trial := self._following.get(trial)) is not None:
            if self.tally.trials[trial].id not in unneeded:
                return self, case, trial
        return None

    def affected(self, case: int, trial: int) -> Iterator["Cell"]:
        """The cells that may want more calls, now that this one's have been answered."""
        others = self._order if trial == 0 else (0, trial)
        return ((self, case, at) for at in others if at in self.asked)

    def wanted(self, case: int, trial: int, out: int) -> list[int]:
        """The runs that are sure to be needed, less those in the bit mask `out`."""
        answers = self.tally.answers(case, trial)
        runs = [run for run, got in enumerate(answers) if got is MISSING and not out >> run & 1]
        if runs and self.is_sequential and self.options.stop_unresolved:
            runs *= self.tally.trials[trial].id not in self.tally.unneeded(case)
        if runs and (self.options.settle or self.is_sequential):
            votes = self.tally.trial_votes(case, trial)
            del runs[max(votes.needed - out.bit_count(), 0) :]
        return runs

    def skipped(self) -> int:
        """The calls that have no record and are known not to be needed."""
        tally, settle, stop = self.tally, self.options.settle, self.options.stop_unresolved
        if self.is_sequential:  # the most is no plan, so what is left of it is not skipped
            return 0
        if not (settle or stop) or tally.records == tally.planned:
            return 0
        total = 0
        for case in range(len(self.frame.input_ids)):
            votes, unneeded = tally.votes(case), tally.unneeded(case) if stop else ()
            total += sum(
                votes[at].missing
                for at in self.asked
                if (settle and not votes[at].needed) or tally.trials[at].id in unneeded
            )
        return total


# A frame's work, an input and a trial: one prompt, to be asked several times.
Cell = tuple[FrameCalls, int, int]
