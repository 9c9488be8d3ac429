"""`draft`."""

import pytest

from gadfly_core import draft, load, plan

POLICY = "# Refunds\n\nReturns are taken for 30 days.\nThe café opens at nine.\nPost is free.\n"
CASES = {"soon": "Bought 12 days ago.", "late": "Bought last year."}
FLAGS = ("policy.md", "--inputs", "cases.csv", "--labels", "grant, unclear")


@pytest.fixture(autouse=True)
def files(tmp_path):
    (tmp_path / "policy.md").write_bytes(POLICY.replace("\n", "\r\n").encode("utf-8-sig"))
    rows = "".join(f"{name};{text}\r\n;\r\n" for name, text in CASES.items())
    (tmp_path / "cases.csv").write_text(f"March;\r\nID;TEXT\r\n{rows}", "utf-16")


def test_files_from_windows_give_the_frames_that_the_library_drafts(shell):
    done = shell("draft", *FLAGS, "--each", "--json")
    frames = draft(POLICY, CASES, labels=["grant", "unclear"], reader="embedded")
    written = [load(shell.folder / one["path"]) for one in done.lines]
    assert [(one.inputs, plan(one)[2].text) for one in written] == [
        (one.inputs, plan(one)[2].text) for one in frames
    ]
    assert [one["lines"] for one in done.lines] == [[1], [3], [4], [5]]


def test_a_drafted_frame_runs_and_the_open_checks_are_explained(shell):
    done = shell("draft", *FLAGS, "--anchor", "30 days", "--reader", '{"kind": "reader"}')
    assert all(key in done.out for key in ("interventions.bypass", "presentation", "materialized"))
    ran = shell("run", "frames", "--calls", 84, "--battery", "batteries:Reader")
    assert "carried on 1 of 2" in ran.out


def test_a_frame_that_was_edited_is_never_written_over(shell):
    (first,) = shell("draft", *FLAGS, "--anchor", "3+4", "--json").lines
    assert first["lines"] == [3, 4]
    assert shell("draft", *FLAGS, "--anchor", "3+4").status == 0
    (path := shell.folder / first["path"]).write_text(edited := f"{path.read_text()}\n")
    assert shell("draft", *FLAGS, "--anchor", 5, "--anchor", "3+4").status == 7
    assert [one.read_text() for one in path.parent.iterdir()] == [edited]


def test_long_names_in_any_script_fit_a_file(shell):
    (shell.folder / "policy.md").write_text("\n".join(letter * 60 for letter in "返金日内"))
    done = shell("draft", *FLAGS, "--anchor", "1+2+3", "--anchor", "1+2+4", "--json")
    assert len({load(shell.folder / one["path"]) for one in done.lines}) == 2


@pytest.mark.parametrize(
    ("flags", "status", "said"),
    [
        ((), 2, "no line is named"),
        (("--anchor", 2), 2, "line 2 is blank"),
        (("--each", "--column", "question"), 2, "no column 'question'"),
        (("--each", "--reader", '{"kind": "embedded", "modle": "x"}'), 6, "modle"),
    ],
)
def test_a_refusal_writes_nothing(shell, flags, status, said):
    done = shell("draft", *FLAGS, *flags)
    assert (done.status, said in done.err) == (status, True)
    assert not (shell.folder / "frames").exists()
