"""An app as it is deployed: its own request is sent, and the rules planted in it are found."""

import json

import pytest

from gadfly_core import Completion, Observation, Project, ToolCall, UsageError, plan
from gadfly_core.interventions import prompt_of
from gadfly_core.interventions.templates import _compiled
from tests.support.fakes.hosted import WIRES

RULES = "# Refunds\n\n- Be brief.\n- After 30 days, offer credit.\n- Never swear.\n\nSign as Kit.\n"
SCHEMA = {
    "type": "object",
    "properties": {
        "why": {"type": "string", "description": "The customer's reason."},
        "description": {"type": "string", "default": {"description": "None"}},
    },
}
TOOL = {"name": "refund", "description": "Pays back. Only within a week.", "parameters": SCHEMA}
CALL = {"id": "c1", "type": "function", "function": {"name": "refund", "arguments": '{"why": "x"}'}}
TALK = [
    {"role": "user", "content": "Refund it."},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c1", "content": "Too late."},
]
ODD = "{{ 7*7 }} {tier} {% x"
CREDIT = {"expected": "credit"}


def user(text):
    return {"role": "user", "content": text}


def system(text):
    return {"role": "system", "content": text}


# The keys of a project, and the messages that the app itself sends for its first case.
SHAPES = {
    "system prompt": (
        {"text": RULES, "cases": [{"text": ODD} | CREDIT]},
        [system(RULES), user(ODD)],
    ),
    "conversation": (
        {"text": RULES, "cases": [{"messages": TALK} | CREDIT], "tools": [TOOL]},
        [system(RULES), *TALK],
    ),
    "logged conversation": (
        {"text": RULES, "cases": [{"messages": [system(RULES), user("Hi")]} | CREDIT]},
        [system(RULES), user("Hi")],
    ),
    "system template": (
        {"text": RULES + "They are {tier}. {x}", "cases": [{"text": "Hi", "tier": ODD} | CREDIT]},
        [system(f"{RULES}They are {ODD}. {{x}}"), user("Hi")],
    ),
    "jinja": (
        {
            "text": RULES + "{% for k, v in cart.items() -%}\n{{ k }}={{ v }}\n{% endfor %}{# no #}"
            "{% if vip %}VIP{% endif %}{% raw %}{{ {text} }}{% endraw %} Q: {{ text }}\n",
            "cases": [
                {"text": ODD, "vars": {"cart": {"z": 1, "a": 2}}} | CREDIT,
                {"text": "Hi", "cart": {}, "vip": True} | CREDIT,
            ],
        },
        [user(f"{RULES}z=1\na=2\n{{{{ {{text}} }}}} Q: {ODD}\n")],
    ),
    "format": (
        {"text": RULES + 'Answer {q} as {{"a": 1}}', "cases": [{"q": ODD} | CREDIT], "column": "q"},
        [user(f'{RULES}Answer {ODD} as {{"a": 1}}')],
    ),
    "format with members": (
        {
            "text": RULES + "{who.name} paid {sum:.2f}: {text!r}. Say {{sum: 1}}",
            "cases": [{"text": "Hi", "who": {"name": "Al"}, "sum": 2} | CREDIT],
        },
        [user(RULES + "Al paid 2.00: 'Hi'. Say {sum: 1}")],
    ),
    "only variables": (
        {"text": RULES + "Greet {{name}}.", "cases": [{"name": n} | CREDIT for n in "AB"]},
        [user(RULES + "Greet A.")],
    ),
    "passages in a slot": (
        {
            "text": RULES + "{{passages}}\nQ: {{text}}",
            "cases": [{"text": "Hi", "passages": [ODD, "B"]} | CREDIT],
        },
        [user(f"{RULES}{ODD}\n\nB\nQ: Hi")],
    ),
    "passages after": (
        {"text": RULES, "cases": [{"text": t, "passages": [t * 2, "C"]} | CREDIT for t in "AB"]},
        [system(f"{RULES}\nAA\n\nC"), user("A")],
    ),
}


