from gadfly_core import assert_verdict, draft
from gadfly_core.batteries.embedded import Embedded

PASSAGES = ["Hold the blue button to pair.", "The speaker is waterproof.", "A cable is included."]
READER = {"kind": "embedded", "model": "google/flan-t5-small"}


def test_the_answer_rests_on_the_second_passage():
    frames = draft(PASSAGES, "Is it waterproof?", labels=["yes", "no"], anchors=2, reader=READER)
    assert_verdict(frames, Embedded(), "carried", answer="yes")
