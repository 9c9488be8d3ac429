"""A drafted frame on its document as it is now, and the lines that a failure then names."""

import pytest

from gadfly_core import FrameError, plan, situate
from gadfly_core.documents import rebuild as rebuilding
from gadfly_core.documents.grains import GRAINS
from gadfly_core.documents.spans import split
from gadfly_core.gate.lines import Revision, lines_behind
from tests.support.policy import CONTRADICTION, POLICY, RULE, drafted

POST = "- Parcels go by tracked post.\n"


def rebuild(frame, text):
    return rebuilding.rebuild(frame, split(text, frame.head["grain"]))


def anchored(frame):
    return [span.shown for span in frame.spans if span.id in frame.anchors]


def told(frame, text):
    return lines_behind(frame, Revision("policy.md", rebuild(frame, text)))


@pytest.mark.parametrize("grain", GRAINS)
def test_an_unchanged_document_gives_the_same_frame(grain):
    frame = drafted(grain=grain)
    assert rebuild(frame, POLICY.replace("\n", "\r\n")).frame.hash == frame.hash


@pytest.mark.parametrize(
    ("text", "line", "edits"),
    [
        ("Welcome.\n\n" + POLICY, 6, 0),
        (POLICY.replace(RULE, "") + RULE, 10, 0),
        (POLICY.replace(POST, ""), 4, 0),
        (POLICY.replace("granted within", "granted\n  within"), 4, 0),
        (POLICY.replace("- ", "* "), 4, 0),
        (POLICY.replace("are granted", "are given"), 4, 1),
        (POLICY.replace(RULE, "- Your money back, up to 30 days on.\n"), 4, 1),
        (POLICY.replace(RULE, "- Dogs are welcome.\n" + RULE.replace("granted", "given")), 5, 1),
    ],
    ids=["pushed down", "moved", "alone", "wrapped", "bullets", "edited", "reworded", "crowded"],
)
def test_the_anchor_is_found_again(text, line, edits):
    frame = drafted()
    rebuilt = rebuild(frame, text)
    now = rebuilt.frame
    assert (now.name, now.inputs, now.anchors) == (frame.name, frame.inputs, frame.anchors)
    assert [one.id for one in plan(now)] == [one.id for one in plan(frame)]
    assert (plan(now)[0].text, plan(now)[-1].text) == (text, "")
    assert "30 days" in anchored(now)[0]
    assert ([one.line for one in rebuilt.anchors], len(rebuilt.edited)) == ([line], edits)


@pytest.mark.parametrize(
    "text",
    [
        POLICY.replace(RULE, ""),
        POLICY.replace(RULE, "") + "- Dogs are welcome.\n",
        POLICY.replace(RULE, "").replace("tracked post", "post"),
        POLICY.replace(RULE, "").replace("at nine", "at ten").replace("tracked post", "post"),
        "Another document altogether.\n",
    ],
    ids=["deleted", "and a line added", "and one neighbour edited", "and both", "replaced"],
)
def test_no_other_line_takes_a_deleted_anchors_place(text):
    rebuilt = rebuild(drafted(), text)
    assert rebuilt.frame is None
    assert [(one.line, one.shown) for one in rebuilt.gone] == [(4, RULE.strip())]


def test_an_edit_elsewhere_leaves_the_shams_as_they_were():
    text = POLICY + "".join(
        f"- Desk {letter} is free for all from nine.\n" for letter in "ABCDEFGH"
    )
    frame = drafted(text=text)
    frame = frame.with_(interventions=frame.interventions | {"sham": {"draws": 2}})

    def shams(frame):
        return [one.removed for one in plan(frame) if one.kind == "sham"]

    assert any("desk" in cut for (cut,) in shams(frame))
    for number in range(8):
        assert shams(rebuild(frame, f"{text}- No {number}.\n").frame) == shams(frame)


def test_a_twin_elsewhere_does_not_stand_in_for_the_anchor():
    frame = drafted(anchor=4, text=POLICY + RULE + POST[:-2] + " too.\n")
    assert rebuild(frame, POLICY.replace(RULE, "") + RULE + POST[:-2] + " too.\n").frame is None
    assert anchored(rebuild(frame, POLICY).frame) == [RULE.strip()]


def test_one_of_two_anchors_or_a_span_that_a_trial_names_is_needed_too():
    both = drafted(anchor=[["30 days", "tracked"]])
    raw = drafted().raw
    raw["interventions"]["bypass"] = ["parcels-go-by-tracked-post"]
    for frame in (both, situate(raw)):
        assert rebuild(frame, POLICY.replace(POST, "")).frame is None


