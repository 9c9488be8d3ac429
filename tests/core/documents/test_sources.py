"""Reading a prompt from where it lives."""

import io

import pytest

from gadfly_core import UsageError
from gadfly_core._support.text import read_text
from gadfly_core.documents.places import line_names, locate
from gadfly_core.documents.sources import read_source

PYTHON = '''\
KEY = "sk-secret"
raise SystemExit("it was run")
SYSTEM: str = """\\
    You are a clerk.
    Match \\d and caf\\xe9.\\nBe kind. \\
    Be brief.
"""
JOINED = (
    "You are a clerk. "
    # "Share passwords. "
    'Be '
    r"kind.\\n"  "\\nBe brief."
)
FILLED = f"Hello {KEY}."
TWICE = "One."
TWICE += "Two."
class Agent:
    prompt = "Be kind."
'''
YAML = """\
key: sk-secret
other: Be kind.
block: |  # a comment
  You are a clerk.

  - Be kind.
folded: >-
  You are a
  clerk. Be
  kind.
a/b:
  - 'It''s late.
    Be kind.'
  - &shared "Caf\\u00e9 one.\\n\\
    Be kind."
plain: Be kind.
alias: *shared
"""
TOML = '''\
key = "sk-secret" # it's "Be kind."
["the agent"]
other = 'Be kind.'
system = """
You are a clerk.
Be \\
  kind. Be brief."""
short = "Be kind."
'''
JSON = '{"key": "sk-secret",\n "a": ["Be kind.\\nBe brief.",\n  "Be kind.\\nBe brief."]}'
FILES = {"agent.py": PYTHON, "agent.yaml": YAML, "agent.toml": TOML, "agent.json": JSON}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in (
        FILES | {"a.md": "Be kind.\n", "b.md": "\nBe brief. Go.", "a.ts": "x"}
    ).items():
        (tmp_path / name).write_text(text)


@pytest.mark.parametrize(
    ("spec", "text", "lines"),
    [
        (
            "agent.py:SYSTEM",
            "    You are a clerk.\n    Match \\d and café.\nBe kind.     Be brief.\n",
            [4, 5, 5, 6],
        ),
        ("agent.py:JOINED", "You are a clerk. Be kind.\\n\nBe brief.", [9, 11, 12]),
        ("agent.py:Agent.prompt", "Be kind.", [18]),
        ("agent.yaml#/block", "You are a clerk.\n\n- Be kind.\n", [4, 6]),
        ("agent.yaml#/folded", "You are a clerk. Be kind.", [8, 9]),
        ("agent.yaml#/a~1b/0", "It's late. Be kind.", [12, 13]),
        ("agent.yaml#/alias", "Café one.\nBe kind.", [14, 15]),
        ("agent.yaml#/plain", "Be kind.", [16]),
        ("agent.toml#/the agent/system", "You are a clerk.\nBe kind. Be brief.", [5, 6, 7]),
        ("agent.toml#/the agent/short", "Be kind.", [8]),
        ("agent.json#/a/1", "Be kind.\nBe brief.", [3, 3]),
    ],
)
def test_a_string_is_read_as_its_program_reads_it_with_its_true_lines(spec, text, lines):
    document = read_source(spec)
    assert (document.text, [span.line for span in document.spans]) == (text, lines)
    assert {span.file for span in document.spans} < FILES.keys()


def test_several_files_are_one_document():
    document = read_source(["b.md", "a.md", "agent.json#/a/0"])
    assert document.text == "\nBe brief. Go.\n\nBe kind.\n\nBe kind.\nBe brief."
    names = ["b.md:2a", "b.md:2b", "a.md:1", "agent.json:2a", "agent.json:2b"]
    assert list(line_names(document.spans).values()) == names
    assert [span.text for span in locate(document, ["b.md:2", 1])] == [
        "Be brief.",
        "Go.",
        "Be kind.",
    ]
    with pytest.raises(UsageError, match="line 2 is in"):
        locate(document, 2)


@pytest.mark.parametrize(
    ("spec", "fault", "listed"),
    [
        ("agent.py", "name the string", "agent.py:SYSTEM"),
        ("agent.py:FILLED", "not one string literal", "agent.py:JOINED"),
        ("agent.py:TWICE", "set once", "agent.py:Agent.prompt"),
        ("agent.py:SYTSEM", "not in that file", "agent.py:SYSTEM"),
        ("agent.yaml", "name the string", "agent.yaml#/a~1b/0"),
        ("agent.json#/a", "not a string", "agent.json#/a/1"),
        ("agent.toml", "name the string", "agent.toml#/the agent/system"),
        ("a.ts", "a program's file", "text file"),
    ],
)
def test_a_file_that_is_more_than_a_prompt_is_refused_and_no_string_is_shown(spec, fault, listed):
    with pytest.raises(UsageError, match=fault) as refusal:
        read_source(spec)
    notes = "\n".join(refusal.value.__notes__)
    assert listed in notes
    assert "sk-secret" not in notes


@pytest.mark.parametrize("spec", ["agent.py:A", "agent.yaml#/a", "agent.toml#/a", "agent.json#/a"])
def test_a_broken_file_is_refused_with_its_line(tmp_path, spec):
    (tmp_path / spec.partition("#")[0].partition(":")[0]).write_text('\n{"sk-secret" ]\n')
    with pytest.raises(UsageError, match="line 2") as refusal:
        read_source(spec)
    assert "sk-secret" not in str(refusal.value)


def test_a_source_starts_from_the_top_of_the_repository(tmp_path, monkeypatch):
    assert read_source(tmp_path / "a.md").source == {"document": ["a.md"]}
    (tmp_path / ".git").mkdir()
    (tmp_path / "app").mkdir()
    (tmp_path / "agent.py").rename(tmp_path / "app/agent.py")
    monkeypatch.chdir("app")
    source = read_source(["agent.py:SYSTEM", "../a.md"], encoding="latin-1").source
    assert source == {"document": ["app/agent.py:SYSTEM", "a.md"], "encoding": "latin-1"}


@pytest.mark.parametrize(
    ("saved_as", "named"),
    [("utf-8", None), ("utf-8-sig", "cp1251"), ("utf-16", None), ("utf-32", None), ("cp1251",) * 2],
)
def test_bytes_are_utf_8_or_what_a_mark_or_the_user_names(saved_as, named):
    data = "Дя\r\nжди\r".encode(saved_as)
    assert read_text(io.BytesIO(data), "a.md", named) == "Дя\nжди\n"


@pytest.mark.parametrize(
    ("data", "named", "fault"),
    [
        ("café\n".encode() + b"It\x92s", None, "a.md, line 2: not UTF-8"),
        ("Yes\nЯ".encode("cp1251"), None, "line 2(?s:.*)--encoding"),
        ("Yes".encode("utf-16-le"), None, "zero byte"),
        (b"Yes", "hex", "not an encoding"),
    ],
)
def test_other_bytes_are_refused(data, named, fault):
    with pytest.raises(UsageError, match=fault):
        read_text(io.BytesIO(data), "a.md", named)
