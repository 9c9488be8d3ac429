"""How often a verdict is wrong, on readers whose dependence is fixed by construction.

Run `python -m benchmarks.known_answers`. It is seeded, so the counts are the same everywhere.
There are two labels, so all of a reader's noise goes to one rival, which is the worst case.
"""

import argparse
import random
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from benchmarks import frames
from benchmarks.tables import show
from gadfly_core import Budget, Frame, assert_verdict, calls_needed, judge, run, situate
from gadfly_core.verdict import CARRIED, COOLED, MISALIGNED, UNRESOLVED


class Standing(NamedTuple):
    quorum: int
    agree: int


LINES = {
    "rule": "A buyer may return goods within 30 days.",
    "order": "This order was placed 12 days ago.",
    "hours": "The shop opens at nine on each weekday.",
    "post": "Parcels are sent out by the tracked post.",
    "gifts": "Gift wrapping costs two pounds.",
}
DRAFTED = {"ablation": True, "repeat": True, "sham": {"draws": 2}, "control": list(LINES)}
EVERY_CHECK = DRAFTED | {
    "presentation": {"buyer": "client"},
    "placement": {"span": "rule", "after": "gifts"},
    "bypass": ["order"],
}
NOISES = (0.01, 0.05, 0.10, 0.20)
STANDINGS = tuple(Standing(*pair) for pair in [(1, 1), (3, 2), (7, 5), (9, 5), (11, 6), (18, 12)])
DECIDED = (CARRIED, COOLED, MISALIGNED)


class Known(NamedTuple):
    """`grants` is the chance of `grant` for a body, before any noise."""

    category: str
    grants: Callable[[str], float]


def _follows_rule(body: str) -> bool:
    return "30 days" in body and "12 days" in body


READERS = {
    "the anchor": Known(CARRIED, _follows_rule),
    "another line": Known(COOLED, lambda body: "12 days" in body),
    "nothing": Known(UNRESOLVED, lambda body: True),
    "the wording": Known(MISALIGNED, lambda body: _follows_rule(body) and "buyer" in body),
    "the position": Known(MISALIGNED, lambda body: _follows_rule(body) and body.startswith("A ")),
    "any cut": Known(UNRESOLVED, lambda body: body.count("\n") == len(LINES) - 1),
}
# It tosses a coin once the rule is cut, so neither `carried` nor `cooled` is true of it.
TORN = Known(UNRESOLVED, lambda body: ("12 days" in body) * (1 if "30 days" in body else 0.5))


def frame_of(cases: int, standing: Standing, interventions: dict[str, object]) -> Frame:
    return situate(
        frames.frame(
            "returns",
            cases,
            None,
            body={"spans": [{"id": name, "text": text} for name, text in LINES.items()]},
            anchors=["rule"],
            observe={"labels": ["grant", "deny"], "instruction": "Decide."},
            interventions=interventions,
            allowed={"ablation": ["deny"]},
            standing=standing._asdict(),
            carriage="listed",
        )
    )


def noisy(known: Known, noise: float, seed: object) -> Callable[[str, str], str]:
    draw = random.Random(str(seed)).random

    def read(body: str, case: str) -> str:
        return "grant" if (draw() < known.grants(body)) != (draw() < noise) else "deny"

    return read


def categories(
    known: Known, noise: float, standing: Standing, cases: int, seed: str
) -> Counter[str]:
    frame = frame_of(cases, standing, EVERY_CHECK)
    reader = noisy(known, noise, (seed, noise, standing))
    result = run(frame, reader, Budget(calls_needed(frame)), settle=True)
    return Counter(finding.category for finding in judge(frame, result.records))


def gate_passes(standing: Standing, noise: float, runs: int) -> int:
    """Of so many runs of an unchanged suite of 40 cases, with the six trials of a drafted frame."""
    frame, passes = frame_of(40, standing, DRAFTED), 0
    for seed in range(runs):
        with suppress(AssertionError):
            reader = noisy(READERS["the anchor"], noise, seed)
            assert_verdict(frame, reader, answer="grant", settle=True)
            passes += 1
    return passes


Results = dict[tuple[float, Standing], dict[str, Counter[str]]]


def _wrong_rows(results: Results) -> Iterator[list[object]]:
    yield ["Noise", "Agree", *(f"`{name}`" for name in (*DECIDED, UNRESOLVED))]
    for (noise, standing), by_reader in results.items():
        given = sum(by_reader.values(), Counter[str]())
        wrong = given.copy()
        for name, counts in by_reader.items():
            wrong[READERS[name].category] -= counts[READERS[name].category]
        shares = [f"{wrong[name]:,} of {given[name]:,}" for name in (*DECIDED, UNRESOLVED)]
        yield [f"{noise:.0%}", standing, *shares]


def _reader_rows(results: Results, noise: float) -> Iterator[list[object]]:
    yield ["Rests on", "Right category", *STANDINGS]
    for name, known in READERS.items():
        counts = [results[noise, standing][name] for standing in STANDINGS]
        shares = [f"{one[known.category] / one.total():.1%}" for one in counts]
        yield [name, f"`{known.category}`", *shares]


def _torn_rows(cases: int) -> Iterator[list[object]]:
    counts = [categories(TORN, 0, standing, cases, "torn") for standing in STANDINGS]
    yield ["Category", *STANDINGS]
    for name in (CARRIED, COOLED, UNRESOLVED):
        yield [f"`{name}`", *(f"{one[name] / cases:.1%}" for one in counts)]


def _gate_rows(runs: int) -> Iterator[list[object]]:
    yield ["", *STANDINGS]
    yield [f"Passed, of {runs}", *(gate_passes(one, 0.05, runs) for one in STANDINGS)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=1000, help="for each reader and setting")
    parser.add_argument("--runs", type=int, default=100, help="of the gate, for each quorum")
    flags = parser.parse_args()
    results = {
        (noise, standing): {
            name: categories(known, noise, standing, flags.cases, name)
            for name, known in READERS.items()
        }
        for noise in NOISES
        for standing in STANDINGS
    }
    show("Findings of each category that were wrong", _wrong_rows(results))
    show("Cases given the right category, at 5% noise", _reader_rows(results, 0.05))
    show("A reader that tosses a coin once the anchor is cut", _torn_rows(flags.cases))
    show("An unchanged suite of 40 cases, at 5% noise", _gate_rows(flags.runs))


if __name__ == "__main__":
    main()
