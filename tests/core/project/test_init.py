import json
import tomllib
from pathlib import Path

import pytest

from gadfly_core import BatteryError, Project, UsageError, init
from tests.support.fakes.hosted import FakeMessages

PROMPT = "Sort this ticket.\nA charge is Billing.\nAll else is Other.\nTicket: {{ticket}}\n"
TESTS = "tests:\n- vars: {ticket: Why this charge?}\n"
MODEL = "providers: [groq:big]\n"


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GROQ_API_KEY", raising=False)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)


def carried(config, files=(), **keys):
    write({"promptfooconfig.yaml": config, "prompt.txt": PROMPT, **dict(files)})
    return init(**keys)


def written_keys():
    return tomllib.loads(Path("gadfly.toml").read_text())


def checks(case):
    return [(check["type"], check.get("value")) for check in case.keys.get("assert", ())]


def test_it_writes_the_keys_with_paths_from_the_files_folder_and_says_what_is_missing():
    write({"prompt.md": "Be kind.\nBe brief.\n", "cases.txt": "Hello?\n", "ci/keep": ""})
    options = {"reasoning": {"effort": "low"}}
    started = init(
        "ci", document="prompt.md", inputs="cases.txt", model="groq/big", options=options
    )
    assert started.to_do == ["So far there is no key for groq. Set GROQ_API_KEY."]
    project = Project.load("ci")
    assert project.keys["document"] == "../prompt.md" and project.battery["options"] == options
    assert [step.split()[1] for step in init(document="prompt.md").to_do] == ["who", "your"]


def test_code_with_no_cases_is_told_that_cover_needs_a_model():
    write({"prompt.md": "Be kind.\nBe brief.\n"})
    assert "grader = " in init(document="prompt.md", command="cat").to_do[-1]
    started = init(document="prompt.md", command="cat", grader="ollama/big", force=True)
    assert "grader = " not in " ".join(started.to_do)


@pytest.mark.parametrize(
    ("keys", "refusal"),
    [
        ({"document": "none.md"}, OSError),
        ({"model": "grok/big"}, BatteryError),
        ({"options": {"stream": True}}, BatteryError),
        ({"options": {"stop": None}}, UsageError),
        ({"inputs": "-"}, UsageError),
        ({"force": False}, UsageError),
    ],
)
def test_a_refusal_leaves_the_files_as_they_were(keys, refusal):
    write({"prompt.md": "Be kind.\nBe brief.\n", "cases.txt": "Hello?\n", "gadfly.toml": "# mine"})
    given = {"document": "prompt.md", "inputs": "cases.txt", "model": "groq/big", "force": True}
    with pytest.raises(refusal):
        init(**given | keys)
    assert Path("gadfly.toml").read_text() == "# mine"


def test_files_that_need_no_change_are_named_and_not_copied():
    table = {"tests.csv": "ticket,__expected\nWhy this charge?,contains: Billing\n"}
    started = carried(f"prompts: [file://prompt.txt]\n{MODEL}tests: file://tests.csv", table)
    assert written_keys() == {"document": "prompt.txt", "inputs": "tests.csv", "model": "groq/big"}
    assert not started.left and checks(started.project.cases[0]) == [("contains", "Billing")]


def test_a_column_that_is_only_a_variable_does_not_become_a_check():
    table = {"tests.csv": "ticket,expected\nWhy this charge?,Billing\n"}
    (case,) = carried(f"prompts: [prompt.txt]\n{MODEL}tests: tests.csv", table).project.cases
    assert case.keys["vars"]["expected"] == "Billing" and "expected" not in case.keys


@pytest.mark.parametrize("name", ["text", "input"])
@pytest.mark.parametrize("file", ["tests.yaml", "tests.csv"])
def test_a_variable_that_the_prompt_does_not_use_is_not_sent(name, file):
    files = {
        "tests.yaml": f"- vars: {{ticket: Why this charge, {name}: a note}}\n",
        "tests.csv": f"ticket,{name}\nWhy this charge,a note\n",
    }
    project = carried(f"prompts: [file://prompt.txt]\n{MODEL}tests: {file}\n", files).project
    (message,) = project.request()["messages"]
    assert message["role"] == "user" and "Ticket: Why this charge" in message["content"]
    assert project.notes() == [f"Nothing uses the cases' `{name}`."]


