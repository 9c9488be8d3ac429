"""Seeded properties of a schedule with a grader: any order of answers, any budget, any stop."""

import json
from collections import Counter
from random import Random

from gadfly_core import Budget, Observation
from gadfly_core.records import reply_of
from gadfly_core.schedule import Ledger, RunOptions, Schedule
from gadfly_core.types import Completion, Service
from gadfly_core.verdict.tally import Tally
from tests.support.frames import app_changes, make_frame

RUBRICS = [{"type": "llm-rubric", "value": f"It is {word}."} for word in ("kind", "brief")]
RATES = {"confidence": 0.99, "effect": 0.45, "most": 20}


def random_frames(random):
    grader = {"kind": random.choice(["model", "grader"])}
    checks = RUBRICS[: random.randint(1, 2)]
    changes = app_changes({"kind": "model"}, *checks, grader=grader, inputs=random.randint(1, 3))
    changes |= {"standing": RATES} if random.random() < 0.3 else {}
    return [make_frame(**changes, name=name) for name in "ab"[: random.randint(1, 2)]]


def invocation(frames, lines, random, graded, budget=None, stop_after=None):
    """Adds to `lines` and `graded`. With no `budget`, it is just what the schedule plans."""
    tallies, ledger, out = [Tally(frame) for frame in frames], Ledger(Budget(0)), []
    for tally in tallies:
        tally.add_all([line for line in lines if line.frame == tally.frame.hash], kept=True)
    options, sharers = RunOptions(share=True), {"model": lambda frame: {}}
    schedule = Schedule(tallies, lambda one: Service(one.battery_kind), ledger, options, sharers)
    ledger.budget = Budget(schedule.planned if budget is None else budget)
    lines += schedule.start()
    while True:
        if stop_after is not None and ledger.made >= stop_after:
            schedule.stop("enough")
        for service in list(schedule.queues):
            out += schedule.take(service, random.randint(1, 4))
        assert ledger.made + len(out) <= ledger.budget.calls
        if schedule.finished:
            return schedule.close()
        number, _, body, _, request = out.pop(random.randrange(len(out)))
        if random.random() < 0.1:
            lines += schedule.answer([(number, None)])
            continue
        if body:
            text = f"{'Good' if '30 days' in body else 'Poor'} {random.randrange(4)}"
        else:
            graded[request] += 1
            text = json.dumps({"pass": "Good" in request})
        lines += schedule.answer([(number, Observation(reply=Completion(text)))])


def test_stopped_anywhere_it_keeps_its_budget_and_buys_nothing_twice():
    stops = 0
    for random in map(Random, range(120)):
        frames, lines, graded = random_frames(random), [], Counter()
        first = invocation(frames, lines, random, graded, budget=random.randrange(20))
        second = invocation(frames, lines, random, graded, stop_after=random.randrange(20))
        assert invocation(frames, lines, random, graded).stopped is None
        assert invocation(frames, lines, random, graded).made == 0
        stops += bool(first.stopped and second.stopped)
        assert set(graded.values()) == {1}
        slots = [(line.frame, line.input, line.trial, line.run) for line in lines]
        final = [line for line in lines if not line.pending]
        assert len(set(zip(slots, map(reply_text, lines), strict=True))) == len(final)
        assert all((one.observation == "pass") == (one.trial == "baseline") for one in final)
    assert stops > 30


def reply_text(line):
    return reply_of(line).text
