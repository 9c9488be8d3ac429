import ssl

import pytest
import trustme

from gadfly_core import BatteryError, Budget, Prompt, run
from gadfly_core.batteries.judge import Judge
from gadfly_core.types import Price
from tests.support.fakes.bench import add_settings, frame_for, observe
from tests.support.fakes.chat import FakeChat
from tests.support.fakes.judges import FakeDecisions, FakeJev
from tests.support.fakes.service import Response
from tests.support.frames import SPANS, make_frame

LABELS = ["grant", "deny", "unclear"]
ORDERED = {"observe": {"labels": LABELS, "order": LABELS[::-1], "instruction": "Rate it."}}
TWO = {
    "observe": {"labels": ["unclear", "grant"], "instruction": "Is a refund due?"},
    "allowed": {"ablation": ["unclear"]},
}
YES_NO = {"question": "yes-no", "yes": "grant"}
REMOTE = """
[servers.typesafe]
provider = "jev"
url = "https://api.typesafe.ai"
key_env = "UNSET_KEY"
[servers.openai]
provider = "openai"
url = "https://api.openai.com/v1"
key_env = "UNSET_KEY"
[servers.other]
provider = "openai"
url = "https://judge.example.com/v1"
key_env = "UNSET_KEY"
"""


@pytest.fixture(params=[FakeJev, FakeDecisions])
def fake(request, start):
    return start(request.param())


def service(**options):
    """This connects to nothing."""
    return Judge().service(make_frame(battery={"kind": "judge"} | options))


@pytest.mark.parametrize(
    ("changes", "options", "chances", "label", "kept"),
    [
        ({}, {}, [0.2, 0.7, 0.1], "deny", {"grant": 0.2, "deny": 0.7, "unclear": 0.1}),
        ({}, {}, [0.4, 0.2, 0.4], None, {"grant": 0.4, "deny": 0.2, "unclear": 0.4}),
        (TWO, YES_NO, [0.7], "grant", {"grant": 0.7, "unclear": 0.3}),
        (TWO, YES_NO | {"threshold": 0.9}, [0.7], "unclear", {"grant": 0.7, "unclear": 0.3}),
        (TWO, YES_NO, [0.5], None, {"grant": 0.5, "unclear": 0.5}),
        (TWO, YES_NO, [1.5], None, None),
        (TWO, YES_NO, [True], None, None),
        ({}, {}, [float("nan"), 0.5, 0.1], None, None),
        # The mean of these is nearest to `deny`, which is the least likely.
        (
            ORDERED,
            {"question": "score"},
            [0.45, 0, 0.55],
            "grant",
            {"grant": 0.55, "deny": 0, "unclear": 0.45},
        ),
    ],
)
def test_a_frame_reads_alike_through_either_wire(fake, changes, options, chances, label, kept):
    fake.chances = chances
    seen = observe(fake, changes, **options)
    assert (seen.label, seen.probabilities) == (label, kept)
    assert label or ("tie" if kept else "probability") in seen.opening


def test_records_keep_the_probabilities_and_uncapped_tokens_stop_nothing(start):
    frame = frame_for(start(FakeJev()))
    result = run(frame, Judge(), Budget(35, tokens=64))
    assert result.stopped is None and len(result.records) == 35
    record = result.records[0].as_dict()
    assert (record["probabilities"]["grant"], record["served"]) == (0.8, "jev-1.13.0")
    assert record["usage"] == {
        "input_tokens": 300,
        "output_tokens": 0,
        "uncapped_output_tokens": 500,
    }


def test_a_refusal_is_an_opening_that_is_still_paid_for(start):
    fake = start(FakeDecisions())
    fake.refuses = True
    seen = observe(fake)
    assert "refused" in seen.opening and seen.usage["input_tokens"] == 300


def choice(chosen, **chances):
    return {"answers": {"q": {"type": "choice", "choice": chosen, "probabilities": chances}}}


@pytest.mark.parametrize(
    ("changes", "opening"),
    [
        ({"answers": {}}, "no answer"),
        ({"answers": {"q": {"type": "noul", "noul": 0.9}}}, "no answer"),
        (choice("grant", grant=0.9), "one probability"),
        (choice("maybe", grant=0.1, deny=0.0, unclear=0.0, maybe=0.9), "one probability"),
        (choice("deny", grant=0.9, deny=0.1, unclear=0.0), "not its likeliest"),
        ({"usage": {"input_tokens": 512, "truncated": True}}, "cut the prompt"),
    ],
)
def test_an_answer_that_cannot_be_trusted_is_an_opening(start, changes, opening):
    fake = start(FakeJev())
    fake.changes = changes
    assert opening in observe(fake).opening


def test_spent_credit_is_not_waited_for(start):
    fake = start(FakeDecisions())
    fake.instead = Response(429, {"error": {"message": "No credit.", "code": "insufficient_quota"}})
    assert observe(fake).opening == "HTTP 429: No credit." and len(fake.calls) == 1