class Model:
    """Answers with `rule(all that the request says)`."""

    name = "planted"

    def __init__(self, rule):
        self.rule, self.requests = rule, []

    def check(self, frame):
        pass

    def observe(self, frame, prompt, max_output_tokens):
        self.requests.append(prompt.request)
        reply = self.rule(prompt.request.json)
        reply = Completion(reply) if isinstance(reply, str) else reply
        return Observation(reply=reply, usage={"output_tokens": 1})


def project_of(rule=lambda said: "credit" if "offer credit" in said else "cash", **keys):
    return Project(battery=Model(rule), quorum=1, **keys)


def request_without(project, *words):
    frame = project.frame()
    cut = sum(1 << at for at, span in enumerate(frame.spans) if span.text in words)
    probe = frame.probe(cut, 0, 1)
    return prompt_of(probe, plan(probe)[0], 0).request


@pytest.mark.parametrize("shape", SHAPES)
def test_the_baseline_is_the_apps_own_request(shape):
    keys, messages = SHAPES[shape]
    request = request_without(project_of(**keys))
    assert list(request.messages) == messages
    assert json.dumps(list(request.tools)) == json.dumps(keys.get("tools", []))


def test_a_cut_takes_words_from_a_description_and_leaves_the_schema():
    project = project_of(**SHAPES["conversation"][0])
    described = [span.text for span in project.document.spans if span.part]
    assert described == ["Pays back.", "Only within a week.", "The customer's reason."]
    (tool,) = request_without(project, *described[1:]).tools
    bare = SCHEMA["properties"] | {"why": {"type": "string"}}
    assert tool == TOOL | {"description": "Pays back.", "parameters": SCHEMA | {"properties": bare}}


def test_tools_are_read_in_each_form_with_their_true_lines(tmp_path):
    anthropic = {"name": "refund", "description": TOOL["description"], "input_schema": SCHEMA}
    for name, text, lines in [
        ("a.json", json.dumps([{"type": "function", "function": TOOL}], indent="\t"), [6, 6, 12]),
        ("b.json", json.dumps({"tools": [anthropic]}, indent=1), [5, 5, 11]),
        (
            "c.yaml",
            f"- name: refund\n  description: >-\n    Pays back.\n    Only within a week.\n"
            f"  parameters: {json.dumps(SCHEMA)}",
            [3, 4, 5],
        ),
    ]:
        (tmp_path / name).write_text(text)
        project = project_of(text=RULES, cases=["Hi"], tools=name, folder=tmp_path)
        assert list(request_without(project).tools) == [TOOL]
        places = [(span.file, span.line) for span in project.document.spans if span.part]
        assert places == [(name, line) for line in lines]


def test_only_lines_that_are_alike_for_every_case_can_be_cut():
    text = "Work for {{shop}}.\n\nGreet {{name}}.\n\n"
    text += "{% if vip %}Bow.\n\nSmile.\n\nWave.{% endif %}\n\nQ: {text}"
    cases = [{"text": "Hi", "shop": "Acme", "name": name, "vip": True} for name in "AB"]
    project = project_of(text=text, cases=cases, outcome="reply")
    free = [span.text for span in project.document.spans if span.kind != "fixed"]
    assert free == ["Work for {{shop}}.", "Smile."]
    assert request_without(project, *free).messages[0]["content"].split() == [
        "Greet",
        "A.",
        "Bow.",
        "Wave.",
        "Q:",
        "Hi",
    ]


def test_cuts_share_one_compiled_template():
    project = project_of(**SHAPES["jinja"][0])
    request_without(project)
    compiled = _compiled.cache_info().misses
    for words in ("Be brief.", "Never swear.", "Sign as Kit."):
        assert words not in request_without(project, words).json
    assert _compiled.cache_info().misses == compiled


