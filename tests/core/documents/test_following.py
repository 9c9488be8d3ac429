"""Finding old spans in an edited text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gadfly_core import Span
from gadfly_core.documents.following import follow
from gadfly_core.documents.matching import match
from gadfly_core.documents.spans import split

PARTS = [
    "A booking has at most five guests.",
    "Ask for each guest's name.",
    "All guests share one room.",
    "Children stay free.",
]
RULE = f"- {' '.join(PARTS)}\n"
DOGS, PAY = "- Dogs are welcome in the garden.\n", "- Take payment on arrival, by card or cash.\n"
OLD = f"# Hotel\n\n- Breakfast is at eight.\n{RULE}{DOGS}{PAY}- Say goodbye.\n"
BULLETS = "".join(f"- {part}\n" for part in PARTS)


@pytest.mark.parametrize("is_whole", [True, False], ids=["whole document", "one line"])
@pytest.mark.parametrize(
    ("new", "fate", "lines", "is_edited"),
    [
        (OLD.replace("- ", "1. "), "same", [4], False),
        (OLD.replace(RULE, "") + RULE, "same", [7], False),
        (OLD.replace("name. ", "name.\n  "), "wrapped again", [4], False),
        (OLD.replace("five", "six"), "reworded", [4], True),
        (OLD.replace(RULE, "") + RULE.replace("five", "six"), "reworded", [7], True),
        (OLD.replace(RULE, BULLETS), "split", [4, 5, 6, 7], False),
        (OLD.replace(RULE, BULLETS.replace("five", "six")), "split", [4, 5, 6, 7], True),
        (OLD.replace(" " + PARTS[3], "") + f"- {PARTS[3]}", "split", [4, 8], False),
        (OLD.replace(RULE, BULLETS.replace("free.", "free. Not so!")), "split", [4, 5, 6, 7], True),
        (OLD.replace("free.\n- ", "free. "), "joined", [4], False),
        (OLD.replace(RULE, ""), "gone", [], True),
        (OLD.replace(RULE, "") + "- Each guest has a key.\n", "gone", [], True),
    ],
)
def test_a_rule_is_followed(new, fate, lines, is_edited, is_whole):
    old = split(OLD).spans if is_whole else [Span("", RULE[2:-1])]
    found = follow(old, split(new).spans, is_whole=is_whole)[2 if is_whole else 0]
    assert (found.fate, [one.line for one in found.now]) == (fate, lines)
    assert found.is_edited == (is_edited or (fate == "joined" and not is_whole))


def test_two_rules_that_were_joined_and_reworded_are_both_found():
    new = OLD.replace(
        DOGS + PAY, "- Dogs are welcome in our garden; take payment by card or cash.\n"
    )
    found = follow(split(OLD).spans, split(new).spans)
    assert [(one.fate, one.now[0].line) for one in found[3:5]] == [("joined", 5)] * 2


def test_a_rewording_is_followed_in_a_script_with_no_spaces():
    new = split("请保留包装。\n特价商品不退。\n十四天内可以全额退款。").spans
    (found,) = follow([Span("", "三十天内可以全额退款。")], new, is_whole=False)
    assert (found.fate, found.now) == ("reworded", new[2:])


texts = st.lists(
    st.sampled_from([("a", "b"), ("a", "c"), ("d",), (*"efg",), (*"efh",)]), max_size=12
)


@given(texts, texts)
def test_no_text_that_is_on_both_sides_is_left_over(old, new):
    places = match(old, new)
    for text in set(old):
        same = [
            at for was, own in zip(old, places, strict=True) for at in own if was == new[at] == text
        ]
        assert len(set(same)) == len(same) == min(old.count(text), new.count(text))
    assert match(old, old) == [[at] for at in range(len(old))]
