"""`run` when all goes well, and what it refuses before any call."""

import json
import os
import pty
import random
import shlex
import subprocess
import sys
from contextlib import suppress

import pytest

import gadfly_core
from tests.support.commands import slots, until
from tests.support.evaluator import Evaluator, Gate
from tests.support.frames import carrying, cases


def test_two_services_get_a_worker_each_and_leave_none(shell):
    with Evaluator(gate := Gate(free=0)) as one, Evaluator() as two:
        by_name = {"kind": "local-json", "url": f"http://localhost:{one.port}/other"}
        for name, battery in {"a": one.battery, "b": by_name, "c": two.battery}.items():
            shell.frame(name, battery=battery)
        running = shell.start_run()
        # The held service delays nothing of the other.
        until(lambda: len(shell.records()) == 35 and one.arrivals)
        assert len(running.workers) == 2
        gate.open()
        done = running.end()
    assert (done.status, done.categories) == (0, ["carried"] * 3)
    assert (len(one.scored), len(two.scored)) == (70, 35)
    assert done.json["usage"] == {"output_tokens": 210}
    assert not shell.leftovers()


@pytest.mark.parametrize("seed", range(4))
def test_the_pool_makes_the_librarys_records(shell, seed):
    draw = random.Random(seed)
    quorum, settle, stop = draw.randint(3, 6), seed & 1, seed & 2
    changes = {"standing": {"quorum": quorum, "agree": quorum - 1}, "materialized": not stop}
    frame = gadfly_core.load(shell.frame(inputs=cases(draw.randint(1, 6)), **changes))
    shell.run(*["--settle"] * settle, *["--stop-unresolved"] * bool(stop), battery="Reader")

    def reader(body, case):
        return gadfly_core.Observation(carrying(body), usage={"output_tokens": 2})

    budget = gadfly_core.Budget(1000)
    made = gadfly_core.run(frame, reader, budget, settle=settle, stop_unresolved=stop).records
    assert sorted(map(json.dumps, shell.records())) == sorted(json.dumps(r.as_dict()) for r in made)


def test_frames_share_calls_but_never_within_one_or_across_settings(shell):
    with Evaluator() as service:
        shell.frame("a", battery=service.battery)
        shell.frame("b", battery=service.battery)
        shell.frame("c", battery=service.battery | {"timeout": 20})
        shared, alone = shell.run().json, shell.run("--no-share", out="alone.jsonl").json
    assert (shared["made"], shared["shared"], alone["made"], alone["shared"]) == (70, 35, 105, 0)
    assert len(service.scored) == 70 + 105
    assert shared["frames"] == alone["frames"]
    assert [one["usage"] for one in shell.records() if one.get("shared")] == [{}] * 35


def test_a_users_own_battery_shares_nothing(shell):
    shell.frame("a"), shell.frame("b")
    assert shell.run(battery="Reader").json["made"] == len(shell.calls) == 70


def test_several_workers_each_get_calls(shell):
    shell.frame(inputs=cases(4))
    done = shell.run("--workers", 3, battery="Reader")
    assert done.categories == ["carried"]
    assert (len(shell.calls), len(set(shell.calls))) == (140, 3)


def test_only_asks_the_named_trials(shell):
    shell.frame()
    shell.run("--only", "baseline,ablation", "--only", "repeat", battery="Reader")
    assert {one["trial"] for one in shell.records()} == {"baseline", "ablation", "repeat"}


def test_a_token_budget_is_never_passed(shell):
    shell.frame()
    done = shell.run("--token-budget", 20, "--output-tokens", 5, battery="Reader")
    assert (done.status, done.json["usage"]) == (3, {"output_tokens": 16})


@pytest.mark.parametrize(
    "limits", [("--output-tokens", 1), ("--token-budget", 20, "--output-tokens", 5)], ids=str
)
def test_the_command_printed_after_a_limit_on_tokens_finishes_the_run(shell, limits):
    shell.frame()
    stopped = shell.run(*limits, battery="Reader")
    resumed = shell(*shlex.split(stopped.err.partition("To go on: ")[2])[1:])
    assert (stopped.status, resumed.status, resumed.categories) == (3, 0, ["carried"])


def test_plan_says_when_no_such_battery_ships(shell):
    done = shell("plan", shell.frame(battery={"kind": "openai"}))
    assert done.status == 0
    assert "No battery named 'openai' ships" in done.err


def test_a_system_without_file_locks_is_refused_plainly():
    code = "import sys; sys.modules['fcntl'] = None; from gadfly_coord.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code, "run"], capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith("error: the command line needs Linux or macOS")