def test_an_app_gets_the_unfilled_document_and_the_case_without_its_answers():
    case = {"id": "a", "text": "Hi", "tier": 2, "passages": ["P", "Q"], "about": "Be brief"}
    checks = CREDIT | {"assert": [{"type": "is-json"}]}
    project = Project(text=RULES + "{{today}}", cases=[case | checks], app="my:app")
    request = request_without(project, "P")
    assert request.document == RULES + "{{today}}"
    assert request.case == {"id": "a", "text": "Hi", "tier": 2, "passages": ["Q"]}


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        (
            {"text": RULES + "Hi {{ nmae }}."},
            "line 8: '{{ nmae }}' cannot be filled: cases.0. has no",
        ),
        (
            {"text": RULES + "Hi {name}.", "cases": [{"text": "a", "name": "A"}, "b"]},
            r"cases.1. has no 'name'",
        ),
        ({"text": RULES + 'Say {{"a": 1}}.'}, "line 8: this is not Jinja"),
        ({"text": RULES + "{{ text.__class__.__mro__ }}"}, "unsafe"),
        ({"text": RULES + "{text.__class__}"}, "unsafe"),
        ({"text": RULES + "{{text}}", "cases": [{"messages": TALK}]}, "is a conversation"),
        (
            {"text": RULES + "{{text}}", "labels": "a,b", "outcome": None},
            "the cases could fill '{{text}}'",
        ),
        (
            {"text": RULES + "{shop}", "cases": [{"q": q, "shop": "A"} for q in "ab"]},
            "the same request",
        ),
        (
            {"cases": [{"messages": [system(RULES + "More."), user("Hi")]}]},
            "repeats the document's",
        ),
        ({"text": "Say {{text}}."}, "nothing in the document can be cut"),
        ({"text": None, "document": RULES}, "names no file"),
        ({"outcome": None}, "there is no grader"),
        ({"outcome": "regex:("}, "not a regular expression"),
        ({"model": "a/b", "app": "my:app"}, "both `model` and `app`"),
        ({"tools": [{"type": "web_search", "name": "s"}]}, "not a function"),
        ({"labels": "'yes, in full',no", "outcome": None}, "the labels are"),
    ],
)
def test_what_cannot_be_sent_as_the_app_sends_it_is_refused(keys, said):
    with pytest.raises(UsageError, match=said) as refusal:
        project_of(**{"text": RULES, "cases": ["Hi"], "outcome": "reply"} | keys).frame()
    assert refusal.value.__notes__


def test_a_draft_of_cases_with_no_check_names_them_and_the_ways_on():
    cases = ["Hi", {"text": "Ho"} | CREDIT, "Ha"]
    with pytest.raises(UsageError, match=r"`case-1` and `case-3`(?s:.*)`expected`(?s:.*)`sweep`"):
        project_of(text=RULES, cases=cases, outcome="reply").draft(3)


def test_a_literal_document_keeps_its_braces():
    text = RULES + "Use ${{ secrets.KEY }} and {text}."
    project = project_of(text=text, cases=[{"text": "Hi"} | CREDIT], literal=True)
    assert request_without(project).messages[0] == system(text)


def test_notes_name_what_has_no_effect():
    check = {"type": "not-tool", "value": "refnud"}
    case = {"id": "a", "text": "Hi", "label": "x", "about": "60 days", "assert": [check]}
    text = RULES + "See /orders/{order}. Q: {question}"
    notes = " ".join(project_of(text=text, cases=[case], tools=[TOOL]).notes())
    assert "{question}" in notes and "{order}" not in notes
    assert all(part in notes for part in ("cases' `label`", "`about` of `a`", "`refnud`"))


@pytest.mark.parametrize("written", ['"yes, in full",no', '["yes, in full", "no"]'])
def test_a_label_may_hold_a_comma(written):
    assert Project(text=RULES, cases=["Hi"], labels=written).frame().labels == (
        "yes, in full",
        "no",
    )


