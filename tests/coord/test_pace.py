"""Rates, pauses and holds, as a service sees them."""

import os
import sys
import threading
import time

import pytest

from tests.support.commands import until
from tests.support.evaluator import Evaluator
from tests.support.frames import cases


def slowly(call):
    time.sleep(0.02)
    call.score()


def test_the_settings_file_paces_each_service(shell):
    with Evaluator() as limited, Evaluator(slowly) as narrow:
        shell.frame("a", battery=limited.battery), shell.frame("b", battery=narrow.battery)
        (shell.folder / "my.toml").write_text(
            f'[services."localhost:{limited.port}"]\nrate = "20/s"\nparallel = 1\n'
            f'[services."{narrow.name}"]\nparallel = 3\n'
        )
        assert shell.run("--config", "my.toml", "--rate", "100/s").status == 0
    assert limited.shortest_time_for(20) >= 1
    assert narrow.most_at_once == 3


def test_auto_grows_while_that_helps(shell):
    with Evaluator(slowly) as service:
        shell.frame(battery=service.battery, inputs=cases(20))
        assert shell.run().json["openings"] == {}
    assert 4 <= service.most_at_once <= 64


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_service_is_left_for_as_long_as_it_asks_and_no_call_vanishes(shell, status):
    def busy_once(call):
        call.reply(status, Retry_After=0.5) if call.number == 5 else call.score()

    with Evaluator(busy_once) as service:
        shell.frame(battery=service.battery)
        done = shell.run("--parallel", 1, calls=35)
    assert (done.json["made"], done.json["openings"], len(service.scored)) == (35, {}, 35)
    assert service.arrivals[6] - service.arrivals[5] >= 0.5


def test_auto_costs_no_opening_when_a_burst_allowance_runs_out(shell):
    lock, admitted = threading.Lock(), [0.0]

    def bucket(call):
        with lock:
            now = time.monotonic()
            if has_token := call.number < 260 or now - admitted[0] > 0.02:
                admitted[0] = now
        slowly(call) if has_token else call.reply(429, Retry_After=0.02)

    with Evaluator(bucket) as service:
        shell.frame(battery=service.battery, inputs=cases(9))
        done = shell.run()
    assert (done.json["made"], done.json["openings"]) == (315, {})


def test_a_service_that_never_answered_stops_its_frames_after_ten_calls(shell):
    with Evaluator() as dead, Evaluator() as live:
        dead.stop()
        shell.frame("a", battery=dead.battery, inputs=cases(9))
        shell.frame("b", battery=live.battery)
        done = shell.run()
    assert (done.status, done.categories) == (3, ["unresolved", "carried"])
    assert done.json["openings"] == {f"{dead.name} is unreachable: no connection": 10}


@pytest.mark.parametrize("failure", ["wrong key", "over the cap"])
def test_one_failing_model_holds_no_other_on_its_service(shell, failure):
    def script(call):
        if call.path == "/judge":
            call.score()
        elif failure == "wrong key":
            call.reply(401)
        else:
            call.score(usage={"output_tokens": 65})

    with Evaluator(script) as service:
        other = service.battery | {"url": f"http://{service.name}/other"}
        shell.frame("a", battery=other), shell.frame("b", battery=service.battery)
        done = shell.run("--parallel", 1)
    assert (done.status, done.categories) == (3, ["unresolved", "carried"])
    assert done.json["made"] == 35 + (10 if failure == "wrong key" else 1)


def test_a_service_that_refuses_every_call_is_left_within_twenty_with_its_words(shell):
    with Evaluator(lambda call: call.reply(400, {"error": "No such option."})) as service:
        shell.frame(battery=service.battery, inputs=cases(9))
        done = shell.run()
    assert len(service.arrivals) == 20 and "HTTP 400: No such option." in done.json["stopped"]


@pytest.mark.parametrize("returns", [True, False])
def test_a_service_that_goes_down_is_waited_for(shell, returns):
    down = threading.Event()

    def script(call):
        call.score() if call.number != 20 else down.wait(60)

    with Evaluator(script) as service:
        shell.frame(battery=service.battery, inputs=cases(4))
        running = shell.start_run("--parallel", 1, "--patience", 60 if returns else 0.5)
        until(lambda: len(service.arrivals) == 21)
        service.stop()
        down.set()
        until(lambda: len(shell.records()) == 30)
        if returns:
            service.start()
        done = running.end()
    assert sum(done.json["openings"].values()) == 10
    assert (done.status, done.json["made"]) == ((0, 140) if returns else (3, 30))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has scheduling policies")
def test_a_users_battery_keeps_the_users_scheduling_policy(shell):
    shell.frame()
    (shell.folder / "mine.py").write_text(
        "import os, batteries\n"
        "class Reader(batteries.Reader):\n"
        "    def before(self, prompt):\n"
        "        batteries.note('policy', os.sched_getscheduler(0))\n"
    )
    assert shell.run("--battery", "mine:Reader").status == 0
    assert set(map(int, shell.whole_lines("policy"))) == {os.sched_getscheduler(0)}
