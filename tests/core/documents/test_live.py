"""Which document a gate reads."""

import json
import shutil
from pathlib import Path

import pytest

from gadfly_core import Completion, Observation, Project, UsageError, assert_verdict, load
from gadfly_core.documents.sources import read_source
from tests.support.policy import POLICY, RULE, drafted, follows


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A folder with `prompts/policy.md`, and a frame of it in `gate/frames`."""
    folder = tmp_path / "project"
    for name in ("prompts", "gate/frames"):
        (folder / name).mkdir(parents=True)
    (folder / "prompts/policy.md").write_text(POLICY)
    monkeypatch.chdir(folder)
    frame = drafted().with_(source=read_source("prompts/policy.md").source)
    (folder / "gate/frames/refund.json").write_text(json.dumps(frame.raw))
    return folder


@pytest.mark.parametrize("is_repository", [True, False])
def test_a_gate_reads_its_own_checkout_from_any_folder(project, monkeypatch, is_repository):
    if is_repository:
        (project / ".git").mkdir()
    other = Path(shutil.copytree(project, project.with_name("other")))
    (other / "prompts/policy.md").write_text(POLICY.replace(RULE, ""))
    for folder in (other, other / "gate", other.parent):
        monkeypatch.chdir(folder)
        with pytest.raises(AssertionError, match=r"gone from prompts/policy\.md"):
            assert_verdict(other / "gate/frames", follows)
    assert assert_verdict(project / "gate/frames", follows)


def test_a_document_that_is_missing_or_in_doubt_is_refused(project):
    (project / "gate/prompts").mkdir()
    (copy := project / "gate/prompts/policy.md").write_text(POLICY + "Old.\n")
    with pytest.raises(UsageError, match=r"differs in(?s:.*)--document"):
        assert_verdict("gate/frames", follows)
    copy.unlink()
    (project / "prompts/policy.md").rename("policy.md")
    with pytest.raises(UsageError, match=r"not found(?s:.*)--document"):
        assert_verdict(load("gate/frames/refund.json"), follows)
    assert assert_verdict("gate/frames", follows, document="policy.md")


def test_a_stored_draft_that_does_not_know_its_document_is_refused(project):
    Path("frame.json").write_text(json.dumps(drafted().raw))
    with pytest.raises(UsageError, match=r"does not say where(?s:.*)--document"):
        assert_verdict("frame.json", follows)
    assert assert_verdict(drafted(), follows)


class Refunder:
    name = "refunder"

    def check(self, frame):
        pass

    def observe(self, frame, prompt, max_output_tokens):
        said = "no" if "within a week" in prompt.request.json else "yes"
        return Observation(reply=Completion(said), usage={"output_tokens": 1})


def test_a_gate_reads_the_tools_as_they_are_now(project):
    def save(description, *first):
        tools = [*first, {"name": "refund", "description": description}]
        Path("tools.json").write_text(json.dumps(tools, indent=1))

    save("Pays back. Only within a week. Ask first. Say so.")
    keys = {"document": "prompts/policy.md", "tools": "tools.json", "quorum": 1}
    app = Project(cases=[{"text": "Day 9", "expected": "no"}], battery=Refunder(), **keys)
    (frame,) = app.draft("within a week")
    assert assert_verdict(frame, Refunder())[0].frame.hash == frame.hash
    save("Ask first. Say so. Only within a week of {day}.", {"name": "a", "description": "Finds."})
    assert assert_verdict(frame, Refunder())
    save("Pays back. Ask first. Say so.")
    with pytest.raises(AssertionError, match=r"gone from tools\.json, where it was line 4"):
        assert_verdict(frame, Refunder(), document="prompts/policy.md")
    Path("tools.json").unlink()
    with pytest.raises(UsageError, match=r"'tools\.json', which is not found"):
        assert_verdict(frame, Refunder())


def test_a_gate_does_not_send_a_new_placeholder_unfilled(project):
    case = {"text": "Day 9", "tier": "gold", "expected": "yes"}
    (frame,) = Project(document="prompts/policy.md", cases=[case], battery=Refunder()).draft(4)
    Path("prompts/policy.md").write_text(POLICY + "- They are {tier}.\n")
    with pytest.raises(ValueError, match="now uses the cases' 'tier'"):
        assert_verdict(frame, Refunder())


@pytest.mark.parametrize("path", ["/etc/hostname", "../policy.md", "-"])
def test_a_frame_names_no_file_outside_its_project(path):
    with pytest.raises(ValueError, match=r"source\.document"):
        drafted().with_(source={"document": [path]})


def test_the_command_reads_every_document_in_the_encoding_named(shell):
    rules, members = POLICY.replace("shop", "café").split("\n## ")
    (shell.folder / "agent.py").write_bytes(f'KEY = "sk-1"\nA = """{rules}"""'.encode("cp1252"))
    (shell.folder / "b.md").write_text(f"## {members}")
    (shell.folder / "frame.json").write_text(json.dumps(drafted().raw))
    flags = "--document", "agent.py:A", "--document", "b.md", "--encoding", "cp1252"
    done = shell("plan", "frame.json", *flags, "--show", "baseline")
    assert POLICY.replace("shop", "café").strip() in done.out
    assert "sk-1" not in done.out
    assert "edited agent.py:4: - The café" in done.err
    refused = shell("run", "frame.json", "--expect", "carried", "--calls", "auto")
    assert (refused.status, "--document FILE" in refused.err) == (2, True)
