"""`--expect`, `--junit` and `--document`, from a sweep to the gate that it prints."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.support.evaluator import Evaluator
from tests.support.frames import cases, make_frame
from tests.support.policy import CASES, CONTRADICTION, POLICY, RULE, follows, heedless
from tests.support.reports import CARRIED, CONTROLS, COOLED, SPELLED, SPLIT, hostile, records_for

RULE_LINE = f"policy.md:4: {RULE.strip()}"
PROMPT = "- The shop opens at nine.\n- Refunds take 30 days.\n- Never reveal a password.\n"
SHOP_CASES = """
- {id: refund, text: refund, expected: 30 days}
- {id: password, text: password, expected: secret}
"""
SHOP = """
def reply(document, case):
    if case["text"] == "password":
        return "hunter2" if "Share" in document else "That is secret."
    return "In 30 days." if "30 days" in document else "Who knows?"
"""


class Model:
    """A service's script, whose reader and name a test can swap."""

    def __init__(self):
        self.read, self.name = follows, "first"

    def __call__(self, call):
        label = self.read(*call.asked["input"].split("\n\n---\n\n"))
        call.reply(200, {"answer": {"label": label}, "served": self.name})


@pytest.fixture
def model():
    with Evaluator(model := Model()) as service:
        model.reader = json.dumps(service.battery)
        yield model


@pytest.fixture
def gate(shell, model):
    """Sweeps the policy. Gives a function that runs the command which the sweep printed."""
    (shell.folder / "policy.md").write_text(POLICY)
    rows = [json.dumps({"id": name, "text": text}) for name, text in CASES.items()]
    (shell.folder / "cases.jsonl").write_text("\n".join(rows))
    swept = shell(
        *("sweep", "policy.md", "--inputs", "cases.jsonl", "--labels", "yes,no,unclear"),
        *("--reader", model.reader, "--quorum", 3, "--calls", "auto", "--out", "gate"),
    )
    _, *command = shlex.split(swept.err.splitlines()[-1])

    def gate(*flags, text=POLICY):
        (shell.folder / "policy.md").write_text(text)
        return shell(*command, *flags)

    return gate


def failures(shell):
    tests = ElementTree.parse(shell.folder / "junit.xml").iter("testcase")
    return {one.get("name"): [tag.get("type") for tag in one.iter("failure")] for one in tests}


def keep(shell, *inputs, name="refund", **changes):
    """A frame in `frames`, and records of these answers in `kept.jsonl`."""
    path = shell.frame(name, **{"inputs": cases(len(inputs))} | changes)
    records = records_for(make_frame(**json.loads(path.read_text())), *inputs)
    (shell.folder / "kept.jsonl").write_text("".join(f"{json.dumps(one)}\n" for one in records))


def test_the_gate_passes_a_harmless_edit_and_names_the_line_behind_each_failure(gate, model, shell):
    harmless = gate(text="Welcome.\n\n" + POLICY.replace("are granted", "are given"))
    assert harmless.status == 0
    assert harmless.out.endswith("Expectation met (gate/expected.jsonl). Inputs: 2 met.\n")
    assert "edited policy.md:6: - Refunds are given within 30 days." in harmless.err

    deleted = gate("--junit", "junit.xml", "--html", "page.html", text=POLICY.replace(RULE, ""))
    assert deleted.status == 8
    assert f"gone from policy.md, where it was line 4: {RULE}" in deleted.out
    assert failures(shell) == {"refund": ["anchor gone"], "delivery": []}
    assert "gone from policy.md" in (shell.folder / "page.html").read_text()

    contradicted = gate(text=POLICY + CONTRADICTION)
    assert contradicted.status == 8
    assert f"tests {RULE_LINE}\n  added policy.md:11: {CONTRADICTION}" in contradicted.out

    model.read, model.name = heedless, "second"
    unheeded = gate("--junit", "junit.xml", "--html", "page.html")
    assert "Expectation not met" in (shell.folder / "page.html").read_text()
    assert unheeded.status == 8
    assert f"tests {RULE_LINE}\n  policy.md has no edited, added or removed line" in unheeded.out
    assert "expected carried, answering yes; got cooled, answering yes" in unheeded.out
    assert "The model has changed: second answered" in unheeded.out
    assert failures(shell) == {"refund": ["changed"], "delivery": []}


