"""A small frame to vary, a reader that carries it, and records made from given answers."""

import json

from gadfly_core import digest, plan, situate
from gadfly_core.interventions import prompt

SPANS = {
    "window": "Refunds are granted within 30 days.",
    "link": "Order 7 was placed 12 days ago.",
    "hours": "The shop opens at nine on weekdays.",
    "post": "Parcels are sent by tracked post.",
    "gifts": "Gift wrapping costs two pounds.",
}


def raw_frame(**changes):
    """Baseline, repeat, ablation, sham-1, presentation, bypass and control: 35 calls an input."""
    words = ("relation", "locus", "role", "grain", "purpose", "trajectory", "crossing", "promise")
    raw = {
        "name": "refund",
        **{key: f"the {key}" for key in words},
        "baseline": "the policy as it stands",
        "body": {"spans": [{"id": name, "text": text} for name, text in SPANS.items()]},
        "anchors": ["window"],
        "inputs": cases(1),
        "observe": {"labels": ["grant", "deny", "unclear"], "instruction": "Decide."},
        "interventions": {
            "repeat": True,
            "ablation": True,
            "sham": True,
            "presentation": {"shop": "store"},
            "bypass": ["link"],
            "control": ["window", "link"],
        },
        "allowed": {"ablation": ["deny", "unclear"]},
        "standing": {"quorum": 5, "agree": 4},
        "materialized": True,
        "battery": {"kind": "reader"},
    }
    return {key: value for key, value in (raw | changes).items() if value is not None}


def cases(count):
    return [{"id": f"case-{n}", "text": f"May buyer {n} have a refund?"} for n in range(count)]


def make_frame(**changes):
    return situate(raw_frame(**changes))


def write_frame(path, **changes):
    path.write_text(json.dumps(raw_frame(**changes)))
    return path


def carrying(body, case=""):
    """The label of a reader whose answer rests on the anchor and the link."""
    return "grant" if "30 days" in body and "12 days" in body else "unclear"


def records_of(frame, answers):
    """Records for `{input: {trial: [label, or None for an opening]}}`."""
    return [
        {
            "frame": frame.hash,
            "input": x["id"],
            "trial": trial.id,
            "run": run,
            "body": trial.body_hash,
            "prompt": digest(prompt(frame, trial, x)),
            "battery": frame.battery_kind,
            "observation": label,
            "opening": None if label else "no answer",
            "raw": "",
            "usage": {},
        }
        for x in frame.inputs
        for trial in plan(frame)
        for run, label in enumerate(answers.get(x["id"], {}).get(trial.id, []))
    ]


def app_changes(battery, *checks, grader=None, inputs=1):
    """For `make_frame`: baseline and ablation of an app as it is deployed, 6 calls an input."""
    return {
        "battery": battery,
        "app": {"grader": grader} if grader else {},
        "inputs": [case | {"case": {"assert": list(checks)}} for case in cases(inputs)],
        "observe": {"labels": ["pass", "fail"], "instruction": "As deployed."},
        "interventions": {"ablation": True},
        "allowed": {"ablation": ["fail"]},
        "standing": {"quorum": 3, "agree": 2},
    }