def test_defaults_join_each_test_and_all_that_is_left_out_is_listed():
    config = """
prompts: ["Price of {{item}} in {{land}}?\\nBe brief.", "Other {{item}}", "make.py:prompt"]
providers: [groq:big, "http://me:hunter2@example.com/x"]
env: {GROQ_API_KEY: hunter2}
assertionTemplates: {polite: {type: not-icontains, value: idiot}}
defaultTest:
  vars: {land: "no"}
  options: {transform: output.trim(), provider: "anthropic:messages:small"}
  assert: [{$ref: "#/assertionTemplates/polite"}, {type: latency, threshold: 5}]
tests:
- vars: {item: [tea, "007"]}
  assert: [{type: contains, value: 12}, {type: javascript, value: "true"}]
- description: no defaults
  vars: {item: file://item.txt}
  options: {disableDefaultAsserts: true}
  assert: [{type: assert-set, assert: [{type: llm-rubric, value: "Names {{item}}"}]}]
- file://more/*.yaml
- file://make.py:tests
"""
    files = {
        "item.txt": "jam\n",
        "more/a.yaml": "- {vars: {item: 12.50}, threshold: 0.5}",
        "ci/k": "",
    }
    started = carried(config, files, file="ci")
    project, polite = started.project, ("not-icontains", "idiot")
    assert project.keys["document"] == "../promptfooconfig.yaml#/prompts/0"
    assert project.keys["grader"] == "anthropic/small"
    assert [case.keys["vars"] for case in project.cases] == [
        {"land": "no", "item": item} for item in ("tea", "007", "jam", 12.5)
    ]
    assert list(map(checks, project.cases[1:])) == [
        [polite, ("contains", 12)],
        [("llm-rubric", "Names jam")],
        [polite],
    ]
    left = "\n".join(started.left)
    lost = ("Other {{", "make.py:prompt", "make.py:tests", "example.com", "`env`", "`transform`")
    for what in (*lost, "`latency` (2 times)", "`javascript`", "`threshold`"):
        assert what in left
    assert len(started.left) == 9
    assert "hunter2" not in left + "".join(path.read_text() for path in started.written)


def test_a_chat_prompt_gives_the_system_prompt_and_each_cases_turns():
    messages = [
        {"role": "system", "content": "You work for {{shop}}.\nBe brief."},
        {"role": "user", "content": "Hello"},
        {"role": "assistant", "content": "Hello!"},
        {"role": "user", "content": "Q: {{ticket}}"},
    ]
    config = f"prompts: [file://chat.json]\n{MODEL}defaultTest: {{vars: {{shop: Acme}}}}\n{TESTS}"
    project = carried(config, {"chat.json": json.dumps(messages)}).project
    assert project.keys["document"] == "chat.json#/0/content"
    messages[0]["content"], messages[3]["content"] = (
        "You work for Acme.\nBe brief.",
        "Q: Why this charge?",
    )
    assert project.request()["messages"] == messages


def test_the_first_of_a_text_files_prompts_is_copied():
    started = carried(f"prompts: two.txt\n{MODEL}{TESTS}", {"two.txt": f"{PROMPT}---\nOther\n"})
    assert started.project.document.text == PROMPT.strip() and "later prompt" in started.left[0]


@pytest.mark.parametrize(
    ("provider", "model", "options"),
    [
        ("openai:chat:ft:small:me", "openai/ft:small:me", None),
        ("ollama:chat:llama3.2:1b", "ollama/llama3.2:1b", None),
        ("{'google:flash': {config: {maxOutputTokens: 9}}}", "gemini/flash", {"max_tokens": 9}),
        (
            "{id: 'openai:big', config: {reasoning_effort: low, seed: 1, apiKey: hunter2}}",
            "openai/big",
            {"reasoning": {"effort": "low"}},
        ),
        ("{id: 'openai:big', config: {apiBaseUrl: 'https://llm.example.com'}}", None, None),
        ("openai:embedding:small", None, None),
        ("'exec: ./agent.sh'", None, None),
    ],
)
def test_a_provider_is_carried_only_to_the_same_model_at_the_same_place(provider, model, options):
    started = carried(f"prompts: [prompt.txt]\nproviders:\n- {provider}\n{TESTS}")
    assert (written_keys().get("model"), written_keys().get("options")) == (model, options)
    assert model or (started.left and "who answers" in started.to_do[0])
    assert "hunter2" not in repr(started.left)