@pytest.mark.parametrize(
    ("flags", "status", "said"),
    [
        (["--calls", "34"], 3, "needs 35 calls"),
        (["--calls", "many"], 2, "--calls is 'many'"),
        (["--parallel", "0"], 2, "--parallel is '0'"),
        (["--rate", "fast"], 2, "not a rate"),
        (["--only", "ablatoin"], 2, "Did you mean 'ablation'"),
        (["--retry-openings"], 2, "needs --kept"),
        (["--shard", "3/2"], 2, "K from 1 to N"),
        (["--sette"], 2, "--settle"),
        (["--config", "absent.toml"], 7, "absent.toml"),
        (["--html", "out.jsonl"], 2, "would write over"),
        (["--reader", '{"kind": "raeder"}'], 6, "Did you mean 'reader'"),
        (["--reader", '{"kind": "local-json", "url": "http://example.invalid"}'], 6, "url"),
        (["--battery", "batteries:Slow"], 2, "both named 'reader'"),
    ],
)
def test_a_refused_run_makes_no_call_and_no_file(shell, flags, status, said):
    shell.frame()
    done = shell.run(*flags, battery="Reader")
    assert done.status == done.refusal["status"] == status
    assert said in " ".join([done.refusal["message"], *done.refusal["notes"]])
    assert not shell.calls
    assert not (shell.folder / "out.jsonl").exists()


def test_one_refusal_stops_the_calls_to_every_service(shell):
    with Evaluator() as service:
        shell.frame("a", battery=service.battery), shell.frame("b"), shell.frame("c")
        done = shell.run(battery="Refuses")
    assert (done.status, service.arrivals) == (6, [])
    assert "b and 1 more" in done.refusal["message"]
    assert "it needs a rubric" in done.refusal["message"]


def test_by_default_each_run_gets_a_new_file(shell):
    frame = shell.frame()
    for _ in range(2):
        done = shell("run", frame, frame, "--calls", 35, "--battery", "batteries:Reader")
        assert "carried" in done.out
        assert "\x1b" not in done.out + done.err
    assert len(list((shell.folder / "gadfly-runs").iterdir())) == 2


def test_a_batterys_prints_reach_neither_json_nor_records(shell):
    shell.frame()
    assert shell.run(battery="Prints").categories == ["carried"]
    assert slots(shell.run(battery="Prints", out="-").lines) == slots(shell.records())


def test_a_run_of_nothing_but_openings_exits_1_and_its_text_stays_text(shell):
    shell.frame()
    done = shell("run", "frames", "--calls", "auto", "--battery", "batteries:Raises")
    assert done.status == 1
    assert done.err.count("Traceback") == 1
    assert "\x1b" not in done.out + done.err


def test_line_separators_survive_in_prompts_and_records(shell):
    text = "one\u2028two\x85three"
    with Evaluator(lambda call: call.score(text=text)) as service:
        shell.frame(battery=service.battery, inputs=[{"id": "x", "text": text}])
        shell.run()
    assert all(prompt.endswith(text) for prompt in service.scored)
    assert {one["raw"] for one in shell.records()} == {text}
    assert shell("report", "frames", "out.jsonl", "--json").json["records"] == 35


def test_a_closed_pipe_exits_141(shell):
    shell.frame(inputs=cases(200))
    running = shell.start_run(battery="Reader", out="-", stdout=subprocess.PIPE)
    running.stdout.readline()
    running.stdout.close()
    done = running.end()
    assert (done.status, done.err) == (141, "")
    assert len(shell.calls) < 7000


def test_a_terminal_shows_each_services_progress(shell):
    shell.frame()
    ours, theirs = pty.openpty()
    running = shell.start_run(battery="Waits", stderr=theirs, env=shell.env | {"TERM": "xterm"})
    os.close(theirs)
    shown = b""
    while b"5 of 35 calls" not in shown:
        shown += os.read(ours, 4096)
    (shell.folder / "go").touch()
    with suppress(OSError):
        while os.read(ours, 4096):
            pass
    assert running.end().status == 0
    assert b"reader: [###....." in shown


def test_a_long_temporary_folder_and_namesake_modules_do_no_harm(shell):
    shell.frame()
    (long := shell.folder / ("é" * 100)).mkdir()
    for name in ("workers", "coordinator"):
        (shell.folder / f"{name}.py").write_text(f"OWNER = 'my-{name}'")
    done = shell.run(battery="ImportsNamesakes", env=shell.env | {"TMPDIR": str(long)})
    assert done.categories == ["carried"]
    assert "my-workers my-coordinator" in done.err
    assert not list(long.iterdir())
