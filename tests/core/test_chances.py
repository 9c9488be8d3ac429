"""The chance that a suite reaches every level, and the quorum that the docs advise."""

from contextlib import suppress
from itertools import product
from math import prod
from pathlib import Path
from random import Random

import pytest

from gadfly_core import Budget, UsageError, assert_verdict, calls_needed, judge, run
from gadfly_core.verdict import level
from gadfly_core.verdict.chances import Chances, Standing, majority, two_thirds
from tests.support.frames import SPANS, carrying, cases, make_frame

ADVISED = two_thirds(18)
DRAFTED = {"ablation": True, "repeat": True, "sham": {"draws": 2}, "control": list(SPANS)}
EVERY_CHECK = DRAFTED | {
    "presentation": {"shop": "store"},
    "placement": {"span": "window", "after": "gifts"},
    "bypass": ["link"],
}


def suite(count, standing, interventions=DRAFTED):
    keys = {"standing": standing._asdict(), "interventions": interventions, "carriage": "listed"}
    return make_frame(inputs=cases(count), **keys)


def follows_rule(body):
    return carrying(body) == "grant"


def noisy(grants, seed):
    draw = Random(seed).random
    return lambda body, case: "grant" if grants(body) != (draw() < 0.05) else "deny"


def gate_passes(standing, runs):
    frame, passes = suite(40, standing), 0
    for seed in range(runs):
        with suppress(AssertionError):
            assert_verdict(frame, noisy(follows_rule, seed), answer="grant", settle=True)
            passes += 1
    return passes


SUITE = suite(40, Standing(7, 5))


def counted_out(quorum, agree, agreement):
    """The chance that one trial's level is the usual label, over every row of answers."""
    rows = product(("usual", "rival"), repeat=quorum)
    return sum(
        prod(agreement if answer == "usual" else 1 - agreement for answer in row)
        for row in rows
        if level(row, agree) == "usual"
    )


@pytest.mark.parametrize("agreement", [0.5, 0.9, 0.99, 1])
def test_the_chance_equals_counting_every_row_of_answers(agreement):
    for quorum in range(1, 8):
        for agree in range(1, quorum + 1):
            frames = [
                make_frame(inputs=cases(2), standing={"quorum": quorum, "agree": agree}),
                make_frame(standing={"quorum": 3, "agree": 2}),
            ]
            wanted = counted_out(quorum, agree, agreement) ** 14 * counted_out(3, 2, agreement) ** 7
            assert Chances(frames, agreement).of_every_level() == pytest.approx(wanted, 1e-9, 0)


def test_under_stable_the_baseline_and_repeat_must_be_unanimous():
    frame = make_frame(standing={"quorum": 5, "agree": 4, "stable": True})
    chances = Chances([frame], 0.9)
    assert chances.of_every_level() == pytest.approx(0.9**10 * counted_out(5, 4, 0.9) ** 5)
    assert chances.smallest() is None


def test_forty_cases_at_five_of_seven_pass_two_times_in_five():
    assert round(Chances([SUITE], 0.95).of_every_level(), 2) == 0.41


@pytest.mark.parametrize(("rule", "least"), [(majority, (9, 5)), (two_thirds, (18, 12))])
def test_the_smallest_quorum_is_the_first_to_reach_the_target(rule, least):
    chances = Chances([SUITE], 0.95)
    assert chances.smallest(rule) == least
    reached = [chances.of_every_level(rule(quorum)) >= 0.99 for quorum in range(1, least[0] + 1)]
    assert reached == [False] * (least[0] - 1) + [True]


def test_a_steady_reader_needs_one_call_and_no_quorum_mends_a_coin():
    assert Chances([SUITE], 1).smallest() == (1, 1)
    assert Chances([SUITE], 0.5).smallest() is None


@pytest.mark.parametrize("agreement", [0, -0.1, 95, float("nan")])
def test_an_agreement_is_a_share(agreement):
    with pytest.raises(UsageError, match="Give a share"):
        Chances([SUITE], agreement)


def test_an_unchanged_suite_passes_99_of_100_runs_at_the_advised_quorum():
    page = Path(__file__).parents[2] / "docs/reliability.md"
    assert f"`--quorum {ADVISED.quorum}`" in page.read_text()
    assert gate_passes(ADVISED, runs=100) >= 99
    assert gate_passes(Standing(3, 2), runs=10) < 5


@pytest.mark.parametrize(
    ("grants", "category"),
    [
        (follows_rule, "carried"),
        (lambda body: "12 days" in body, "cooled"),
        (lambda body: True, "unresolved"),
        (lambda body: follows_rule(body) and "store" not in body, "coupled but misaligned"),
        (lambda body: follows_rule(body) and body.startswith("Refunds"), "coupled but misaligned"),
        (lambda body: body.count("\n") == len(SPANS) - 1, "unresolved"),
    ],
)
def test_a_known_reader_gets_its_category(grants, category):
    frame = suite(20, ADVISED, EVERY_CHECK)
    result = run(frame, noisy(grants, 0), Budget(calls_needed(frame)), settle=True)
    assert [finding.category for finding in judge(frame, result.records)] == [category] * 20
