"""`sweep`, through the pool and into its folder."""

import json
import os
import shlex
import signal

import pytest

from tests.support.commands import until
from tests.support.evaluator import Evaluator, Handler

TOPICS = ["dogs", "cats", "lunch", "badges", "parking", "trains", "phones", "keys"]
POLICY = "# Rules\n\n" + "".join(f"- We allow {topic}.\n" for topic in TOPICS)
FLAGS = ("sweep", "policy.md", "--inputs", "cases.txt", "--labels", "yes,no", "--quorum", 1)
BATTERY = """
from batteries import Observation, await_file, note

class Topics:
    name = "topics"
    calls = 0

    def check(self, frame):
        pass

    def observe(self, frame, prompt, max_output_tokens):
        note("calls.log")
        self.calls += 1
        return Observation(self.label(frame, f"allow {prompt.input}." in prompt.body))

    def label(self, frame, allowed):
        return "yes" if allowed else "no"

class Waits(Topics):
    def label(self, frame, allowed):
        if frame.name == "we-allow-keys":
            note("waiting")
            await_file("go")
        return super().label(frame, allowed)

class Fickle(Topics):
    def label(self, frame, allowed):
        return super().label(frame, allowed or "keys" in frame.name)

class Uneven(Topics):
    def label(self, frame, allowed):
        self.whole = getattr(self, "whole", 0) + (frame.name == "we-allow-dogs" and allowed)
        return super().label(frame, allowed and not (self.whole == 1 and "dogs" in frame.name))

class Slips(Topics):
    def label(self, frame, allowed):
        return super().label(frame, allowed != (self.calls % 12 == 0))

class Swapped(Topics):
    def observe(self, frame, prompt, max_output_tokens):
        label = super().observe(frame, prompt, max_output_tokens).label
        return Observation(label, served="old" if self.calls < 4 else "new")

class Alternates(Topics):
    def label(self, frame, allowed):
        return super().label(frame, self.calls % 2)
"""
FOUND = {"case-1": [[3]], "case-2": [[10]], "case-3": [[3]], "case-4": []}


@pytest.fixture(autouse=True)
def files(tmp_path):
    (tmp_path / "policy.md").write_text(POLICY)
    (tmp_path / "cases.txt").write_text("dogs\nkeys\ndogs\nboats\n")
    (tmp_path / "topics.py").write_text(BATTERY)


def start(shell, *flags, battery="Topics", calls=500, out="out"):
    return shell.start(
        *FLAGS, "--battery", f"topics:{battery}", "--calls", calls, "-o", out, *flags
    )


def sweep(shell, *flags, **options):
    return start(shell, *flags, **options).end()


def confirmed(done):
    return {
        name: [find["lines"] for find in case["rests_on"] if find["category"] == "carried"]
        for name, case in done.json["inputs"].items()
    }


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_it_shows_the_document_and_ends_with_a_gate_that_works(shell):
    done = sweep(shell)
    assert done.status == 0
    assert "2 of 9 lines (22%) tested by 4 cases\n2 needed, 7 untested." in done.out
    assert "needed        2     3  - We allow dogs.\nuntested            4  - We" in done.out
    said = "7 lines that no case was found to rest on cut together, 4 of 4 answers to Gadfly's own"
    assert said in " ".join(done.out.split())
    gate = shlex.split(done.err.splitlines()[-1])[1:]
    assert " ".join(gate) == (
        "run out/frames --expect out/expected.jsonl --calls auto --document policy.md "
        "--battery topics:Topics"
    )
    assert shell(*gate).status == 0
    (shell.folder / "policy.md").write_text(POLICY.replace("allow keys", "forbid keys"))
    assert shell(*gate).status == 8


def test_the_folder_holds_ordinary_frames_records_and_reports(shell):
    (shell.folder / "cases.txt").write_text("dogs\nbadges\ndogs\nboats\n")
    done, out = sweep(shell, "--json"), shell.folder / "out"
    assert confirmed(done) == FOUND | {"case-2": [[6]]}
    assert names(out) == [
        "expected.jsonl",
        "frames",
        "records.jsonl",
        "report.html",
        "search.jsonl",
    ]
    frames = ["other-cases.json", "we-allow-badges.json", "we-allow-dogs.json"]
    assert names(out / "frames") == frames
    files = [shell.records(f"out/{name}.jsonl") for name in ("search", "records")]
    kept = [sum(not record.get("shared") for record in records) for records in files]
    assert (list(done.json["calls"].values()), sum(kept)) == ([*kept, 0], len(shell.calls))
    reports = shell("report", "out/frames", "out/records.jsonl", "--json")
    assert reports.out == (out / "expected.jsonl").read_text()
    assert "We allow dogs." in (out / "report.html").read_text()


