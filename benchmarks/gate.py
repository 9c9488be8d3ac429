"""How often `check` passes an unchanged project and fails a changed one, and in how many calls.

Run `python -m benchmarks.gate`. It is seeded, so the counts are the same everywhere.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from random import Random
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.tables import show
from benchmarks.world import ROUGH, World
from gadfly_core import CheckResult

RUNS_A_LOCK = 10
_FALLEN = 0.45


def unchanged(world: World, lock: Path, random: Random) -> tuple[CheckResult, bool]:
    result = world.project().check(lock=lock)
    return result, not result.passed


def fallen(world: World, lock: Path, random: Random) -> tuple[CheckResult, bool]:
    parcel = random.choice([one for one in world.parcels.values() if one.high == 0.98])
    high, parcel.high = parcel.high, _FALLEN
    result = world.project().check(lock=lock)
    parcel.high = high
    return result, any(case.id == parcel.id for case in result.failed)


def deleted(world: World, lock: Path, random: Random) -> tuple[CheckResult, bool]:
    needing = [one for one in world.parcels.values() if one.rules and one.kind != "backed up"]
    parcel = random.choice(needing)
    text = world.document.replace(f"{random.choice(parcel.rules)}\n", "")
    result = world.project(text=text).check(lock=lock)
    return result, any(case.id == parcel.id for case in result.failed)


CHANGES = {"nothing": unchanged, "a case, from 98% to 45%": fallen, "a rule is deleted": deleted}


def rows(name: str, locks: int, folder: Path, **shape: Any) -> Iterator[list[object]]:
    runs: dict[str, list[tuple[int, bool]]] = {change: [] for change in CHANGES}
    for seed in range(locks):
        world, random, lock = World(seed, **shape), Random(seed), folder / f"{name}-{seed}.lock"
        world.project().check(update=True, lock=lock)
        for change, run in list(CHANGES.items()) * RUNS_A_LOCK:
            result, failed = run(world, lock, random)
            runs[change].append((result.calls, failed))
    for change, own in runs.items():
        calls, failures = zip(*own, strict=True)
        yield [name, change, f"{sum(failures)} of {len(own)}", f"{fmean(calls):.0f}", max(calls)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--locks", type=int, default=20, help="worlds of each kind")
    locks = parser.parse_args().locks
    head: list[object] = ["World", "What changed", "Runs that fail", "Mean calls", "Most"]
    with TemporaryDirectory() as folder:
        both = *rows("plain", locks, Path(folder)), *rows("rough", locks, Path(folder), **ROUGH)
        show(f"{RUNS_A_LOCK} checks against each lock", [head, *both])


if __name__ == "__main__":
    main()
