"""What verdicts are given, and in how many calls, for models whose rates are fixed by construction.

Run `python -m benchmarks.known_answers`. It is seeded, so the counts are the same everywhere.
"""

import argparse
import json
import random
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.tables import show
from gadfly_core import Budget, calls_needed, draft, judge, run
from gadfly_core.verdict import CARRIED, COOLED, UNRESOLVED

RULE = "A buyer may return goods within 30 days."
LINES = [RULE, *(f"Shelf {number} is dusted each week." for number in range(40))]


class Known(NamedTuple):
    """A model's chance of its usual answer: with every line, without the rule, without another."""

    whole: float
    without: float
    others: float

    def model(self) -> Callable[[str, str], str]:
        draw = random.Random(str(self)).random

        def answer(body: str, case: str) -> str:
            kept = sum(line in body for line in LINES)
            chance = self.others if RULE in body else self.without if kept else 0
            return "yes" if draw() < (self.whole if kept == len(LINES) else chance) else "no"

        return answer


MODELS = [
    Known(0.98, 0.03, 0.98),
    Known(0.98, 0.45, 0.98),
    Known(0.8, 0.05, 0.8),
    Known(1, 0.6, 1),
    Known(1, 0.7, 1),
    Known(1, 0.85, 1),
    Known(0.98, 0.98, 0.98),
    Known(0.8, 0.8, 0.8),
    Known(0.95, 0.05, 0.55),
]


def rows(cases: int, quorum: int | None) -> Iterator[list[object]]:
    categories = (CARRIED, COOLED, UNRESOLVED)
    yield [
        "With all",
        "Without the line",
        "Without another",
        *map("`{}`".format, categories),
        "Calls",
    ]
    texts = [f"Is order {number} refunded?" for number in range(cases)]
    (frame,) = draft(LINES, texts, labels=["yes", "no"], anchors=RULE, quorum=quorum)
    for known in MODELS:
        records = run(frame, known.model(), Budget(calls_needed(frame))).records
        counts = Counter(finding.category for finding in judge(frame, records))
        shares = [f"{counts[name] / cases:.1%}" for name in categories]
        yield [*(f"{rate:.0%}" for rate in known), *shares, round(len(records) / cases)]


def replayed(path: Path, runs: int = 200) -> Iterator[list[object]]:
    """A real model's chances of each label, by case and by the numbers of the cut lines."""
    real, draw = json.loads(path.read_text()), random.Random(0)
    lines, labels = real["lines"], real["labels"]
    yield ["Case", "With all", "Without its line", f"`{CARRIED}`", "Calls"]
    for name, case in real["cases"].items():

        def answer(body: str, _: str, chances: dict[str, list[float]] = case["chances"]) -> str:
            cut = ",".join(f"{at}" for at, line in enumerate(lines, 1) if line not in body)
            return str(draw.choices(labels, chances[cut])[0])

        texts = [f"{case['text']} {number}" for number in range(runs)]
        (frame,) = draft(lines, texts, labels=labels, anchors=case["rule"])
        records = run(frame, answer, Budget(calls_needed(frame))).records
        carried = sum(finding.category == CARRIED for finding in judge(frame, records))
        whole, without = case["chances"][""], case["chances"][f"{case['rule']}"]
        rates = max(whole), without[whole.index(max(whole))], carried / runs
        yield [name, *(f"{rate:.0%}" for rate in rates), round(len(records) / runs)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=1000, help="for each model")
    parser.add_argument("--replay", type=Path, help="a real model's chances, as JSON")
    cases, replay = (given := parser.parse_args()).cases, given.replay
    show("A drafted frame, by rates", rows(cases, None))
    show("The same with --quorum 7", rows(cases, 7))
    if replay:
        show("A real model, replayed", replayed(replay))


if __name__ == "__main__":
    main()
