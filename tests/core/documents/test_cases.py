"""Cases as people save them: those that were meant, or a refusal that names the cause."""

import io
import json

import pytest

from gadfly_core import UsageError
from gadfly_core.documents.cases import Case, CaseFormat, cases_in, cases_of, read_cases

CASES = [Case("a", "Is the café open, or not?"), Case("b", 'It cost £12; she said "no".')]
CLEAN = 'id,text\na,"Is the café open, or not?"\nb,"It cost £12; she said ""no""."\n'
TABS = 'id\ttext\na\tIs the café open, or not?\nb\tIt cost £12; she said "no".\n'
JSON = [
    '{"id": "a", "text": "Is the café open, or not?"}',
    '{"ID": "b", "Text": "It cost £12; she said \\"no\\"."}',
]
YAML = '- id: a\n  text: Is the café open, or not?\n- id: b\n  text: It cost £12; she said "no".\n'
TALK = [
    {"role": "user", "content": "Where is order 7?"},
    {
        "role": "assistant",
        "content": None,
        "tool_calls": [
            {"id": "c", "type": "function", "function": {"name": "find", "arguments": '{"n": 7}'}}
        ],
    },
    {"role": "tool", "tool_call_id": "c", "content": "Lost."},
]


def read(data, name="cases.csv", **form):
    stream = io.BytesIO(data if isinstance(data, bytes) else data.encode())
    return cases_in(stream, name, CaseFormat(**form))


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("cases.csv", CLEAN),
        ("CASES.CSV", CLEAN.replace("id,text", " ID , Text ")),
        ("cases.csv", 'id;text\na;Is the café open, or not?\nb;"It cost £12; she said ""no""."'),
        ("cases.csv", "Cases of March,\n,\n" + CLEAN.replace("\n", "\n,\n\n")),
        ("cases.csv", CLEAN.replace("\n", "\r").encode("utf-8-sig")),
        ("cases.tsv", TABS),
        ("cases.txt", TABS.replace("\n", "\r\n").encode("utf-16")),
        ("cases.jsonl", "\n\n".join(JSON)),
        ("cases.json", f"[{','.join(JSON)}]"),
        ("cases.json", f'{{\n"cases": [{",".join(JSON)}]}}'),
        ("cases.yaml", YAML),
        ("cases.yml", "tests:\n" + YAML),
        *(("standard input", data) for data in (CLEAN, "\n".join(JSON), YAML)),
        *(("cases.txt", data) for data in ("\n".join(JSON), "# March\n" + YAML)),
    ],
)
def test_every_way_of_saving_gives_the_same_cases(name, data):
    assert read(data, name) == CASES


@pytest.mark.parametrize(
    "lines", [["Can I call, text, or write?", "Why?"], ["Why?", "text"], ['{"total": 3}', "[1]"]]
)
def test_a_line_of_a_text_file_is_a_case(lines):
    assert read("\n".join(lines), "cases.txt") == [
        Case("case-1", lines[0]),
        Case("case-2", lines[1]),
    ]


def test_the_column_can_be_named_and_a_cell_can_hold_lines():
    (case,) = read('note,Question\nx,"One\n---\n\u2028Two"\n', column="question")
    assert case.text == "One\n---\n\u2028Two"


def test_yaml_keeps_what_was_typed():
    (case,) = read("- {id: 007, text: no, at: 12:30, day: 2024-01-02, expected: 12.50}", "c.yaml")
    assert case == Case("007", "no", {"at": "12:30", "day": "2024-01-02", "expected": ["12.50"]})


@pytest.mark.parametrize(
    ("name", "data", "check"),
    [
        ("c.csv", "text,__expected\nHi,Contains: x", ("contains", "x")),
        ("c.csv", "text,__expected\nHi,Note: x", ("equals", "Note: x")),
        ("c.csv", "text,__expected\nHi,https://a.example", ("equals", "https://a.example")),
        ("c.txt", "|id|text|__expected|\n|---|:---|---|\n|a|Hi|x|", ("equals", "x")),
        ("c.yaml", "- {text: Hi, assert: [{type: contains, value: 1.5}]}", ("contains", 1.5)),
        ("c.jsonl", '{"text": "Hi", "__expected": "x", "expected": NaN}', ("equals", "x")),
    ],
)
def test_a_check_is_read_as_it_was_meant(name, data, check):
    (case,) = read(data, name)
    assert case.keys == {"assert": [dict(zip(("type", "value"), check, strict=True))]}


def test_too_many_cases_are_refused_before_any_is_looked_at(monkeypatch):
    monkeypatch.setattr("gadfly_core._support.limits.INPUTS", 2)
    with pytest.raises(UsageError, match="over the limit of 2 cases"):
        read("- {}\n- b\n- c\n", "c.yaml")


def test_a_conversation_is_kept_whole_and_a_lone_message_is_a_text():
    rows = [{"messages": TALK}, {"input": TALK[:1], "target": ["lost", 7]}]
    talk, lone = read("\n".join(map(json.dumps, rows)), "c.jsonl")
    assert talk.keys == {"messages": TALK}
    assert (lone.text, lone.keys["expected"]) == ("Where is order 7?", ["lost", "7"])


