import pytest

from gadfly_core import BatteryError, Observation
from gadfly_core.batteries.egemma import EGemma
from gadfly_core.calls.wire import HTTPReply
from tests.support.fakes.bench import frame_for, observe
from tests.support.fakes.egemma import FakeEGemma


@pytest.fixture
def fake(start):
    return start(FakeEGemma())


def test_the_request_and_the_record(fake):
    usage = {"input_tokens": 52, "output_tokens": 7, "reasoning_tokens": 0}
    seen = observe(fake)
    assert seen == Observation("grant", None, '{"label": "grant"}', usage, "google/gemma-x@ab12")
    assert fake.calls[0].json.keys() == {"instructions", "input", "schema", "max_tokens"}
    observe(fake, temperature=0, reasoning=False)
    assert fake.calls[1].json == fake.calls[0].json | {"temperature": 0}


@pytest.mark.parametrize(
    ("reasoning", "cap", "answer", "thought"),
    [(False, 5000, 1024, None), (True, 65, 64, 1), (True, 500, 64, 436), (True, 9000, 64, 4096)],
)
def test_the_cap_is_split_between_answer_and_thought(fake, reasoning, cap, answer, thought):
    assert observe(fake, cap=cap, reasoning=reasoning).label == "grant"
    asked = fake.calls[0].json
    assert (asked["max_tokens"], asked.get("max_reasoning_tokens")) == (answer, thought)


def test_a_cap_with_no_room_for_a_thought_makes_no_call(fake, shell):
    seen = observe(fake, reasoning=True)
    assert "--output-tokens" in seen.opening and seen.usage == {"output_tokens": 0}
    shell.env |= fake.env
    shell.frame(battery={"kind": "egemma", "reasoning": True})
    done = shell.run()
    assert done.status == 6 and "--output-tokens 4160" in done.err
    assert not fake.calls and not shell.records()


def test_the_key_comes_from_the_file_then_from_either_variable(fake, monkeypatch, tmp_path):
    (tmp_path / "key").write_bytes("from-file\r\n".encode("utf-16"))
    monkeypatch.setenv("EGEMMA_API_KEY_FILE", str(tmp_path / "key"))
    monkeypatch.setenv("WORKBENCH_API_KEY", "from-workbench")
    for variable, key in [
        ("EGEMMA_API_KEY_FILE", "from-file"),
        ("EGEMMA_API_KEY", fake.key),
        ("WORKBENCH_API_KEY", "from-workbench"),
    ]:
        observe(fake)
        assert fake.calls[-1].headers["Authorization"] == f"Bearer {key}"
        monkeypatch.delenv(variable)
    with pytest.raises(BatteryError, match="no key"):
        observe(fake)


def test_an_empty_or_missing_key_file_is_refused_though_a_variable_has_a_key(
    fake, monkeypatch, tmp_path
):
    (tmp_path / "empty").write_text("\n")
    for path, fault in [(tmp_path / "empty", "holds no key"), ("sk-misplaced", "cannot be read")]:
        monkeypatch.setenv("EGEMMA_API_KEY_FILE", str(path))
        with pytest.raises(BatteryError, match=fault) as refused:
            observe(fake)
        assert "sk-misplaced" not in str(refused.value)


@pytest.mark.parametrize(
    ("changes", "opening"),
    [
        ({"model": "other", "truncated": True}, "pins the model"),
        ({"revision": None}, "pins the revision"),
        ({"truncated": True, "answer": None}, "--output-tokens"),
        ({"answer": None, "valid": False}, "not JSON"),
        ({"valid": False, "violations": [{"path": "", "message": "too long"}]}, "too long"),
        ({"answer": {"label": "maybe"}}, "not one of the labels"),
    ],
)
def test_openings_in_their_order(fake, changes, opening):
    pins = {"model": "google/gemma-x", "revision": "ab12"}
    assert observe(fake, **pins).label == "grant"
    fake.changes = changes
    assert opening in observe(fake, **pins).opening


@pytest.mark.parametrize(
    ("head", "body", "seconds"),
    [
        (b"\r\nRetry-After: 10", b'{"detail": "Try again in 60 seconds."}', 10),
        (b"", b'{"detail": "Try again in 60 seconds."}', 60),
        (b"", b'{"detail": "The model is not loaded."}', 1),
    ],
)
def test_it_waits_as_long_as_the_header_or_else_the_detail_asks(fake, head, body, seconds):
    assert EGemma().wire(frame_for(fake), 64).read(HTTPReply(429, body, head)).seconds == seconds


@pytest.mark.parametrize(
    ("limit", "rates"),
    [({"calls": 60, "seconds": 60}, {(60, 60)}), (None, set()), ({"calls": 5}, set())]
    + [({"calls": calls, "seconds": 60}, set()) for calls in (0, -1, True, "60", 10**30)],
)
def test_the_published_limit_is_read_once_and_kept_if_it_is_one(fake, limit, rates):
    fake.limit, battery = limit, EGemma()
    for temperature in (0, 1):
        battery.check(frame_for(fake, temperature=temperature))
    assert battery.paces[fake.name].rates == rates
    (request,) = fake.requests
    assert "Authorization" not in request.headers


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("temperature", 2.1),
        ("temperature", True),
        ("reasoning", "low"),
        ("model", ""),
        ("timeout", 5),
    ],
)
def test_check_refuses_a_bad_option(fake, key, value):
    with pytest.raises(BatteryError, match=rf"battery\.{key}"):
        observe(fake, **{key: value})
