"""How often a sweep finds exactly the lines that a reader was built to rest on, and at what cost.

Run `python -m benchmarks.planted`. It is seeded, so the counts are the same everywhere.
There are two labels, so every wrong answer misleads the search, which is the worst case.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from benchmarks.tables import show
from gadfly_core import SweepResult, sweep

LINES = 200
_BUDGET = 100_000


class Shape(NamedTuple):
    """Over two planted lines: the answer given which are there, and the finds that are right."""

    grants: Callable[[bool, bool], bool]
    finds: tuple[tuple[int, ...], ...]


SHAPES = {
    "one line": Shape(lambda one, _: one, ((0,),)),
    "two, each needed": Shape(lambda one, other: one and other, ((0,), (1,))),
    "two, either enough": Shape(lambda one, other: one or other, ((0, 1),)),
    "an exception": Shape(lambda rule, exception: rule and not exception, ((1,),)),
    "nothing": Shape(lambda *_: True, ()),
}


@dataclass
class Score:
    """Totals over `sweeps`. `wrong` counts those that confirmed a line that was not planted."""

    sweeps: int = 0
    exact: int = 0
    wrong: int = 0
    search_calls: int = 0
    confirm_calls: int = 0
    frames: int = 0
    true_finds: int = 0

    def add(self, result: SweepResult, truth: set[frozenset[int]]) -> None:
        confirmed = {frozenset(find.lines) for find in result.cases[0].confirmed}
        self.sweeps += 1
        self.exact += confirmed == truth and result.cases[0].stable
        self.wrong += bool(frozenset().union(*confirmed).difference(*truth))
        self.search_calls += result.search_calls
        self.confirm_calls += result.confirm_calls
        self.frames += len(result.reports)
        self.true_finds += len(truth)


def score(shape: str, noise: float, seeds: range) -> Score:
    """A steady reader gets a quorum of 1, and a noisy one the default."""
    total = Score()
    for seed in seeds:
        total.add(*_swept(SHAPES[shape], noise, Random(f"{shape} {noise} {seed}")))
    return total


def _swept(shape: Shape, noise: float, random: Random) -> tuple[SweepResult, set[frozenset[int]]]:
    lines = [f"Clause {at} is about {'x' * random.randint(1, 40)}." for at in range(1, LINES + 1)]
    planted = random.sample(range(LINES), 2)

    def reader(body: str, case: str) -> str:
        grants = shape.grants(*(lines[at] in body for at in planted))
        return "grant" if grants != (random.random() < noise) else "deny"

    result = sweep(
        lines, ["A case."], reader, _BUDGET, labels=["grant", "deny"], quorum=None if noise else 1
    )
    return result, {frozenset(planted[which] + 1 for which in find) for find in shape.finds}


def _rows(noise: float, seeds: range) -> Iterator[list[object]]:
    yield [
        "Rests on",
        "Exactly right",
        "A wrong line",
        "Search calls",
        "Confirming calls",
        "Frames a find",
    ]
    for shape in SHAPES:
        total = score(shape, noise, seeds)
        yield [
            shape,
            *(f"{count / total.sweeps:.1%}" for count in (total.exact, total.wrong)),
            *(f"{calls / total.sweeps:.1f}" for calls in (total.search_calls, total.confirm_calls)),
            f"{total.frames / total.true_finds:.2f}"
            if total.true_finds
            else f"{total.frames} in all",
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200, help="for each shape and reader")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--noise", type=float, nargs="+", default=[0, 0.05])
    flags = parser.parse_args()
    seeds = range(flags.first_seed, flags.first_seed + flags.seeds)
    for noise in flags.noise:
        title = f"{noise:.0%} of answers wrong, 5 of 7" if noise else "A steady reader, quorum 1"
        show(title, _rows(noise, seeds))


if __name__ == "__main__":
    main()
