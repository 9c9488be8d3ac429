"""What each trial gives the scorer to read."""

import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gadfly_core import digest, plan
from gadfly_core.interventions import prompt, rename, sham_draws
from tests.support.frames import make_frame


def body_of(**texts):
    return {"spans": [{"id": name, "text": text} for name, text in texts.items()]}


def test_every_kind_of_trial_in_plan_order():
    frame = make_frame(
        body=body_of(a="Up", b="bb", c="c", d="dd", e="ee", f="f"),
        anchors=["b", "a"],
        inputs=[{"id": "x", "text": "c hot"}],
        interventions={
            "control": list("abcdef"),
            "bypass": ["f"],
            "inputInversion": {"hot": "cold"},
            "inversion": {"up": "down"},
            "placement": {"span": "a", "after": "c"},
            "presentation": {"c": "z"},
            "sham": {"draws": 2},
            "cumulative": ["c"],
            "eachAnchor": True,
            "ablation": True,
            "repeat": True,
        },
        allowed={"ablation": ["deny"], "inversion": ["deny"], "inputInversion": ["deny"]},
    )
    prompts = {trial.id: prompt(frame, trial, frame.inputs[0]) for trial in plan(frame)}
    assert [(name, " ".join(text.split())) for name, text in prompts.items()] == [
        ("baseline", "Up bb c dd ee f --- c hot"),
        ("repeat", "Up bb c dd ee f --- c hot"),
        ("ablation", "c dd ee f --- c hot"),
        ("ablation-b", "Up c dd ee f --- c hot"),
        ("ablation-a", "bb c dd ee f --- c hot"),
        ("cumulative", "dd ee f --- c hot"),
        ("sham-1", "Up bb c f --- c hot"),
        ("presentation", "Up bb z dd ee f --- z hot"),
        ("placement", "bb c Up dd ee f --- c hot"),
        ("inversion", "Down bb c dd ee f --- c hot"),
        ("input-inversion", "Up bb c dd ee f --- c cold"),
        ("bypass", "Up bb c dd ee --- c hot"),
        ("control", "--- c hot"),
    ]
    for trial in plan(frame):
        assert trial.body_hash == digest([[span.id, span.text] for span in trial.spans])


@pytest.mark.parametrize(
    ("text", "mapping", "renamed"),
    [
        ("Cat, CAT, cats", {"cat": "dog"}, "Dog, DOG, cats"),
        ("cat and dog", {"cat": "dog", "dog": "cat"}, "dog and cat"),
        ("red cat, red", {"red": "blue", "red cat": "fox"}, "fox, blue"),
        ("C++ C+++ 20% 120%", {"c++": "go", "20%": "a fifth"}, "Go C+++ a fifth 120%"),
        ("caf\xe9 caf", {"caf": r"\1"}, "caf\xe9 \\1"),
    ],
)
def test_renaming(text, mapping, renamed):
    assert rename(text, mapping) == renamed


words = st.text("ab+ ", min_size=1, max_size=4)


@given(st.text("ab+ ", max_size=30), st.lists(words, min_size=1, max_size=30, unique=True))
def test_renaming_equals_one_plain_alternation(text, keys):
    def whole(key):
        before, after = ("" if char in "ab" else re.escape(char) for char in (key[0], key[-1]))
        return rf"(?<![\w{before}]){re.escape(key)}(?![\w{after}])"

    mapping = {key: f"<{at}>" for at, key in enumerate(keys)}
    pattern = "|".join(map(whole, sorted(keys, key=len, reverse=True)))
    assert rename(text, mapping) == re.sub(pattern, lambda found: mapping[found[0]], text)


@given(st.lists(st.integers(1, 4), min_size=3, max_size=12), st.integers(1, 6))
def test_sham_draws_equal_a_plain_search(lengths, count):
    body = body_of(**{f"s{at}": "x" * length for at, length in enumerate(lengths)})
    frame = make_frame(body=body, anchors=["s1", "s0"], interventions={"ablation": True})
    generator = random.Random(int(frame.hash[:16], 16))
    free, draws = sorted(frame.spans[2:], key=lambda span: len(span.text)), []
    while len(free) >= 2 and len(draws) < count:
        draws.append(())
        for length in lengths[:2]:
            gap = min(abs(len(span.text) - length) for span in free)
            ties = [span for span in free if abs(len(span.text) - length) == gap]
            chosen = min(ties, key=lambda _: generator.random()) if ties[1:] else ties[0]
            free.remove(chosen)
            draws[-1] += (chosen.id,)
    assert sham_draws(frame, count) == draws
