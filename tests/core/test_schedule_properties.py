"""Schedules driven by hand: any answer order, jobs handed back, stops and resumes."""

from collections import Counter
from itertools import count
from random import Random

import pytest

from gadfly_core import Budget, Observation, calls_needed, digest, plan
from gadfly_core.interventions import prompt
from gadfly_core.schedule import Ledger, RunOptions, Schedule
from gadfly_core.types import Prompt, Service
from gadfly_core.verdict.tally import Tally
from tests.support.frames import cases, make_frame
from tests.support.oracle import INPUTS, LABELS, random_answers, random_frame

SHARERS = {"reader": lambda frame: {}}
AMPLE = Budget(10**6)
_draws = count()


def schedule_of(frames, kept=(), budget=AMPLE, sharers=SHARERS, **choices):
    tallies = [Tally(frame) for frame in frames]
    for tally in tallies:
        tally.add_all([line for line in kept if line.frame == tally.frame.hash], kept=True)
    service = Service("service")
    return Schedule(tallies, lambda _: service, Ledger(budget), RunOptions(**choices), sharers)


def drive(schedule, read, random, width=1, handed_back=0.0, stop_after=None):
    """The records. `raw` names the draw: the one call that gave the answer."""
    out, lines = [], []
    while True:
        if stop_after is not None and schedule.account.made >= stop_after:
            schedule.stop("enough")
        out += schedule.take("service", random.randint(1, width) - len(out))
        if schedule.finished:
            schedule.close()
            return lines
        assert out, "the schedule is unfinished, with no job to give"
        random.shuffle(out)
        for _ in range(random.randint(1, len(out))):
            number, _, body, text, _ = job = out.pop()
            if random.random() < handed_back:
                assert schedule.answer([(number, None)]) == []
                continue
            label, usage = read(schedule, job)
            seen = Observation(label, None if label else "none", str(next(_draws)), usage)
            made = schedule.answer([(number, seen)])
            assert {line.prompt for line in made} == {digest(Prompt(body, text))}
            lines += made


def scripted(frame, random):
    """A reader whose answer is fixed for each input, trial and run, whatever the order."""
    script = [list(random_answers(random, frame).values()) for _ in frame.input_ids]

    def read(schedule, job):
        ((_, case, trial), run), *_ = schedule._out[job[0]][-1]
        return script[case][trial][run], {}

    return read


def by_prompt(_, job):
    return Random(job[2] + job[3]).choice(["grant"] * 6 + ["deny"] * 2 + [None]), {"tokens": 1}


def findings_of(frame, lines):
    return Tally.of(frame, lines).findings()


def test_skipping_keeps_the_verdict_and_side_by_side_costs_no_more():
    random, saved = Random(1), Counter()
    for _ in range(120):
        frame = random_frame(random)
        read = scripted(frame, random)
        whole = drive(schedule_of([frame]), read, random)
        expected = findings_of(frame, whole)
        assert len(whole) == calls_needed(frame)
        for settle, stop in (True, False), (False, True), (True, True):
            skipping = {"settle": settle, "stop_unresolved": stop}
            in_turn = drive(schedule_of([frame], by_input=True, **skipping), read, random)
            schedule = schedule_of([frame], by_input=random.random() < 0.5, **skipping)
            side_by_side = drive(schedule, read, random, width=12, handed_back=0.1)
            assert len(side_by_side) == len(in_turn) == schedule.planned - schedule.account.skipped
            assert schedule.account.stopped is None
            for found, wanted in zip(findings_of(frame, side_by_side), expected, strict=True):
                assert found.category == wanted.category
                assert stop or found.levels == wanted.levels
            saved[settle, stop] += len(whole) - len(in_turn)
    assert saved[True, True] > max(saved[True, False], saved[False, True]) > 0


def test_no_run_passes_its_budget():
    random, stops = Random(2), 0
    for _ in range(200):
        frame, cap = random_frame(random), random.randint(1, 9)
        budget = Budget(random.randint(0, 60), random.choice([None, random.randint(0, 150)]), cap)

        def read(schedule, job, cap=cap):
            return "grant", random.choice([{}, {"output_tokens": random.randint(0, cap)}])

        schedule = schedule_of([frame], budget=budget, settle=random.random() < 0.3)
        lines = drive(schedule, read, random, width=random.choice([1, 10]), handed_back=0.1)
        spent = sum(line.usage.get("output_tokens", cap) for line in lines)
        assert len(lines) <= budget.calls
        assert budget.tokens is None or spent <= budget.tokens
        account = schedule.account
        assert (account.stopped is None) == (len(lines) + account.skipped == account.planned)
        if schedule.account.stopped:
            stops += 1
            assert len(lines) == budget.calls or spent + cap > budget.tokens
    assert 50 < stops < 190


