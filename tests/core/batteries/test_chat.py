import pytest

from gadfly_core import BatteryError, Budget, Prompt, run
from gadfly_core.batteries.chat import Chat
from gadfly_core.execution.in_process import InProcess
from gadfly_core.verdict.tally import Tally
from tests.support.fakes.bench import BODY, frame_for, observe
from tests.support.fakes.chat import (
    FakeChat,
    FakeLlamaServer,
    FakeLMStudio,
    FakeOllama,
    FakeVLLM,
    completion,
)
from tests.support.fakes.service import Response
from tests.support.frames import SPANS, make_frame

DENY = '{"label": "deny"}'


@pytest.fixture
def fake(start):
    return start(FakeChat())


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
def test_the_url_is_a_base_with_or_without_v1(fake, path):
    assert observe(fake, url=fake.url + path).label == "grant"


def test_with_no_url_it_names_the_usual_ports():
    with pytest.raises(BatteryError, match="11434"):
        Chat().inspect(make_frame(battery={"kind": "chat"}))


def test_the_request_and_the_record(start):
    fake = start(FakeLlamaServer())
    seen = observe(fake, cap=20, temperature=0, reasoning="none")
    asked = fake.calls[0].json
    system, user = (message["content"] for message in asked["messages"])
    assert system.startswith("Decide.") and '"grant", "deny", "unclear"' in system
    assert user == Prompt(BODY, "May buyer 0 have a refund?")
    assert (asked["max_tokens"], asked["temperature"], asked["reasoning_effort"]) == (20, 0, "none")
    assert asked["chat_template_kwargs"] == {"enable_thinking": False}
    assert seen.served == "small via b1-abc"
    assert seen.usage == {"input_tokens": len(f"{system} {user}".split()), "output_tokens": 8}


def test_the_first_body_is_told_with_no_key_or_question(start):
    fake = start(FakeChat(key="a-key"))
    told = Chat().first_body(frame_for(fake), Prompt(BODY, "May buyer 0 have a refund?"), 64)
    assert not fake.requests
    observe(fake)
    assert told == fake.calls[0].json


def test_the_body_can_be_the_system_message_though_both_parts_hold_the_separator(fake):
    body, case = "Rule 1\n\n---\n\nRule 2", "A case\n\n---\n\nin two parts"
    observe(fake, {"inputs": [{"id": "x", "text": case}]}, body=body, bodyRole="system")
    system, user = fake.calls[0].json["messages"]
    assert system["role"] == "system" and system["content"].startswith(f"{body}\n\nDecide.")
    assert user == {"role": "user", "content": case}


@pytest.mark.parametrize(
    ("content", "label"),
    [
        (f"\n {DENY}\n\n", "deny"),
        (f"```json\n{DENY}\n```", "deny"),
        (f"```\n{DENY}\n```\n", "deny"),
        ('{"label": "Grant "}', "grant"),
        ('{"label": "deny", "why": "</think> ```"}', "deny"),
        (f'<think>{{"label": "grant"}}</think>\n{DENY}', "deny"),
        (f"Perhaps grant.</think>```json\n{DENY}```", "deny"),
        (f"<think>{DENY}", None),
        (f"<think>{DENY}</think>", None),
        ("deny", None),
        (f"I would say {DENY}", None),
        (f"```json\n{DENY}\n```\nOr perhaps not.", None),
        (f'{DENY}\n{{"label": "grant"}}', None),
        (f"```json\n{DENY}\n```\n```json\n{DENY}\n```", None),
        ('{"label": "grant", "label": "deny"}', None),
        ('{"label": "ungranted"}', None),
        ('{"label": "grant or deny"}', None),
    ],
)
def test_a_label_is_read_only_from_one_object_outside_any_thought(fake, content, label):
    fake.changes = completion(content, reasoning_content='{"label": "unclear"}')
    assert observe(fake).label == label


