"""Timing whole commands, start-up included."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

GADFLY = Path(sys.executable).with_name("gadfly-coord")
INSTANT = ("--battery", "benchmarks.readers:Instant")
_CHECKOUT = Path(__file__).parent.parent


class Timing(NamedTuple):
    """`megabytes` is the peak of the largest process."""

    seconds: float
    megabytes: float
    first_line: bytes

    @property
    def result(self) -> Any:
        return json.loads(self.first_line)


def timed(*command: object, statuses: tuple[int, ...] = (0,)) -> Timing:
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(map(str, command), stdout=output, stderr=errors, cwd=_CHECKOUT)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode not in statuses:
            raise SystemExit(f"{command} gave {process.returncode}:\n{errors.read().decode()}")
        peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        return Timing(seconds, peak, output.readline())


def median_of(times: int, *commands: tuple[object, ...]) -> list[Timing]:
    """Each command's median run. They take turns, so that a noisy spell falls on all alike."""
    return medians([[timed(*command) for command in commands] for _ in range(times)])


def medians(rounds: list[list[Timing]]) -> list[Timing]:
    return [sorted(runs)[len(runs) // 2] for runs in zip(*rounds, strict=True)]


def run(frames: Path, *flags: object) -> Timing:
    """A whole run, with no opening, into a fresh `records_of(frames)`."""
    (out := records_of(frames)).unlink(missing_ok=True)
    timing = timed(GADFLY, "run", frames, "--calls", "auto", "--json", "--out", out, *flags)
    if openings := timing.result["openings"]:
        raise SystemExit(f"{frames} had openings: {openings}")
    return timing


def records_of(frames: Path) -> Path:
    return frames.with_suffix(".jsonl")


def chosen(groups: Sequence[Callable[..., Any]]) -> list[Callable[..., Any]]:
    """The functions that the command line names, or else all."""
    by_name = {group.__name__: group for group in groups}
    if unknown := set(sys.argv[1:]) - by_name.keys():
        raise SystemExit(f"No group is named {unknown.pop()}. Use any of: {' '.join(by_name)}")
    return [by_name[name] for name in sys.argv[1:] or by_name]
