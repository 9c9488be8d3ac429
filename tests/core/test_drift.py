"""A gate's error rates, summed exactly over every lock and every later run of one case."""

from collections import Counter
from functools import cache
from math import comb

import pytest

from gadfly_core.verdict.drift import Drift, DriftTest
from gadfly_core.verdict.statistics import Rate


def ends(chance, more):
    """The chance of each count at which asking stops. `more` gives the next batch for a count."""
    going, ended = Counter({Rate(): 1.0}), Counter()
    while going:
        rate = min(going, key=lambda one: one.of)
        weight, calls = going.pop(rate), more(rate)
        ended[rate] += weight * (not calls)
        for usual in range(calls + 1) if calls and weight > 1e-8 else ():
            share = comb(calls, usual) * chance**usual * (1 - chance) ** (calls - usual)
            going[rate.plus(Rate(usual, calls))] += weight * share
    return +ended


@cache
def chance_of_failing(kept, chance, test):
    first = test.calls_to_hold(kept)

    def more(rate):
        is_open = not rate.of or test.of_answer(kept, rate) is Drift.OPEN
        return (min(max(first, 2 * rate.of), test.most_calls) - rate.of) * is_open

    runs = ends(chance, more).items()
    return sum(p for rate, p in runs if test.of_answer(kept, rate) is Drift.CHANGED)


def failing(then, now, *keys):
    test = DriftTest(*keys)
    locks = ends(then, lambda rate: test.calls_to_keep(rate) if rate.of else 8)
    likely = {kept: p for kept, p in locks.items() if kept.usual and p > 1e-6}
    return sum(p * chance_of_failing(kept, now, test) for kept, p in likely.items())


@pytest.mark.parametrize(("chance", "cases"), [(0.5, 30), (0.65, 30), (0.8, 30), (0.6, 1)])
def test_an_unchanged_case_fails_within_its_share_of_the_risk(chance, cases):
    assert 0 < failing(chance, chance, cases) < 0.01 / cases


@pytest.mark.parametrize("cases", [1, 30, 1000])
def test_a_fall_from_98_to_45_fails(cases):
    assert failing(0.98, 0.45, cases) > 0.95


def test_a_flip_all_but_always_fails():
    assert failing(0.98, 0.03, 30) > 0.9999 and failing(0.8, 0.05, 30) > 0.99