def test_the_answer_may_be_in_a_list_of_parts_or_be_the_whole_of_a_thought(fake):
    parts = [{"type": "thinking", "text": '{"label": "grant"}'}, {"type": "text", "text": DENY}]
    for fake.changes in (completion(parts), completion("", reasoning_content=DENY)):
        assert observe(fake).label == "deny"


@pytest.mark.parametrize(("said", "label"), [("Yes", "Yes"), ("yes", None), (" NO", "no")])
def test_letter_case_is_forgiven_only_where_one_label_fits(fake, said, label):
    labels = {"labels": ["Yes", "YES", "no"], "instruction": "Decide."}
    fake.changes = completion(f'{{"label": "{said}"}}')
    assert observe(fake, {"observe": labels, "allowed": {"ablation": ["no"]}}).label == label


@pytest.mark.parametrize(
    ("changes", "opening"),
    [
        (completion("", "length", reasoning=DENY), "thinking used up the cap of 64"),
        (completion("<think>So", "length"), "raise --output-tokens"),
        (completion(DENY + " " * 50, "length"), "cut at the cap of 64 tokens"),
        (completion(DENY, "content_filter"), "content_filter"),
        (completion(None, refusal="I will not."), "refused to answer (refusal): I will not."),
        (completion(None, reasoning_content=DENY), "a thought and no answer"),
        (completion("", reasoning_content=f"Perhaps {DENY}"), "a thought and no answer"),
        (completion(None), "is empty"),
        ({"error": {"code": 402, "message": "No credit."}}, "HTTP 402: No credit."),
        (completion(DENY, None), "did not end"),
        ({"error": {"message": "out of\nmemory"}}, "out of memory"),
    ],
)
def test_an_answer_that_did_not_finish_is_an_opening(fake, changes, opening):
    fake.changes = changes
    assert opening in observe(fake).opening


SERVERS = [
    (FakeLlamaServer, {}),
    (FakeVLLM, {}),
    (FakeLMStudio, {}),
    (FakeOllama, {}),
    (FakeOllama, {"own_api": False}),
    (FakeOllama, {"heeds_truncate": False}),
]


@pytest.mark.parametrize(("server", "manner"), SERVERS)
def test_a_prompt_that_does_not_fit_gives_an_opening_that_names_the_context(start, server, manner):
    fake = start(server(context=300))
    vars(fake).update(manner)
    assert "context of 300 tokens" in observe(fake, body=BODY + " word" * 400).opening
    spare = 300 - observe(fake).usage["input_tokens"]
    assert "context of 300 tokens" in observe(fake, body=BODY + " word" * (spare - 3)).opening
    assert observe(fake, body=BODY + " word" * (spare - 9)).label == "grant"


def test_with_no_count_a_prompt_whose_words_fill_the_stated_context_is_an_opening(start):
    fake = start(FakeLMStudio(context=300))
    fake.changes = {"usage": None}
    assert observe(fake).label == "grant"
    assert "context of 300 tokens" in observe(fake, body=BODY + " word" * 400).opening


def test_a_call_that_llama_server_drops_for_lack_of_room_beside_others_is_made_again(start):
    fake = start(FakeLlamaServer())
    full = Response(500, {"error": {"message": "Context size has been exceeded."}})
    fake.instead = lambda request: full if len(fake.calls) == 1 else None
    assert observe(fake).label == "grant"


def test_ollama_is_asked_for_its_context_until_it_tells(start):
    fake = start(FakeOllama(context=300))
    battery, frame, fake.own_api = Chat(), frame_for(fake), False
    battery.check(frame)
    loaded, fake.model = fake.model, "another"
    assert battery.observe(frame, Prompt(BODY, "?"), 64).label == "grant"
    fake.model = loaded
    assert "context of 300" in battery.observe(frame, Prompt("word " * 400, "?"), 64).opening


