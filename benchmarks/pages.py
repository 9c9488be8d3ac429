"""How large the pages grow, and how soon they open: python -m benchmarks.pages"""

import itertools
import random
import shutil
import tempfile
import time
from pathlib import Path

from selenium import webdriver

from benchmarks.frames import EVERY_CHECK, cases, frame
from gadfly_coord.render.page import run_page, sweep_page
from gadfly_core import Project, situate
from gadfly_core._support.phrases import counted
from gadfly_core.records import RecordLine
from gadfly_core.report import Report
from gadfly_core.search.finds import SEARCHED, CaseResult, Find
from gadfly_core.search.result import SweepResult
from gadfly_core.verdict.tally import Tally

RUNS = [  # frames, inputs in each, the share of answers that are wrong
    (100, 3, 0.05),
    (1_000, 3, 0.05),
    (1, 1_000, 0.05),
    (1, 10_000, 0.0),
    (1, 10_000, 0.05),
]
SWEEPS = [(200, 10_000), (10_000, 1_000)]  # lines, cases
BODY = {"spans": [{"id": f"line-{n}", "text": f"Kind {n}: desk {n % 7}."} for n in range(200)]}
AFTER_PAINT = "requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now())))"
FILTER = """const [done] = arguments, start = performance.now(), box = document.forms[0].words;
box.value = "order 2"; box.dispatchEvent(new Event("input", {bubbles: true}));
requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));"""


def judged(number: int, inputs: int, noise: float) -> Report:
    raw = frame(f"refund-{number}", inputs, None, body=BODY, interventions=EVERY_CHECK)
    tally = Tally(situate(raw))
    chance = random.Random(number)
    for case in range(inputs):
        rests = chance.random() < 0.3
        for at, trial in enumerate(tally.trials):
            moves = trial.kind in ("bypass", "control") or (rests and trial.kind == "ablation")
            for run in range(tally.frame.quorum):
                label = "deny" if chance.random() < noise else "unclear" if moves else "grant"
                tally.put(case, at, RecordLine("", "", "", run, "", "", "", label, None, "", {}))
    report = Report(tally)
    assert report.findings  # judged now, so that only the rendering is timed
    return report


def swept(lines: int, count: int) -> SweepResult:
    """Each case rests on one line, and on a pair as well, out of a fifth of the document."""
    text = "\n".join(f"- Orders of kind {n} go to desk 7." for n in range(lines))
    whole = Project(text=text, cases=["An order."], labels=["grant", "unclear"]).frame()
    passages = whole.spans
    chance, results = random.Random(0), []
    for case in cases("the shop", count):
        alone, pair = (5 * chance.randrange(lines // 5) for _ in range(2))
        cuts = passages[alone : alone + 1], passages[pair + 1 : pair + 3]
        finds = tuple(Find(cut, "carried", "grant", "unclear") for cut in cuts)
        results.append(CaseResult(case["id"], case["text"], "grant", SEARCHED, finds))
    return SweepResult("policy.md", whole, tuple(results))


def measure(chromium, path: Path, name: str, render, subject) -> None:
    start = time.perf_counter()
    page = render(subject).encode()
    written = time.perf_counter() - start
    path.write_bytes(page)
    chromium.get(path.as_uri())
    opens, filters = map(chromium.execute_async_script, (AFTER_PAINT, FILTER))
    figures = written, len(page) / 1e6, opens / 1e3, filters / 1e3
    print(f"| {name} | {' | '.join(f'{one:.2f}' for one in figures)} |", flush=True)


def headless() -> webdriver.Chrome:
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in (
        "headless",
        "no-sandbox",
        "window-size=1200,800",
        "host-resolver-rules=MAP * ~NOTFOUND",
    ):
        options.add_argument(f"--{flag}")
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


def main() -> None:
    print("| Page | Written, s | MB | Opens, s | Filters, s |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, headless() as chromium:
        paths = (Path(folder, f"{number}.html") for number in itertools.count())
        for frames, inputs, noise in RUNS:
            reports = [judged(number, inputs, noise) for number in range(frames)]
            name = f"{counted(frames, 'frame')} of {inputs:,} inputs, {noise:.0%} noise"
            measure(chromium, next(paths), name, run_page, reports)
        for lines, count in SWEEPS:
            name = f"a sweep of {lines:,} lines and {count:,} cases"
            measure(chromium, next(paths), name, sweep_page, swept(lines, count))


if __name__ == "__main__":
    main()
