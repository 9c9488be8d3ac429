"""The frames that the speed benchmarks run: 2 KB of text, in 40 lines."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

LINES = 40
FIVE_TRIALS = {"repeat": True, "ablation": True, "sham": True, "control": ["line-0", "line-1"]}
EVERY_CHECK = FIVE_TRIALS | {
    "sham": {"draws": 2},
    "presentation": {"buyer": "client"},
    "bypass": ["line-1"],
}


def frame(name: str, inputs: int, url: str | None, /, **changes: Any) -> dict[str, Any]:
    """25 calls an input, unless changed. Its inputs are its own, so it shares no call."""
    words = ("relation", "locus", "role", "grain", "purpose", "trajectory", "crossing", "promise")
    spans = [
        {"id": f"line-{n}", "text": f"Line {n} says what a buyer may always ask of a shop."}
        for n in range(LINES)
    ]
    return {
        "name": name,
        **dict.fromkeys((*words, "baseline"), "a benchmark"),
        "body": {"spans": spans},
        "anchors": ["line-0"],
        "inputs": cases(name, inputs),
        "observe": {"labels": ["grant", "deny", "unclear"], "instruction": "Decide."},
        "interventions": FIVE_TRIALS,
        "allowed": {"ablation": ["deny", "unclear"]},
        "standing": {"quorum": 5, "agree": 4},
        "materialized": True,
        "battery": {"kind": "local-json", "url": url} if url else {"kind": "reader"},
    } | changes


def every_trial(inputs: int) -> dict[str, Any]:
    labels = ["grant", "deny", "unclear", *(f"other-{n}" for n in range(7))]
    trials = EVERY_CHECK | {
        "eachAnchor": True,
        "cumulative": ["line-3"],
        "placement": {"span": "line-0", "after": "line-4"},
        "inversion": {"0 says": "0 never says"},
        "inputInversion": {"due": "never due"},
    }
    return frame(
        "every",
        inputs,
        None,
        anchors=["line-0", "line-2"],
        observe={"labels": labels, "instruction": "Decide."},
        interventions=trials,
        allowed={"ablation": ["unclear"], "inversion": ["deny"], "inputInversion": ["deny"]},
        standing={"quorum": 5, "agree": 3},
    )


def cases(name: str, count: int) -> list[dict[str, str]]:
    return [{"id": f"case-{n}", "text": f"Is order {n} of {name} due?"} for n in range(count)]


def written(folder: Path, frames: Iterable[dict[str, Any]]) -> Path:
    folder.mkdir()
    for number, one in enumerate(frames):
        (folder / f"{number:05}.json").write_text(json.dumps(one))
    return folder
