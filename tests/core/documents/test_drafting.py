"""Splitting a document, and the frames drafted from it."""

import pytest

from gadfly_core import Budget, UsageError, draft, judge, plan, run
from gadfly_core.documents.drafting import OPEN_CHECKS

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


def test_a_frame_has_the_controls_and_claims_nothing_more():
    (frame,) = draft(POLICY, ["Why?"], labels=LABELS, anchors=[4])
    trials = {trial.id: trial for trial in plan(frame)}
    assert list(trials) == ["baseline", "ablation", "sham", "control"]
    assert trials["ablation"].removed == ("goods-may-be-returned-within",)
    assert trials["control"].text.split() == ["---"]
    records = run(frame, lambda body, case: LABELS["30 days" not in body], Budget(42)).records
    (finding,) = judge(frame, records)
    assert finding.category == "carried"
    assert tuple(finding.checks) == OPEN_CHECKS


def test_an_anchor_of_a_rare_kind_still_gets_two_shams():
    (frame,) = draft(POLICY, ["Why?"], labels=LABELS, anchors="refund --all", quorum=3)
    assert sum(trial.kind == "sham" for trial in plan(frame)) == 2


@pytest.mark.parametrize(
    ("options", "standing"),
    [
        ({"reader": "embedded"}, (1, 1)),
        ({"quorum": 4}, (4, 3)),
        ({"agree": 7}, (7, 7)),
    ],
)
def test_the_quorum_suits_the_reader(options, standing):
    (frame,) = draft(POLICY, ["Why?"], labels=LABELS, anchors=1, **options)
    assert (frame.quorum, frame.standing["agree"]) == standing


def test_rates_are_the_default_and_the_shams_do_not_depend_on_the_reader():
    passages = [f"Rule {at}." for at in range(10, 99)]
    frames = [draft(passages, ["Why?"], labels=LABELS, anchors=1, reader=kind)[0] for kind in "ab"]
    assert frames[0].standing["effect"] == 0.3
    first, second = ([draw.removed for draw in plan(frame)[2].draws] for frame in frames)
    assert first == second
    assert len(set(first)) > 2


def test_passages_in_memory_are_kept_whole_and_anchors_can_be_grouped():
    passages = {"one": "A.\n\n---\n\nB.", "two": "C.", "three": "D."}
    frames = draft(passages, ["Why?"], labels=LABELS, anchors=["one", [3, "two"], 1])
    assert [frame.anchors for frame in frames] == [("one",), ("two", "three")]
    assert [span.text for span in frames[0].spans] == list(passages.values())


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"anchors": 2}, "line 2 is blank"),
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
