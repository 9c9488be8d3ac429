"""Each test's error rate, summed exactly over every path of answers with a look after each."""

from collections import Counter

import pytest

from gadfly_core.verdict.statistics import (
    Pairs,
    Rate,
    evidence_above,
    evidence_of_change,
    evidence_of_less_fall,
    interval,
    shortfall_ruled_out,
    shown,
)


def chance_of_ever(claims, start, steps, looks):
    """`steps` gives a state's successors, each with its chance."""
    going, claimed = {start: 1.0}, 0.0
    for _ in range(looks):
        later = Counter()
        for state, chance in going.items():
            for following, share in steps(state):
                later[following] += chance * share
        claimed += sum(chance for state, chance in later.items() if claims(state))
        going = {state: p for state, p in later.items() if p > 1e-9 and not claims(state)}
    return claimed


def one_call(rate):
    return lambda seen: [(seen.plus(Rate(1, 1)), rate), (seen.plus(Rate(0, 1)), 1 - rate)]


def both(first, second):
    return [
        ((a, b), (first if a else 1 - first) * (second if b else 1 - second))
        for a in (True, False)
        for b in (True, False)
    ]


def chance_of_change(first, second):
    def steps(state):
        for (a, b), chance in both(first, second):
            yield (state[0].plus(Rate(a, 1)), state[1].plus(Rate(b, 1))), chance

    return chance_of_ever(
        lambda state: shown(evidence_of_change(*state), 0.99), (Rate(), Rate()), steps, 50
    )


def chance_of_ruling_out(first, second, size):
    return chance_of_ever(
        lambda pairs: shown(evidence_of_less_fall(pairs, size), 0.95),
        Pairs(),
        lambda pairs: [(pairs.plus(*pair), chance) for pair, chance in both(first, second)],
        60,
    )


@pytest.mark.parametrize("rate", [0.5, 0.8, 0.98])
def test_equal_rates_are_seldom_shown_to_differ(rate):
    assert chance_of_change(rate, rate) < 0.01


def test_a_real_change_is_shown():
    assert chance_of_change(0.98, 0.45) > 0.99


@pytest.mark.parametrize(
    ("first", "second", "size"), [(1, 0.7, 0.3), (0.65, 0.35, 0.3), (0.95, 0.5, 0.45)]
)
def test_a_fall_that_is_there_is_seldom_ruled_out(first, second, size):
    assert chance_of_ruling_out(first, second, size) < 0.05
    assert chance_of_ruling_out(first, first, size) > 0.75


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.9])
def test_bounds_hold_at_every_look(rate):
    def is_outside(seen):
        low, high = interval(seen)
        return not low <= rate <= high

    def is_above(seen):
        return shown(evidence_above(seen, rate), 0.95)

    assert 0 < chance_of_ever(is_outside, Rate(), one_call(rate), 30) < 0.05
    assert 0 < chance_of_ever(is_above, Rate(), one_call(rate), 100) < 0.05


def test_no_calls_show_nothing_and_very_many_do_not_overflow():
    assert (interval(Rate()), shortfall_ruled_out(Rate())) == ((0, 1), 1)
    assert shown(evidence_of_change(Rate(10**6, 10**6), Rate(0, 10**6)), 0.99)
    assert shortfall_ruled_out(Rate(10**6, 10**6)) == 0.01
