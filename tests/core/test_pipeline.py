"""The library's `run`, with each of its options."""

import asyncio
import itertools
import os
import signal
import subprocess
import sys
import threading

import pytest

import gadfly_core
from gadfly_core import (
    BatteryError,
    Budget,
    Observation,
    OpeningWarning,
    RecordsError,
    StoppedWarning,
    UsageError,
    judge,
    overall,
    run,
)
from tests.support.commands import until
from tests.support.frames import carrying, cases, make_frame

FRAME = make_frame()


class Scripted:
    name = "reader"

    def __init__(self, observe, concurrent=False):
        self._observe, self.concurrent, self._numbers = observe, concurrent, itertools.count()

    def check(self, frame):
        pass

    def observe(self, frame, prompt, max_output_tokens):
        return self._observe(next(self._numbers))


def category(frame, records):
    return overall(judge(frame, records)).category


def test_calls_go_by_input_then_trial_then_run_and_each_record_is_handed_on():
    frame, handed = make_frame(inputs=cases(2)), []
    result = run(frame, carrying, Budget(70), on_record=handed.append)
    trials = [trial.id for trial in gadfly_core.plan(frame)]
    assert [(one.input, one.trial, one.run) for one in handed] == list(
        itertools.product(frame.input_ids, trials, range(5))
    )
    assert (result.records, result.planned, result.stopped) == (handed, 70, None)
    assert category(frame, [one.as_dict() for one in handed]) == "carried"


def test_an_async_function_is_awaited_on_one_loop_even_from_within_another():
    loops = set()

    async def reader(body, case):
        loops.add(asyncio.get_running_loop())
        await asyncio.sleep(0)
        return carrying(body)

    async def notebook():
        return run(FRAME, reader, Budget(35), parallel=4).records

    assert category(FRAME, asyncio.run(notebook())) == "carried"
    assert len(loops) == 1


def test_a_budget_short_of_the_plan_makes_no_call():
    with pytest.warns(StoppedWarning, match="needs 35 calls, and the budget is 34"):
        assert run(FRAME, Scripted(pytest.fail), Budget(34)).records == []


def test_a_call_that_reports_no_tokens_is_charged_its_cap():
    with pytest.warns(StoppedWarning, match="output tokens"):
        result = run(FRAME, Scripted(lambda _: Observation("grant")), Budget(35, 200))
    assert len(result.records) == 3


@pytest.mark.parametrize("tokens", [65, -1])
def test_a_call_outside_its_cap_is_recorded_and_stops_the_run(tokens):
    battery = Scripted(lambda _: Observation("grant", usage={"output_tokens": tokens}))
    with pytest.warns(StoppedWarning, match="its cap is 64"):
        assert len(run(FRAME, battery, Budget(35)).records) == 1


def test_a_cancelled_run_is_finished_from_its_records():
    first = []
    with pytest.warns(StoppedWarning, match="cancelled"):
        run(FRAME, carrying, Budget(35), on_record=first.append, cancelled=lambda: len(first) > 11)
    rest = run(FRAME, carrying, Budget(23), kept=first).records
    assert (len(first), category(FRAME, first)) == (12, "unresolved")
    assert first + rest == run(FRAME, carrying, Budget(35)).records


def test_only_asks_the_trials_named():
    records = run(FRAME, carrying, Budget(10), only=["ablation", "baseline"]).records
    assert {one.trial for one in records} == {"baseline", "ablation"}
    with pytest.raises(UsageError) as refused:
        run(FRAME, carrying, Budget(10), only=["ablaton"])
    assert refused.value.__notes__ == ["Did you mean 'ablation'?"]


def test_settle_and_stop_unresolved_count_what_they_skip():
    settled = run(FRAME, carrying, Budget(35), settle=True)
    assert (len(settled.records), settled.skipped) == (28, 7)
    flips = Scripted(lambda number: Observation(["grant", "deny"][number % 2]))
    stopped = run(FRAME, flips, Budget(35), stop_unresolved=True)
    assert (len(stopped.records), stopped.skipped, stopped.stopped) == (5, 30, None)


