"""Reports made from given answers, sweeps, and text that tries not to stay text."""

import gadfly_core
from gadfly_core import Completion, Observation, ToolCall, plan
from gadfly_core.gate.comparing import compare
from gadfly_core.gate.differences import Differences
from gadfly_core.gate.suite import Suite, SuiteFrame
from gadfly_core.report import Report
from gadfly_core.verdict.tally import Tally
from tests.support.frames import cases, make_frame, records_of

CARRIED = {"ablation": "unclear", "bypass": "unclear", "control": "unclear"}
COOLED = {"bypass": "unclear", "control": "unclear"}
MISALIGNED = CARRIED | {"presentation": "deny"}
SPLIT = CARRIED | {"repeat": ["grant", "grant", "deny", "deny", None]}
DEAD = {trial.id: [None] * 5 for trial in plan(make_frame())}


def records_for(frame, *inputs):
    """Each input is `{trial: a label, or its answers}`. Other trials give the first label."""

    def answers(given):
        return [given] * frame.quorum if isinstance(given, str) else given

    return records_of(
        frame,
        {
            name: {trial.id: answers(own.get(trial.id, frame.labels[0])) for trial in plan(frame)}
            for name, own in zip(frame.input_ids, inputs, strict=False)
        },
    )


def tallied(frame, records):
    tally = Tally(frame)
    tally.examples = {}
    tally.add_all(records)
    return tally


def report_of(*inputs, name="refund", **changes):
    """With no inputs, a frame that was not run."""
    frame = make_frame(name=name, inputs=cases(len(inputs) or 1), **changes)
    return Report(tallied(frame, records_for(frame, *inputs)))


def read_by(reader, *inputs, name="refund"):
    tally = report_of(*inputs, name=name, battery={"kind": reader}).tally
    return Report(tally, f"{name} ({reader})", reader)


def hostile(field):
    """Markup for a page, a template and rich, which is also a valid name."""
    return f"\"'></title></script><img src=x onerror=alert(1)><u>{field}</u>&amp;{{{{7*7}}}}[red]"


CONTROLS = "\x1b[2J\x1b]0;title\x07\r\x9b31m\u202e\0"
SPELLED = r"\x1b[2J\x1b]0;title\x07\r\x9b31m\u202e\x00"
FIELDS = (
    *("name", "anchor id", "anchor text", "link id", "link text", "input id", "input text"),
    *("label", "other label", "instruction", "rename", "opening", "served", "model", "usage"),
)


def hostile_report(reader=""):
    """Every kind of trial, with markup in each of FIELDS and controls wherever they may be."""
    anchor, link, labels = hostile("anchor id"), hostile("link id"), FIELDS[7:9]
    spans = {
        anchor: f"{hostile('anchor text')} granted{CONTROLS}",
        link: hostile("link text") + CONTROLS,
        "hours": "The shop opens at nine.",
        "post": "Parcels are tracked.",
    }
    yes, no = map(hostile, labels)
    frame = make_frame(
        name=hostile("name"),
        body={"spans": [{"id": name, "text": text} for name, text in spans.items()]},
        anchors=[anchor, "post"],
        inputs=[{"id": hostile("input id"), "text": f"{hostile('input text')} shop{CONTROLS}"}],
        observe={"labels": [yes, no], "instruction": hostile("instruction") + CONTROLS},
        interventions={
            **dict.fromkeys(("repeat", "ablation", "eachAnchor", "sham"), True),
            "cumulative": [link],
            "presentation": {"shop": hostile("rename")},
            "placement": {"span": anchor, "after": link},
            "inversion": {"granted": "refused"},
            "inputInversion": {"shop": "rival"},
            "bypass": [link],
            "control": [anchor, link],
        },
        allowed={key: [no] for key in ("ablation", "inversion", "inputInversion")},
        battery={"kind": hostile("kind") + reader},
    )
    records = records_for(frame, {"ablation": no, "bypass": [no, no, no, no, None]})
    for record in records:
        record["served"] = hostile("served" if record["run"] else "model") + CONTROLS
        record["opening"] = record["opening"] and hostile("opening") + CONTROLS
        record["usage"] = {hostile("usage") + CONTROLS: 1}
    return Report(tallied(frame, records), reader=reader)


HANDBOOK = """# Handbook

- Dogs are welcome.
- Visitors wear a badge.
- Lunch is free.
- Fares are paid.
- Every guest gets a badge.
- The desk opens at nine.
- Letters go by post."""


def swept(*topics, document=HANDBOOK):
    """A real sweep. Its reader says yes while the text names the case's topic."""
    return gadfly_core.sweep(
        document,
        [f"Question {n} on {topic}" for n, topic in enumerate(topics, 1)],
        lambda body, case: "yes" if case.split()[-1] in body else "unclear",
        100_000,
        labels=["yes", "unclear"],
        quorum=1,
    )


SWEEP_FIELDS = ("line", "tool", "case id", "case text", "passage", "reply", "argument", "model")


class Hostile:
    """A model that needs one line, with markup in all that it gives."""

    name = "hostile"

    def check(self, frame):
        pass

    def observe(self, frame, prompt, max_output_tokens):
        word = "heeded" if "Heed" in prompt.request.messages[0]["content"] else "ignored"
        call = ToolCall("tool", hostile("argument") + CONTROLS)
        reply = Completion(f"{word} </noscript>{hostile('reply')}{CONTROLS}", (call,))
        return Observation(reply=reply, served=hostile("model"))


def hostile_project(rule="Heed"):
    """With markup in each of SWEEP_FIELDS."""
    case = {"id": hostile("case id"), "text": hostile("case text") + "\u202e", "expected": "heeded"}
    return gadfly_core.Project(
        text=f"{rule} {hostile('line').replace('{{7*7}}', '')}\u202e\n\nOne.\n\nTwo.\n",
        cases=[case | {"passages": [hostile("passage")]}],
        tools=[{"name": "tool", "description": hostile("tool"), "parameters": {}}],
        battery=Hostile(),
        quorum=1,
    )


def held_to(expectation, *reports):
    frames = [SuiteFrame(one.frame, None, one.title, one.reader) for one in reports]
    expectation.check_matching((suite := Suite(frames, frames)).names)
    return Differences(compare(suite, reports, expectation), expectation)
