"""What users stored with 0.1 still opens, and programs that follow its docs still work.

`0.1/stored` was made by 0.1 itself, with `store.sh`. `0.1/docs` has the runnable blocks of its
docs, each once. Neither is ever edited: where the changelog gives an upgrade step, a test takes it.
"""

import json
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

import gadfly_core as gadfly
from gadfly_core import settings
from tests.support.blocks import run_blocks

RELEASE = Path(__file__).with_name("0.1")
STORED = RELEASE / "stored"
FRAMES = ["by-hand.json", "by-line", "by-sentence"]
CLERK = ["--battery", "clerks:Clerk", "--calls", "auto"]
SWEEP = ["sweep", "policy.md", "--inputs", "cases.csv", "--labels", "yes,no,unclear", *CLERK]
PLANTED = {"refund": [[5]], "delivery": [[7, 12]], "dogs": []}


@pytest.fixture
def user(shell):
    shutil.copytree(STORED, shell.folder, dirs_exist_ok=True)
    return shell


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def facts(report):
    """A report less its prose."""
    found = [(one["input"], one["category"], one["levels"]) for one in report["findings"]]
    return found, [report[key] for key in ("frame", "hash", "records", "planned", "usage")]


def confirmed(swept):
    return {
        case: [find["lines"] for find in one["rests_on"] if find["category"] == "carried"]
        for case, one in swept["inputs"].items()
    }


def test_frames_keep_their_hashes_and_plans():
    paths = [STORED / FRAMES[0], *(next((STORED / name).iterdir()) for name in FRAMES[1:])]
    for frame, then in zip(map(gadfly.load, paths), lines_of(STORED / "plans.jsonl"), strict=True):
        assert (frame.hash, gadfly.calls_needed(frame)) == (then["hash"], then["calls"])
        trials = [(one.id, one.kind, one.body_hash) for one in gadfly.plan(frame)]
        assert trials == [(one["id"], one["kind"], one["body"]) for one in then["trials"]]


@pytest.mark.parametrize(
    ("records", "report", "flags"),
    [
        ("records.jsonl", "report.jsonl", []),
        (
            "derived.jsonl",
            "derived-report.jsonl",
            ["--reader", '{"kind": "clerk", "desk": 2}', "--quorum", "2"],
        ),
    ],
    ids=["as written", "with another reader and quorum"],
)
def test_records_give_the_same_report_and_meet_it(user, records, report, flags):
    done = user("report", *FRAMES, records, *flags, "--expect", report, "--json")
    assert done.status == 0, done.err
    assert list(map(facts, done.lines)) == list(map(facts, lines_of(STORED / report)))


def test_records_of_an_edited_document_give_the_same_report(user):
    done = user("report", *FRAMES[1:], "edited.jsonl", "--document", "edited.md", "--json")
    assert done.status == 0, done.err
    assert list(map(facts, done.lines)) == list(
        map(facts, lines_of(STORED / "edited-report.jsonl"))
    )


def test_a_stopped_run_on_an_edited_document_makes_only_its_missing_calls(user):
    flags = "--document", "edited.md", "--reader", '{"kind": "clerk", "desk": 2}'
    done = user("run", "by-line", *CLERK, *flags, "--out", "edited-stopped.jsonl", "--resume")
    records = user.records("edited-stopped.jsonl")
    assert (done.status, len(user.calls), len(records)) == (0, 18 - 8, 18), done.err
    assert len({record["frame"] for record in records}) == 1


def test_a_report_is_counted(user):
    then = json.loads((STORED / "portfolio.json").read_text())
    assert user("portfolio", "report.jsonl", "--json").json["counts"] == then["counts"]


def test_settings_load():
    loaded = repr(settings.load(STORED / "config.toml"))
    assert all(word in loaded for word in ("LLAMA_API_KEY", "TYPESAFE_API_KEY", "0.05"))


def test_a_stopped_run_makes_only_its_missing_calls(user):
    flags = "--out", "stopped.jsonl", "--resume", "--config", "config.toml", "--json"
    done = user("run", "by-hand.json", *CLERK, *flags)
    assert (done.status, done.categories, len(user.calls)) == (0, ["carried"], 24 - 8), done.err
    assert user.records("stopped.jsonl")[:8] == lines_of(STORED / "stopped.jsonl")


@pytest.mark.parametrize(
    ("folder", "flags"),
    [
        ("stopped-searching", []),
        ("stopped-confirming", []),
        ("out-of-calls", ["--quorum", "1", "--grain", "sentence"]),
    ],
)
def test_a_sweep_goes_on_from_its_records(user, folder, flags):
    done = user(*SWEEP, *flags, "--out", folder, "--resume", "--json")
    assert (done.status, done.json["partial"]) == (0, False), done.err
    assert confirmed(done.json) == PLANTED
    for name in ("search.jsonl", "records.jsonl"):
        now = user.records(f"{folder}/{name}")
        assert [one for one in lines_of(STORED / folder / name) if one not in now] == []

    resumed = len(user.calls)
    assert user(*SWEEP, *flags, "--out", "afresh").status == 0
    assert resumed < len(user.calls) - resumed, "kept calls were made again"


