"""How likely a suite is to reach every level, when its reader sometimes answers otherwise.

`agreement` is the share of a prompt's calls that give its usual label. Calls are taken to be
independent, and all the other answers to go to one rival label, which is the worst case.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from math import exp, fsum, lgamma, log, log1p
from typing import NamedTuple

from gadfly_core._support import limits
from gadfly_core.errors import UsageError
from gadfly_core.frame import Frame
from gadfly_core.interventions import plan
from gadfly_core.verdict.tally import Tally

TARGET = 0.99


class Standing(NamedTuple):
    quorum: int
    agree: int

    def __str__(self) -> str:
        return f"{self.agree} of {self.quorum}"


def majority(quorum: int) -> Standing:
    return Standing(quorum, quorum // 2 + 1)


def two_thirds(quorum: int) -> Standing:
    return Standing(quorum, -(-2 * quorum // 3))


class Chances:
    """Under `stable`, a baseline or repeat counts as reached only if all its calls are alike."""

    def __init__(self, frames: Iterable[Frame], agreement: float) -> None:
        if not 0 < agreement <= 1:
            raise UsageError(
                f"the agreement is {agreement:g}", "Give a share over 0 and up to 1, such as 0.95."
            )
        self.agreement = agreement
        self._trials: Counter[tuple[Standing, bool]] = Counter()
        for frame in frames:
            own = frame.standing
            for at in range(len(plan(frame))):
                stable = own.get("stable", False) and at < 2
                self._trials[Standing(frame.quorum, own["agree"]), stable] += len(frame.input_ids)

    @property
    def trials(self) -> int:
        """Counted once for each input."""
        return self._trials.total()

    @property
    def any_stable(self) -> bool:
        return any(stable for _, stable in self._trials)

    def of_every_level(self, standing: Standing | None = None) -> float:
        """The chance at the frames' own standings, or with `standing` in all of them."""
        alike: Counter[tuple[Standing, bool]] = Counter()
        for (own, stable), count in self._trials.items():
            alike[standing or own, stable] += count
        misses = [(self._miss(*kind), count) for kind, count in alike.items()]
        if any(miss >= 1 for miss, _ in misses):
            return 0.0
        return exp(fsum(count * log1p(-miss) for miss, count in misses))

    def smallest(self, rule: Callable[[int], Standing] = majority) -> Standing | None:
        """The least quorum whose chance reaches TARGET, or None if none within the limit does."""
        standings = map(rule, range(1, limits.QUORUM + 1))
        return next((one for one in standings if self.of_every_level(one) >= TARGET), None)

    def _miss(self, standing: Standing, stable: bool) -> float:
        if self.agreement == 1:
            return 0.0
        quorum, agree = standing
        # The usual label must reach `agree`, and the rival must not.
        needed = quorum if stable else max(agree, quorum - agree + 1)
        return fsum(_binomial(usual, quorum, self.agreement) for usual in range(needed))


class Flakiness(NamedTuple):
    """The share of runs that noise alone would fail, and a higher quorum that mends it, if any."""

    noise: float
    failing: float
    remedy: Standing | None


def flakiness(tallies: Sequence[Tally]) -> Flakiness | None:
    """Of a gate on these frames, at the noise in their votes. None if it reaches TARGET."""
    if not (noise := noise_in(tallies)):
        return None
    chances = Chances((tally.frame for tally in tallies), 1 - noise)
    if (passing := chances.of_every_level()) >= TARGET:
        return None
    remedy = chances.smallest(two_thirds)
    # A lower one would mend it only by asking for less agreement than the frames do.
    is_higher = remedy and remedy.quorum > min(tally.frame.quorum for tally in tallies)
    return Flakiness(noise, 1 - passing, remedy if is_higher else None)


def noise_in(tallies: Iterable[Tally]) -> float:
    """The share of labels that are not their trial's commonest. Openings are left out."""
    usual = labels = 0
    for tally in tallies:
        for case in range(len(tally.frame.input_ids)):
            for votes in tally.votes(case):
                usual += votes.counts[0][1] if votes.counts else 0
                labels += votes.asked - votes.openings
    return 1 - usual / labels if labels else 0


def _binomial(hits: int, tries: int, chance: float) -> float:
    ways = lgamma(tries + 1) - lgamma(hits + 1) - lgamma(tries - hits + 1)
    return exp(ways + hits * log(chance) + (tries - hits) * log1p(-chance))