ELEVEN = [*LABELS, *"12345678"]


@pytest.mark.parametrize(
    ("changes", "options", "fault"),
    [
        ({}, YES_NO, "takes two"),
        (TWO, {"question": "yes-no"}, "battery.yes"),
        (TWO, YES_NO | {"yes": "yes"}, "battery.yes"),
        (TWO, YES_NO | {"threshold": 1}, "battery.threshold"),
        (TWO, {"threshold": 0.5}, "only for a yes-no"),
        ({}, {"question": "score"}, "observe.order"),
        (
            {"observe": {"labels": ELEVEN, "order": ELEVEN, "instruction": "?"}},
            {"question": "score"},
            "2 to 10",
        ),
        ({}, {"question": "noul"}, "battery.question"),
        ({}, {"server": "https://judge.example.com"}, "no server"),
        ({}, {"server": None}, "no judge is set"),
    ],
)
def test_check_refuses(start, changes, options, fault):
    fake = start(FakeJev())
    with pytest.raises(BatteryError, match=fault):
        observe(fake, changes, **options)
    assert not fake.requests


def test_the_model_is_the_frames_or_the_default_servers_or_the_providers():
    add_settings(f'[judge]\nserver = "typesafe"\nmodel = "jev-1.13.0"\n{REMOTE}')
    assert (service().name, service().model) == ("api.typesafe.ai:443", "jev-1.13.0")
    assert service(model="jev-2").model == "jev-2"
    assert service(server="openai").model == "gpt-6-luna"
    assert "leave this machine: they go to api.typesafe.ai" in service().notice


def test_a_price_belongs_to_a_host_and_a_model():
    add_settings(f'{REMOTE}[judge.prices."judge.example.com"]\nmine = 2\n')
    assert service(server="typesafe").price == Price(0.042)
    assert service(server="openai").price == Price(0.1)
    assert service(server="other", model="mine").price == Price(2)
    assert service(server="other").price is service(server="openai", model="mine").price is None


def test_neither_the_working_folder_nor_a_variable_points_a_judge_anywhere(monkeypatch, tmp_path):
    add_settings(REMOTE)
    monkeypatch.setenv("TYPESAFE_BASE_URL", "https://judge.example.com")
    assert service(server="typesafe").name == "api.typesafe.ai:443"
    (tmp_path / "gadfly").mkdir()
    for name in ("config.toml", "gadfly.toml", "gadfly/config.toml"):
        (tmp_path / name).write_text(REMOTE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for folder in ("", "."):
        monkeypatch.setenv("XDG_CONFIG_HOME", folder)
        with pytest.raises(BatteryError, match="no server"):
            service(server="typesafe")


def test_a_key_that_is_named_and_not_set_is_refused(fake, monkeypatch):
    monkeypatch.delenv(fake.variable)
    with pytest.raises(BatteryError, match="holds no key"):
        observe(fake)
    assert not fake.requests


def test_a_judge_on_loopback_needs_no_key_and_no_notice(start):
    fake = start(FakeJev())
    fake.key = None
    add_settings(f'[servers.local]\nprovider = "jev"\nurl = "{fake.url}"\n')
    assert observe(fake, server="local").label == "grant"
    assert "Authorization" not in fake.calls[0].headers and not service(server="local").notice


def test_a_prompt_that_holds_any_configured_key_is_never_sent(start):
    fake, *others = start(FakeJev()), start(FakeDecisions()), start(FakeChat(key="chat-key-123"))
    spans = [{"id": name, "text": text} for name, text in SPANS.items()]
    for key in (one.key for one in (fake, *others)):
        for changes in (
            {"body": {"spans": [*spans, {"id": "key", "text": f"Use {key}."}]}},
            {"inputs": [{"id": "x", "text": key}]},
            {"observe": {"labels": LABELS, "instruction": key}},
            {"interventions": {"ablation": True, "sham": True, "presentation": {"shop": key}}},
        ):
            with pytest.raises(BatteryError, match="holds the key of") as refused:
                Judge().check(frame_for(fake, changes))
            assert key not in str(refused.value)
        assert "not sent" in Judge().observe(frame_for(fake), Prompt(key, "?"), 64).opening
    assert not fake.requests


@pytest.mark.parametrize(
    ("host", "trusted", "label"),
    [("127.0.0.1", True, "grant"), ("127.0.0.1", False, None), ("judge.example.com", True, None)],
)
def test_https_is_verified_before_the_key_is_sent(
    start, monkeypatch, tmp_path, host, trusted, label
):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(host).configure_cert(tls)
    if trusted:
        authority.cert_pem.write_to_path(tmp_path / "authority.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    fake = start(FakeJev(tls))
    seen = observe(fake)
    assert seen.label == label and len(fake.requests) == bool(label)
    assert label or "certificate" in seen.opening
