import pytest

from gadfly_core import BatteryError, Budget, Observation, StoppedWarning, run
from gadfly_core.batteries.local_json import LocalJSON
from tests.support.fakes.bench import BODY, frame_for, observe
from tests.support.fakes.local_json import FakeEvaluator


@pytest.fixture
def fake(start):
    return start(FakeEvaluator())


def test_the_request_and_the_record(fake):
    assert observe(fake, cap=9) == Observation(
        "grant", None, '{"label": "grant"}', {"output_tokens": 6}, "rules@7"
    )
    assert fake.calls[0].json == {
        "instructions": "Decide.",
        "input": f"{BODY}\n\n---\n\nMay buyer 0 have a refund?",
        "schema": {
            "type": "object",
            "properties": {"label": {"type": "string", "enum": ["grant", "deny", "unclear"]}},
            "required": ["label"],
            "additionalProperties": False,
        },
        "max_tokens": 9,
    }


def test_a_frame_may_give_its_own_schema_and_say_where_the_label_is(fake):
    fake.changes = {"answer": {"a/b": [0, {"verdict": "deny"}], "unchecked": 1}}
    output = {"schema": {"type": "object"}, "label": "/a~1b/1/verdict"}
    assert observe(fake, output=output).label == "deny"
    assert fake.calls[0].json["schema"] == {"type": "object"}


@pytest.mark.parametrize(
    "answer",
    [None, "grant", ["grant"], {}, {"label": 1}, {"label": ["grant"]}, {"verdict": "grant"}]
    + [{"label": label} for label in ("maybe", "Grant", "grant ", "granted", "")],
)
def test_an_answer_with_no_label_of_the_frame_is_an_opening_whatever_its_text(fake, answer):
    fake.changes = {"answer": answer}
    seen = observe(fake)
    assert seen.label is None and seen.opening and seen.served == "rules@7"


def test_what_is_recorded_is_bounded_and_well_typed(fake):
    usage = {"output_tokens": 3, "cached": True, "cost": 0.5, "more": {}}
    fake.changes = {"text": "\ud800" + "x" * 5000, "served": "s" * 500, "usage": usage}
    seen = observe(fake)
    assert (seen.label, seen.raw) == ("grant", "\ufffd" + "x" * 1999)
    assert (seen.usage, seen.served) == ({"output_tokens": 3}, "s" * 200)


def test_a_call_over_its_cap_stops_the_run(fake):
    fake.changes = {"usage": {"output_tokens": 65}}
    with pytest.warns(StoppedWarning):
        result = run(frame_for(fake), LocalJSON(), Budget(35))
    assert len(result.records) == len(fake.calls) == 1


@pytest.mark.parametrize(
    ("key", "value"),
    [("url", None), ("url", 8765)]
    + [("timeout", seconds) for seconds in (0, -1, 3601, True, "30")]
    + [("output", {"schema": {}, "label": label}) for label in ("", "verdict", "/a~2", 1)]
    + [("output", {"schema": []} | rest) for rest in ({}, {"label": "/a"})]
    + [("output", {"schema": {}, "label": "/a", "more": 1})],
)
def test_check_refuses_a_bad_option(fake, key, value):
    with pytest.raises(BatteryError, match=rf"battery\.{key}"):
        LocalJSON().check(frame_for(fake, **{key: value}))
    assert not fake.requests
