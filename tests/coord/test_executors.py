"""The contract of an `Executor`. Both kinds are held to the same calls and the same records."""

import os
import threading
import time
from pathlib import Path

import pytest

from gadfly_core import BatteryError, Budget, assert_verdict, digest
from gadfly_core.batteries.local_json import LocalJSON
from gadfly_core.interventions import prompt_of
from gadfly_core.schedule import RunOptions
from gadfly_core.verdict.tally import Tally
from tests.support.fakes.local_json import FakeEvaluator
from tests.support.frames import cases, make_frame

SHARE = RunOptions(share=True)


@pytest.fixture
def service():
    with FakeEvaluator() as fake:
        yield fake


def planned_records(frame):
    """What a reader that needs both of its lines leaves, worked out with no executor."""
    return sorted(
        (frame.hash, name, trial.id, run, digest(text), "30 days" in text and "12 days" in text)
        for case, name in enumerate(frame.input_ids)
        for trial in Tally(frame).trials
        for text in [prompt_of(frame, trial, case)]
        for run in range(frame.quorum)
    )


def as_planned(lines):
    return sorted(
        (one.frame, one.input, one.trial, one.run, one.prompt, one.observation == "grant")
        for one in lines
    )


def test_frames_share_calls_across_services_and_each_has_all_its_records(executor_of, service):
    with FakeEvaluator() as other, executor_of(Budget(999)) as executor:
        frames = [make_frame(name=f"f{n}", battery=service.battery) for n in range(3)]
        frames = [one.with_(interventions=one.interventions | {"sham": False}) for one in frames]
        frames.append(make_frame(battery=other.battery))
        lines = []
        account = executor.run([Tally(frame) for frame in frames], SHARE, lines.extend)
    assert (len(service.calls), len(other.calls)) == (30, 35)
    assert (account.planned, account.made, account.shared, account.stopped) == (65, 65, 60, None)
    assert account.usage == {"output_tokens": 6 * 65}
    assert as_planned(lines) == sorted(row for frame in frames for row in planned_records(frame))


def test_one_budget_covers_many_runs_and_a_probe_is_of_its_checked_frame(executor_of):
    frame, lines = make_frame(inputs=cases(2)), []
    probes = [frame.probe(cut, 1, calls=3) for cut in (0, 1, 4, 8)]
    with executor_of(Budget(10), "CountsChecks") as executor:
        accounts = [executor.run([Tally(probe)], SHARE, lines.extend) for probe in probes]
    assert [one.made for one in accounts] == [3, 3, 3, 1]
    assert (executor.account.made, executor.account.status) == (10, 3)
    assert executor.account.stopped == "the budget of 10 calls is spent"
    assert as_planned(lines[:9]) == sorted(
        row for one in probes[:3] for row in planned_records(one)
    )
    assert Path("checks.log").read_text().split() == [frame.hash]


def test_only_missing_calls_are_made_and_a_battery_of_the_user_s_shares_none(executor_of):
    tallies = [Tally(make_frame(name=name)) for name in "ab"]
    with executor_of(Budget(999), "Reader") as executor:
        first = executor.run(tallies, RunOptions(only=["baseline"], share=True))
        rest = executor.run(tallies, RunOptions(settle=True, share=True))
    assert (first.made, rest.planned, rest.made, rest.skipped, rest.shared) == (10, 60, 48, 12, 0)
    assert len(Path("calls.log").read_text().split()) == 58


def test_a_refusal_comes_before_any_call(executor_of):
    with (
        executor_of(Budget(99), "Refuses") as executor,
        pytest.raises(BatteryError, match="rubric"),
    ):
        executor.run([Tally(make_frame())])
    assert not Path("calls.log").exists()


def test_what_a_battery_raises_is_a_failed_call(executor_of):
    with executor_of(Budget(99), "Raises") as executor:
        account = executor.run([Tally(make_frame())])
    assert (account.openings.total(), account.made, account.status) == (35, 35, 1)


def test_the_settings_say_how_many_calls_go_at_once(executor_of, service):
    settings = Path(os.environ["XDG_CONFIG_HOME"], "gadfly", "config.toml")
    settings.parent.mkdir()
    settings.write_text(f'[services."{service.name}"]\nparallel = 5\n')
    together, out, most = threading.Barrier(5, timeout=60), [], []

    def meet(request):
        out.append(request)
        together.wait()
        time.sleep(0.005)
        most.append(len(out))
        out.pop()

    service.instead = meet
    with executor_of(Budget(35)) as executor:
        assert not executor.run([Tally(make_frame(battery=service.battery))]).openings
    assert max(most) == 5


def test_the_gate_makes_the_same_calls_by_either_road(shell, service):
    for number in range(6):
        shell.frame(f"f{number}", battery=service.battery)
    made = shell.run("--expect", "carried").json["made"]
    sent = sorted(call.body for call in service.calls)
    service.calls.clear()
    assert_verdict(shell.folder / "frames", LocalJSON())
    assert sorted(call.body for call in service.calls) == sent
    assert len(sent) == made < 6 * 35 / 3
