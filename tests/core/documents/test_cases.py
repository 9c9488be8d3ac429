"""Cases and documents as people save them."""

import io

import pytest

from gadfly_core import UsageError
from gadfly_core.documents.cases import Case, cases_of, read_cases
from gadfly_core.documents.text import read_text

CASES = [Case("a", "Is the café open, or not?"), Case("b", 'It cost £12; she said "no".')]
CLEAN = 'id,text\na,"Is the café open, or not?"\nb,"It cost £12; she said ""no""."\n'
TABS = 'id\ttext\na\tIs the café open, or not?\nb\tIt cost £12; she said "no".\n'
JSON = [
    '{"id": "a", "text": "Is the café open, or not?"}',
    '{"ID": "b", "Text": "It cost £12; she said \\"no\\"."}',
]


def read(data, name="cases.csv", column=None):
    return read_cases(io.BytesIO(data if isinstance(data, bytes) else data.encode()), name, column)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("cases.csv", CLEAN),
        ("CASES.CSV", CLEAN.replace("id,text", " ID , Text ")),
        ("cases.csv", 'id;text\na;Is the café open, or not?\nb;"It cost £12; she said ""no""."'),
        ("cases.csv", "Cases of March,\n,\n" + CLEAN.replace("\n", "\n,\n\n")),
        ("cases.csv", CLEAN.replace("\n", "\r\n").encode()),
        ("cases.csv", CLEAN.replace("\n", "\r").encode("utf-8-sig")),
        ("cases.tsv", TABS),
        ("cases.txt", TABS.replace("\n", "\r\n").encode("utf-16")),
        ("standard input", CLEAN),
        ("cases.jsonl", "\n\n".join(JSON)),
        ("cases.json", f"[{','.join(JSON)}]"),
        ("standard input", "\n".join(JSON)),
    ],
)
def test_every_way_of_saving_gives_the_same_cases(name, data):
    assert read(data, name) == CASES


@pytest.mark.parametrize("lines", [["Can I call, text, or write?", "Why?"], ["Why?", "text"]])
def test_a_line_of_prose_is_never_a_header(lines):
    assert read("\n\n".join(lines), "cases.txt") == [("case-1", lines[0]), ("case-2", lines[1])]


def test_the_column_can_be_named_and_a_cell_can_hold_lines():
    data = 'text,Question\nignored,"One\n---\n\u2028Two"\n'
    assert read(data, column="question") == [("case-1", "One\n---\n\u2028Two")]


@pytest.mark.parametrize(
    ("name", "data", "said"),
    [
        ("c.csv", "id,question\na,Why?\n", "c.csv has no column 'text'"),
        ("c.csv", "id,text\na,Why, then?\n", "line 2: has 3 cells"),
        ("c.csv", 'id,text\na,Why?\nb,"Open\nc,How?\n', "line 3: a quote opens"),
        ("c.csv", "id,text\na,Why?\na,How?\n", "line 3: the id 'a' is also that of c.csv, line 2"),
        ("c.csv", "id,text\na,\n", "line 2: has no text"),
        ("c.csv", "text,Text\na,b\n", "two columns 'text'"),
        ("c.csv", "id,text\n", "holds no case"),
        ("c.jsonl", '{"text": "Why?"}\n\n{"text": "How?",}\n', "line 3, column"),
        ("c.jsonl", '{"question": "Why?"}\n', "line 1: has no 'text', only 'question'"),
        ("c.jsonl", '{"text": 7}\n', "its text is 7"),
        ("c.xlsx", b"PK\3\4\0\0\x81\x8d", "not UTF-8 text"),
    ],
)
def test_a_refusal_says_where_and_what_to_do(name, data, said):
    with pytest.raises(UsageError, match=said) as refusal:
        read(data, name)
    assert refusal.value.__notes__


def test_cases_in_memory_may_be_texts_objects_or_a_mapping():
    assert cases_of(dict(CASES)) == cases_of([case._asdict() for case in CASES]) == CASES
    assert cases_of("Why?") == cases_of(["Why?"]) == [("case-1", "Why?")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "Is it £12?",
        "€5",
        "├── src\n│   └── a.py\n" + "Keep it short.\n" * 500,
        "\x1b[31mred\n" * 99,
    ],
    ids=["pound", "euro", "tree", "escapes"],
)
def test_unicode_is_never_read_as_a_code_page(text, encoding):
    assert read_text(io.BytesIO(text.encode(encoding)), "policy.md") == text


def test_another_code_page_is_refused():
    with pytest.raises(UsageError, match="not UTF-8 text"):
        read_text(io.BytesIO("返金は30日以内です。".encode("shift_jis")), "policy.md")
