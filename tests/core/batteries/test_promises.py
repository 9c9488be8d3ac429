"""The privacy rules of docs/models.md, for every battery that calls a service."""

import json
import threading
from urllib.parse import quote

import pytest

from gadfly_core import BatteryError, Budget, Prompt, judge, overall, run
from gadfly_core.batteries import shipped
from gadfly_core.batteries.egemma import EGemma
from gadfly_core.batteries.unified import Unified
from gadfly_core.calls.wire import REPLY_BYTES
from tests.support.fakes.bench import (
    BODY,
    SERVICES,
    WITH_KEYS,
    add_settings,
    battery_for,
    frame_for,
    observe,
)
from tests.support.fakes.service import Fake, Response
from tests.support.frames import make_frame

ONCE = {"standing": {"quorum": 1, "agree": 1}}
NOT_LOOPBACK_HTTP = [
    "http://example.com:8000",
    "http://192.168.1.4:8000",
    "http://0.0.0.0:8000",
    "http://127.0.0.1.example.com",
    "http://localhost.example.com",
    "http://127.0.0.1@example.com",
    "http://example.com#@127.0.0.1",
    "http://example.com\\@127.0.0.1",
    "http://me:hunter2@127.0.0.1:8000",
    "me:hunter2@127.0.0.1:8000",
    "https://127.0.0.1:8000",
    "file:///tmp/answer.json",
    "127.0.0.1:8000",
    "http://127.0.0.1:0",
    "http://127.0.0.1:/v1",
    "http://127.0.0.1:65536",
    "http://127.0.0.1:80/\r\nHost: x",
]


@pytest.fixture(params=SERVICES)
def fake(request, start):
    return start(SERVICES[request.param]())


@pytest.fixture(params=WITH_KEYS)
def keyed(request, start):
    return start(WITH_KEYS[request.param]())


def test_a_frame_that_rests_on_its_anchor_reads_carried(fake):
    frame = frame_for(fake, ONCE)
    records = run(frame, battery_for(frame), Budget(7), parallel=4).records
    assert overall(judge(frame, records)).category == "carried"
    assert len(fake.calls) == 7 and all(record.served for record in records)


def test_check_scores_nothing_and_refuses_another_kind_or_an_unknown_key(fake):
    battery = battery_for(frame := frame_for(fake))
    battery.check(frame)
    with pytest.raises(BatteryError, match=r"battery\.kind"):
        battery.check(frame_for(fake, kind="other"))
    for key in ("headers", "apiKey", "tools"):
        with pytest.raises(BatteryError, match=rf"battery\.{key}") as refused:
            battery.check(frame_for(fake, **{key: "hunter2"}))
        assert "hunter2" not in repr([refused.value, refused.value.__notes__])
    assert not fake.calls


@pytest.mark.parametrize("kind", ["local-json", "tendora", "chat", "egemma", "unified"])
def test_only_plain_http_on_loopback_is_taken(kind, monkeypatch):
    """`service` finds the address and connects to nothing."""

    def service(url):
        battery, options = shipped(kind)(), {"url": url}
        if variable := getattr(battery, "url_variable", None):
            monkeypatch.setenv(variable, url)
            options = {"model": "anthropic/any"}
        return battery.service(make_frame(battery={"kind": kind} | options)).name

    for url in NOT_LOOPBACK_HTTP:
        with pytest.raises(BatteryError, match=r"url|URL") as refused:
            service(url)
        assert "hunter2" not in repr([refused.value, refused.value.__notes__])
    assert service("http://LOCALHOST:8123/") == "127.0.0.1:8123"
    assert service("http://[::1]:8123") == "[::1]:8123"


def test_the_default_addresses(start):
    assert EGemma().address.url == "http://127.0.0.1:8000/"
    assert Unified().address.url == "http://127.0.0.1:18766/"


def test_no_frame_says_where_these_keys_go(start):
    for name in ("egemma", "unified", "jev"):
        fake = start(WITH_KEYS[name]())
        with pytest.raises(BatteryError, match=r"battery\.url: unknown key"):
            observe(fake, url=fake.url)
        assert not fake.requests


def test_no_proxy_is_used(fake, start, monkeypatch):
    proxy = start(Fake())
    for variable in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"):
        monkeypatch.setenv(variable, proxy.url)
    for variable in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(variable, raising=False)
    assert observe(fake).label == "grant" and not proxy.requests


def test_no_redirect_is_followed(fake, start):
    elsewhere = start(Fake())
    for status in (302, 307):
        fake.instead = Response(status, headers={"Location": elsewhere.url})
        assert "redirect" in observe(fake).opening
    assert not elsewhere.requests