@pytest.mark.parametrize(("context", "kept"), [(4096, 4096), (3001, 3001), (4096, 2050)])
def test_a_cut_is_seen_even_if_the_server_hides_its_context(start, context, kept):
    fake = start(FakeChat(context=context))
    fake.fitted = lambda words: words if len(words) <= context else words[-kept:]
    battery, frame = Chat(), frame_for(fake)

    def seen(words):
        return battery.observe(frame, Prompt(BODY + " word" * words, "?"), 64)

    assert seen(context - 200).label == "grant"
    for words in (context, 9000):
        assert f"read only {kept:,} tokens" in seen(words).opening
    assert len(fake.calls) == 3 + 1


def test_a_server_whose_count_follows_the_prompt_gets_no_request_but_those_planned(fake):
    battery, frame = Chat(), frame_for(fake)
    for words in (1300, 3300, 2300, 2290):
        assert battery.observe(frame, Prompt(BODY + " word" * words, "?"), 64).label == "grant"
    assert len(fake.calls) == 4


def test_a_count_that_looks_whole_is_found_out_when_another_prompt_has_the_same(fake):
    fake.fitted = lambda words: (words * 2)[:3333]
    battery, frame = Chat(), frame_for(fake)
    battery.observe(frame, Prompt(BODY + " word" * 2000, "?"), 64)
    for words in (1990, 2200):
        seen = battery.observe(frame, Prompt(BODY + " word" * words, "?"), 64)
        assert "read only 3,333 tokens" in seen.opening


def test_a_round_count_is_no_cut_and_prompts_no_longer_than_one_that_fits_are_sent_once(fake):
    battery, frame = Chat(), frame_for(fake)
    spare = 2048 - battery.observe(frame, Prompt(BODY, "?"), 64).usage["input_tokens"]
    for words in (spare, spare + 100, spare - 100):
        assert battery.observe(frame, Prompt(BODY + " word" * words, "?"), 64).label == "grant"
    assert len(fake.calls) == 4 + 1