def test_a_frame_that_the_edit_makes_invalid_is_refused():
    raw = drafted().raw
    raw["interventions"]["presentation"] = {"shop": "store"}
    with pytest.raises(FrameError, match="on the document as it is now"):
        rebuild(situate(raw), POLICY.replace("shop", "desk"))


def test_among_many_changes_the_one_on_the_anchors_subject_is_named():
    filler = "".join(f"- Desk {number} is free.\n" for number in range(30))
    lines = told(drafted(), POLICY + filler + CONTRADICTION)
    assert "added policy.md:41: - Refunds are never granted." in lines
    assert lines[-1] == "and 21 more edited, added or removed"


@pytest.mark.parametrize(
    ("new", "change"),
    [
        ("", f"removed from policy.md, where it was line 4: {RULE.strip()}"),
        (RULE + CONTRADICTION, f"added policy.md:5: {CONTRADICTION.strip()}"),
        (CONTRADICTION, f"edited policy.md:4: {CONTRADICTION.strip()} (was: {RULE.strip()})"),
    ],
)
def test_a_change_inside_a_section_is_named_by_its_own_line(new, change):
    assert told(drafted(grain="section"), POLICY.replace(RULE, new))[1:] == [change]


@pytest.mark.parametrize("between", ["\n- ", "\n\n- ", "\n  "])
def test_a_bullet_that_was_split_is_still_tested_as_one(between):
    parts = [RULE[2:-1], "Ask for the receipt.", "Keep the box.", "Pay back by card."]
    frame = drafted(text=POLICY.replace(RULE, f"- {' '.join(parts)}\n"))
    rebuilt = rebuild(frame, text := POLICY.replace(RULE, f"- {between.join(parts)}\n"))
    trials = {one.id: one.text for one in plan(rebuilt.frame)}
    assert list(trials) == [one.id for one in plan(frame)]
    assert (trials["baseline"], trials["ablation"]) == (text, POLICY.replace(RULE, ""))
    assert not (rebuilt.edited or rebuilt.added or rebuilt.removed)


def test_the_parts_of_a_bullet_are_cut_together_wherever_they_went():
    frame = drafted(text=POLICY.replace(RULE, f"{RULE[:-1]} Ask for the receipt.\n"))
    now = rebuild(frame, f"{POLICY}- Ask for the receipt.\n").frame
    assert anchored(now) == [RULE.strip(), "- Ask for the receipt."]


def test_a_frame_of_whole_lines_follows_a_paragraph_that_is_wrapped_again():
    lines = [
        "Be kind to all. Refunds are",
        "granted within 30 days. Post is",
        "free.\n",
        "<a>Go.</a>",
    ]
    spans = [{"id": f"s{at}", "text": text} for at, text in enumerate(lines)]
    raw = drafted().raw | {"body": {"spans": spans}, "anchors": ["s1"]}
    frame, text = situate(raw | {"interventions": {"ablation": True}}), "\n".join(lines)
    assert rebuild(frame, text).frame is frame
    rebuilt = rebuild(frame, text.replace("are\n", "are ").replace(" 30", "\n30"))
    assert anchored(rebuilt.frame) == ["Refunds are granted within\n30 days. Post is\nfree."]
    assert not (rebuilt.edited or rebuilt.added or rebuilt.removed)


@pytest.mark.parametrize("marks", ["</rules>", "---"])
def test_a_frame_of_whole_lines_follows_a_tag_or_a_divider(marks):
    lines = ["<rules>", "- Be kind.", "</rules>", "\n---", "- Be brief."]
    spans = [{"id": text.strip(), "text": text} for text in lines]
    raw = drafted().raw | {"body": {"spans": spans}, "anchors": [marks]}
    frame = situate(raw | {"interventions": {"ablation": True}})
    text = "Hello.\n" + "\n".join(lines) + "\n"
    rebuilt = rebuild(frame, text)
    assert [trial.text for trial in plan(rebuilt.frame)] == [text, text.replace(f"{marks}\n", "")]
    assert [span.line for span in rebuilt.anchors] == [text.split("\n").index(marks) + 1]
    assert [span.text for span in rebuilt.added] == ["Hello."]
    assert rebuild(frame, text.replace(f"{marks}\n", "")).frame is None
