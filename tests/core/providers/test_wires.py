import json

import pytest

from gadfly_core import BatteryError, Budget, run
from gadfly_core.batteries.chat import Chat
from gadfly_core.providers import battery_for
from gadfly_core.types import Completion, Request, ToolCall
from tests.support.conversations import LOOK_UP, REQUEST, SYSTEM, TURNS, send
from tests.support.fakes.bench import frame_for, observe
from tests.support.fakes.chat import FakeOllama
from tests.support.fakes.hosted import WIRES, Calls, FakeCompletions, FakeMessages, FakeResponses
from tests.support.fakes.service import Response
from tests.support.frames import SPANS, cases

LONG = "Be kind to every buyer. " * 200


@pytest.fixture(params=WIRES)
def fake(request, start):
    return start(request.param())


def test_the_model_reads_the_request_as_it_is_and_its_reply_comes_back_whole(fake):
    text = "Refunding. " * 400
    fake.answer = lambda chat: Calls("refund", {"order": 8}, text)
    seen = send(fake, cap=500)
    (chat,) = fake.chats
    assert (chat.system, chat.turns, chat.has_schema) == (SYSTEM, TURNS, False)
    assert json.dumps(chat.tools) == json.dumps([LOOK_UP])  # in the same order
    assert seen.reply == Completion(text, (ToolCall("refund", '{"order": 8}', "call_new"),))
    assert (seen.label, seen.opening, seen.served) == (None, None, "big-1")
    assert (seen.usage["input_tokens"], seen.usage["output_tokens"]) == (
        len(chat.text.split()),
        400,
    )


def test_no_field_is_sent_that_nobody_set_and_options_go_as_they_are(fake):
    needed = {
        FakeCompletions: {"messages", "max_tokens"},
        FakeResponses: {"input", "max_output_tokens", "store"},
        FakeMessages: {"messages", "max_tokens"},
    }[type(fake)] | {"model"}
    plain = Request(TURNS[:1])
    assert send(fake, plain).reply and send(fake, plain, options={"temperature": 0.3}).reply
    first, second = (call.json for call in fake.calls)
    assert first.keys() == needed and second == first | {"temperature": 0.3}


def test_an_image_is_carried(fake):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    asked = Request([{"role": "user", "content": [{"type": "text", "text": "See?"}, image]}])
    assert send(fake, asked).reply and "AAAA" in fake.calls[0].body.decode()


def test_an_option_adds_to_the_object_that_holds_the_schema(start):
    fake = start(FakeResponses())
    assert observe(fake, options={"text": {"verbosity": "low"}}).label == "grant"
    assert fake.calls[0].json["text"].keys() == {"format", "verbosity"}


def test_a_schema_in_an_option_keeps_the_order_of_its_properties(start):
    fake, schema = start(FakeCompletions()), {"properties": {"why": {}, "answer": {}}}
    form = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
    assert send(fake, **battery_for(fake.model, {"response_format": form})).reply
    assert json.dumps(fake.calls[0].json["response_format"]) == json.dumps(form)


def test_the_users_own_cap_is_the_one_sent_and_must_fit_the_budgets(fake):
    assert send(fake, options={"max_tokens": 20}).reply and fake.chats[0].cap == 20
    with pytest.raises(BatteryError, match="max_tokens is 99"):
        Chat().check_cap(frame_for(fake, options={"max_tokens": 99}), 64)


@pytest.mark.parametrize("option", [{"messages": []}, {"stream": True}, {"truncation": "auto"}])
def test_an_option_that_would_spoil_the_test_is_refused(start, option):
    with pytest.raises(BatteryError, match=next(iter(option))):
        send(start(FakeResponses()), options=option)


def test_a_reply_cut_short_or_a_prompt_too_long_is_a_failed_call(fake):
    fake.answer = lambda chat: "word " * 65
    seen = send(fake)
    assert seen.reply is None and "cut at the cap of 64" in seen.opening
    fake.context = 5
    opening = send(fake).opening
    assert "do not fit the context" in opening and "tokens" in opening.partition("HTTP 400")[2]


@pytest.mark.parametrize(
    ("wire", "changes"),
    [
        (FakeResponses, {"output": [{"content": [{"type": "refusal", "refusal": "No."}]}]}),
        (
            FakeResponses,
            {"status": "incomplete", "incomplete_details": {"reason": "content_filter"}},
        ),
        (FakeMessages, {"stop_reason": "refusal"}),
    ],
)
def test_a_refusal_is_a_failed_call_that_says_so(start, wire, changes):
    fake = start(wire())
    fake.changes = changes
    assert "refused" in send(fake).opening


def test_a_key_in_a_reply_is_blanked(fake):
    fake.answer = lambda chat: Calls("use", {"key": fake.key}, f"It is {fake.key} now")
    kept = repr(send(fake))
    assert kept.count("[key]") == 2 and fake.key[:12] not in kept