def sharing_frames(random):
    """Frames over one text, with unlike trials and quorums, and inputs whose texts repeat."""
    texts = ["May I have it?", "Must I have it?", "Is the shop open?", "Is the store open?"]
    frames = []
    for number in range(random.randint(2, 4)):
        more = [{"id": f"more-{n}", "text": random.choice(texts)} for n in range(2)]
        observe = {"labels": LABELS, "order": LABELS, "instruction": "Decide."}
        inputs = random.sample([*INPUTS, *more], 4)
        frames.append(random_frame(random, 5, name=f"of-{number}", observe=observe, inputs=inputs))
    return frames


def numbered_requests(frames):
    """For each record of the plans: its prompt, and which of its frame's uses of that it is."""
    requests = {}
    for frame in frames:
        uses = Counter()
        for trial in plan(frame):
            for x in frame.inputs:
                text = prompt(frame, trial, x)
                for run in range(frame.quorum):
                    requests[frame.hash, x["id"], trial.id, run] = text, uses[text]
                    uses[text] += 1
    return requests


def key_of(line):
    return line.frame, line.input, line.trial, line.run


def test_a_whole_run_makes_one_call_for_each_numbered_request():
    random = Random(3)
    for _ in range(25):
        frames = sharing_frames(random)
        requests = numbered_requests(frames)
        kept = drive(schedule_of(frames), by_prompt, random)
        kept = random.sample(kept, random.choice([0, len(kept) // 2]))
        missing = requests.keys() - set(map(key_of, kept))
        schedule = schedule_of(frames, kept, share=True)
        lines = drive(schedule, by_prompt, random, width=9, handed_back=0.1)
        assert sorted(map(key_of, lines)) == sorted(missing)
        assert schedule.planned == schedule.account.made == len({requests[key] for key in missing})
        shared = [line for line in lines if line.shared]
        assert len(shared) == schedule.account.shared == len(lines) - schedule.account.made > 0
        assert not any(line.usage for line in shared)
        assert schedule.account.usage == {"tokens": schedule.account.made}


def test_sharing_never_uses_one_draw_twice_in_a_frame():
    random, shared = Random(4), 0
    for _ in range(50):
        frames = sharing_frames(random)
        requests, lines = numbered_requests(frames), []
        for last in False, False, False, True:
            only = None if last else random.choice([None, ["repeat", "ablation"], ["baseline"]])
            choices = {key: random.random() < 0.5 for key in ("settle", "stop_unresolved")}
            chosen = random.sample(frames, len(frames) if last else random.randint(1, len(frames)))
            lines = [line for line in lines if random.random() < 0.9]
            schedule = schedule_of(chosen, lines, share=True, only=only, **choices)
            stop_after = None if last else random.randint(0, 60)
            new = drive(schedule, by_prompt, random, 9, handed_back=0.15, stop_after=stop_after)
            assert schedule.account.made <= schedule.planned
            assert only is None or {line.trial for line in new} <= set(only)
            lines += new
            shared += schedule.account.shared
            assert len({(line.frame, line.raw) for line in lines}) == len(lines)
            served = {(line.raw, requests[key_of(line)]) for line in lines}
            assert len(served) == len({line.raw for line in lines})
        for frame in frames:
            alone = findings_of(frame, drive(schedule_of([frame]), by_prompt, random))
            own = findings_of(frame, [line for line in lines if line.frame == frame.hash])
            assert [one.category for one in own] == [one.category for one in alone]
    assert shared > 1_000


@pytest.mark.parametrize(
    ("changes", "sharers", "calls"),
    [
        ({}, SHARERS, 35),
        ({"battery": {"kind": "reader", "temperature": 1}}, SHARERS, 70),
        ({"observe": {"labels": LABELS, "instruction": "Decide now."}}, SHARERS, 70),
        ({"observe": {"labels": LABELS[::-1], "instruction": "Decide."}}, SHARERS, 70),
        ({"inputs": cases(2)[1:]}, SHARERS, 70),
        ({}, {"reader": lambda frame: {frame.input_texts[0]: frame.name}}, 70),
        ({}, {}, 70),
    ],
    ids=["alike", "battery", "instruction", "label order", "input", "extras", "own battery"],
)
def test_only_equal_requests_are_shared(changes, sharers, calls):
    frames = [make_frame(), make_frame(name="other", **changes)]
    schedule = schedule_of(frames, sharers=sharers, share=True)
    assert len(drive(schedule, by_prompt, Random(0))) == 70
    assert schedule.account.made == calls


def test_other_services_share_nothing():
    tallies = [Tally(make_frame(name=name)) for name in "ab"]
    choices = RunOptions(share=True)
    schedule = Schedule(tallies, lambda frame: Service(frame.name), Ledger(AMPLE), choices, SHARERS)
    assert schedule.planned == len(schedule.take("a", 99) + schedule.take("b", 99)) == 70


def test_a_body_s_prompts_are_asked_together():
    jobs = schedule_of([make_frame(inputs=cases(3))]).take("service", 999)
    bodies = [body for _, _, body, *_ in jobs]
    assert bodies == sorted(bodies, key=bodies.index)
