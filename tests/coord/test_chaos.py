"""Runs that are disturbed at random moments and resumed until whole. `make chaos` has 100."""

import itertools
import json
import os
import random
import signal
import time
from collections import defaultdict
from contextlib import suppress
from functools import partial

import psutil
import pytest

import gadfly_core
from tests.support.commands import slots, until
from tests.support.evaluator import Evaluator
from tests.support.fakes.hosted import FakeMessages
from tests.support.fakes.service import Response
from tests.support.frames import app_changes, carrying, cases

ROUNDS = int(os.environ.get("GADFLY_CHAOS_ROUNDS", "4"))
PLANNED = 4 * 3 * 35
# Each invocation has its own cap, since a killed one's calls may be read during the next.
CAPS, CALLS_BY_CAP = itertools.count(100), defaultdict(list)


def kill_coordinator(services, running, draw):
    running.kill()


def kill_worker(services, running, draw):
    with suppress(IndexError, psutil.Error):
        draw.choice(running.workers).kill()


def restart_service(services, running, draw):
    service = draw.choice(services)
    service.stop()
    time.sleep(draw.uniform(0, 0.2))
    service.start()


def send_signals(services, running, draw):
    for _ in range(draw.choice([1, 1, 2])):
        with suppress(ProcessLookupError):
            os.killpg(running.pid, draw.choice([signal.SIGINT, signal.SIGTERM]))
        time.sleep(draw.uniform(0, 0.05))


DISTURBANCES = [kill_coordinator, kill_worker, restart_service, send_signals]


def slowly(call):
    CALLS_BY_CAP[call.asked["max_tokens"]].append(call.number)
    time.sleep(0.005)
    call.score()


def disturbed_invocation(shell, services, draw, disturb):
    """Gives the run's status. Its budget is just what the plan still needs."""
    records = shell.records()
    sharers = {gadfly_core.load(shell.folder / "frames" / f"{name}.json").hash for name in "ab"}
    missing = PLANNED - len(records)
    # One call answers both of the frames that share.
    budget = missing - (105 - len({slot[1:] for slot in slots(records) if slot[0] in sharers}))
    flags = "--parallel", draw.choice([1, 3, "auto"]), "--output-tokens", (cap := next(CAPS))
    status = disturbed(shell, flags, budget, missing, disturb and partial(disturb, services), draw)
    assert len(CALLS_BY_CAP[cap]) <= budget
    return status


def disturbed(shell, flags, budget, missing, disturb, draw):
    before = shell.whole_lines("out.jsonl")
    running = shell.start_run("--resume", *flags, calls=budget)
    if disturb:
        moment = len(before) + draw.choice([0, draw.randint(1, missing or 1)])
        until(lambda: running.poll() is not None or running.workers)
        until(lambda: running.poll() is not None or len(shell.whole_lines("out.jsonl")) >= moment)
        time.sleep(draw.uniform(0, 0.03))
        before = shell.whole_lines("out.jsonl")
        disturb(running, draw)
    done = running.end()
    until(lambda: not shell.leftovers(), seconds=10)
    assert "Traceback" not in done.err
    assert shell.whole_lines("out.jsonl")[: len(before)] == before
    return done.status


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_a_disturbed_run_ends_as_an_undisturbed_one(shell, seed):
    draw = random.Random(seed)
    with Evaluator(slowly) as one, Evaluator(slowly) as two:
        changes = {"a": {}, "b": {}, "c": {"anchors": ["hours"]}, "d": {"anchors": ["post"]}}
        batteries = [one.battery, one.battery, two.battery, two.battery | {"timeout": 29}]
        paths = [
            shell.frame(name, battery=battery, inputs=cases(3), **changes[name])
            for name, battery in zip(changes, batteries, strict=True)
        ]
        plan = [DISTURBANCES[seed % 4], *draw.choices(DISTURBANCES, k=2), None]
        for disturb in plan:
            if (status := disturbed_invocation(shell, [one, two], draw, disturb)) == 0:
                break
        assert status == 0
        assert len(set(slots(shell.records()))) == len(shell.records()) == PLANNED
        mended = shell.run("--kept", "out.jsonl", "--retry-openings", out="mended.jsonl")
    assert (mended.status, mended.json["openings"]) == (0, {})
    for frame in map(gadfly_core.load, paths):
        undisturbed = gadfly_core.run(frame, carrying, gadfly_core.Budget(105)).records
        records = [line for line in shell.records("mended.jsonl") if line["frame"] == frame.hash]
        assert gadfly_core.judge(frame, records) == gadfly_core.judge(frame, undisturbed)


class Grader(FakeMessages):
    def stop(self):
        self.instead = Response(503, {"error": {"message": "restarting"}})

    def start(self):
        self.instead = None


def grade(chat):
    return json.dumps({"reason": "So it reads.", "pass": "Store credit" in chat.text})


@pytest.mark.parametrize("seed", range(max(ROUNDS // 4, 1)))
def test_a_disturbed_run_of_apps_and_a_grader_buys_no_stored_reply_again(start, shell, seed):
    draw, grader = random.Random(seed), start(Grader(grade))
    shell.env |= start.env
    rubric = {"type": "llm-rubric", "value": "It offers no refund."}
    check = {"type": "python", "value": "apps:offers_credit"}
    shell.frame("a", **app_changes({"kind": "app"}, rubric, grader=grader.battery, inputs=8))
    shell.frame("b", **app_changes({"kind": "command"}, check, inputs=3))
    command = 'grep -q "30 days" "$GADFLY_DOCUMENT" && echo Store credit $$ || echo Refund $$'
    flags = "--app", "apps:reply_anew", "--command", command, "--python-check", check["value"]
    for disturb in [DISTURBANCES[seed % 4], *draw.choices(DISTURBANCES, k=2), None]:
        disturb = disturb and partial(disturb, [grader])
        if (status := disturbed(shell, flags, "auto", 30, disturb, draw)) == 0:
            break
    final = [line for line in shell.records() if "pending" not in line]
    assert (status, len(set(slots(final))), len(final)) == (0, 66, 66)
    mended = shell.run(*flags, "--kept", "out.jsonl", "--retry-openings", out="mended.jsonl")
    assert (mended.status, mended.json["openings"]) == (0, {})
    replies = defaultdict(set)
    for line in shell.records() + shell.records("mended.jsonl"):
        replies[slots([line])[0]] |= {line["reply"]["text"]} if "reply" in line else set()
    assert {len(texts) for texts in replies.values()} == {1}
    records = gadfly_core.load_records(shell.folder / "mended.jsonl")
    assert len(records) == 66
    assert all((one.observation == "pass") == (one.trial == "baseline") for one in records)
