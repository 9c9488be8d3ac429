"""How large reports grow, and how soon the page opens: python -m benchmarks.pages"""

import random
import tempfile
import time
from pathlib import Path

from coordinator.render.page import run_page
from coordinator.render.text import report_text
from gadfly_core.records import Line
from gadfly_core.report import Report
from gadfly_core.verdict.tally import Tally
from tests.support import browser
from tests.support.frames import SPANS, cases, make_frame

RUNS = [  # frames, inputs in each, the share of answers that are wrong
    (100, 3, 0.05),
    (1_000, 3, 0.05),
    (1, 1_000, 0.05),
    (1, 10_000, 0.0),
    (1, 10_000, 0.05),
]
FILLER = {f"rule-{n}": f"Rule {n}: orders of kind {n} go to desk {n % 7}." for n in range(195)}
BODY = {"spans": [{"id": name, "text": text} for name, text in (SPANS | FILLER).items()]}
AFTER_PAINT = "requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now())))"
FILTER = """const [done] = arguments, start = performance.now(), box = document.forms[0].words;
box.value = "buyer 2"; box.dispatchEvent(new Event("input", {bubbles: true}));
requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));"""


def judged(number: int, inputs: int, noise: float) -> Report:
    tally = Tally(make_frame(name=f"refund-{number}", body=BODY, inputs=cases(inputs)))
    chance = random.Random(number)
    for case in range(inputs):
        rests = chance.random() < 0.3
        for at, trial in enumerate(tally.trials):
            moves = trial.kind in ("bypass", "control") or (rests and trial.kind == "ablation")
            for run in range(tally.frame.quorum):
                label = "deny" if chance.random() < noise else "unclear" if moves else "grant"
                tally.put(case, at, Line("", "", "", run, "", "", "", label, None, "", {}))
    report = Report(tally)
    assert report.findings  # judged now, so that only the rendering is timed
    return report


def main() -> None:
    print("| Frames | Inputs each | Noise | Text, s | Page, s | MB | Opens, s | Filters, s |")
    print("|---|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, browser.start() as chromium:
        for frames, inputs, noise in RUNS:
            reports = [judged(number, inputs, noise) for number in range(frames)]
            start = time.perf_counter()
            report_text(reports, colour=True, width=100)
            text_done = time.perf_counter()
            page = run_page(reports).encode()
            page_done = time.perf_counter()
            path = Path(folder, f"{frames}-{inputs}-{noise}.html")
            path.write_bytes(page)
            browser.visit(chromium, path)
            opens, filters = map(chromium.execute_async_script, (AFTER_PAINT, FILTER))
            figures = [text_done - start, page_done - text_done, len(page) / 1e6]
            row = " | ".join(f"{one:.2f}" for one in [*figures, opens / 1e3, filters / 1e3])
            print(f"| {frames:,} | {inputs:,} | {noise:.0%} | {row} |")


if __name__ == "__main__":
    main()
