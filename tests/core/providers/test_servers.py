"""Where calls and keys go. Finding a server connects to nothing."""

import ssl

import pytest
import trustme

from gadfly_core import BatteryError, UsageError, settings
from gadfly_core.batteries.chat import Chat
from gadfly_core.providers import battery_for, parse_options
from gadfly_core.providers.servers import Server
from gadfly_core.types import Price, Request
from tests.support.conversations import send
from tests.support.fakes.bench import add_settings, frame_for, observe
from tests.support.fakes.hosted import FakeCompletions, FakeMessages
from tests.support.fakes.proxy import Proxy
from tests.support.frames import make_frame

KEY = "sk-usual-0123456789abcdef"


def server(name):
    return Server.named(name, settings.load())


def add_server(url, name="work", provider="openai-compatible", more=""):
    add_settings(f'[servers.{name}]\nprovider = "{provider}"\nurl = "{url}"\n{more}\n')


@pytest.mark.parametrize(
    ("name", "url"),
    [
        ("openai", "api.openai.com:443/v1/responses"),
        ("anthropic", "api.anthropic.com:443/v1/messages"),
        ("gemini", "generativelanguage.googleapis.com:443/v1beta/openai/chat/completions"),
        ("openrouter", "openrouter.ai:443/api/v1/chat/completions"),
        ("groq", "api.groq.com:443/openai/v1/chat/completions"),
        ("together", "api.together.ai:443/v1/chat/completions"),
        ("mistral", "api.mistral.ai:443/v1/chat/completions"),
        ("deepseek", "api.deepseek.com:443/chat/completions"),
    ],
)
def test_a_provider_needs_only_its_usual_variable(monkeypatch, name, url):
    variable, found = f"{name.upper()}_API_KEY", server(name)
    assert found.address.joined(found.known.speaks.path).url == f"https://{url}"
    assert f"they go to {url.partition(':')[0]}" in found.service("m").notice
    monkeypatch.delenv(variable, raising=False)
    with pytest.raises(BatteryError, match="no key") as refused:
        found.key()
    assert variable in refused.value.__notes__[0]
    monkeypatch.setenv(variable, KEY)
    assert found.key() == KEY


def test_the_servers_on_this_machine_need_no_key_and_have_no_notice_or_price(monkeypatch):
    for variable in ("LLAMA_API_KEY", "VLLM_API_KEY"):
        monkeypatch.delenv(variable, raising=False)
    for name, port in {"ollama": 11434, "llama.cpp": 8080, "vllm": 8000, "lmstudio": 1234}.items():
        service = server(name).service("m")
        assert (service.name, service.notice, service.metered) == (f"127.0.0.1:{port}", "", False)
        assert server(name).key() is None


