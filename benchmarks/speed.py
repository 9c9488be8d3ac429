"""The speed table. Usage: python -m benchmarks.speed [GROUP...]"""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from benchmarks.frames import EVERY_CHECK, LINES, cases, every_trial, frame, written
from benchmarks.measure import GADFLY, INSTANT, chosen, median_of, medians, records_of, run, timed
from benchmarks.services import instant, with_slots


class Row(NamedTuple):
    work: str
    beside: str
    target: str
    measured: str
    met: bool


def call_rate(folder: Path) -> Iterator[Row]:
    calls = 100_000
    with instant(folder) as url:
        frames = written(folder / "frames", [frame("rate", calls // 25, url)])
        loop = (sys.executable, "benchmarks/urllib_loop.py", url, calls, folder / "loop")
        ways = (
            ("100,000 `local-json` calls of 2 KB", (), 5),
            ("the same, `--parallel 64`", ("--parallel", 64), 5),
            ("the same, `--parallel 1`", ("--parallel", 1), 2.5),
        )
        rounds = [[timed(*loop), *(run(frames, *way[1]) for way in ways)] for _ in range(5)]
    peer, *ours = medians(rounds)
    beside = f"a urllib loop, {calls / peer.seconds:,.0f}/s"
    for (work, _, least), timing in zip(ways, ours, strict=True):
        ratio = peer.seconds / timing.seconds
        measured = f"{ratio:.2f}x, {calls / timing.seconds:,.0f}/s"
        yield Row(work, beside, f"{least}x", measured, ratio >= least)


def slots(folder: Path) -> Iterator[Row]:
    for count, calls in (64, 20_000), (4, 1_250), (1, 325):
        with with_slots(count, 0.05) as url:
            frames = written(folder / f"slots-{count}", [frame("slots", calls // 25, url)])
            used = calls * 0.05 / count / run(frames).seconds
        work = f"{calls:,} calls to {count} slot{'s' * (count > 1)} of 50 ms"
        yield Row(work, "slots / latency", "90%", f"{used:.1%}", used >= 0.9)


def four_services(folder: Path) -> Iterator[Row]:
    # Slots, latency, rate limit and calls. The first takes 15 s, and the rest 10 to 12.
    kinds = [(2, 0.1, 0, 300), (8, 0.02, 0, 4000), (16, 0.005, 100, 1200), (32, 0.05, 300, 3000)]
    config, frames = folder / "config.toml", []
    with ExitStack() as stack, config.open("w", buffering=1) as settings:
        for count, latency, rate, calls in kinds:
            url = stack.enter_context(with_slots(count, latency))
            frames.append(frame(f"of-{count}", calls // 25, url))
            if rate:
                print(f'[services."{urlsplit(url).netloc}"]\nrate = "{rate}/s"', file=settings)
        alone = run(written(folder / "slowest", frames[:1]), "--config", config)
        ratio = run(written(folder / "all", frames), "--config", config).seconds / alone.seconds
    work = "four services of unlike speeds and limits"
    yield Row(work, "the slowest alone", "at most 1.05x", f"{ratio:.2f}x", ratio <= 1.05)


def sharing(folder: Path) -> Iterator[Row]:
    common = [{"id": name, "text": f"The {name} note.", "kind": "note"} for name in ("link", "all")]
    trials = EVERY_CHECK | {"bypass": ["link"], "control": ["link", "all"]}
    with instant(folder) as url:
        base = frame("shared", 5, url, interventions=trials, inputs=cases("all", 5))
        base["body"]["spans"] += common
        anchored = ({**base, "name": f"of-{n}", "anchors": [f"line-{n}"]} for n in range(LINES))
        frames = written(folder / "frames", anchored)
        alone, shared = run(frames, "--no-share").result, run(frames).result
    ratio, same = alone["made"] / shared["made"], alone["frames"] == shared["frames"]
    measured = f"{ratio:.1f}x fewer, {'same' if same else 'OTHER'} verdicts"
    beside = f"`--no-share`, {alone['made']:,} calls"
    yield Row("40 frames over one document", beside, "6x fewer", measured, same and ratio >= 6)


def two_workers(folder: Path) -> Iterator[Row]:
    frames = written(folder / "frames", [frame("busy", 60, None)])
    one, two = (run(frames, "--battery", "benchmarks.readers:Busy", "--workers", n) for n in (1, 2))
    ratio = one.seconds / two.seconds
    work = "a CPU-bound battery, `--workers 2`"
    yield Row(work, "`--workers 1`", "1.7x", f"{ratio:.2f}x", ratio >= 1.7)


def start_up(folder: Path) -> Iterator[Row]:
    # As pip does. A checkout may have no bytecode, and the four libraries have theirs.
    timed(sys.executable, "-m", "compileall", "-q", "gadfly_core", "coordinator", "workers")
    with instant(folder) as url:
        small = frame("small", 1, url, interventions=EVERY_CHECK | {"sham": True})
        frames = written(folder / "frames", [small])
        imports, calls, helped = median_of(
            15,
            (sys.executable, "-c", "import pydantic, zmq, typer, requests"),
            (GADFLY, "run", frames, "--calls", 35, "--out", "-"),
            (GADFLY, "--help"),
        )
    beside = f"importing four libraries, {imports.seconds:.2f} s"
    for work, timing, most in ("35 calls, start to exit", calls, 2.5), ("`--help`", helped, 1):
        ratio = timing.seconds / imports.seconds
        yield Row(work, beside, f"at most {most}x", f"{ratio:.2f}x", ratio <= most)


def million(folder: Path) -> Iterator[Row]:
    def suite(count: int, url: str | None) -> Path:
        frames = (frame(f"frame-{n}", 25, url, interventions=EVERY_CHECK) for n in range(count))
        return written(folder / f"suite-{count}-{bool(url)}", frames)

    with instant(folder) as url:
        tenth, whole = run(suite(100, url)), run(suite(1000, url))
    ratio = whole.seconds / tenth.seconds
    yield Row(
        "1,000,000 calls over 1,000 frames",
        f"100,000 calls, {tenth.seconds:.1f} s",
        "at most 11x, 300 MB",
        f"{ratio:.1f}x, {whole.megabytes:.0f} MB",
        ratio <= 11 and whole.megabytes < 300,
    )
    run(frames := suite(1000, None), *INSTANT)
    parse = "import json, sys\nfor line in open(sys.argv[1]): json.loads(line)"
    loads, report = median_of(
        3,
        (sys.executable, "-c", parse, records_of(frames)),
        (GADFLY, "report", frames, records_of(frames), "--json"),
    )
    ratio = report.seconds / loads.seconds
    yield Row(
        "`report --json` on 1,000,000 records",
        f"`json.loads` on each line, {loads.seconds:.1f} s",
        "at most 1.2x, 250 MB",
        f"{ratio:.2f}x, {report.megabytes:.0f} MB",
        ratio <= 1.2 and report.megabytes < 250,
    )


def skipping(folder: Path) -> Iterator[Row]:
    frames = written(folder / "frames", [every_trial(10_000)])
    whole, skipped = run(frames, *INSTANT), run(frames, *INSTANT, "--settle", "--stop-unresolved")
    ratio, category = skipped.seconds / whole.seconds, skipped.result["frames"][0]["category"]
    work = "`--settle --stop-unresolved`, 10,000 inputs"
    beside, met = f"without them, {whole.seconds:.0f} s", ratio <= 1 and category == "carried"
    yield Row(work, beside, "at most 1x", f"{ratio:.2f}x, {category}", met)


GROUPS = (call_rate, slots, four_services, sharing, two_workers, start_up, million, skipping)


def main() -> None:
    groups = chosen(GROUPS)
    print("| Work | Beside | Target | Measured | Met |\n|---|---|---|---|---|")
    for group in groups:
        with tempfile.TemporaryDirectory() as folder:
            for *cells, met in group(Path(folder)):
                print("|", " | ".join([*cells, "yes" if met else "no"]), "|", flush=True)


if __name__ == "__main__":
    main()
