"""Workers that die, hang or will not start, and a coordinator that is killed."""

import sys
import time
from collections import Counter

import psutil
import pytest

from tests.support.commands import slots, until
from tests.support.evaluator import Evaluator, Gate
from tests.support.frames import cases

ONE_RUN = {"quorum": 1, "agree": 1}


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("import absent_library", "No module named 'absent_library'"),
        ("class Reader(", "SyntaxError"),
        ("raise SystemExit('no key')", "no key"),
        ("from midwife.types import Observation", "Import from `gadfly_core`"),
        ("class Reader: pass", "is not a battery"),
        ("from batteries import DiesOnLoading as Reader", "exited with status 5"),
    ],
)
def test_a_battery_that_will_not_load_is_refused(shell, source, said):
    shell.frame()
    (shell.folder / "mine.py").write_text(source)
    done = shell.run("--battery", "mine:Reader")
    assert done.status == 6
    assert said in " ".join([done.refusal["message"], *done.refusal["notes"]])


def test_a_killed_worker_costs_only_the_jobs_in_hand(shell):
    with Evaluator(gate := Gate(free=8)) as service:
        shell.frame(battery=service.battery, inputs=cases(3))
        running = shell.start_run("--parallel", 2)
        until(lambda: len(service.arrivals) == 10 and len(shell.records()) == 8)
        running.workers[0].kill()
        gate.open()
        done = running.end()
    ((reason, count),) = done.json["openings"].items()
    assert (done.status, reason) == (0, "the worker was killed by SIGKILL")
    assert 2 <= count <= 4
    assert len(set(slots(shell.records()))) == len(shell.records()) == 105
    assert len(service.arrivals) == 105 - count + 2


def test_an_input_that_always_crashes_costs_openings_and_not_the_run(shell):
    shell.frame(inputs=cases(4), standing=ONE_RUN)
    done = shell.run(battery="CrashesOnOneInput")
    openings = Counter(one["input"] for one in shell.records() if one["opening"])
    assert (done.status, done.json["made"]) == (0, 28)
    assert openings.pop("case-1") == 7
    assert openings.total() <= 1


def test_a_worker_that_keeps_dying_stops_its_own_frames_only(shell):
    shell.frame("a", inputs=cases(9)), shell.frame("b", battery={"kind": "other"})
    done = shell.run("--battery", "batteries:Other", battery="AlwaysCrashes")
    assert (done.status, done.categories) == (3, ["unresolved", "carried"])
    assert done.json["openings"] == {"the worker was killed by SIGABRT": 4}
    assert done.json["stopped"].startswith("reader: three cases")


def test_a_replacement_that_will_not_start_is_given_up(shell):
    shell.frame()
    assert "the licence is in use" in shell.run(battery="StartsOnlyOnce").json["stopped"]


@pytest.mark.parametrize("battery", ["HangsOnce", "HangsOnceOnAThread"])
def test_a_hung_battery_is_replaced(shell, battery):
    shell.frame()
    done = shell.run("--call-timeout", 1, "--parallel", 2, battery=battery)
    ((reason, count),) = done.json["openings"].items()
    assert (done.status, done.json["made"]) == (0, 35)
    assert "--call-timeout" in reason
    assert count <= 2


def test_a_frozen_worker_is_replaced(shell):
    with Evaluator(gate := Gate(free=3)) as service:
        shell.frame(battery=service.battery)
        running = shell.start_run("--call-timeout", 2, "--parallel", 1)
        until(lambda: len(service.arrivals) == 4)
        running.workers[0].suspend()
        gate.open()
        done = running.end()
    assert (done.status, done.json["made"]) == (0, 35)
    assert list(done.json["openings"]) == ["the worker hung, silent for 2 s"]


def test_a_run_that_was_suspended_takes_no_worker_for_hung(shell):
    with Evaluator(gate := Gate(free=3)) as service:
        shell.frame(battery=service.battery)
        running = shell.start_run("--call-timeout", 2, "--parallel", 1)
        until(lambda: len(service.arrivals) == 4)
        processes = psutil.Process(running.pid), *running.workers
        for process in processes:
            process.suspend()
        time.sleep(2)
        for process in processes:
            time.sleep(0.2)
            process.resume()
        gate.open()
        assert running.end().json["openings"] == {}


def test_a_replacement_inherits_the_rate_window(shell):
    with Evaluator() as service:
        shell.frame(battery=service.battery, standing=ONE_RUN, inputs=cases(2))
        running = shell.start_run("--rate", "4.9/s", "--parallel", 1)
        until(lambda: len(shell.records()) >= 4)
        running.workers[0].kill()
        assert running.end().status == 0
    assert service.shortest_time_for(4) > 0.8


@pytest.mark.parametrize(
    ("battery", "sign"),
    [
        ("HasChildrenAndWaits", "calls.log"),
        ("LoadsForever", "loading"),
        pytest.param(
            "HoldsTheInterpreter",
            "calls.log",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="needs PR_SET_PDEATHSIG"),
        ),
    ],
)
def test_no_process_outlives_a_killed_coordinator(shell, battery, sign):
    shell.frame()
    running = shell.start_run(battery=battery)
    until((shell.folder / sign).exists)
    running.kill()
    until(lambda: not shell.processes(), seconds=10)
    if battery == "HoldsTheInterpreter":  # it could not tidy up, so the next run does
        shell.run(battery="Reader", out="next.jsonl")


def test_nothing_outlives_a_coordinator_killed_as_its_workers_start(shell):
    shell.frame()
    running = shell.start_run("--workers", 2, battery="Reader")
    until(lambda: running.workers)
    running.kill()
    until(lambda: not shell.leftovers(), seconds=10)


def test_a_batterys_children_end_with_the_run(shell):
    shell.frame()
    assert shell.run(battery="HasChildren").status == 0
    until(lambda: not shell.processes(), seconds=10)
