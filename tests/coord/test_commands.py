"""The commands that make no call, and how every command refuses."""

import json
import re
import resource
from pathlib import Path

import pytest

import gadfly_core
from gadfly_coord.cli import COMMANDS
from tests.support.conformance import FOLDER, expected_in, needs_cases
from tests.support.frames import SPANS, carrying, raw_frame


def write_records(shell, *frames, name="records.jsonl"):
    results = (
        gadfly_core.run(gadfly_core.load(one), carrying, gadfly_core.Budget(35)) for one in frames
    )
    lines = [json.dumps(record.as_dict()) + "\n" for one in results for record in one.records]
    (shell.folder / name).write_text("".join(lines))
    return lines


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_and_offers_json(shell, command):
    done = shell(command, "--help", program="gadfly")
    assert done.status == 0
    assert "Example:" in done.out and "--json" in done.out
    assert not re.search(r"<list|\[\[|x[<>]=|\[required|\[default", done.out)


def test_help_leads_with_what_is_used_every_day(shell):
    def listed(*command):
        return re.findall(r"^  ([\w-]+)(?: \S+)?  ", shell(*command, "--help").out, re.MULTILINE)

    assert listed()[: len(COMMANDS)] == list(COMMANDS)
    assert list(COMMANDS)[:5] == ["init", "sweep", "check", "cover", "trim"]
    assert listed("check")[:4] == ["DOCUMENT", "--calls", "--spend", "--update"]


@pytest.mark.parametrize(("arguments", "status"), [(["--help"], 0), (["--version"], 0), ([], 2)])
def test_the_program_describes_itself(shell, arguments, status):
    done = shell(*arguments)
    assert (done.status, "gadfly" in done.out) == (status, True)


def test_check_frame_counts_a_frame_once_and_tells_namesakes_apart(shell):
    first = shell.frame()
    (shell.folder / "other.json").write_text(json.dumps(raw_frame(anchors=["post"])))
    assert shell("check-frame", "frames", first, "--json").lines == [
        {"frame": "refund", "hash": gadfly_core.load(first).hash, "calls": 35}
    ]
    assert "other.json" in shell("check-frame", "frames", "other.json").out


def test_all_problems_are_reported_together(shell):
    shell.frame("a", anchors=["widow"])
    shell.frame("b").write_text("{\n,")
    shell.frame("c", battery={"kind": "local-json", "url": "ftp://localhost"})
    done = shell("check-frame", "frames", "--json")
    assert (done.status, done.out) == (4, "")
    assert done.refusal.keys() == {"type", "status", "message", "notes", "help"}
    for said in ("a.json: anchors", "b.json, line 2, column 1", "c.json: battery.url"):
        assert said in "".join(done.refusal["notes"])


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["plann"], 2, "plan"),
        (["run", "frames"], 2, "--calls"),
        (["plan", "frames", "--show", "ablaton"], 2, "'ablation'"),
        (["plan", "absent.json"], 7, "absent.json"),
        (["report", "frames", "frames/refund.json"], 5, "line 1"),
        (["portfolio", "frames/refund.json"], 5, "report --json"),
    ],
)
def test_a_mistake_gets_its_status_and_no_traceback(shell, arguments, status, said):
    shell.frame()
    done = shell(*arguments)
    assert (done.status, said in done.err, "Traceback" in done.err) == (status, True, False)


def test_plan_gives_trials_calls_and_exact_prompts(shell):
    frame = gadfly_core.load(shell.frame())
    (planned,) = shell("plan", "frames", "--json").lines
    assert (planned["hash"], planned["calls"], planned["unreachable"]) == (frame.hash, 35, {})
    assert [(one["id"], one["kind"], one["body"]) for one in planned["trials"]] == [
        (one.id, one.kind, one.body_hash) for one in gadfly_core.plan(frame)
    ]
    shown = shell("plan", "frames", "--show", "ablation").out
    assert "\n".join(list(SPANS.values())[1:]) + "\n\n---\n\nMay buyer 0" in shown
    assert SPANS["window"] not in shown


def test_plan_says_what_no_answers_could_give_and_how_to_mend_it(shell):
    shell.frame(materialized=False)
    assert shell("plan", "frames", "--json").json["unreachable"] == {"carried": ["materialization"]}
    assert "Set materialized to true" in shell("plan", "frames").out


def test_report_reads_its_frames_and_mentions_the_rest(shell):
    ours, other, _ = shell.frame("a"), shell.frame("b"), shell.frame("c")
    lines = write_records(shell, ours, other)
    (shell.folder / "records.jsonl").write_text("".join(lines)[:-20])
    with (shell.folder / "records.jsonl").open() as records:
        done = shell("report", ours, "frames/c.json", "-", "--json", stdin=records)
    assert [(one["records"], one["overall"]["category"]) for one in done.lines] == [
        (35, "carried"),
        (0, "unresolved"),
    ]
    assert (done.status, "34 records of other" in done.err, "torn" in done.err) == (0, True, True)
    assert shell("report", "frames/c.json", "records.jsonl").status == 5


def test_report_says_in_json_that_the_model_changed_between_frames(shell):
    lines = map(json.loads, write_records(shell, shell.frame("a"), shell.frame("b")))
    served = (json.dumps(line | {"served": f"model-{at // 35}"}) for at, line in enumerate(lines))
    (shell.folder / "records.jsonl").write_text("\n".join(served))
    first, second = shell("report", "frames", "records.jsonl", "--json").lines
    assert first["cautions"] == second["cautions"]
    assert "2 models: model-0, model-1" in first["cautions"][0]


def test_portfolio_counts_and_does_not_combine(shell):
    listed = {"materialized": False, "carriage": "listed"}
    frames = [shell.frame("a", **listed), shell.frame("b", **listed, anchors=["post"])]
    write_records(shell, *frames)
    shell.frame("not-run", **listed)
    (shell.folder / "r.jsonl").write_text(shell("report", "frames", "records.jsonl", "--json").out)
    summary = shell("portfolio", "r.jsonl", "--json").json
    assert summary["categories"] == {"carried": ["a"], "cooled": ["b"], "unresolved": ["not-run"]}
    assert summary["partial"] == ["not-run"]
    assert summary["shared_obligations"]["materialization"] == ["a", "b"]
    assert "category" not in summary
    assert shell("portfolio", "r.jsonl").out.startswith("3 frames")


def test_schema_prints_the_librarys(shell):
    assert shell("schema").json == gadfly_core.schema()


@needs_cases
def test_report_reads_the_originals_records(shell):
    case = Path(FOLDER, "upgrade").resolve()
    report = shell("report", case / "frame.json", case / "records.jsonl", "--json").json
    assert report["records"] == report["planned"]
    assert report["overall"]["category"] == expected_in(case)["overall"]


def capped_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))


@pytest.mark.parametrize(
    ("arguments", "content", "limit"),
    [
        (["plan", "/dev/zero"], lambda: "", "64 MiB"),
        (["report", "frames", "/dev/zero"], lambda: "", "1 MiB"),
        (["plan", "big.json"], lambda: '{"inputs": [' + "{}," * 20_000_000 + "{}]}", "1,000,000"),
        (["plan", "big.json"], lambda: json.dumps({"body": {"spans": [0] * 100_001}}), "100,000"),
    ],
)
def test_input_past_a_limit_is_refused_under_a_cap_on_memory(shell, arguments, content, limit):
    shell.frame()
    (shell.folder / "big.json").write_text(content())
    done = shell(*arguments, preexec_fn=capped_memory)
    assert done.status in (4, 5)
    assert f"limit of {limit}" in done.err
