"""The batteries that call a service, through the command line and its pool of workers."""

import statistics
import threading

from tests.support.commands import until
from tests.support.fakes.bench import SERVICES, WITH_KEYS, add_settings
from tests.support.fakes.egemma import FakeEGemma
from tests.support.fakes.judges import INPUT_TOKENS, FakeDecisions, FakeJev
from tests.support.fakes.service import Response
from tests.support.fakes.unified import MODEL, FakeRouter

ONCE = {"standing": {"quorum": 1, "agree": 1}}


def frames_for(services, shell, start, **changes):
    fakes = [start(make()) for make in services.values()]
    for name, fake in zip(services, fakes, strict=True):
        shell.frame(name, **fake.frame | changes)
    shell.env |= start.env
    return fakes


def test_one_run_drives_every_service_at_once_with_a_worker_for_each(shell, start):
    fakes, all_called = frames_for(SERVICES, shell, start), threading.Event()
    for fake in fakes:
        fake.instead = lambda _: all_called.wait(100) and None
    running = shell.start_run()
    until(lambda: all(fake.calls for fake in fakes) or running.poll() is not None, seconds=100)
    workers = running.workers
    arguments = " ".join(word for process in shell.processes() for word in process.cmdline())
    all_called.set()
    done = running.end()
    assert done.status == 0, done.err
    assert len(workers) == len(fakes) and done.categories == ["carried"] * len(fakes)
    assert [len(fake.calls) for fake in fakes] == [35] * len(fakes)
    assert not any(key in arguments for key in (fake.key for fake in fakes) if key)


def test_no_key_is_printed_or_written_though_every_service_echoes_it(shell, start):
    fakes = frames_for(WITH_KEYS, shell, start)
    for fake in fakes:
        fake.instead = lambda request: Response(401, {"error": f"Bad: {request.headers}"[-200:]})
    done = shell.run("--html", "page.html")
    written = [(shell.folder / name).read_text() for name in ("out.jsonl", "page.html")]
    assert done.status == 1 and all("[key]" in record["raw"] for record in shell.records())
    for text in (done.out, done.err, *written):
        assert not any(fake.key[:12] in text for fake in fakes)


def test_egemma_gets_no_call_over_its_limit_and_nearly_all_that_it_allows(shell, start):
    # A long window, so that a busy machine's delays are a small part of it.
    calls, seconds = 30, 6
    fake = start(FakeEGemma(calls, seconds))
    shell.env |= start.env
    for n in range(12):
        inputs = [{"id": "x", "text": f"May buyer {n} have a refund?"}]
        shell.frame(f"frame-{n}", battery=fake.battery, inputs=inputs, **ONCE)
    done = shell.run("--parallel", 8)
    assert (done.status, len(fake.calls), fake.over_limit) == (0, 84, 0)
    times = [call.arrived for call in fake.calls]
    windows = [later - earlier for earlier, later in zip(times, times[calls:], strict=False)]
    assert seconds / statistics.mean(windows) >= 0.95


def test_plan_and_run_say_first_that_the_router_reaches_a_cloud(shell, start):
    (fake,) = frames_for({"unified": FakeRouter}, shell, start, **ONCE)
    notice = f"Prompts leave this machine: the router sends them to {MODEL}"
    assert notice in shell("plan", "frames").err and not fake.requests
    said_first = []
    fake.instead = lambda _: said_first.append(notice in running.said)
    running = shell.start_run()
    assert running.end().status == 0 and said_first == [True] * 7


def test_plan_names_a_judges_host_and_price_with_no_key(shell):
    add_settings(
        '[servers.t]\nprovider = "jev"\nurl = "https://api.typesafe.ai"\nkey_env = "UNSET_KEY"\n'
    )
    shell.frame(battery={"kind": "judge", "server": "t"})
    planned = shell("plan", "frames")
    assert "they go to api.typesafe.ai" in planned.err
    assert "Estimated spend at api.typesafe.ai:443, jev-latest" in planned.out
    assert "$0.0000" in planned.out


def test_a_judges_frame_can_be_checked_with_no_settings_but_not_run(shell):
    shell.frame(battery={"kind": "judge"})
    assert shell("check-frame", "frames").status == 0
    done = shell.run()
    assert done.status == 6 and "[servers.typesafe]" in done.refusal["notes"][1]


def test_run_reports_the_spend_or_says_unpriced(shell, start):
    jev, openai = frames_for({"jev": FakeJev, "openai": FakeDecisions}, shell, start, **ONCE)
    add_settings(f'[judge.prices."{jev.name}"]\njev-latest = 2\n')
    done, tokens = shell.run(), 7 * INPUT_TOKENS
    assert f"Spent at {jev.name}, jev-latest: 2,100 input tokens, $0.0042." in done.err
    assert f"Spent at {openai.name}, gpt-6-luna: 2,100 input tokens, unpriced." in done.err
    spend = {one["service"]: one["dollars"] for one in done.json["spend"]}
    assert spend == {jev.name: tokens * 2 / 1e6, openai.name: None}
