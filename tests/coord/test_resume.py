"""Stopping a run, in every way, and going on with it."""

import json
import os
import resource
import shlex
import signal

import pytest

from tests.support.commands import slots, until
from tests.support.evaluator import Evaluator, Gate
from tests.support.frames import cases


def whole_run(shell):
    shell.frame()
    shell.run(battery="Reader", out="whole.jsonl")
    (shell.folder / "calls.log").unlink()
    return shell.whole_lines("whole.jsonl")


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode() + b'{"frame":"25',
        lambda text: text.encode() + b"\0" * 50,
        lambda text: text.rstrip().encode(),
        lambda text: text.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        lambda text: (text + '{"fra').replace("\n", "\r\n").encode("utf-16"),
    ],
    ids=["torn", "zeros", "no last newline", "mark and CRLF", "UTF-16"],
)
def test_resuming_repeats_no_kept_call(shell, saved):
    whole = whole_run(shell)
    (shell.folder / "out.jsonl").write_bytes(saved(b"\n".join([*whole[:28], b""]).decode()))
    assert shell.run("--resume", "--parallel", 3, battery="Reader", calls=7).json["made"] == 7
    lines = (shell.folder / "out.jsonl").read_text("utf-8-sig").split("\n")
    assert sorted(filter(None, lines)) == sorted(map(bytes.decode, whole))
    again = shell.run("--resume", battery="Reader", calls=0)
    assert (again.status, again.categories, len(shell.calls)) == (0, ["carried"], 7)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_starts_no_call_keeps_those_out_and_says_how_to_go_on(shell, number):
    with Evaluator(gate := Gate(free=10)) as service:
        shell.frame(battery=service.battery)
        running = shell.start("run", "frames", "--calls", 35, "--parallel", 3, "--json")
        until(lambda: len(service.arrivals) == 13)
        os.killpg(running.pid, number)
        until(lambda: "Stopping" in running.said)
        gate.open()
        done = running.end()
        assert done.status == 128 + number
        assert done.json["made"] == len(service.arrivals) == len(shell.records(done.json["out"]))
        assert done.json["made"] == 13
        assert number.name in done.json["stopped"]
        resumed = shell(*shlex.split(done.err.split("To go on: ")[1])[1:])
    assert (resumed.status, resumed.categories, len(service.scored)) == (0, ["carried"], 35)


def test_a_second_signal_stops_at_once(shell):
    shell.frame()
    running = shell.start_run(battery="HasChildrenAndWaits")
    until(lambda: len(shell.records()) == 5 and len(shell.calls) == 6)
    until(lambda: running.send_signal(signal.SIGINT) or running.poll())
    done = running.end()
    assert (done.status, len(shell.records())) == (130, 5)
    assert "--resume" in done.err
    assert "Traceback" not in done.err


def test_a_signal_ends_a_wait_for_the_rate_limit(shell):
    shell.frame()
    running = shell.start_run("--rate", "2/h", battery="Reader")
    until(lambda: len(shell.records()) == 2)
    running.terminate()
    assert running.end().json["made"] == len(shell.calls) == 2


def test_a_signal_ends_a_wait_for_a_battery_to_load(shell):
    shell.frame()
    running = shell.start_run(battery="LoadsForever")
    until((shell.folder / "loading").exists)
    running.terminate()
    assert running.end().status == 143


def test_a_file_is_never_written_over_nor_by_two_runs(shell):
    shell.frame()
    first = shell.start_run(battery="Waits")
    until(lambda: len(shell.records()) == 5)
    fresh, resumed = shell.run(battery="Reader"), shell.run("--resume", battery="Reader")
    (shell.folder / "go").touch()
    assert (fresh.status, resumed.status, first.end().status) == (7, 7, 0)
    assert "never written over" in fresh.refusal["message"]
    assert "another run" in resumed.refusal["message"]
    assert len(shell.calls) == len(shell.records()) == 35


def test_a_full_disk_spends_no_further_call_and_the_file_resumes(shell):
    shell.frame(inputs=cases(4))

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    done = shell.run(battery="Reader", preexec_fn=small_disk)
    kept = len(shell.records())
    assert done.status == 7
    assert "--resume" in done.refusal["notes"][-1]
    assert 0 < kept < len(shell.calls) <= kept + 2
    assert shell.run("--resume", battery="Reader").json["made"] == 140 - kept
    assert len(set(slots(shell.records()))) == len(shell.records()) == 140


def test_kept_records_come_first_and_openings_are_asked_again_only_on_request(shell):
    whole = whole_run(shell)
    opening = json.dumps(json.loads(whole[9]) | {"observation": None, "opening": "down"}).encode()
    (shell.folder / "a.jsonl").write_bytes(b"\n".join([*whole[:9], opening]))
    (shell.folder / "b.jsonl").write_bytes(b"\n".join(whole[10:20]))
    kept = ("--kept", "a.jsonl", "--kept", "b.jsonl")
    assert shell.run(*kept, battery="Reader").json["made"] == 15
    assert shell.whole_lines("out.jsonl")[:20] == [*whole[:9], opening, *whole[10:20]]
    for made in (16, 0):
        again = shell.run(*kept, "--retry-openings", "--resume", battery="Reader", out="new.jsonl")
        assert again.json["made"] == made
        assert sorted(shell.whole_lines("new.jsonl")) == sorted(whole)


def test_openings_from_before_a_resume_are_pointed_out_and_asked_again_in_a_new_file(shell):
    with Evaluator() as service:
        service.stop()
        shell.frame(battery=service.battery)
        stopped = shell.run()
        service.start()
        resumed = shell.run("--resume")
        again = "--kept out.jsonl --retry-openings"
        assert again in stopped.err and again in resumed.err
        in_place = shell.run("--resume", *again.split())
        assert in_place.status == 2 and "--out" in in_place.refusal["message"]
        mended = shell.run(*again.split(), out="new.jsonl")
    assert (mended.json["made"], mended.categories) == (10, ["carried"])
    assert "--retry-openings" not in mended.err


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda lines: [*lines[:3], b"oops", *lines[3:]], "line 4"),
        (lambda lines: [*lines, lines[0]], "second record"),
        (lambda lines: [lines[0].replace(b'"prompt":"', b'"prompt":"0')], "another prompt"),
        (lambda lines: [lines[0].replace(b'"frame":"', b'"frame":"0')], "none of its 1 record"),
    ],
)
def test_a_file_that_cannot_be_resumed_is_left_as_it_is(shell, spoil, said):
    (shell.folder / "out.jsonl").write_bytes(before := b"\n".join(spoil(whole_run(shell)[:9])))
    done = shell.run("--resume", battery="Reader")
    assert (done.status, shell.calls) == (5, [])
    assert said in done.refusal["message"]
    assert (shell.folder / "out.jsonl").read_bytes() == before
