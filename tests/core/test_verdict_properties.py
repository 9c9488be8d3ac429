"""The rules, the look-ahead and `fragile` against brute force, on random small frames."""

import json
from itertools import combinations_with_replacement
from random import Random

import pytest

from gadfly_core import judge, unreachable
from gadfly_core.report import Report
from gadfly_core.verdict import level, settled, unneeded
from gadfly_core.verdict.levels import slots
from gadfly_core.verdict.quorum import Quorum
from gadfly_core.verdict.tally import Tally
from tests.support.frames import records_of
from tests.support.oracle import (
    LABELS,
    Method,
    agreed,
    endings,
    level_of,
    random_answers,
    random_frame,
)


def partial_trials():
    for quorum in range(1, 6):
        for agree in range(1, quorum + 1):
            for asked in range(quorum + 1):
                for answers in combinations_with_replacement([*LABELS, None], asked):
                    yield list(answers), quorum, agree


def is_certain(answers, quorum, agree, labels=LABELS):
    return len({agreed(whole, agree) for whole in endings(answers, quorum, labels)}) == 1


@pytest.mark.parametrize("labels", [LABELS[:1], LABELS[:2], LABELS])
def test_level_and_settled_equal_brute_force(labels):
    for answers, quorum, agree in partial_trials():
        if set(answers) <= {*labels, None}:
            assert level(answers, agree) == agreed(answers, agree)
            certain = is_certain(answers, quorum, agree, labels)
            assert settled(answers, quorum, agree, labels) == certain, (answers, quorum, agree)


def test_needed_is_the_fewest_answers_that_could_settle():
    for answers, quorum, agree in partial_trials():
        fewest = next(
            asked - len(answers)
            for asked in range(len(answers), quorum + 1)
            if any(is_certain(more, quorum, agree) for more in endings(answers, asked, LABELS))
        )
        assert Quorum(quorum, agree).votes(slots(answers, quorum), 0).needed == fewest


def test_findings_equal_the_method():
    random, rules_seen, checks_seen = Random(1), set(), set()
    for _ in range(500):
        frame = random_frame(random)
        answers = {
            name: random_answers(random, frame, random.choice([0, 0, 0.2]))
            for name in frame.input_ids
        }
        for finding in judge(frame, records_of(frame, answers)):
            own = answers[finding.input]
            rule, _, checks, category = Method(frame, finding.input).verdict(own)
            assert finding.category == category, (frame.raw, own)
            assert [line.split(": ")[0] for line in finding.obligations] == checks
            assert finding.levels == {trial: level_of(frame, trial, own[trial]) for trial in own}
            rules_seen.add(rule)
            checks_seen.update(checks)
    assert rules_seen == set(range(11))
    assert len(checks_seen) == 8


def test_fragile_means_that_one_changed_answer_changes_the_category():
    random, seen = Random(2), set()
    for _ in range(150):
        frame = random_frame(random, most_trials=5)
        name = random.choice(frame.input_ids)
        method, answers = Method(frame, name), random_answers(random, frame, missing=0.1)
        agree = frame.standing["agree"]
        categories = {
            method.verdict(answers | {trial: [*own[:run], new, *own[run + 1 :]]})[-1]
            for trial, own in answers.items()
            for run in range(len(own))
            for new in (*frame.labels, None)
            # A change that unsettles a trial would only have more calls asked.
            if is_certain([*own[:run], new, *own[run + 1 :]], frame.quorum, agree)
            or not is_certain(own, frame.quorum, agree)
        }
        finding = judge(frame, records_of(frame, {name: answers}))[frame.input_ids.index(name)]
        assert finding.fragile == (len(categories) > 1), (frame.raw, answers)
        seen.add(finding.fragile)
    assert seen == {True, False}


def test_record_order_changes_no_byte_of_the_report():
    random = Random(3)
    for _ in range(60):
        frame = random_frame(random)
        answers = {name: random_answers(random, frame, 0.1) for name in frame.input_ids}
        records = records_of(frame, answers)
        for record in records:
            record["served"] = random.choice(["a", "b"])
            record["usage"] = {random.choice("xyz"): 1}
            record["opening"] = record["opening"] and random.choice(["slow", "down"])
        before = json.dumps(Report(Tally.of(frame, records)).as_dict())
        random.shuffle(records)
        assert json.dumps(Report(Tally.of(frame, records)).as_dict()) == before


def test_unneeded_equals_brute_force():
    random, seen = Random(4), set()
    for _ in range(400):
        frame = random_frame(random, labels=random.choice([LABELS, [*LABELS, "a", "b"]]))
        name = random.choice(frame.input_ids)
        method, answers = Method(frame, name), random_answers(random, frame)
        unfinished = random.sample(method.trials, random.randint(1, min(3, len(method.trials))))
        for trial in unfinished:
            del answers[trial][random.randrange(frame.quorum) :]
        futures = list(method.futures(answers))
        hopeless = all(final == "unresolved" for *_, final in futures)
        reads_anchors = any(rule >= 5 for rule, *_ in futures)
        expected = {
            trial
            for trial in unfinished
            if hopeless and not (reads_anchors and trial.startswith("ablation-"))
        }
        assert unneeded(frame, name, answers) == expected, (frame.raw, name, answers)
        seen.add((hopeless, reads_anchors))
    assert len(seen) == 4


def test_unreachable_equals_brute_force():
    random, seen = Random(5), set()
    for _ in range(80):
        frame = random_frame(random, most_trials=3, labels=LABELS[: random.randint(2, 3)], quorum=1)
        if len(Method(frame, "turned").read) > 6:
            continue
        expected = {}
        for name in frame.input_ids:
            futures = list(Method(frame, name).futures({}))
            for category in ["outside scope"] if frame.outside_scope else ["carried", "cooled"]:
                if all(final != category for *_, final in futures):
                    near = [set(checks) for _, named, checks, _ in futures if named == category]
                    always = set.intersection(*near) if near else set()
                    always &= {"discrimination"} if category == "cooled" else always
                    expected.setdefault(category, set()).update(always)
        assert {name: set(checks) for name, checks in unreachable(frame).items()} == expected
        seen.add(tuple(expected))
    assert {(), ("carried",), ("carried", "cooled")} <= seen
