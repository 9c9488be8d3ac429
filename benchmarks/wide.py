"""How the library's cost grows with its input. Usage: python -m benchmarks.wide [GROUP...]

Times are CPU seconds. Each shape is run at a tenth of its size and at full size, so a growth
near 10 is linear.
"""

import gc
import io
import json
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from random import Random
from typing import Any

from benchmarks.frames import EVERY_CHECK, frame
from gadfly_core import Budget, calls_needed, judge, overall, plan, run, situate, unreachable
from gadfly_core.frame import loads
from gadfly_core.records import RecordsReader, as_line, encode_lines
from gadfly_core.report import Report
from gadfly_core.verdict.tally import Tally

Raw = dict[str, Any]
CHECKED = {"ablation": True, **EVERY_CHECK}
SKIPPING: dict[str, Any] = {"settle": True, "stop_unresolved": True}


def instant(body: str, case: str) -> str:
    start = body[:600]
    if "Line 0 " not in start or "Line 1 " not in start:
        return "unclear"
    return "deny" if "never" in start or "never" in case else "grant"


def noisy(share: float) -> Callable[[str, str], str]:
    random = Random(0).random
    return lambda body, case: "deny" if random() < share else instant(body, case)


def cpu(work: Callable[[], Any]) -> tuple[float, Any]:
    gc.collect()
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def checked(inputs: int = 5, /, **changes: Any) -> Raw:
    return frame("wide", inputs, None, **{"interventions": CHECKED} | changes)


def with_lines(raw: Raw, texts: list[str]) -> Raw:
    raw["body"]["spans"] += [{"id": f"more-{n}", "text": text} for n, text in enumerate(texts)]
    return raw


def spans(size: int) -> Raw:
    return with_lines(checked(), [f"Note {n} is for a buyer." for n in range(size)])


def body_bytes(size: int) -> Raw:
    return with_lines(checked(), ["A buyer and a shop. " * (size // 200)] * 10)


def inputs(size: int) -> Raw:
    return checked(size, standing={"quorum": 1, "agree": 1})


def shams(size: int) -> Raw:
    raw = checked(2, interventions=CHECKED | {"sham": {"draws": size}})
    return with_lines(raw, [f"Note {n:05} says what a buyer may ask." for n in range(2_000)])


def renames(size: int) -> Raw:
    words = {f"term{n:04}": f"word{n}" for n in range(size)}
    raw = checked(interventions=CHECKED | {"presentation": words})
    return with_lines(raw, [f"A {word} is no {word}s. " * 10 for word in words])


def quorum(size: int) -> Raw:
    return checked(standing={"quorum": size, "agree": size * 2 // 3})


SHAPES = (
    (spans, 10_000),
    (body_bytes, 1_000_000),
    (inputs, 100_000),
    (shams, 1_000),
    (renames, 1_000),
    (quorum, 1_000),
)


def stages(raw: Raw) -> Iterator[tuple[str, float]]:
    """Each stage gets a fresh frame, so that it gains nothing from the one before."""
    data = json.dumps(raw).encode()
    fresh = partial(loads, data, "wide")
    yield "parse", cpu(fresh)[0]
    one = fresh()
    yield "plan", cpu(lambda: [trial.body_hash for trial in plan(one)])[0]
    yield "unreachable", cpu(partial(unreachable, fresh()))[0]
    budget = Budget(calls_needed(one))
    yield "run, skipping", cpu(partial(run, fresh(), instant, budget, **SKIPPING))[0]
    seconds, result = cpu(partial(run, fresh(), instant, budget))
    yield "run", seconds
    one = fresh()
    yield "judge", cpu(lambda: overall(judge(one, result.records)))[0]


def growth() -> None:
    situate(checked())  # the first parse also builds the validator
    print("| Shape | Stage | A tenth | Full size | Growth |\n|---|---|---|---|---|")
    for shape, size in SHAPES:
        small = dict(stages(shape(size // 10)))
        for stage, seconds in stages(shape(size)):
            times = f"{small[stage]:.3f} | {seconds:.3f} | {seconds / small[stage]:.1f}"
            print(f"| {size:,} {shape.__name__} | {stage} | {times} |", flush=True)


def every_trial(count: int) -> Raw:
    labels = ["grant", "deny", "unclear", *(f"other-{n}" for n in range(7))]
    trials = CHECKED | {
        "eachAnchor": True,
        "cumulative": ["line-3"],
        "placement": {"span": "line-0", "after": "line-4"},
        "inversion": {"0 says": "0 never says"},
        "inputInversion": {"due": "never due"},
    }
    return checked(
        count,
        anchors=["line-0", "line-2"],
        observe={"labels": labels, "instruction": "Decide."},
        interventions=trials,
        allowed={"ablation": ["unclear"], "inversion": ["deny"], "inputInversion": ["deny"]},
        standing={"quorum": 5, "agree": 3},
    )


def skipping() -> None:
    def reader(body: str, case: str) -> str:
        return instant(body, case) if "Line 0 " in body and "Line 1 " in body else "unclear"

    print("| Inputs | Whole | Skipping | Ratio | Category |\n|---|---|---|---|---|")
    for count in 1_000, 10_000:
        one = situate(every_trial(count))
        whole = cpu(partial(run, one, reader, Budget(calls_needed(one))))[0]
        seconds, result = cpu(partial(run, one, reader, Budget(calls_needed(one)), **SKIPPING))
        category = overall(judge(one, result.records)).category
        print(f"| {count:,} | {whole:.2f} | {seconds:.2f} | {seconds / whole:.2f} | {category} |")


def reports(files: list[bytes], records: bytes) -> int:
    tallies = {one.hash: Tally(one) for one in (loads(data, "wide") for data in files)}
    for line in RecordsReader(io.BytesIO(records), "records"):
        tallies[line.frame].add(line)
    return sum(len(json.dumps(Report(tally).as_dict())) for tally in tallies.values())


def parse_only(records: bytes) -> None:
    for line in io.TextIOWrapper(io.BytesIO(records)):
        json.loads(line)


def reporting() -> None:
    print("| Records | Stray answers | `json.loads` | Report | Ratio |\n|---|---|---|---|---|")
    for share in 0, 0.1:
        reader = noisy(share)
        raws = [frame(f"frame-{n}", 25, None, interventions=CHECKED) for n in range(1_000)]
        results = (run(situate(raw), reader, Budget(1_000)) for raw in raws)
        parts = [encode_lines(list(map(as_line, result.records))) for result in results]
        for count in 100, 1_000:
            files, records = [json.dumps(raw).encode() for raw in raws], b"".join(parts[:count])
            base = cpu(partial(parse_only, records))[0]
            seconds = cpu(partial(reports, files[:count], records))[0]
            times = f"{base:.2f} | {seconds:.2f} | {seconds / base:.2f}"
            print(f"| {count * 1_000:,} | {share:.0%} | {times} |", flush=True)


def main(wanted: list[str]) -> None:
    groups = {group.__name__: group for group in (growth, skipping, reporting)}
    if unknown := set(wanted) - groups.keys():
        raise SystemExit(f"No group is named {unknown.pop()}. Use any of: {' '.join(groups)}")
    for name in wanted or groups:
        groups[name]()
        print()


if __name__ == "__main__":
    main(sys.argv[1:])