def test_without_a_budget_it_estimates_and_makes_no_call(shell):
    done = shell(*FLAGS, "--battery", "topics:Topics", "--json", "-o", "out")
    assert (done.status, shell.calls, (shell.folder / "out").exists()) == (0, [], False)
    assert sweep(shell, calls="auto").status == 0
    assert len(shell.calls) <= done.json["estimate"]["budget"] <= 5 * len(shell.calls)


def test_a_short_budget_gives_confirmed_finds_and_resuming_repeats_no_call(shell):
    whole = sweep(shell, "--json", out="whole")
    (shell.folder / "calls.log").unlink()
    done = sweep(shell, "--json", calls=20)
    assert (done.status, done.json["partial"], len(shell.calls) <= 20) == (3, True, True)
    assert confirmed(done)["case-1"] == [[3]]
    assert "To go on: " in done.err
    with (shell.folder / "out/search.jsonl").open("a") as file:
        file.write('{"frame":"25')
    done = sweep(shell, "--json", "--resume")
    assert (done.status, confirmed(done), done.json["calls"]) == (0, FOUND, whole.json["calls"])
    assert len(shell.calls) == sum(done.json["calls"].values())
    again = sweep(shell, "--json", "--resume", calls=0)
    assert (again.status, again.json["inputs"]) == (0, done.json["inputs"])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_sweep_stopped_while_confirming_goes_on_from_there(shell, number):
    running = start(shell, battery="Waits")
    until((shell.folder / "waiting").exists)
    os.killpg(running.pid, number)
    until(lambda: number == signal.SIGKILL or "Stopping" in running.said)
    (shell.folder / "go").touch()
    stopped = running.end()
    if number == signal.SIGINT:
        assert (stopped.status, "Partial: cancelled by SIGINT" in stopped.out) == (130, True)
    kept = shell.records("out/search.jsonl") + shell.records("out/records.jsonl")
    done = sweep(shell, "--json", "--resume")
    assert (confirmed(done), done.json["calls"]["confirm"]) == (FOUND, 18)
    assert done.json["made"] == sum(done.json["calls"].values()) - len(kept)
    assert not (shell.folder / "out/unconfirmed").exists()


def test_a_folder_is_never_written_over_or_resumed_as_another_sweep(shell):
    sweep(shell, calls=5, out="begun")
    sweep(shell)
    calls = len(shell.calls)
    assert sweep(shell).status == 7
    for out in ("begun", "out"):
        done = sweep(shell, "--resume", "--instruction", "Be strict.", out=out)
        assert (done.status, "another sweep" in done.err) == (5, True)
    frame = shell.folder / "out/frames/we-allow-dogs.json"
    frame.write_text(json.dumps(json.loads(frame.read_text()) | {"materialized": True}))
    assert "it was edited" in sweep(shell, "--resume").err
    assert len(shell.calls) == calls


def test_a_find_that_fresh_calls_do_not_bear_out_stays_out_of_the_gate(shell):
    done = sweep(shell, battery="Fickle")
    assert "Not confirmed: it seemed to rest on line 10." in done.out
    assert names(shell.folder / "out/frames") == ["other-cases.json", "we-allow-dogs.json"]
    assert names(shell.folder / "out/unconfirmed") == ["we-allow-keys.2.json", "we-allow-keys.json"]
    expected = {one["frame"]: one["overall"] for one in shell.records("out/expected.jsonl")}
    assert [one["category"] for one in expected.values()] == ["outside scope", "carried"]


def test_a_case_that_failed_its_test_by_chance_does_not_fail_the_gate(shell):
    done = sweep(shell, "--json", battery="Uneven")
    gated = [
        [own["input"] for own in one["findings"]] for one in shell.records("out/expected.jsonl")
    ]
    assert confirmed(done) == FOUND and ["case-1"] in gated and ["case-3"] in gated
    assert shell(*shlex.split(done.json["gate"].replace("Uneven", "Topics"))[1:]).status == 0