def test_a_finished_sweep_makes_no_call_and_has_the_same_finds(user):
    then = json.loads((STORED / "finished.json").read_text())
    done = user(*SWEEP, "--out", "finished", "--resume", "--json")
    assert (done.status, done.json["made"], done.json["partial"]) == (0, 0, False), done.err
    assert confirmed(done.json) == confirmed(then) == PLANTED
    for name, case in then["inputs"].items():
        pairs = zip(case["rests_on"], done.json["inputs"][name]["rests_on"], strict=True)
        assert all((a["frame"], a["without"]) == (b["frame"], b["instead"]) for a, b in pairs)
    assert done.json["unused"].items() >= then["unused"].items()
    for path in (STORED / "finished").rglob("*.json*"):
        now = user.folder / path.relative_to(STORED)
        assert path.name == "expected.jsonl" or now.read_bytes() == path.read_bytes()
    assert user(*shlex.split(done.json["gate"])[1:]).status == 0


@pytest.mark.parametrize("more", ["a case", "--exhaustive", "its last check"])
def test_a_sweep_that_seems_finished_still_does_what_it_has_not(user, more):
    if more == "a case":
        with (user.folder / "cases.csv").open("a") as cases:
            cases.write("cats,May I bring my cat?\n")
    if more == "its last check":
        search = user.folder / "finished/search.jsonl"
        search.write_text("".join(search.read_text().splitlines(keepends=True)[:-2]))
    done = user(*SWEEP, *[more] * more.startswith("--"), "--out", "finished", "--resume", "--json")
    assert (done.status, bool(done.json["made"])) == (0, True), done.err
    assert confirmed(done.json).items() >= PLANTED.items()


def test_the_gate_that_a_sweep_printed_passes_until_its_rule_goes(user):
    _, *gate = shlex.split(json.loads((STORED / "finished.json").read_text())["gate"])
    policy = user.folder / "policy.md"
    policy.write_text(policy.read_text().replace("two pounds", "three pounds"))
    assert (done := user(*gate)).status == 0, done.out + done.err
    policy.write_text(policy.read_text().replace("- Refunds are granted within 30 days.\n", ""))
    assert user(*gate).status == 8


@pytest.mark.parametrize("name", FRAMES[1:])
def test_a_drafted_frame_follows_its_document(user, name):
    policy = user.folder / "policy.md"
    policy.write_text(policy.read_text().replace("at nine.", "at ten. Knock first."))
    flags = "--document", "policy.md", "--expect", "report.jsonl"
    expected = lines_of(STORED / "report.jsonl")[FRAMES.index(name)]
    (user.folder / "report.jsonl").write_text(json.dumps(expected))
    done = user("run", name, *CLERK, *flags)
    assert done.status == 0, done.out + done.err
    assert b"Knock first." in user.calls[0]


# By page: for each of its `sh` blocks, the verdicts and figures that it printed in 0.1.
PRINTED = {
    "readme": [["refund carried"], []],
    "batteries": [["keyword@1"]],
    "command-line": [["carried"], ["refund carried"], ["refund carried"]],
    "embedded": [['"observation": "yes"']],
    "examples": [["cooled", "coupled but misaligned", "carried"], ["grounded carried"]],
    "frames": [["The lamp and the vase are damaged items."]],
    "gate": [[], ["2 met"], ["exit 8"], [], ["carried", "cooled"], ["2 met"]],
    "library": [],
    "reliability": [["train-fares"]],
    "reports": [["refund carried"], ["refund carried"]],
    "sweep": [["carried"]],
    "tutorial": [["refund unresolved"], [], ["refund carried"], []],
}

# The changelog's upgrade steps: what to write in place of what.
UPGRADES = {" --agreement 0.95": ""}


def upgraded(page, folder):
    text = page.read_text()
    for old, new in UPGRADES.items():
        text = text.replace(old, new)
    (copy := folder / "page.md").write_text(text)
    return copy


def keep_one_case(examples):
    """The real model's calls are most of what these tests cost."""
    frame, cases = examples / "embedded/refund.json", examples / "sweep/cases.csv"
    raw = json.loads(frame.read_text())
    frame.write_text(json.dumps(raw | {"inputs": raw["inputs"][:1]}))
    header, _, train, *_ = cases.read_text().splitlines(keepends=True)
    cases.write_text(header + train)


@pytest.mark.parametrize("page", sorted(RELEASE.glob("docs/*.md")), ids=lambda page: page.stem)
def test_the_commands_and_code_of_its_docs_work(shell, page):
    shutil.copytree(RELEASE / "examples", shell.folder / "examples")
    if page.stem != "examples":
        keep_one_case(shell.folder / "examples")
    blocks = run_blocks(shell, upgraded(page, shell.folder))
    for printed, wanted in zip(blocks, PRINTED[page.stem], strict=True):
        words = " ".join(printed.replace('":"', '": "').split())
        assert all(one in words for one in wanted), printed
    if page.stem == "readme":
        frames = map(gadfly.load, (shell.folder / "handbook/frames").iterdir())
        anchors = {one.text for frame in frames for one in frame.spans if one.id in frame.anchors}
        assert any("Train fares are reimbursed." in text for text in anchors)


def test_its_pytest_example_passes():
    example = runpy.run_path(RELEASE / "examples/pytest/test_rag.py")
    example["test_the_answer_rests_on_the_second_passage"]()
