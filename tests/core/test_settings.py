import pytest

from gadfly_core import BatteryError, UsageError, settings

SECRET = "sk-live-0123456789"
SERVER = '[servers.jev]\nprovider = "jev"\nurl = "https://api.typesafe.ai"\n'
WHOLE = f"""# Réglages
[services."localhost:8080"]
rate = "600/m"
parallel = 4

{SERVER}key_env = "JEV_KEY"

[judge]
server = "jev"
timeout = 5
prices."api.typesafe.ai"."jev-1.13.0" = 0.05
"""


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "config.toml").write_bytes(text.encode(encoding))
        return settings.load(tmp_path / "config.toml")

    return load


def test_no_file_is_no_settings_unless_one_was_named(tmp_path):
    none = settings.load()
    assert (none.servers, none.judge.server, none.service("a:1").key()) == ({}, None, None)
    with pytest.raises(FileNotFoundError):
        settings.load(tmp_path / "missing.toml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_whole_file_however_it_was_saved(load, encoding, newline):
    loaded = load(WHOLE.replace("\n", newline), encoding)
    service, server = loaded.service("127.0.0.1:8080"), loaded.servers[loaded.judge.server]
    assert (service.rate, service.parallel, loaded.judge.timeout) == ((600, 60), 4, 5)
    assert loaded.judge.price(server.url, "jev-1.13.0") == 0.05


@pytest.mark.parametrize(
    ("written", "service"),
    [
        ("http://LOCALHOST:8080/v1", "127.0.0.1:8080"),
        ("[::1]:8080", "[::1]:8080"),
        ("api.openai.com", "api.openai.com:443"),
        ("my-battery", "my-battery"),
        ("reader.v2", "reader.v2"),
    ],
)
def test_a_service_may_be_named_in_several_ways(load, written, service):
    assert load(f'[services."{written}"]\nparallel = 3').service(service).parallel == 3


@pytest.mark.parametrize(
    ("text", "fault", "remedy"),
    [
        ("[jev]", "jev: unknown table", 'provider = "jev"'),
        ("[server.jev]", "server: unknown key", "'servers'"),
        ("[judge]\ntimeot = 3", "judge.timeot: unknown key", "'timeout'"),
        ("[judge]\ntimeout = 0", "judge.timeout", "greater than 0"),
        ('[judge]\nserver = "jev"', "no [servers.NAME] table", "[servers.typesafe]"),
        ("[judge.prices.a]\nm = -1", "judge.prices.a.m", "0"),
        ("[judge.prices.a]\njev-1.13 = 1", "judge.prices.a.jev-1", "in quotes"),
        (SERVER, "servers.jev: names no key", 'key_env = "TYPESAFE_API_KEY"'),
        ('[servers.a]\nprovider = "openai"', "has no url", 'url = "https://api.openai.com/v1"'),
        (SERVER.replace('"jev"', '"gemini"'), "servers.jev.provider", "'openai-compatible'"),
        (SERVER.replace("https", "http") + 'key_env = "K"', "plain http to another", "https"),
        (SERVER.replace("//", f"//me:{SECRET}@"), "user or password", "Remove"),
        (f'{SERVER}key = "{SECRET}"', "servers.jev.key: unknown key", "key_env"),
        (f'{SERVER}key_file = "{SECRET}"', "relative path", "~/"),
        (f'{SERVER}key_file = "~nobody-has-this-name/key"', "relative path", "~/"),
        (f'{SERVER}key_env = "{SECRET}"', "not the name of a variable", "not the key"),
        (f"{SERVER}key_env = {SECRET}", "not TOML", ""),
        (f'{SERVER}key_env = "K"\nkey_file = "/k"', "both", "Keep one"),
        ('[services."a:1"]\nrate = "fast"', "not a rate", "20/s"),
        ('[services."a:1"]\nparallel = 0', "parallel", '"auto"'),
        ('[services."localhost:1"]\n[services."127.0.0.1:1"]', "two tables", "Merge"),
    ],
)
def test_a_refusal_names_the_file_the_place_and_the_remedy_but_no_key(load, text, fault, remedy):
    with pytest.raises(UsageError, match=r"config\.toml: ") as refused:
        load(text)
    message, notes = str(refused.value), "\n".join(refused.value.__notes__)
    assert fault in message and remedy in notes and SECRET not in message + notes


def test_the_lines_that_a_refusal_shows_can_be_pasted(load):
    assert load("\n".join(settings.HOW_TO_SET_A_JUDGE[1:])).judge.server == "typesafe"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("written", ["{}", "{}\n", "\r\n  {} \r\n\r\n"])
def test_a_key_file_however_it_was_saved(load, tmp_path, monkeypatch, encoding, written):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "key").write_bytes(written.format(SECRET).encode(encoding))
    assert load(f'{SERVER}key_file = "~/key"').servers["jev"].key() == SECRET


@pytest.mark.parametrize(
    "written", ["", "{}\nX-Other: 1", "Bearer {}", "{}\u200b", '"{}"', "OPENAI_API_KEY={}"]
)
def test_a_key_file_with_anything_else_is_refused_and_not_shown(tmp_path, written):
    (tmp_path / "key").write_text(written.format(SECRET))
    with pytest.raises(BatteryError, match="the key file") as refused:
        settings.key_in_file(str(tmp_path / "key"))
    assert SECRET not in repr([refused.value, refused.value.__notes__])