def test_ollamas_own_wire_carries_tools_and_options(start):
    fake = start(FakeOllama())
    call = {"function": {"name": "refund", "arguments": {"order": 8}}}
    reply = {"message": {"content": "", "tool_calls": [call]}, "done_reason": "stop"}
    fake.instead = Response(200, reply)
    seen = send(fake, options={"top_k": 5, "think": False, "max_tokens": 20})
    assert seen.reply.tool_calls == (ToolCall("refund", '{"order": 8}'),)
    asked = fake.calls[0].json
    assert (asked["options"], asked["think"]) == ({"num_predict": 20, "top_k": 5}, False)
    assert asked["tools"] == [{"type": "function", "function": LOOK_UP}] and "format" not in asked
    assert asked["messages"][2]["tool_calls"][0]["function"]["arguments"] == {"order": 7}
    assert asked["messages"][3] == TURNS[2] | {"tool_name": "look_up"}


@pytest.fixture(params=["anthropic", "openai", "openrouter"])
def caching(request, start):
    """A service that charges for writing to its cache."""
    wire, model = {
        "anthropic": (FakeMessages, "big-1"),
        "openai": (FakeResponses, "gpt-6-luna"),
        "openrouter": (FakeCompletions, "anthropic/big-1"),
    }[request.param]
    fake = wire(name=request.param)
    fake.models, fake.battery["model"], fake.ignored = [model], model, ("plugins", "provider")
    return start(fake)


def test_prompts_are_written_to_the_cache_only_while_they_tend_to_repeat(caching):
    battery = Chat()

    def use(system):
        request = Request([{"role": "system", "content": system}, TURNS[0]])
        usage = send(caching, request, battery=battery).usage
        assert caching.chats[-1].system == system
        assert usage["input_tokens"] == len(caching.chats[-1].text.split())
        return "write" if usage["cache_write_tokens"] else "read" if usage["cached_tokens"] else ""

    assert [use(LONG) for _ in range(3)] == ["write", "read", "read"]
    assert [use(f"{n} {LONG}") for n in range(12)] == ["write"] * 4 + [""] * 8
    assert [use(f"again {LONG}") for _ in range(3)] == ["", "write", "read"]
    if isinstance(caching, FakeResponses):  # or it would write each prompt unasked
        assert all(call.json["prompt_cache_options"] for call in caching.calls)


def test_calls_that_start_together_write_a_prompt_once_and_later_ones_read_it(caching):
    spans = [{"id": name, "text": text} for name, text in (SPANS | {"long": LONG}).items()]
    changes = {"body": {"spans": spans}, "inputs": cases(8), "interventions": {"ablation": True}}
    frame = frame_for(caching, changes, bodyRole="system")
    records = run(frame, Chat(), Budget(80), parallel=8).records
    assert sum(bool(one.usage["cache_write_tokens"]) for one in records) == 2
    assert sum(bool(one.usage["cached_tokens"]) for one in records) > len(records) / 2


def test_a_model_that_caches_for_free_is_sent_no_mark(start):
    fake, battery = start(FakeResponses()), Chat()
    for _ in range(4):
        assert send(fake, Request([{"role": "user", "content": LONG}]), battery=battery).reply
    assert "cache" not in fake.calls[-1].body.decode()


@pytest.mark.parametrize(
    ("name", "sent"),
    [
        ("openrouter", '{"id":"context-compression","enabled":false}'),
        ("openrouter", '"allow_fallbacks":false'),
        ("openrouter", "X-OpenRouter-Cache: false"),
        ("together", '"context_length_exceeded_behavior":"error"'),
        ("groq", '"max_completion_tokens":64'),
        ("gemini", '"thought_signature":"skip_'),
        ("deepseek", '"reasoning_content":""'),
        ("litellm", '"disable_fallbacks":true'),
        ("litellm", '"no-cache":true'),
    ],
)
def test_each_gateway_gets_its_own_switches(start, name, sent):
    fake, plain = FakeCompletions(name=name), start(FakeCompletions())
    fake.provider = name if name == "litellm" else fake.provider
    start(fake).instead = Response(200, {})
    send(fake, REQUEST), send(plain, REQUEST)
    assert sent in fake.calls[0].whole and sent not in plain.calls[0].whole


def test_the_users_routing_adds_to_openrouters_switches_and_a_replay_is_a_failed_call(start):
    fake = start(FakeCompletions(name="openrouter"))
    choice = {"finish_reason": "stop", "message": {"content": "Yes."}}
    reply = {"model": "m", "provider": "Baseten", "choices": [choice]}
    fake.instead = Response(200, reply, {"X-OpenRouter-Cache-Status": "HIT"})
    seen = send(fake, options={"provider": {"only": ["baseten"]}, "plugins": [{"id": "web"}]})
    assert "replayed" in seen.opening and seen.served == "m via Baseten"
    asked = fake.calls[0].json
    assert asked["provider"]["only"] == ["baseten"] and asked["provider"]["require_parameters"]
    assert [plugin["id"] for plugin in asked["plugins"]] == ["web", "context-compression"]
    assert fake.requests == fake.calls