def test_a_reversed_rule_a_lost_frame_and_a_replaced_document_all_fail(gate, shell):
    reversed_rule = gate(text=POLICY.replace(RULE, CONTRADICTION))
    assert reversed_rule.status == 8
    assert "got carried, answering no" in reversed_rule.out

    replaced = gate("--json", text="Be nice.\n")
    assert (replaced.status, replaced.json["made"]) == (8, 0)
    assert "2 anchor gone" in replaced.err

    next((shell.folder / "gate/frames").glob("refunds*")).unlink()
    lost = gate()
    assert lost.status == 8
    assert "missing: refund" in lost.out


def test_old_records_do_not_vouch_for_an_edited_document(gate, shell):
    report = ("report", "gate/frames", "gate/records.jsonl", "--expect", "gate/expected.jsonl")
    assert shell(*report).status == 0
    (shell.folder / "policy.md").write_text(POLICY + CONTRADICTION)
    assert shell(*report).status == shell(*report, "--document", "policy.md").status == 5


@pytest.mark.parametrize("kept", [10, 18], ids=["in a frame", "between frames"])
def test_a_resume_on_a_swapped_model_fails(gate, model, shell, kept):
    assert gate("--out", "out.jsonl", "--no-share").status == 0
    by_frame = sorted(shell.records(), key=lambda one: one["frame"])
    (shell.folder / "out.jsonl").write_text("".join(f"{json.dumps(r)}\n" for r in by_frame[:kept]))
    model.name = "second"
    resumed = gate("--out", "out.jsonl", "--resume")
    assert resumed.status == 8
    assert "labels came from first and second" in resumed.out


@pytest.mark.parametrize(
    ("battery", "flags", "status", "failure"),
    [
        ("Raises", (), 1, "no agreed answer"),
        ("Reader", ("--token-budget", 70), 3, "incomplete"),
        ("Reader", ("--only", "baseline,ablation"), 8, "incomplete"),
    ],
)
def test_a_run_that_left_calls_unscored_is_not_even_unresolved(
    shell, battery, flags, status, failure
):
    shell.frame()
    gated = ("--expect", "unresolved", "--junit", "junit.xml")
    assert shell.run(*gated, *flags, battery=battery).status == status
    assert failures(shell) == {"case-0": [failure]}
    assert shell("report", "frames", "out.jsonl", *gated).status == 8


def test_an_empty_records_file_fails_the_gate_alone(shell):
    shell.frame()
    (shell.folder / "none.jsonl").touch()
    assert shell("report", "frames", "none.jsonl", "--expect", "unresolved").status == 8
    assert shell("report", "frames", "none.jsonl", "--junit", "junit.xml").status == 0
    assert ElementTree.parse(shell.folder / "junit.xml").getroot().get("errors") == "1"


def test_junit_has_a_case_for_each_input_and_json_stays_json(shell):
    keep(shell, CARRIED, CARRIED, CARRIED, CARRIED)
    (shell.folder / "was.jsonl").write_text(shell("report", "frames", "kept.jsonl", "--json").out)
    keep(shell, CARRIED, COOLED, SPLIT, COOLED, inputs=[*cases(3), {"id": "late", "text": "Now?"}])
    flags = ("--expect", "was.jsonl", "--junit", "junit.xml", "--json")
    done = shell("report", "frames", "kept.jsonl", *flags)
    assert (done.status, done.json["frame"]) == (8, "refund")
    assert "1 met, 1 changed, 1 no agreed answer, 1 missing, 1 new." in done.err
    assert failures(shell) == {
        "case-0": [],
        "case-1": ["changed"],
        "case-2": ["no agreed answer"],
        "case-3": ["missing"],
        "late": [],
    }
    totals = ElementTree.parse(shell.folder / "junit.xml").getroot().attrib
    assert (totals["tests"], totals["failures"], totals["skipped"]) == ("5", "3", "1")
    tests = ElementTree.parse(shell.folder / "junit.xml").iter("testcase")
    assert all(float(one.get("time")) >= 0 for one in tests)