def test_calls_that_end_together_share_one_test_for_a_cut_which_waits_out_a_busy_server(fake):
    busy = [Response(429, {"error": "slow down"})]
    fake.fitted = lambda words: words[: len(words) * 9 // 10]  # fewer tokens than words
    fake.instead = lambda request: request.json["max_tokens"] < 64 and busy and busy.pop()
    spans = [
        {"id": name, "text": text} for name, text in (SPANS | {"long": "word " * 2000}).items()
    ]
    frame = frame_for(fake, {"body": {"spans": spans}, "interventions": {"ablation": True}})
    records = run(frame, Chat(), Budget(20), parallel=10).records
    assert all(record.observation for record in records) and len(fake.calls) == 10 + 2


@pytest.mark.parametrize("calls", range(1, 9))
def test_the_test_for_a_cut_is_within_the_budget_and_the_account(fake, calls):
    fake.fitted = lambda words: words[: len(words) * 9 // 10]
    cases = [{"id": f"c{n}", "text": "word " * 1500 * n} for n in (1, 2, 3)]
    one_trial = {"inputs": cases, "standing": {"quorum": 1, "agree": 1}}
    tally = Tally(frame_for(fake, one_trial | {"interventions": {"ablation": True}}))
    with InProcess(Budget(calls), parallel=4) as executor:
        account = executor.run([tally])
    assert calls - 1 <= len(fake.calls) == account.made <= calls
    sent = (" ".join(turn["content"] for turn in call.json["messages"]) for call in fake.calls)
    assert account.usage["input_tokens"] == sum(len(text.split()) * 9 // 10 for text in sent)
    assert not account.openings and account.made - tally.records == account.usage["recounts"]


def test_a_template_with_no_system_role_gets_the_instruction_from_the_user(fake):
    refusal = Response(400, {"message": "System role not supported"})
    fake.instead = lambda request: request.json["messages"][0]["role"] == "system" and refusal
    assert observe(fake).label == "grant"
    (turn,) = fake.calls[-1].json["messages"]
    assert turn["content"].startswith("Decide.") and BODY in turn["content"]


def test_ollama_is_told_not_to_cut(start):
    fake = start(FakeOllama())
    assert observe(fake, cap=20, temperature=0.5, reasoning="none").label == "grant"
    asked = fake.calls[0].json
    assert (asked["truncate"], asked["shift"], asked["think"]) == (False, False, False)
    assert asked["options"] == {"num_predict": 20, "temperature": 0.5}
    loading = next(request for request in fake.requests if request.method == "POST")
    assert loading.json["shift"] is False


@pytest.mark.parametrize("own_api", [True, False])
def test_another_model_under_the_same_ollama_name_is_told_apart(start, own_api):
    fake = start(FakeOllama())
    fake.own_api, models = own_api, []
    for fake.digest in ("a" * 64, "b" * 64):
        models.append(observe(fake).served.partition(" via ")[0])
    assert models == [f"small@{'a' * 12}", f"small@{'b' * 12}"]


@pytest.mark.parametrize("model", [None, "smal"])
def test_ollama_needs_a_model_that_it_has(start, model):
    fake = start(FakeOllama())
    with pytest.raises(BatteryError, match=r"battery\.model"):
        observe(fake, model=model)
    assert not fake.calls


def test_llama_server_is_waited_for_while_it_loads_its_model(start):
    fake = start(FakeLlamaServer())
    fake.loading = 6
    assert observe(fake).label == "grant"


def test_llama_server_that_loads_for_longer_than_the_timeout_is_refused(start):
    fake = start(FakeLlamaServer())
    fake.loading = 1000
    with pytest.raises(BatteryError, match="still loading"):
        observe(fake, timeout=0.5)


@pytest.mark.parametrize(("has_props", "first"), [(True, 0), (False, None)])
def test_llama_server_is_told_to_reuse_nothing_past_a_cut(start, has_props, first):
    fake = start(FakeLlamaServer())
    fake.has_props = has_props
    run(frame_for(fake, {"standing": {"quorum": 1, "agree": 1}}), Chat(), Budget(7))
    sent = [call.json.get("n_cache_reuse") for call in fake.calls]
    # The first two calls, the baseline and its repeat, have nothing cut.
    assert sent[0] == first and sent[2:] == [0] * 5


def test_a_server_is_questioned_once_for_many_frames(fake):
    battery = Chat()
    for temperature in (0, 1, 2):
        battery.observe(frame_for(fake, temperature=temperature), Prompt(BODY, "?"), 64)
    paths = [request.path for request in fake.requests if request not in fake.calls]
    assert len(paths) == len(set(paths)) > 0


def test_no_key_is_sent_but_the_one_set_for_this_service(fake, start, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-other")
    start(FakeChat(key="for-another-port"))
    observe(fake)
    assert not any("Authorization" in request.headers for request in fake.requests)


def test_a_model_that_ollama_runs_in_its_cloud_has_a_notice(fake):
    assert "leave this machine" in Chat().service(frame_for(fake, model="big:120b-cloud")).notice
    assert not Chat().service(frame_for(fake)).notice


def test_so_has_one_that_ollama_sends_to_a_remote_host_under_any_name(start, shell):
    fake = start(FakeOllama())
    fake.listing = {"remote_host": "https://ollama.com:443"}
    shell.frame(battery=fake.battery, standing={"quorum": 1, "agree": 1})
    assert "leave this machine: Ollama runs small at https://ollama.com" in shell.run().err


@pytest.mark.parametrize("key", ["token", "small"])
def test_a_key_that_is_a_word_is_blanked_in_text_and_spoils_no_name_or_count(start, key):
    fake = start(FakeChat(key=key))
    seen = observe(fake)
    assert (seen.served, seen.usage["output_tokens"]) == ("small", 8)
    fake.instead = Response(400, {"error": f"wrong key: {key}"})
    assert observe(fake).opening == "HTTP 400: wrong key: [key]"


def test_two_passing_faults_of_the_server_cost_no_opening(start):
    fake = start(FakeLlamaServer())
    fake.instead = lambda _: Response(500, {"error": "oops"}) if len(fake.calls) <= 2 else None
    assert observe(fake).label == "grant" and len(fake.calls) == 3
