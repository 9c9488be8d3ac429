"""The chance that a suite reaches every level, and the quorum that the docs advise."""

from itertools import product
from math import prod
from pathlib import Path

import pytest

from benchmarks import known_answers
from gadfly_core import UsageError
from gadfly_core.verdict import level
from gadfly_core.verdict.chances import Chances, Standing, majority, two_thirds
from tests.support.frames import cases, make_frame

SUITE = known_answers.frame_of(40, Standing(7, 5), known_answers.DRAFTED)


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
    advised = known_answers.ADVISED
    assert advised == two_thirds(advised.quorum)
    page = Path(__file__).parents[2] / "docs/reliability.md"
    assert f"`--quorum {advised.quorum}`" in page.read_text()
    assert known_answers.gate_passes(advised, noise=0.05, runs=100) >= 99
    assert known_answers.gate_passes(Standing(3, 2), noise=0.05, runs=10) < 5


@pytest.mark.parametrize("name", known_answers.READERS)
def test_a_known_reader_gets_its_category(name):
    known = known_answers.READERS[name]
    found = known_answers.categories(known, 0.05, known_answers.ADVISED, cases=20, seed=name)
    assert found == {known.category: 20}
