"""Splitting a document, and the frames drafted from it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gadfly_core import Budget, UsageError, draft, judge, plan, run
from gadfly_core.documents.drafting import OPEN_CHECKS
from gadfly_core.documents.spans import split

LABELS = ["grant", "deny"]
POLICY = """\
# Refunds

- Goods may be returned within 30 days,
  if they are unused. Keep the box.
- Sale goods are final.
- Gifts are exchanged.

---

```sh
refund --all

```
Ask Dr. Lee. She knows.
"""
PIECES = ["", " ", "# A", "- b. C", "  d", "---", "```", "> e", "|f|g|", "|-|-|", "\th", "i\u2028j"]


def test_spans_follow_the_structure():
    assert [(one.line, one.kind, one.id) for one in split(POLICY).passages] == [
        (1, "heading", "refunds"),
        (3, "item", "goods-may-be-returned-within"),
        (5, "item", "sale-goods-are-final"),
        (6, "item", "gifts-are-exchanged"),
        (8, "divider", "span"),
        (10, "code", "sh-refund-all"),
        (14, "text", "ask-dr-lee-she-knows"),
    ]


@pytest.mark.parametrize(
    ("grain", "lines"),
    [("sentence", [1, 3, 4, 5, 6, 8, 10, 14, 14]), ("paragraph", [1, 3, 8, 10]), ("section", [1])],
)
def test_each_grain_starts_its_spans_on_these_lines(grain, lines):
    assert [one.line for one in split(POLICY, grain).passages] == lines


@given(
    st.lists(st.sampled_from(PIECES), max_size=12).map("\n".join).filter(str.strip),
    st.sampled_from(["line", "paragraph", "section"]),
)
def test_the_baseline_is_the_document(text, grain):
    for frame in draft(text, ["Why?"], labels=LABELS, grain=grain):
        assert plan(frame)[0].text == text


def test_a_frame_has_the_controls_and_claims_nothing_more():
    (frame,) = draft(POLICY, ["Why?"], labels=LABELS, anchors=[4])
    trials = {trial.id: trial for trial in plan(frame)}
    assert list(trials) == ["baseline", "repeat", "ablation", "sham-1", "sham-2", "control"]
    assert trials["ablation"].removed == ("goods-may-be-returned-within",)
    assert trials["control"].text == ""
    records = run(frame, lambda body, case: LABELS["30 days" not in body], Budget(42)).records
    (finding,) = judge(frame, records)
    assert finding.category == "carried"
    assert tuple(finding.checks) == OPEN_CHECKS


def test_an_anchor_of_a_rare_kind_still_gets_two_shams():
    (frame,) = draft(POLICY, ["Why?"], labels=LABELS, anchors="refund --all")
    assert sum(trial.kind == "sham" for trial in plan(frame)) == 2


@pytest.mark.parametrize(
    ("options", "standing"),
    [
        ({}, (7, 5)),
        ({"reader": "embedded"}, (1, 1)),
        ({"quorum": 4}, (4, 3)),
        ({"agree": 7}, (7, 7)),
    ],
)
def test_the_quorum_suits_the_reader(options, standing):
    (frame,) = draft(POLICY, ["Why?"], labels=LABELS, anchors=1, **options)
    assert (frame.quorum, frame.standing["agree"]) == standing


def test_passages_in_memory_are_kept_whole_and_anchors_can_be_grouped():
    passages = {"one": "A.\n\n---\n\nB.", "two": "C.", "three": "D."}
    frames = draft(passages, ["Why?"], labels=LABELS, anchors=["one", [3, "two"], 1])
    assert [frame.anchors for frame in frames] == [("one",), ("two", "three")]
    assert [span.text for span in frames[0].spans] == list(passages.values())


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"anchors": 2}, "line 2, is blank"),
        ({"anchors": 99}, "not among lines 1 to 14"),
        ({"anchors": "goods"}, "is in lines 3, 5"),
        ({"anchors": "zebra"}, "is in no line"),
        ({"labels": ["yes", "yes"]}, "the labels are"),
        ({"grain": "word"}, "not a grain"),
        ({"quorum": 3, "agree": 4}, "4 answers cannot agree"),
    ],
)
def test_a_request_that_cannot_work_is_refused(options, said):
    with pytest.raises(UsageError, match=said):
        draft(POLICY, ["Why?"], **{"labels": LABELS} | options)


def test_a_frame_for_each_line_of_a_huge_document_is_refused_before_any_is_made():
    with pytest.raises(UsageError, match=r"10,000 frames.*over the limit"):
        draft([f"Rule {at}." for at in range(10_000)], ["Why?"], labels=LABELS)
