"""Keeping connections open must never cost a call, an opening or time."""

import os
import resource
import socket
import threading
import time
from contextlib import ExitStack

import pytest

from gadfly_core import Budget, Observation, OpeningWarning, calls_needed, run
from gadfly_core.batteries.local_json import LocalJSON
from gadfly_core.calls import transport
from tests.support.evaluator import Evaluator
from tests.support.frames import cases, make_frame


def run_against(service, inputs, parallel, **options):
    frame = make_frame(battery=service.battery | options, inputs=cases(inputs))
    return run(frame, LocalJSON(), Budget(calls_needed(frame)), parallel=parallel).records


def openings(records):
    return [record.opening for record in records if record.opening]


@pytest.fixture
def every_call_is_quick(monkeypatch):
    """On a busy machine no run of calls would be."""
    for name in ("_QUICK_SECONDS", "_STALL_SECONDS"):
        monkeypatch.setattr(transport, name, 1)


def test_a_quick_service_keeps_its_connections(every_call_is_quick):
    with Evaluator() as service:
        records = run_against(service, 20, 1)
    assert (len(records), openings(records)) == (700, [])
    assert len(service.connections) < 700


def test_a_slow_service_gets_a_connection_a_call():
    def slowly(call):
        time.sleep(0.01)
        call.score()

    with Evaluator(slowly) as service:
        run_against(service, 1, 1)
    assert len(service.connections) == 35


def test_a_server_that_stalls_on_a_kept_connection_gets_a_connection_a_call():
    with Evaluator(nagle=True) as service:
        records = run_against(service, 10, 1)
    assert openings(records) == []
    assert len(service.connections) > 330


@pytest.mark.parametrize("protocol", ["HTTP/1.0", "HTTP/1.1"])
def test_a_single_threaded_server_gives_no_opening(protocol):
    with Evaluator(threads=False, protocol=protocol) as service:
        records = run_against(service, 30, "auto", timeout=5)
    assert (len(records), openings(records)) == (1050, [])


def test_a_call_whose_kept_connection_dies_is_an_opening_and_is_not_sent_again(every_call_is_quick):
    died = []

    def dies_once_kept(call):
        call.uses = getattr(call, "uses", 0) + 1
        if call.uses == 2:
            died.append(call.number)
            call.connection.shutdown(socket.SHUT_RDWR)
        else:
            call.score()

    with Evaluator(dies_once_kept) as service, pytest.warns(OpeningWarning):
        records = run_against(service, 20, 1)
    assert len(service.arrivals) == len(records) == 700
    assert len(died) == len(openings(records)) == 1


def test_auto_stops_doubling_at_a_server_that_breaks_on_two_calls_at_once():
    model = threading.Lock()

    def not_thread_safe(call):
        if not model.acquire(blocking=False):
            return call.reply(500, {"error": "Already borrowed"})
        time.sleep(0.005)
        model.release()
        return call.score()

    with Evaluator(not_thread_safe) as service, pytest.warns(OpeningWarning):
        records = run_against(service, 6, "auto")
    assert len(openings(records)) < 10 and len(service.arrivals) == 210


def test_auto_does_not_take_a_batterys_quick_failures_for_speed():
    slots = threading.Semaphore(2)

    def reader(body, case):
        if not slots.acquire(blocking=False):
            return Observation(opening="too many requests")
        time.sleep(0.005)
        slots.release()
        return "grant"

    reader.concurrent = True
    with pytest.warns(OpeningWarning):
        records = run(make_frame(inputs=cases(10)), reader, Budget(350), parallel="auto").records
    assert len(openings(records)) < 30


def test_auto_grows_past_an_input_that_breaks_the_server_by_itself():
    def slowly(call):
        time.sleep(0.02)
        call.reply(500) if "buyer 0 " in call.asked["input"] else call.score()

    with Evaluator(slowly) as service, pytest.warns(OpeningWarning):
        records = run_against(service, 6, "auto")
    assert len(openings(records)) == 35 and service.most_at_once >= 4


def test_a_function_whose_client_says_that_the_service_is_busy_is_called_again():
    class RateLimitError(Exception):
        status_code = 429

    calls = []

    def reader(body, case):
        calls.append(case)
        if len(calls) == 3:
            raise RateLimitError
        return "grant"

    assert openings(run(make_frame(), reader, Budget(35)).records) == []
    assert len(calls) == 36


def test_threads_work_in_a_process_with_more_files_open_than_select_takes():
    def reader(body, case):
        return "grant"

    reader.concurrent = True
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with ExitStack() as stack:
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 2048), limits[1]))
        for _ in range(1024):
            stack.enter_context(open(os.devnull))
        assert len(run(make_frame(), reader, Budget(35), parallel=4).records) == 35