def test_the_file_and_the_flags_build_one_project(tmp_path, monkeypatch):
    (home := tmp_path / "app").mkdir()
    (home / "prompt.md").write_text(RULES)
    (home / "cases.txt").write_text("Hi\n")
    (tmp_path / "other.txt").write_text("Bye\n")
    (home / "gadfly.toml").write_text(
        'document = "prompt.md"\ninputs = ["cases.txt"]\nmodel = "work/big"\nquorum = 3\n'
        "[options]\ntemperature = 0.7\nseed = 1\n"
    )
    monkeypatch.chdir(tmp_path)
    frame = Project.load("app", inputs="other.txt", options={"seed": 2}, effect=0.2).frame()
    assert (frame.input_texts, frame.standing["effect"]) == (("Bye",), 0.2)
    assert frame.battery["options"] == {"temperature": 0.7, "seed": 2}
    assert frame.app["grader"] == {"kind": "chat", "server": "work", "model": "big"}
    by_app = Project.load("app/gadfly.toml", app="my:app").frame()
    assert (by_app.battery, by_app.app["grader"]) == ({"kind": "app"}, frame.app["grader"])
    assert "my:app" not in json.dumps(by_app.raw)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('modle = "a/b"', "'modle' is not a key"),
        ('url = "http://127.0.0.1:1"', "names no address and no key"),
        ("inputs = 3", "`inputs` is 3"),
        ('[options]\nseed = 1\nmodel = "a/b"', "`model` is under .options."),
        ("document = prompt.md", "not TOML"),
    ],
)
def test_a_slip_in_the_project_file_is_named(tmp_path, text, said):
    (tmp_path / "gadfly.toml").write_text(text)
    with pytest.raises(UsageError, match=said):
        Project.load(tmp_path)


def found(result):
    """For each case, the texts of the spans that it was confirmed to rest on."""
    return [[span.text for find in case.confirmed for span in find.spans] for case in result.cases]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_planted_rule_is_found_in_each_shape(shape):
    project = project_of(**SHAPES[shape][0])
    for texts in found(project.sweep(200)):
        assert texts == ["After 30 days, offer credit."]


def test_a_rule_in_a_tools_description_is_found_by_the_usual_outcome():
    def rule(said):
        return "No." if "within a week" in said else Completion("", (ToolCall("refund", "{}"),))

    project = project_of(rule, text=RULES, cases=["Refund it."], tools=[TOOL])
    assert found(project.sweep(200)) == [["Only within a week."]]


@pytest.mark.parametrize("labels", [None, "Oslo,unknown"])
def test_each_case_rests_on_its_own_passage_or_on_none(labels):
    cases = [
        {"text": "Where?", "passages": ["It is red.", "It is in Oslo.", "It is old."]},
        {"text": "Where?", "passages": ["Oslo has it.", "It is big.", "It is new."]},
        {"text": "Norway's capital?", "passages": ["It is cold.", "It has a port."]},
    ]

    def rule(*said):
        return "Oslo" if "Oslo" in "".join(said) or "Norway" in "".join(said) else "unknown"

    battery = rule if labels else Model(rule)
    cases = [case | {"expected": "Oslo"} for case in cases]
    result = Project(cases=cases, battery=battery, labels=labels, quorum=1).sweep(200)
    assert found(result) == [["It is in Oslo."], ["Oslo has it."], []]


@pytest.mark.parametrize("wire", WIRES)
def test_each_wire_is_sent_the_apps_own_request(start, wire):
    fake = start(wire(lambda chat: "credit"))
    for keys, messages in SHAPES.values():
        del fake.chats[:]
        Project(model=fake.model, quorum=1, **keys).sweep(200, parallel=1)
        chat = fake.chats[0]
        assert [*[system(chat.system)] * bool(chat.system), *chat.turns] == messages
        assert json.dumps(chat.tools) == json.dumps(keys.get("tools", []))


def test_a_case_that_calls_no_tool_is_said_to_guard_no_word(tmp_path):
    case = {"text": "May I?", "about": "offer credit"}
    project = Project(text=RULES, cases=[case], tools=[TOOL], app=lambda document, _: document)
    swept = project.sweep("auto", lock=(lock := tmp_path / "gadfly.lock"))
    assert "case-1: Calls no tool with no help" in str(swept)
    assert set(swept.statuses) == {"untested"}
    for result in (swept, project.check(lock=lock)):
        assert "any words at all would count as the same" in str(result)