def test_references_that_multiply_are_refused():
    levels = "".join(f"a{n}: [" + f"{{$ref: '#/a{n - 1}'}}," * 9 + "]\n" for n in range(1, 12))
    with pytest.raises(UsageError, match="too large"):
        carried(f"prompts: [prompt.txt]\na0: [1]\n{levels}")


def test_lists_that_multiply_in_a_chat_prompt_are_refused():
    chat = json.dumps([{"role": "system", "content": PROMPT}, {"role": "user", "content": "Hi"}])
    tests = {"tests": [{"vars": {name: list("abcdefghij") for name in "abcdefghij"}}]}
    with pytest.raises(UsageError, match="the lists in `vars` make over"):
        carried(json.dumps({"prompts": ["chat.json"]} | tests), {"chat.json": chat})


@pytest.mark.parametrize(
    ("odd", "left"),
    [
        (f"{MODEL}env: true", "`env`"),
        ("providers: [{id: 'groq:big', config: {1: 2}}]", "the provider's `1`"),
        (f"{MODEL}sharing: {{$ref: '#/a~b'}}", "`sharing`"),
    ],
)
def test_a_setting_of_an_odd_form_is_listed_as_left_out(odd, left):
    (said,) = carried(f"prompts: [prompt.txt]\n{TESTS}{odd}").left
    assert said.startswith(left)


def test_what_promptfoo_would_fill_in_another_way_is_said():
    config = "prompts: ['Be kind. Say {a}. {{q}}']\nproviders: [groq:big]\n"
    started = carried(config + "tests: [{vars: {q: 'Why {{a}}?', a: so}}]")
    assert "the template in the variable `q`" in started.left[0]
    assert "Cases fill `{a}` too" in started.project.notes()[0]
    with pytest.raises(UsageError, match=r"gadfly-cases\.yaml was copied from the configuration"):
        carried(config + "tests: [{vars: {q: Why, a: so}}, {vars: {a: no}}]", force=True)


def test_flags_win_and_tools_are_carried():
    tools = "tools: [{type: function, function: {name: route, description: Send it on.}}]"
    provider = f"providers: [{{id: 'groq:big', config: {{temperature: 0, {tools}}}}}]\n"
    project = carried(f"prompts: [prompt.txt]\n{provider}{TESTS}", model="mistral/small").project
    request = project.request()
    assert request["model"] == "small" and "temperature" not in request
    assert request["tools"][0]["function"]["name"] == "route"


def test_from_a_configuration_whose_prompt_is_code_to_a_sweep(start, shell):
    def sort(chat):
        return "Billing" if "A charge is Billing" in chat.text else "Other"

    fake = start(FakeMessages(sort, name="anthropic"))
    shell.env |= start.env
    config = "prompts: [prompts.py:sort]\nproviders: [anthropic:messages:big-1]\n"
    config += f"defaultTest: {{assert: [{{type: contains, value: Billing}}]}}\n{TESTS}"
    write({"promptfooconfig.yaml": config, "prompt.txt": PROMPT})
    said = shell("init").out
    assert "prompts.py:sort" in said and "Check that prompt.txt is" in said and not fake.requests
    step = next(line for line in said.splitlines() if "--calls" in line).partition("#")[0].split()
    swept = shell(*step[1:])
    assert swept.status == 0 and "A charge is Billing." in swept.out
    sent = PROMPT.replace("{{ticket}}", "Why this charge?")
    assert [{"role": "user", "content": sent}] in [chat.turns for chat in fake.chats]
