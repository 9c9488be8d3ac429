"""The pace that `auto` keeps, and what failures cost, against a service in virtual time."""

import pytest

from gadfly_core import Observation
from gadfly_core.calls.wire import Busy, Rejected
from gadfly_core.types import PATIENCE
from tests.support.simulation import BUSY, FAULT, Simulation, between, bucket, window

SEEDS = range(1000, 1002)
BAD_REQUEST = Rejected(Observation(opening="HTTP 400: no such parameter"), may_pass=False)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("latency", [0.5, 2, 8])
@pytest.mark.parametrize("first_call", [None, 30])
def test_auto_fills_a_wide_service(latency, first_call, seed):
    def slowness(service):
        return first_call / latency if first_call and not service.served else 1

    service = Simulation(64, latency, seed=seed, slowness=slowness)
    service.run(3000)
    assert service.use(since=service.served[0][1] if first_call else 0) >= 0.85
    assert not service.openings


@pytest.mark.parametrize("seed", range(1000, 1006))
@pytest.mark.parametrize(("latency", "sigma"), [(8, 0.3), (20, 0.08)])
def test_both_hold_where_the_timeout_is_only_a_few_calls_time(latency, sigma, seed):
    wide, narrow = (Simulation(n, latency, sigma, deadline=30, seed=seed) for n in (64, 1))
    wide.run(3000)
    narrow.run(300)
    assert wide.use() >= 0.85 and not (wide.openings or narrow.openings)


@pytest.mark.parametrize("seed", SEEDS)
def test_small_rounds_between_bursts_do_not_narrow_it(seed):
    service = Simulation(64, 3, seed=seed)
    assert service.run(300) < 12 * 3
    for calls in (5, 1, 3, 1, 1, 2):
        service.run(calls)
        service.now += 20
    assert service.flow.concurrency.limit == 64


def test_calls_that_grow_slower_are_not_taken_for_a_queue():
    service = Simulation(64, 1, slowness=lambda one: 10 if len(one.served) > 500 else 1)
    service.run(3000)
    assert service.use() >= 0.85


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("latency", "sigma"), [(0.05, 0), (3, 0.5), (12, 0.4), (50, 0.1)])
def test_a_service_of_one_slot_is_kept_busy_and_times_nothing_out(latency, sigma, seed):
    service = Simulation(1, latency, sigma, seed=seed)
    service.run(400)
    assert (service.openings, round(service.use(), 2)) == ([], 1)
    assert service.flow.concurrency.limit <= 12


@pytest.mark.parametrize("failure", [BUSY, FAULT])
@pytest.mark.parametrize(("latency", "seconds"), [(0.5, 1), (0.5, 20), (4, 5), (4, 90)])
def test_a_burst_of_errors_costs_no_opening_and_is_over_in_ten_latencies(failure, latency, seconds):
    end = 10 * latency + seconds
    service = Simulation(64, latency, refuse=between(10 * latency, end, failure))
    service.run(2000)
    assert service.use(end + 10 * latency, end + 15 * latency) >= 0.9
    assert not service.openings and service.refusals < 100


@pytest.mark.parametrize("says", [True, False])
@pytest.mark.parametrize(
    "limit",
    [
        lambda says: bucket(240, 60, says),
        lambda says: bucket(240, 3, says),
        lambda says: bucket(240, 10, says, cost=lambda one: one.random.uniform(0.2, 1.8)),
        lambda says: window(240, sliding=True, says=says),
        lambda says: window(240, sliding=False, says=says),
    ],
)
def test_nine_tenths_of_a_limit_a_minute_are_used_with_few_refusals(limit, says):
    service = Simulation(64, 3, refuse=limit(says))
    service.run(1500)
    assert sum(60 <= start < 300 for start, _ in service.served) >= 0.9 * 4 * 240
    assert not service.openings and service.refusals < 0.25 * 1500


@pytest.mark.parametrize("says", [True, False])
@pytest.mark.parametrize(("a_minute", "share"), [(20, 0.75), (240, 0.9)])
def test_a_limit_that_counts_refused_calls_is_not_kept_shut_by_them(a_minute, share, says):
    service = Simulation(64, 3, refuse=window(a_minute, True, says, counts_refusals=True))
    service.run(7 * a_minute)
    assert sum(60 <= start < 360 for start, _ in service.served) >= share * 5 * a_minute
    assert not service.openings and not service.hold.given_up


@pytest.mark.parametrize("failure", [BUSY, FAULT])
@pytest.mark.parametrize("slots", [1, 6])
def test_a_service_that_refuses_what_it_has_no_slot_for_is_filled(slots, failure):
    service = Simulation(slots, 2, refuse=lambda one, _: one.in_service >= slots and failure)
    service.run(600)
    assert service.use() >= 0.9 and not service.openings and service.refusals < 60


def test_a_service_that_stays_busy_is_left_after_the_patience_with_no_opening():
    service = Simulation(64, 1, refuse=between(5, 10_000, BUSY))
    service.run(3000)
    assert 5 + PATIENCE < service.now < 15 + PATIENCE and not service.openings
    assert "busy" in service.hold.given_up and "slow down" in service.hold.given_up


def test_stated_retries_are_kept():
    service = Simulation(1, 1, refuse=lambda *_: Busy(2, BUSY.opening, retries=3))
    assert 6 < service.run(1) < 7
    assert (service.refusals, len(service.openings)) == (4, 1)


@pytest.mark.parametrize("failure", [BAD_REQUEST, FAULT])
def test_a_service_that_fails_every_call_is_left_within_twenty_requests(failure):
    service = Simulation(64, 1, refuse=lambda *_: failure)
    service.run(3000)
    assert service.refusals <= 20 and failure.opening.opening in service.hold.given_up


@pytest.mark.parametrize("failure", [BAD_REQUEST, FAULT])
def test_one_case_that_always_fails_costs_only_its_own_calls(failure):
    service = Simulation(64, 1, refuse=lambda _, call: call.prompt.input == "30" and failure)
    service.run(3000)
    assert len(service.openings) == 5 and service.use() >= 0.8