def test_the_usual_key_does_not_follow_a_name_to_another_address(monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", KEY)
    add_server("https://llm.example.com/v1", "groq")
    add_server("https://api.groq.com/openai/v1", "mine")
    assert (server("groq").key(), server("mine").key()) == (None, KEY)


def test_a_base_is_used_as_written(start):
    fake = FakeCompletions()
    fake.base, fake.scoring_paths = "/llm/?team=a", ["/llm/chat/completions?team=a"]
    assert observe(start(fake)).label == "grant"


def test_a_price_comes_from_the_settings_or_else_from_the_sellers_list():
    add_server("https://llm.example.com/v1", more='[prices."work/a-1.5"]\ninput = 1\noutput = 2.5')
    assert server("work").service("a-1.5").price == Price(1, 2.5)
    other, listed = server("work").service("b"), server("gemini").service("b")
    assert (other.metered, other.price, other.provider) == (True, None, "")
    assert (listed.metered, listed.price, listed.provider) == (True, None, "google")


@pytest.mark.parametrize(
    ("host", "is_own"),
    [(host, True) for host in ("192.168.1.4", "10.0.0.9", "100.64.0.7", "gpu", "gpu.lan")]
    + [(host, False) for host in ("8.8.8.8", "example.com", "134744072", "0.0.0.0", "[fe80::1]")],
)
def test_plain_http_is_for_ones_own_network_and_must_be_asked_for(host, is_own):
    add_server(f"http://{host}:8000/v1")
    with pytest.raises(UsageError, match="plain http") as refused:
        settings.load()
    assert ("plain_http = true" in refused.value.__notes__[0]) == is_own
    add_settings("plain_http = true\n")
    if is_own:
        assert "over plain HTTP" in server("work").service("m").notice
    else:
        with pytest.raises(UsageError, match="plain http"):
            settings.load()


@pytest.mark.parametrize(
    ("battery", "fault"),
    [
        ({"server": "antropic", "model": "m"}, "Did you mean 'anthropic'"),
        ({"server": "https://llm.example.com", "model": "m"}, "no server"),
        ({"server": "openai"}, "no `model`"),
        ({"server": "openai", "model": "m", "url": "http://127.0.0.1:1"}, "both"),
    ],
)
def test_a_frame_names_a_server_and_never_where_it_is(battery, fault):
    with pytest.raises(BatteryError, match=fault):
        Chat().service(make_frame(battery={"kind": "chat"} | battery))


def test_a_prompt_that_holds_a_key_is_never_sent(start, monkeypatch):
    fake = start(FakeMessages())
    monkeypatch.setenv("MISTRAL_API_KEY", KEY)
    monkeypatch.setenv("VLLM_API_KEY", "refund")
    for key in (fake.key, KEY):
        with pytest.raises(BatteryError, match="a case holds the key of") as refused:
            Chat().check(frame_for(fake, {"inputs": [{"id": "x", "text": key}]}))
        opening = send(fake, Request([{"role": "user", "content": key}])).opening
        assert "not sent" in opening and key not in f"{opening} {refused.value}"
    assert not fake.calls and observe(fake).label == "grant"


@pytest.fixture
def remote(start, monkeypatch, tmp_path):
    """A service over HTTPS whose name Gadfly takes as remote, and a proxy that leads to it."""
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("llm.localhost", "127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    fake = FakeCompletions(tls=tls)
    fake.url = fake.url.replace("127.0.0.1", "llm.localhost")
    with Proxy(int(fake.name.rpartition(":")[2])) as fake.proxy:
        for variable in ("https_proxy", "no_proxy", "NO_PROXY", "REQUESTS_CA_BUNDLE"):
            monkeypatch.delenv(variable, raising=False)
        monkeypatch.setenv("HTTPS_PROXY", fake.proxy.url)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        yield start(fake)


def test_a_remote_host_is_reached_through_the_proxy_which_sees_no_key(remote):
    to_a_round_count = 2048 - observe(remote, body="30 days, 12 days").usage["input_tokens"]
    assert observe(remote, body="30 days, 12 days" + " word" * to_a_round_count).label == "grant"
    assert len(remote.proxy.heard) == len(remote.requests) == 3  # with the test for a cut
    for head in remote.proxy.heard:
        assert head.startswith("CONNECT llm.localhost:") and remote.key not in head


def test_no_proxy_and_loopback_go_direct(remote, monkeypatch):
    add_server(f"https://{remote.name}/v1", "near", more=f'key_env = "{remote.variable}"')
    assert observe(remote, server="near").label == "grant"
    monkeypatch.setenv("NO_PROXY", "example.com,.localhost")
    assert observe(remote).label == "grant" and not remote.proxy.heard


def test_a_certificate_is_verified_behind_the_proxy_too(remote, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "certificate" in observe(remote).opening
    assert remote.proxy.heard and not remote.requests


def test_a_model_splits_at_its_first_slash_and_options_are_json_or_text():
    written = ["top_p=0.5", "reasoning.effort=low", "reasoning.x=true", 'stop=["a=b"]', 'user="7"']
    assert battery_for("openrouter/qwen/big:free", parse_options(written)) == {
        "kind": "chat",
        "server": "openrouter",
        "model": "qwen/big:free",
        "options": {
            "top_p": 0.5,
            "reasoning": {"effort": "low", "x": True},
            "stop": ["a=b"],
            "user": "7",
        },
    }
    assert battery_for("embedded/org/small") == {"kind": "embedded", "model": "org/small"}
    for model in ("gpt-6-luna", "openai/", "/m", "https://me:hunter2@llm.example.com/m"):
        with pytest.raises(UsageError) as refused:
            battery_for(model)
        assert "hunter2" not in str(refused.value)
    for option in ("temperature", "=1", "stop=[a"):
        with pytest.raises(UsageError, match="--option"):
            parse_options([option])