def test_a_promptfoo_test_file_loads_as_it_is(tmp_path):
    (tmp_path / "long.txt").write_text("A long ticket.\n")
    (tmp_path / "tests.yaml").write_text(
        "- description: greets\n"
        "  vars: {language: [French, Dutch], ticket: 'file://long.txt', tags: [a, b]}\n"
        "  assert:\n"
        "    - {type: icontains, value: '{{language}}', metric: tone, weight: 2}\n"
        "    - {type: cost, threshold: 1, weight: 0}\n"
    )
    form = CaseFormat(printed={"language", "ticket"}, needs_text=False)
    first, second = read_cases([tmp_path / "tests.yaml"], form)
    assert (first.id, second.id) == ("greets.1", "greets.2")
    assert second.keys == {
        "description": "greets",
        "vars": {"language": "Dutch", "ticket": "A long ticket.", "tags": ["a", "b"]},
        "messages": [],
        "assert": [{"type": "icontains", "value": "Dutch"}],
    }


def test_a_table_holds_checks_and_answers():
    data = "text,label,__expected1,__expected2\n"
    data += 'Why?,late,"icontains-any: a,b",is-json\nHow?,x,Answer: 4,'
    first, second = read(data, expected="label")
    checks = [{"type": "icontains-any", "value": "a,b"}, {"type": "is-json"}]
    assert first.keys == {"assert": checks, "expected": ["late"]}
    assert second.keys["assert"] == [{"type": "equals", "value": "Answer: 4"}]


def test_a_later_file_numbers_its_cases_by_its_name(tmp_path):
    for name in ("first.txt", "more.txt"):
        (tmp_path / name).write_text("Why?\n")
    cases = read_cases([tmp_path / "first.txt", tmp_path / "more.txt"])
    assert [case.id for case in cases] == ["case-1", "more-1"]


BOMB = "a: &a [x,x,x,x,x,x,x,x,x]\n" + "".join(
    f"{new}: &{new} [{','.join([f'*{old}'] * 9)}]\n"
    for old, new in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.mark.parametrize(
    ("name", "data", "said"),
    [
        ("c.csv", "id,question\na,Why?\n", "c.csv has no column 'text'"),
        ("c.csv", "question,format\nWhy?,text\nHow?,json\n", "c.csv has no column 'text'"),
        ("c.txt", "question\tanswer\nWhy?\tyes\n", "c.txt has no column 'text'"),
        ("c.csv", "id,text\na,Why, then?\n", "line 2: has 3 cells"),
        ("c.csv", 'id,text\na,Why?\nb,"Open\nc,How?\n', "line 3: a quote opens"),
        ("c.csv", "id,text\na,Why?\na,How?\n", "line 3: the id 'a' is also that of c.csv, line 2"),
        ("c.csv", "id,text\na,\n", "line 2: has no text"),
        ("c.csv", "text,Text\na,b\n", "two columns 'text'"),
        ("c.csv", "id,text\n", "holds no case"),
        ("c.csv", "text,__expected\nWhy?,similar(0.8): so\n", "line 2: .* type 'similar'"),
        ("c.csv", "text,__prefix\nWhy?,So\n", "line 2: has promptfoo's `__prefix`"),
        ("c.jsonl", '{"text": "Why?"}\n\n{"text": "How?",}\n', "line 3, column"),
        ("c.jsonl", '{"question": "Why?"}\n', "1: has no 'text', only 'question'"),
        ("c.jsonl", '{"text": 7}\n', "its text is 7"),
        ("c.json", json.dumps(TALK), "item 1: is one message"),
        ("c.json", json.dumps([{"messages": TALK[:2]}]), "does not end with the user"),
        (
            "c.yaml",
            "- text: Why?\n- messages: [{content: Hi}]",
            "line 2: message 1 has no known role",
        ),
        ("c.yaml", "- text: Where is order #12?", "line 1: YAML ends the text at the `#`"),
        ("c.yaml", "- text: Why?\n  text: How?", "line 2: the key 'text' is repeated"),
        ("c.yaml", "- text: Note: it is late", "line 1: not YAML"),
        ("c.yaml", "- text: Why?\n  assert: [{type: javascript}]", "type 'javascript'"),
        ("c.yaml", "- {vars: {text: Why}, options: {transform: x}}", "promptfoo's `options`"),
        ("c.yaml", "- text: Why?\n  asserts: [{type: equals, value: x}]", "'asserts' holds checks"),
        ("c.txt", "Why,\nthen?\n---\nHow?\n", "has a line of '---'"),
        ("c.yaml", "prompts: [a.txt]\ntests: []\n", "is a promptfoo configuration"),
        ("c.txt", "description: x\nprompts:\n  - a.txt\n", "is a promptfoo configuration"),
        ("c.yaml", BOMB, "its aliases make it too large"),
        ("c.yaml", "[" * 1000 + "]" * 1000, "nested past the limit"),
        ("c.md", "# Cases\n- Why?\n", "cannot be read from a .md file"),
        ("c.xlsx", b"PK\3\4\0\0\x81\x8d", "cannot be read from a .xlsx file"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_refusal_says_where_and_what_to_do(name, data, said):
    with pytest.raises(UsageError, match=said) as refusal:
        read(data, name)
    assert refusal.value.__notes__


def test_cases_in_memory_may_be_texts_objects_or_a_mapping():
    by_id = {case.id: case.text for case in CASES}
    assert cases_of(by_id) == cases_of([case.as_input() for case in CASES]) == CASES
    assert cases_of("Why?") == cases_of(["Why?"]) == [Case("case-1", "Why?")]
