"""`gadfly-worker --connect` with `run --listen`."""

import shutil
import stat

import msgpack
import pytest
import zmq

from gadfly_worker.messages import PROTOCOL
from tests.support.commands import until
from tests.support.evaluator import Evaluator


@pytest.fixture
def pool(shell):
    yield (folder := shell.temp / "pool")
    until(lambda: not list(folder.iterdir()), seconds=10)
    shutil.rmtree(folder)


def start_worker(shell, pool, battery=None, *flags):
    flags += ("--battery", f"batteries:{battery}") if battery else ()
    return shell.start("--connect", pool, *flags, program="gadfly-worker")


def test_either_may_start_first_and_the_run_says_what_it_waits_for(shell, pool):
    early = start_worker(shell, pool, "Reader")
    until(lambda: "Waiting" in early.said)
    with Evaluator() as service:
        shell.frame("a"), shell.frame("b", battery=service.battery)
        running = shell.start_run("--listen", pool)
        until(lambda: f"Waiting for a worker for {service.name}:" in running.said)
        assert not running.workers
        assert not shell.calls
        late = start_worker(shell, pool, None, "--service", f"localhost:{service.port}")
        assert running.end().categories == ["carried", "carried"]
    assert (early.end().status, late.end().status) == (0, 0)


def test_only_its_user_can_reach_the_sockets_and_only_one_run_listens(shell, pool):
    pool.mkdir(0o777)
    shell.frame()
    running = shell.start_run("--listen", pool)
    until(lambda: "Waiting" in running.said)
    assert [stat.S_IMODE(one.stat().st_mode) for one in pool.iterdir()] == [0o700]
    assert "another run" in shell.run("--listen", pool, out="2.jsonl").refusal["message"]
    running.terminate()
    assert running.end().status == 143


def test_another_protocol_is_refused_and_another_invocation_ignored(shell, pool):
    shell.frame()
    running = shell.start_run("--listen", pool)
    worker = start_worker(shell, pool, "Waits")
    until(lambda: len(shell.records()) == 5)
    (socket_folder,) = pool.iterdir()
    (name,) = (one.stem for one in socket_folder.glob("gadfly-worker-*.lock"))
    stale = [[number, "deny", None, "", {}, "", None] for number in range(35)]
    with zmq.Context() as context, context.socket(zmq.PUSH) as socket:
        socket.connect(f"ipc://{socket_folder}/coordinator")
        socket.send(b"not msgpack")
        socket.send(msgpack.packb([PROTOCOL, "earlier", name, "Answered", [stale, None]]))
        socket.send(msgpack.packb([PROTOCOL + 1, "anything"]))
    until(lambda: f"Refused a worker that speaks protocol version {PROTOCOL + 1}" in running.said)
    (shell.folder / "go").touch()
    assert running.end().categories == ["carried"]
    assert "deny" not in {one["observation"] for one in shell.records()}
    assert worker.end().status == 0


@pytest.mark.parametrize("relieved", [True, False])
def test_a_dead_worker_is_waited_for_and_never_replaced(shell, pool, relieved):
    shell.frame()
    running = shell.start_run("--listen", pool, "--patience", 60 if relieved else 0.3)
    worker = start_worker(shell, pool, "Waits")
    until(lambda: len(shell.records()) == 5 and len(shell.calls) == 6)
    worker.kill()
    if relieved:
        start_worker(shell, pool, "Reader")
    done = running.end()
    assert done.json["openings"] == {"the worker ended": 2}
    assert (done.status, done.json["made"]) == ((0, 35) if relieved else (3, 7))


def test_a_silent_worker_is_not_killed_and_may_come_back(shell, pool):
    shell.frame()
    running = shell.start_run("--listen", pool, "--call-timeout", 1)
    worker = start_worker(shell, pool, "Waits")
    until(lambda: len(shell.records()) == 7)
    assert worker.poll() is None
    (shell.folder / "go").touch()
    done = running.end()
    assert (done.status, sum(done.json["openings"].values())) == (0, 2)
    assert len(shell.calls) == len(shell.records()) == 35


def test_a_worker_exits_and_tidies_up_when_its_run_is_killed(shell, pool):
    shell.frame()
    running = shell.start_run("--listen", pool)
    worker = start_worker(shell, pool, "HasChildrenAndWaits")
    until(lambda: shell.calls)
    running.kill()
    worker.end()
    assert not list(pool.iterdir())


def test_a_battery_that_will_not_load_is_refused_with_no_run_listening(shell):
    done = start_worker(shell, shell.temp / "pool", "Absent").end()
    assert done.status == 6
    assert "Absent" in done.err


def test_the_folder_may_be_too_deep_for_a_socket(shell):
    deep = shell.folder / ("deep" * 30)
    shell.frame()
    worker = start_worker(shell, deep, "Reader")
    assert shell.run("--listen", deep).categories == ["carried"]
    assert (worker.end().status, list(deep.iterdir())) == (0, [])
