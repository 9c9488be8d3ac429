"""`assert_verdict`, and the example that uses it."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from gadfly_core import FrameError, OpeningWarning, UsageError, assert_verdict, draft
from tests.support.batteries import Reader
from tests.support.frames import carrying, make_frame, raw_frame, write_frame
from tests.support.policy import CONTRADICTION, POLICY, RULE, drafted, follows, heedless

EXAMPLE = Path(__file__).parents[2] / "examples/pytest/test_rag.py"
SOURCE = {"source": {"document": ["policy.md"]}}


@pytest.fixture(autouse=True)
def suite(tmp_path, monkeypatch):
    """`frames/`, `expected.jsonl` and `policy.md`, in the current folder."""
    monkeypatch.chdir(tmp_path)
    Path("frames").mkdir()
    frames = {"refund": drafted(), "delivery": drafted("free delivery", "delivery")}
    for name, frame in frames.items():
        Path(f"frames/{name}.json").write_text(json.dumps(frame.raw | SOURCE))
    reports = assert_verdict(frames.values(), follows)
    Path("expected.jsonl").write_text("\n".join(json.dumps(one.as_dict()) for one in reports))
    Path("policy.md").write_text(POLICY)


def failure(*arguments, **options):
    with pytest.raises(AssertionError) as raised:
        assert_verdict(*arguments, **options)
    return str(raised.value)


def test_it_takes_a_frame_in_any_form_and_a_battery_or_a_function():
    path = write_frame(Path("one.json"))
    for frame in (make_frame(), raw_frame(), path, str(path), [path, raw_frame()]):
        for reader in (carrying, Reader()):
            (report,) = assert_verdict(frame, reader, answer="grant")
            assert report.overall.category == "carried"


def test_it_fails_with_the_evidence():
    said = failure(drafted(), heedless)
    assert "line 4: - Refunds are granted within 30 days." in said
    assert "expected carried; got cooled, answering yes" in said
    assert "left the answer at yes (ablation, 3 of 3)" in said


def test_the_answer_can_be_pinned():
    said = failure(drafted(), follows, answer="no")
    assert "expected carried, answering no; got carried, answering yes" in said


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (POLICY.replace(RULE, ""), "gone from policy.md, where it was line 4: - Refunds"),
        (POLICY + CONTRADICTION, "added policy.md:11: - Refunds are never granted."),
    ],
)
def test_it_reads_the_document_as_it_is_now(text, named):
    assert len(assert_verdict("frames", follows, "expected.jsonl")) == 2
    Path("policy.md").write_text(text)
    assert named in failure("frames", follows, "expected.jsonl")
    assert named in failure(drafted(), follows, document="policy.md")


def test_a_frame_file_that_went_missing_fails_unless_a_subset_is_meant():
    Path("frames/refund.json").unlink()
    assert "missing: refund" in failure("frames", follows, "expected.jsonl")
    assert len(assert_verdict("frames", follows, "expected.jsonl", subset=True)) == 1


def test_a_subset_must_be_in_the_file():
    with pytest.raises(UsageError, match="has no report of 'refund'"):
        assert_verdict(make_frame(), carrying, "expected.jsonl", subset=True)


@pytest.mark.parametrize("expect", ["carried", "expected.jsonl"])
def test_no_frame_is_no_pass(expect):
    assert "no frame to check" in failure(Path().glob("typo/*.json"), follows, expect, subset=True)


def test_a_reader_that_raises_is_not_even_unresolved():
    def broken(body, case):
        raise KeyError("\x1b[2Jno key")

    with pytest.warns(OpeningWarning):
        said = failure(drafted(), broken, "unresolved")
    assert "no key" in said
    assert "\x1b" not in said


def test_skipping_settled_calls_is_no_partial_run():
    (report,) = assert_verdict(drafted(quorum=9), follows, settle=True)
    assert report.tally.records < report.tally.planned


@pytest.mark.parametrize(
    ("frames", "options", "error", "fault"),
    [
        ("frames", {"answer": "Yes"}, UsageError, "not a label"),
        ("frames", {"answer": "yes", "expect": "expected.jsonl"}, UsageError, "answers already"),
        ("frames", {"expect": "caried"}, UsageError, "neither a category nor a file"),
        (".", {}, UsageError, "holds no frame"),
        (None, {}, FrameError, "object"),
        (raw_frame(), {"document": "policy.md"}, FrameError, "not drafted from a document"),
    ],
)
def test_a_mistake_is_refused_before_any_call(frames, options, error, fault):
    calls = []
    with pytest.raises(error, match=fault):
        assert_verdict(frames, lambda *prompt: calls.append(prompt), **options)
    assert not calls


def test_importing_the_library_does_not_load_it():
    code = "import sys, gadfly_core; gadfly_core.run; print('gadfly_core.testing' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_the_example_passes_and_fails_once_the_passage_has_a_twin():
    example = runpy.run_path(str(EXAMPLE))
    test = example["test_the_answer_rests_on_the_second_passage"]
    test()
    example["PASSAGES"].append("It is a waterproof speaker.")
    with pytest.raises(AssertionError, match="got cooled"):
        test()


def test_a_path_in_place_of_the_text_is_refused(tmp_path):
    with pytest.raises(UsageError, match="are a path"):
        draft(tmp_path / "policy.md", "A coat.", labels=["yes", "no"])
