"""What a sweep finds in worlds with planted lines, and at what cost.

Run `python -m benchmarks.planted [GROUP...]`. It is seeded, so the counts are the same everywhere.
The search was tuned on other seeds, and on no world of the group `others`.
"""

import json
import tempfile
from collections.abc import Collection, Iterable, Mapping
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.measure import GADFLY, chosen, timed
from benchmarks.tables import show
from benchmarks.world import MIX, ROUGH, Kind, World
from gadfly_core import Budget, Frame, Observation
from gadfly_core.execution.executor import Executor
from gadfly_core.execution.routing import Router
from gadfly_core.schedule import Schedule
from gadfly_core.search.sweeping import Sweep, estimate
from gadfly_core.types import Answer, Completion, Job, Request, Service

SEEDS, SLOTS = range(20), 64
LONG_LINES, LONG_CASES = 20_000, 100
_HEAD = ["World", "Calls", "Lines found", "Wrong lines", "Cost", "Latencies", "Ran out"]


class Slots:
    """A service where each call takes one latency. It counts those, and does not wait."""

    held: Collection[str] = ()

    def __init__(self, world: World) -> None:
        self.world, self.latencies = world, 0
        self.given_up: dict[str, str] = {}
        self._jobs: list[Job] = []
        self._answers: list[Answer] = []

    @property
    def room(self) -> int:
        return SLOTS - len(self._jobs)

    def submit(self, jobs: Iterable[Job]) -> None:
        self._jobs += jobs

    def answer(self) -> None:
        self.latencies += bool(self._jobs)
        for number, *_, request in self._jobs:
            asked = Request.from_json(request)
            reply = Completion(self.world.app(asked.document, asked.case))
            self._answers.append((number, Observation(reply=reply)))
        self._jobs = []

    def collect(self) -> list[Answer]:
        answers, self._answers = self._answers, []
        return answers

    def cancel(self) -> None:
        self.answer()


class Simulated(Executor):
    def __init__(self, world: World, calls: int) -> None:
        super().__init__(Budget(calls), Router(None))
        self.slots = Slots(world)
        self.callers = {"world": self.slots}

    def _admit(self, frames: list[Frame]) -> dict[Frame, Service]:
        return dict.fromkeys(frames, Service("world"))

    def _wait(self, schedule: Schedule) -> None:
        self.slots.answer()

    def _stop_if_asked(self, schedule: Schedule) -> None:
        return


def row(name: str, seeds: range = SEEDS, first: int | None = None, **shape: Any) -> list[object]:
    """Means over the seeds, of sweeps with `--calls auto`. `first` keeps only so many cases."""
    figures = []
    for seed in seeds:
        world = World(seed, **shape)
        world.parcels = dict(list(world.parcels.items())[:first])
        whole = world.project(quorum=1 if shape.get("steady") else None).frame()
        executor = Simulated(world, estimate(whole).budget)
        result = Sweep(whole, executor).run()
        waits = executor.slots.latencies
        figures.append((world.calls, *world.mark(result), world.cost, waits, result.partial))
    calls, right, wrong, planted, cost, waits, partial = map(fmean, zip(*figures, strict=True))
    found = f"{right:.1f} of {planted:.3g}"
    return [
        name,
        f"{calls:,.0f}",
        found,
        f"{wrong:.2f}",
        f"{cost:.0f}",
        f"{waits:.0f}",
        f"{partial:.0%}",
    ]


def _with_rates(high: float, low: float, cases: int = 20) -> Mapping[str, Kind]:
    return {"one": Kind(cases, 1, high, low)}


def usual() -> None:
    rows = [
        row("plain"),
        row("worded", worded=True),
        row("steady, `--quorum 1`", steady=True),
        row("rough", **ROUGH),
        row("rough, twice the fade", **ROUGH | {"fade": 0.4}),
        row("20 cases, 100% to 60%", mix=_with_rates(1, 0.6)),
        row("20 cases, 70% to 10%", mix=_with_rates(0.7, 0.1)),
        row("plain, one case", range(100), first=1),
    ]
    show("Worlds of the kinds that the search was tuned on", [_HEAD, *rows])


def others() -> None:
    more = {name: kind._replace(cases=3 * kind.cases) for name, kind in MIX.items()}
    weak = {
        name: Kind(*kind[:2], kind.high * 6 / 7, kind.low * 6 / 7) for name, kind in MIX.items()
    }
    rates = product((1, 0.92, 0.84, 0.76), (0, 0.1, 0.2, 0.3))
    spread = {f"{high} to {low}": Kind(1, 1, high, low) for high, low in rates}
    rows = [
        row("35 rules", rules=35),
        row("600 rules, 90 cases", range(5), rules=600, mix=more),
        row("20 cases, 95% to 55%", mix=_with_rates(0.95, 0.55)),
        row("16 cases, from 76-100% to 0-30%", mix=spread),
        row("10 cases that need three lines, 90% to 10%", mix={"three": Kind(10, 3, 0.9, 0.1)}),
        row("60 rules, every rate a seventh lower, a fade of 30%", rules=60, mix=weak, fade=0.3),
        row("300 rules, rough, a fade of 55%", rules=300, **ROUGH | {"fade": 0.55}),
    ]
    show("Other sizes and rates", [_HEAD, *rows])


def long_app(document: str, case: Mapping[str, Any]) -> str:
    return "found" if f"Rule {case['text']} " in document else "lost"


def long() -> None:
    """Through the command line, with a model that is steady but is not known to be."""
    with tempfile.TemporaryDirectory() as name:
        folder, step = Path(name), LONG_LINES // LONG_CASES
        rules = (f"- Rule {at} sends its parcels to dock {at % 7}.\n" for at in range(LONG_LINES))
        cases = ({"text": f"{at}", "expected": "found"} for at in range(9, LONG_LINES, step))
        (folder / "rules.md").write_text("".join(rules))
        (folder / "cases.json").write_text(json.dumps(list(cases)))
        flags = "--inputs", folder / "cases.json", "--app", "benchmarks.planted:long_app"
        flags += "--calls", "auto", "--out", folder / "out", "--json"
        timing = timed(GADFLY, "sweep", folder / "rules.md", *flags)
        files = (one for one in (folder / "out").rglob("*.*") if "records" not in one.name)
        disk = sum(one.stat().st_size for one in files if one.name != "search.jsonl") / 1e6
    figures = timing.result["tested"]["lines"], timing.result["made"], timing.megabytes, disk
    head = ["Lines found", "Calls", "Memory, MB", "Disk beside the records, MB"]
    show("20,000 lines and 100 cases", [head, [f"{one:,.0f}" for one in figures]])


if __name__ == "__main__":
    for group in chosen([usual, others, long]):
        group()