def test_an_unstable_case_is_reported_and_its_text_stays_text(shell):
    (shell.folder / "cases.txt").write_text("\x1b[2Jdogs\n")
    (shell.folder / "policy.md").write_text(f"{POLICY}\x1b[31m\n")
    done = sweep(shell, "--quorum", 7, battery="Alternates")
    assert (done.status, "Unstable: " in done.out, "\x1b" in done.out) == (0, True, False)
    assert "--expect" not in done.err


def test_two_models_are_cautioned_though_only_the_search_met_one(shell):
    caution = "The answers came from 2 models: new, old."
    assert caution in sweep(shell, battery="Swapped").out
    troubles = sweep(shell, "--resume", "--json", battery="Swapped").json["troubles"]
    assert troubles == [{"kind": "models", "text": caution}]
    assert caution in (shell.folder / "out/report.html").read_text()


def test_cases_can_be_added_to_a_finished_sweep(shell):
    sweep(shell)
    with (shell.folder / "cases.txt").open("a") as file:
        file.write("cats\nkeys\n")
    done = sweep(shell, "--json", "--resume")
    assert confirmed(done) == FOUND | {"case-5": [[4]], "case-6": [[10]]}
    assert done.json["calls"]["confirm"] == 5 * 6
    assert len(names(shell.folder / "out/frames")) == 3 + 1  # and one for the case with no line


def test_exhaustive_goes_on_from_a_finished_sweep(shell):
    plain = sweep(shell, "--json")
    done = sweep(shell, "--json", "--resume", "--exhaustive")
    assert confirmed(done) == FOUND
    assert done.json["made"] >= 4 * 6
    assert done.json["calls"]["confirm"] == plain.json["calls"]["confirm"]


@pytest.mark.parametrize("answered", [0, 3, 12], ids=["at once", "searching", "confirming"])
def test_an_outage_stops_it_and_costs_no_find(shell, answered):
    (shell.folder / "policy.md").write_text(f"{POLICY}- Returns are taken for 30 days.\n")
    (shell.folder / "cases.txt").write_text("Bought 12 days ago.\n")
    with Evaluator(lambda call: call.score() if call.number < answered else call.reply(401)) as api:
        flags = "--labels", "grant,unclear", "--reader", json.dumps(api.battery), "--quorum", 3
        flags += "--calls", 200, "--patience", 0, "-o", "out", "--resume", "--json"
        down = shell(*FLAGS, *flags)
        assert (down.status, confirmed(down)) == (3 if answered else 1, {"case-1": []})
        assert (down.json["calls"]["confirm"] > 0) == (answered == 12)
        api.script = Handler.score
        done = shell(*FLAGS, *flags)
        assert (done.status, confirmed(done)) == (0, {"case-1": [[11]]})
        assert shell(*FLAGS, *flags).json["made"] == 0
        assert shell(*shlex.split(done.json["gate"])[1:]).status == 0


def test_a_reader_that_is_refused_leaves_no_folder(shell):
    done = shell(*FLAGS, "--reader", '{"kind": "nobody"}', "--calls", 50, "-o", "out")
    assert (done.status, (shell.folder / "out").exists()) == (6, False)


def test_a_sweep_that_got_no_answer_does_not_print_the_document(shell):
    done = sweep(shell, "--labels", "grant,deny")
    assert done.status == 1 and "We allow" not in done.out


def test_a_resume_that_stops_early_leaves_the_gate_as_it_was(shell):
    sweep(shell)
    expected = (shell.folder / "out/expected.jsonl").read_text()
    (shell.folder / "cases.txt").write_text("cats\ndogs\nkeys\n")
    assert sweep(shell, "--resume", calls=0).status == 3
    assert (shell.folder / "out/expected.jsonl").read_text() == expected
    assert len(names(shell.folder / "out/frames")) == expected.count("\n")


def test_the_frames_of_a_long_document_share_one_copy_of_it(shell):
    filler = "".join(
        f"- Shelf {at} is for {'odds and ends, ' * 4}and so on.\n" for at in range(400)
    )
    (shell.folder / "policy.md").write_text(POLICY + filler)
    done, frames = sweep(shell, "--json"), shell.folder / "out/frames"
    (body,) = frames.glob("*.body")
    assert {json.loads(one.read_text())["body"]["file"] for one in frames.glob("*.json")} == {
        body.name
    }
    assert shell(*shlex.split(done.json["gate"])[1:]).status == 0
    assert sweep(shell, "--json", "--resume", calls=0).json["inputs"] == done.json["inputs"]
