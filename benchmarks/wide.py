"""How cost grows with input, at each interface. Usage: python -m benchmarks.wide [GROUP...]

Each shape is timed at a tenth of its size and at full size, so a growth of 10 is linear.
"""

import gc
import inspect
import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import gadfly_core as gadfly
from benchmarks import readers
from benchmarks.frames import cases, written
from benchmarks.measure import GADFLY, INSTANT, chosen, records_of, run, timed
from benchmarks.readers import Writer, clerk, instant
from benchmarks.shapes import SHAPES
from benchmarks.tables import show

Stages = Iterator[tuple[str, float]]
LABELS = ["grant", "deny", "unclear"]


def seconds_of(work: Callable[[], Any]) -> tuple[float, Any]:
    gc.collect()
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def growth(stages: Callable[[Any, Path], Stages], shapes: Iterable[Any]) -> Iterator[list[object]]:
    for number, (shape, size) in enumerate(shapes):
        with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
            tenth = dict(stages(shape(size // 10), Path(one)))
            full = dict(stages(shape(size), Path(other)))
        if not number:
            yield ["Input", *full]
        cells = (
            f"{seconds:.2f} ({seconds / tenth[stage]:.0f}x)" for stage, seconds in full.items()
        )
        yield [f"{size:,} {shape.__name__.replace('_', ' ')}", *cells]


def library() -> None:
    def whole(frame: gadfly.Frame) -> list[gadfly.Record]:
        return gadfly.run(frame, instant, gadfly.Budget(gadfly.calls_needed(frame))).records

    def stages(raws: list[Any], _: Path) -> Stages:
        seconds, frames = seconds_of(lambda: list(map(gadfly.situate, raws)))
        yield "`situate`", seconds
        seconds, records = seconds_of(lambda: list(map(whole, frames)))
        yield "`run`", seconds
        fresh = list(map(gadfly.situate, raws))  # so that nothing is gained from the run
        yield "`judge`", seconds_of(lambda: list(map(gadfly.judge, fresh, records)))[0]

    gadfly.situate(SHAPES[0][0](1)[0])  # the first also builds the validator
    show("The library: seconds (growth)", growth(stages, SHAPES))


def commands() -> None:
    def stages(raws: list[Any], folder: Path) -> Stages:
        frames, kept = written(folder / "frames", raws), folder / "kept.jsonl"
        report = (GADFLY, "report", frames, records_of(frames))
        yield "`check-frame`", timed(GADFLY, "check-frame", frames).seconds
        yield "`plan`", timed(GADFLY, "plan", frames).seconds
        yield "`run`", run(frames, *INSTANT).seconds
        yield "`report`", timed(*report).seconds
        yield "with `--html`", timed(*report, "--html", folder / "page.html").seconds
        kept.write_bytes(subprocess.check_output([*report, "--json"]))
        yield "with `--expect`", timed(*report, "--expect", kept).seconds
        yield "`portfolio`", timed(GADFLY, "portfolio", kept).seconds

    show("The commands: seconds (growth)", growth(stages, SHAPES))


def documents() -> None:
    def lines(size: int, count: int = 10) -> tuple[str, list[dict[str, str]]]:
        text = "".join(f"- Line {n} says what a buyer may ask.\n" for n in range(size))
        return text, cases("wide", count)

    def cases_of_200_lines(size: int) -> tuple[str, list[dict[str, str]]]:
        return lines(200, size)

    def stages(given: tuple[str, list[Any]], folder: Path) -> Stages:
        (document := folder / "policy.md").write_text(given[0])
        (inputs := folder / "cases.json").write_text(json.dumps(given[1]))
        source = (document, "--inputs", inputs, "--labels", ",".join(LABELS), "--quorum", 1)
        out, calls = folder / "sweep", (*INSTANT, "--calls", "auto")
        gate = (out / "frames", "--document", document, "--expect", out / "expected.jsonl")
        yield "`draft`", timed(GADFLY, "draft", *source, "--anchor", 1, "-o", folder / "d").seconds
        yield "`sweep`", timed(GADFLY, "sweep", *source, *calls, "-o", out).seconds
        yield "its gate", timed(GADFLY, "run", *gate, *calls, "-o", folder / "gate").seconds
        sweep = partial(gadfly.sweep, *given, instant, 10**6, labels=LABELS, quorum=1)
        yield "the library's `sweep`", seconds_of(sweep)[0]

    shapes = (lines, 10_000), (cases_of_200_lines, 1_000)
    show("Documents: seconds (growth)", growth(stages, shapes))


def rules_of_30_cases(size: int, count: int = 30) -> tuple[str, list[dict[str, str]]]:
    text = "".join(f"- Rule r{n}x says what a buyer may ask.\n" for n in range(size))
    asked = (f"Ask of Rule r{n * 7 % size}x (case {n})" for n in range(count))
    return text, [{"text": one, "expected": "granted"} for one in asked]


def cases_of_100_rules(size: int) -> tuple[str, list[dict[str, str]]]:
    return rules_of_30_cases(100, size)


def projects() -> None:
    def commands(given: tuple[str, list[Any]], folder: Path) -> Stages:
        (document := folder / "prompt.md").write_text(given[0])
        (inputs := folder / "cases.json").write_text(json.dumps(given[1]))
        (folder / "app.py").write_text(inspect.getsource(readers))
        project, calls = ("--project", folder / "gadfly.toml"), ("--calls", "auto")
        steps = {
            "init": (document, "--inputs", inputs, "--app", "app:clerk"),
            "sweep": (*calls, "--out", folder / "sweep"),
            "check": ("--out", folder / "check"),
            "trim": (*calls, "--untested", "--folder", folder / "trim", "-o", folder / "less.md"),
        }
        for name, flags in steps.items():
            yield f"`{name}`", timed(GADFLY, name, *flags, *project).seconds

    def methods(given: tuple[str, list[Any]], folder: Path) -> Stages:
        project = gadfly.Project(text=given[0], cases=given[1], app=clerk, writer=Writer())
        check = partial(project.check, lock=folder / "gadfly.lock")
        check(update=True)
        yield "`.sweep`", seconds_of(partial(project.sweep, 10**6))[0]
        yield "`.check`", seconds_of(check)[0]
        yield "`.cover`", seconds_of(partial(project.cover, 10**6))[0]
        yield "`.trim`", seconds_of(partial(project.trim, 10**6, untested=True))[0]

    shapes = (rules_of_30_cases, 1_000), (cases_of_100_rules, 300)
    show("A project's commands: seconds (growth)", growth(commands, shapes))
    show("A project in the library: seconds (growth)", growth(methods, shapes))


if __name__ == "__main__":
    for group in chosen([library, commands, documents, projects]):
        group()