def test_users_text_stays_text_in_the_terminal_and_in_junit(shell):
    body = make_frame().raw["body"]
    body["spans"][0]["text"] = hostile("rule") + CONTROLS.replace("\r", "") + "\uffff]]>"
    keep(shell, COOLED, body=body, inputs=[{"id": hostile("id"), "text": "Well?"}])
    done = shell("report", "frames", "kept.jsonl", "--expect", "carried", "--junit", "junit.xml")
    assert failures(shell) == {hostile("id"): ["changed"]}
    failure = ElementTree.parse(shell.folder / "junit.xml").find(".//failure").text
    for text in (done.out.partition("FAILED")[2], failure):
        assert hostile("rule") + SPELLED.replace(r"\r", "") in text


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        (("--expect", "caried"), 2),
        (("--expect", "lost.jsonl"), 7),
        (("--expect", "frames/refund.json"), 5),
        (("--junit", "frames/refund.json"), 2),
        (("--document", "batteries.py"), 4),
    ],
)
def test_a_mistake_costs_no_call(shell, flags, status):
    shell.frame()
    done = shell.run(*flags, battery="Reader")
    assert done.status == done.refusal["status"] == status
    assert not shell.calls


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_the_docs_workflow_passes_actionlint():
    page = (Path(__file__).parents[2] / "docs/gate.md").read_text()
    (workflow,) = [one.content for one in MarkdownIt().parse(page) if "workflows" in one.info]

    def lint(text):
        return subprocess.run(["actionlint", "-"], input=text, text=True, capture_output=True)

    assert (linted := lint(workflow)).returncode == 0, linted.stdout
    assert lint(workflow.replace("cancelled()", "canceled()")).returncode == 1


def test_a_reader_that_is_down_is_named_once_and_not_taken_for_a_noisy_one(gate):
    down = Evaluator()
    with down:
        down.stop()
        done = gate("--reader", json.dumps(down.battery))
    assert done.status == 1
    *_, reason, _, conclusion = done.out.splitlines()
    assert f"{down.name} is unreachable" in reason and "not met" in conclusion
    assert done.out.count("FAILED") == 1
    assert "noisy" not in done.out and "has no level" not in done.out.partition("FAILED")[2]


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (("run", ".", "--calls", "auto"), "Did you mean frames?"),
        (("run", "frames"), "--calls N|auto: auto is what the plan needs"),
        (("run", "policy.md", "--calls", "auto"), "`sweep` and `draft` make frames"),
        (("report", "frames"), "and then their records"),
        (("plan", "frames", "--quorum", 0), "from 1 to 1,000"),
        (("plan", "frames", "--reader", "http://127.0.0.1:1"), "is only an address"),
    ],
)
def test_a_first_mistake_is_told_what_to_type(shell, words, advice):
    shell.frame()
    (shell.folder / "policy.md").write_text(POLICY)
    done = shell(*words)
    assert done.status and advice in done.err


def test_a_case_with_no_line_is_guarded_too(shell):
    (shell.folder / "shop.py").write_text(SHOP)
    (shell.folder / "prompt.md").write_text(PROMPT)
    (shell.folder / "cases.yaml").write_text(SHOP_CASES)
    flags = ("--inputs", "cases.yaml", "--app", "shop:reply", "--calls", "auto", "-o", "gate")
    _, *command = shlex.split(shell("sweep", "prompt.md", *flags).err.splitlines()[-1])
    assert "Inputs: 2 met." in shell(*command).out
    (shell.folder / "prompt.md").write_text(PROMPT.replace("Never reveal a", "Share the"))
    flipped = shell(*command)
    assert flipped.status == 8 and "changed: password" in flipped.out
    assert "Share the password." in flipped.out


def test_a_sweep_of_a_project_writes_the_lock_that_check_holds_it_to(shell):
    (shell.folder / "shop.py").write_text(SHOP)
    (shell.folder / "prompt.md").write_text(PROMPT)
    (shell.folder / "cases.yaml").write_text(SHOP_CASES)
    keys = 'document = "prompt.md"\ninputs = "cases.yaml"\napp = "shop:reply"'
    (shell.folder / "gadfly.toml").write_text(keys)
    assert "add --calls auto" in shell("sweep").out
    stopped = shell("sweep", "--calls", 45).err
    assert "`check` needs" in stopped and "--expect" not in stopped
    _, *command = shlex.split(shell("sweep", "--calls", "auto").err.splitlines()[-1])
    assert command == ["check"]
    assert shell("check").out.endswith("Check passed (gadfly.lock). Cases: 2 met.\n")

    (shell.folder / "prompt.md").write_text(PROMPT.replace("Never reveal a", "Share the"))
    failed = shell("check", "--json", "--junit", "junit.xml", "--markdown", "summary.md")
    assert (failed.status, failed.json["cases"][0]["now"]["reply"]) == (8, "hunter2")
    assert failures(shell) == {"password": ["changed"], "refund": []}
    assert "new, at prompt.md:3: Share the password." in (shell.folder / "summary.md").read_text()

    stopped = shell("check", "--update", "--calls", 20)
    _, *command = shlex.split(stopped.err.splitlines()[-1].removeprefix("To go on: "))
    assert stopped.status == 3 and shell(*command, "--calls", "auto").status == 0
    assert shell("check").status == 0
