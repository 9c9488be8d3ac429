import pytest

from gadfly_core import BatteryError, Budget, Observation, run
from gadfly_core.batteries.unified import Unified
from tests.support.fakes.bench import frame_for, observe
from tests.support.fakes.unified import MODEL, FakeRouter, stream

DENY = '{"label": "deny"}'
POLICY = "X-Codex-Router-Data-Policy"


@pytest.fixture
def fake(start):
    return start(FakeRouter())


def test_the_request_and_the_record(fake):
    usage, served = {"input_tokens": 80, "output_tokens": 9}, "claude-sonnet-5-5 via Anthropic"
    seen = observe(fake, cap=90, reasoning="low")
    assert seen == Observation("grant", None, '{"label": "grant"}', usage, served)
    health, call = fake.requests
    assert fake.key not in health.whole and call.headers[POLICY] == "deny"
    assert (call.json["reasoning"], call.json["max_output_tokens"]) == ({"effort": "low"}, 90)


@pytest.mark.parametrize("model", ["ultra-spark/one", "openrouter/meta/muse", "openrouter/Meta/x"])
def test_a_model_that_trains_needs_consent_by_its_exact_name(fake, model):
    for consent in (None, [], [model.upper()], [model[:-1]], [MODEL], model):
        with pytest.raises(BatteryError, match=r"trains"):
            observe(fake, model=model, trainsOnInputs=consent)
    assert not fake.requests
    assert observe(fake, model=model, trainsOnInputs=[model]).label == "grant"
    assert POLICY not in fake.calls[0].headers
    assert "train" in Unified().service(frame_for(fake, model=model, trainsOnInputs=[model])).notice


def test_consent_for_another_model_leaves_the_policy_on(fake):
    observe(fake, trainsOnInputs=["ultra-spark/one"])
    assert fake.calls[0].headers[POLICY] == "deny"


def test_a_model_that_only_the_router_knows_to_train_stops_the_run(fake):
    with pytest.warns(UserWarning):
        result = run(frame_for(fake, model="deepseek/shared"), Unified(), Budget(35))
    assert "HTTP 409: its provider trains" in result.stopped and len(fake.calls) == 10


@pytest.mark.parametrize(
    ("capabilities", "options", "fault"),
    [
        (None, {}, "does not answer"),
        ({}, {}, "data policy"),
        ({"dataPolicies": "deny"}, {}, "data policy"),
        ({"dataPolicies": ["deny"]}, {"endpoints": ["a"]}, "endpoint pins"),
    ],
)
def test_a_router_that_would_ignore_a_header_is_refused_until_mended(
    fake, capabilities, options, fault
):
    battery, frame = Unified(), frame_for(fake, **options)
    mended, fake.capabilities = fake.capabilities, capabilities
    with pytest.raises(BatteryError, match=fault):
        battery.check(frame)
    fake.capabilities = mended
    battery.check(frame)
    assert not fake.calls


def test_with_consent_and_no_pins_health_is_not_needed(fake):
    fake.capabilities = None
    assert observe(fake, trainsOnInputs=[MODEL]).served == "claude-sonnet-5-5"
    assert "X-Codex-Router-Report" not in fake.calls[0].headers


@pytest.mark.parametrize(
    ("endpoints", "served"),
    [(["Baseten/fp8"], "qwen/big via Baseten/fp8"), (["a", "b"], "qwen/big")],
)
def test_endpoints_are_pinned_and_an_unknown_provider_is_not_named(fake, endpoints, served):
    assert observe(fake, model="openrouter/qwen/big", endpoints=endpoints).served == served
    assert fake.calls[0].headers["X-Codex-Router-Endpoints"] == ",".join(endpoints)


@pytest.mark.parametrize(
    ("key", "value"),
    [("model", model) for model in (None, "gpt-6", "openai/gpt-6", "anthropic/")]
    + [("endpoints", tags) for tags in ([], "a", ["a"] * 17, ["a,b"], ["a\n"], ["a\r\nX: 1"])]
    + [("reasoning", True), ("reasoning", "lots"), ("tools", [])],
)
def test_check_refuses_a_bad_option(fake, key, value):
    with pytest.raises(BatteryError, match=rf"battery\.{key}"):
        observe(fake, **{key: value})
    assert not fake.requests


@pytest.mark.parametrize(
    ("reply", "opening"),
    [
        (stream(DENY, None), "ended before"),
        (
            stream(DENY, "incomplete", incomplete_details={"reason": "max_output_tokens"}),
            "--output-",
        ),
        (stream(DENY, "failed", error={"code": "context_length_exceeded"}), "context_length"),
        (stream(DENY, "failed", error={"code": "server_error", "message": "down"}), "down"),
        (stream(DENY, headers={"X-Codex-Router-Diagnostic": "openrouter-data-policy"}), "policy"),
        (stream(DENY, headers={"x-codex-router-diagnostic": "anthropic-context-overflow"}), "over"),
        (stream("[router note] Claude declined."), "Claude declined"),
        (stream(f"I say {DENY}"), "not one JSON value"),
    ],
)
def test_a_failure_that_comes_as_200_is_an_opening_that_keeps_the_text(fake, reply, opening):
    fake.instead = reply
    seen = observe(fake)
    assert seen.label is None and opening in seen.opening and seen.raw.endswith(("}", "declined."))


def test_the_text_may_come_only_at_the_end_and_may_hold_any_line_separator(fake):
    text = '{"label": "deny", "why": "a\u2028b\x85c"}'
    thought = {"content": [{"type": "reasoning_text", "text": '{"label": "grant"}'}]}
    fake.instead = stream(output=[thought, {"content": [{"type": "output_text", "text": text}]}])
    seen = observe(fake)
    assert (seen.label, seen.raw) == ("deny", text)


@pytest.mark.parametrize("line", ["{}={}", 'export {}="{}"', "{} = '{}' # mine"])
def test_the_token_may_be_in_the_routers_own_file(fake, monkeypatch, tmp_path, line):
    monkeypatch.delenv("CODEX_ROUTER_TOKEN")
    with pytest.raises(BatteryError, match="no token"):
        observe(fake)
    (folder := tmp_path / ".codex" / "unified-router").mkdir(parents=True)
    lines = ["OPENROUTER_API_KEY=other", line.format("CODEX_ROUTER_TOKEN", fake.key)]
    lines.append("# CODEX_ROUTER_TOKEN=old")
    for encoding in ("utf-8-sig", "cp1252"):
        (folder / "openrouter.env").write_text("\r\n".join([*lines, "# Réglages"]), encoding)
        assert observe(fake).label == "grant"
