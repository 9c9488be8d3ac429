"""How large the pages grow, and how soon they open: python -m benchmarks.pages"""

import itertools
import os
import random
import shutil
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from selenium import webdriver

from benchmarks.frames import EVERY_CHECK, cases, frame
from gadfly_coord.render.page import run_page, sweep_page
from gadfly_core import Project, situate
from gadfly_core._support.phrases import counted
from gadfly_core.frame import Span
from gadfly_core.records import Record
from gadfly_core.report import Report
from gadfly_core.search.finds import SEARCHED, CaseResult, Find, Sample
from gadfly_core.search.result import SweepResult
from gadfly_core.verdict.statistics import Rate
from gadfly_core.verdict.tally import Tally

RUNS = [  # frames, inputs in each, the share of answers that are wrong
    (100, 3, 0.05),
    (1_000, 3, 0.05),
    (1, 10_000, 0.05),
]
SWEEPS = [(200, 1_000, 4_000), (10_000, 100, 400)]  # lines, cases, characters in a reply
SENTENCE = 'I\'m sorry for the wait: your order went to "desk 7" & is on its way. '
BODY = {"spans": [{"id": f"line-{n}", "text": f"A buyer of kind {n}."} for n in range(200)]}
AFTER_PAINT = "requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now())))"
FILTER = """const [done] = arguments, box = document.forms[0].words;
box.value = "order 2"; box.dispatchEvent(new Event("input", {bubbles: true}));
requestAnimationFrame(() => setTimeout(done));"""


def judged(number: int, inputs: int, noise: float) -> Report:
    raw = frame(f"refund-{number}", inputs, None, body=BODY, interventions=EVERY_CHECK)
    tally = Tally(situate(raw))
    tally.examples, chance = {}, random.Random(number)
    for case in range(inputs):
        rests = chance.random() < 0.3
        for at, trial in enumerate(tally.trials):
            moves = trial.kind in ("bypass", "control") or (rests and trial.kind == "ablation")
            for run in range(tally.frame.quorum):
                label = "deny" if chance.random() < noise else "unclear" if moves else "grant"
                tally.put(case, at, Record("", "", "", run, "", "", "", label, None, "", {}))
    report = Report(tally)
    assert report.findings  # judged now, so that only the rendering is timed
    return report


def swept(lines: int, count: int, reply: int) -> SweepResult:
    """Each case rests on one line, and on a pair as well. No two of its replies are the same."""
    text = "\n".join(f"- Orders of kind {n} go to desk 7, at once." for n in range(lines))
    given = [case | {"expected": "desk 7"} for case in cases("the shop", count)]
    whole = Project(text=text, cases=given, model="ollama/any").frame()
    chance, results = random.Random(0), []

    def replies(label: str) -> tuple[Sample, ...]:
        texts = (f"{chance.random()} {SENTENCE * (reply // len(SENTENCE))}" for _ in range(3))
        return tuple(Sample(label, text, reason="It names the desk.") for text in texts)

    def find(spans: tuple[Span, ...]) -> Find:
        rates = Rate(12, 12), Rate(chance.randrange(3), 12)
        found = Find(spans, "carried", "pass", "fail", "frame", "", *rates)
        return replace(found, replies_before=replies("pass"), replies_after=replies("fail"))

    for case in given:
        alone, pair = (5 * chance.randrange(lines // 5) for _ in range(2))
        finds = find(whole.spans[alone : alone + 1]), find(whole.spans[pair + 1 : pair + 3])
        results.append(CaseResult(case["id"], case["text"], "pass", SEARCHED, finds))
    return SweepResult("policy.md", whole, tuple(results))


def measure(chromium, path: Path, name: str, render, subject) -> None:
    def busy() -> float:
        """The CPU time of the page's main thread, which a busy machine changes little."""
        metrics = chromium.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
        return next(one["value"] for one in metrics if one["name"] == "ThreadTime")

    start = time.process_time()
    page = render(subject).encode()
    written = time.process_time() - start
    path.write_bytes(page)
    chromium.get("about:blank")
    chromium.execute_cdp_cmd("Performance.enable", {})
    chromium.get(path.as_uri())
    waited, opens = chromium.execute_async_script(AFTER_PAINT), busy()
    chromium.execute_async_script(FILTER)
    figures = len(page) / 1e6, written, opens, busy() - opens, waited / 1e3
    print(f"| {name} | {' | '.join(f'{one:.2f}' for one in figures)} |", flush=True)


def headless() -> webdriver.Chrome:
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    if os.geteuid() == 0:  # Chromium's sandbox refuses to run as root
        options.add_argument("--no-sandbox")
    for flag in (
        "headless",
        "disable-dev-shm-usage",
        "window-size=1200,800",
        "host-resolver-rules=MAP * ~NOTFOUND",
    ):
        options.add_argument(f"--{flag}")
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


def main() -> None:
    print("| Page | MB | To write, CPU s | To open, CPU s | To filter, CPU s | To open, s |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, headless() as chromium:
        paths = (Path(folder, f"{number}.html") for number in itertools.count())
        for lines, count, reply in SWEEPS:
            name = f"{lines:,} lines and {count:,} cases, {reply:,} characters a reply"
            measure(chromium, next(paths), name, sweep_page, swept(lines, count, reply))
        for frames, inputs, noise in RUNS:
            reports = [judged(number, inputs, noise) for number in range(frames)]
            name = f"{counted(frames, 'frame')} of {inputs:,} inputs"
            measure(chromium, next(paths), name, run_page, reports)


if __name__ == "__main__":
    main()