@pytest.mark.parametrize(
    "change",
    [
        {"frame": "0" * 64},
        {"battery": "other"},
        {"input": "other"},
        {"trial": "other"},
        {"body": "0" * 64},
        {"prompt": "0" * 64},
        {"run": 5},
        {"run": 1},
        {"run": True},
        {"observation": "maybe"},
        {"observation": None},
        {"opening": "and a label"},
        {"usage": {"output_tokens": 1.5}},
    ],
    ids=str,
)
def test_a_kept_record_that_no_run_could_have_made_is_refused(change):
    first, second, *_ = (one.as_dict() for one in run(FRAME, carrying, Budget(35)).records)
    with pytest.raises(RecordsError, match=r"records\[1\]"):
        run(FRAME, Scripted(pytest.fail), Budget(35), kept=[second, first | change])


@pytest.mark.parametrize(
    "answer",
    [
        "grant",
        None,
        Observation(),
        Observation("Grant"),
        Observation("grant", "and an opening"),
        Observation("grant", raw=5),
        Observation("grant", usage={"output_tokens": "2"}),
        Observation("grant", probabilities={"grant": float("nan")}),
        Observation("grant", probabilities={"grant": -0.1}),
        Observation("grant", probabilities={"grant": 7}),
    ],
    ids=repr,
)
def test_a_faulty_answer_is_an_opening_and_never_a_label(answer):
    with pytest.warns(OpeningWarning, match="35 of 35"):
        records = run(FRAME, Scripted(lambda _: answer), Budget(35)).records
    assert {one.observation for one in records} == {None}
    assert category(FRAME, records) == "unresolved"


def test_only_the_first_traceback_of_a_battery_is_shown(capsys):
    with pytest.warns(OpeningWarning, match="ZeroDivisionError"):
        run(FRAME, lambda body, case: 1 / 0, Budget(35))
    assert capsys.readouterr().err.count("Traceback") == 1


def test_raw_is_cut_and_made_writable():
    battery = Scripted(lambda _: Observation("grant", raw="\ud800" + "x" * 3000))
    assert run(FRAME, battery, Budget(35)).records[0].raw == "\ufffd" + "x" * 1999


def test_a_battery_of_another_kind_is_refused():
    with pytest.raises(BatteryError, match="other"):
        run(make_frame(battery={"kind": "other"}), Scripted(pytest.fail), Budget(35))


def test_only_a_concurrent_battery_is_called_side_by_side():
    together, threads = threading.Barrier(5, timeout=60), set()

    def note(_):
        threads.add(threading.current_thread())
        return Observation("grant")

    run(FRAME, Scripted(note), Budget(35), parallel=5)
    assert threads == {threading.current_thread()}
    meeting = Scripted(lambda _: note(together.wait()), concurrent=True)
    assert all(one.observation for one in run(FRAME, meeting, Budget(35), parallel=5).records)


@pytest.mark.parametrize("parallel", [1, 3])
def test_a_first_ctrl_c_keeps_the_calls_that_are_out(parallel):
    out = threading.Barrier(parallel, lambda: os.kill(os.getpid(), signal.SIGINT), timeout=60)
    started, kept = [], []

    def observe(number):
        started.append(number)
        out.wait()
        return Observation("grant")

    with pytest.raises(KeyboardInterrupt):
        run(FRAME, Scripted(observe, True), Budget(35), parallel=parallel, on_record=kept.append)
    assert [one.observation for one in kept] == ["grant"] * parallel == ["grant"] * len(started)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_second_ctrl_c_stops_at_once():
    kept = []

    def observe(_):
        signal.raise_signal(signal.SIGINT)
        signal.raise_signal(signal.SIGINT)
        until(lambda: False)

    with pytest.raises(KeyboardInterrupt):
        run(FRAME, Scripted(observe), Budget(35), on_record=kept.append)
    assert kept == []


def test_the_library_loads_nothing_of_the_pool():
    code = "import sys; from gadfly_core import *; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "gadfly_core.pipeline" in loaded
    assert not {"zmq", "typer", "pycurl", "psutil", "gadfly_worker", "gadfly_coord"} & set(loaded)