def test_no_request_has_tools_a_trial_or_a_key_in_its_body(fake):
    frame = frame_for(fake, ONCE)
    run(frame, battery_for(frame), Budget(7))
    assert len(fake.calls) == 7
    for call in fake.calls:
        assert not call.json.keys() & {"tools", "tool_choice", "persona", "cache"}
        assert not any(trial in call.whole for trial in ("baseline", "ablation", "sham", "control"))
        assert not fake.key or fake.key not in call.path + call.body.decode()


@pytest.mark.parametrize("name", ["local-json", "tendora"])
def test_these_send_no_credentials_even_if_some_are_at_hand(name, start, tmp_path, monkeypatch):
    fake = start(SERVICES[name]())
    (tmp_path / ".netrc").write_text("default login me password hunter2\n")
    monkeypatch.setenv("SOME_KEY", "hunter2")
    add_settings(f'[services."{fake.name}"]\nkey_env = "SOME_KEY"\n')
    assert observe(fake).label == "grant"
    (request,) = fake.requests
    plain = {"Host", "User-Agent", "Accept", "Accept-Encoding", "Connection"}
    assert set(request.headers) <= plain | {"Content-Type", "Content-Length"}


def test_a_key_is_sent_once_in_one_header(keyed):
    assert observe(keyed).label == "grant"
    assert keyed.calls[0].whole.count(keyed.key) == 1


def echoes(key):
    said = f"the key {key} is wrong"
    everywhere = {
        **dict.fromkeys(["text", "model", "served", "revision"], said),
        "answer": {"label": key},
        "usage": {key: 1},
        "choices": [{"finish_reason": "stop", "message": {"content": json.dumps({"label": key})}}],
        "answers": {"q": {"type": "choice", "choice": key}},
    }
    event = {"type": "response.failed", "response": {"error": {"message": said}, "model": said}}
    yield Response(401, {"error": {"message": said}})
    yield Response(400, json.dumps({"detail": said}).replace("/", "\\/").encode())
    yield Response(400, f"GET /?key={quote(key, safe='')}".encode())
    yield Response(400, b"x" * 180 + key.encode())  # the opening is cut in mid-key
    yield Response(200, everywhere, {"X-Codex-Router-Diagnostic": key})
    yield Response(200, f"data: {json.dumps(event)}\n".encode())


def test_a_key_that_the_service_echoes_is_not_kept(keyed):
    for reply in echoes(keyed.key):
        keyed.instead = reply
        kept = repr(observe(keyed))
        assert "[key]" in kept and keyed.key[:12] not in kept and keyed.key[-8:] not in kept


def test_a_wrong_key_stops_the_run_after_ten_calls(keyed):
    keyed.key = "another"
    frame = frame_for(keyed)
    with pytest.warns(UserWarning):
        result = run(frame, battery_for(frame), Budget(35))
    assert len(keyed.calls) == 10 and "HTTP 401" in result.stopped


def test_the_deadline_holds_while_a_reply_drips(fake):
    over = threading.Event()

    def dripping():
        yield b'data: {"answer": '
        while not over.wait(0.02):
            yield b" "

    fake.instead = Response(200, dripping())
    kind = fake.battery["kind"]
    in_frame = kind in ("local-json", "tendora", "chat")
    add_settings("[judge]\ntimeout = 0.4\n")
    frame = frame_for(fake, timeout=0.4 if in_frame else None)
    battery = shipped(kind)() if in_frame or kind == "judge" else shipped(kind)(timeout=0.4)
    seen = battery.observe(frame, Prompt(BODY, frame.input_texts[0]), 64)
    over.set()
    assert seen.label is None and "timeout" in seen.opening and seen.raw.startswith("data:")


def test_a_reply_that_is_too_big_or_no_json_object_is_an_opening(fake):
    for body in (b"", b"grant", b'"grant"', b"[]", b"{}", b"\xff", b"[" * 10**5, b" " * 2**21):
        fake.instead = Response(200, body)
        seen = observe(fake)
        assert seen.label is None and "could not be read" not in seen.opening
    assert f"{REPLY_BYTES:,} bytes" in seen.opening and not seen.raw


def test_a_busy_service_is_asked_again_and_egemma_three_times_at_most(fake):
    busy = Response(429, {"error": "slow down"}, {"Retry-After": "0"})
    fake.instead = lambda _: len(fake.calls) <= 4 and busy
    if fake.battery["kind"] == "egemma":
        assert observe(fake).opening == "HTTP 429: slow down" and len(fake.calls) == 4
    else:
        assert observe(fake).label == "grant" and len(fake.calls) == 5


def test_a_service_that_has_gone_is_an_opening(fake):
    battery = battery_for(frame := frame_for(fake))
    battery.check(frame)
    fake.__exit__()
    assert "unreachable" in battery.observe(frame, Prompt(BODY, frame.input_texts[0]), 64).opening
