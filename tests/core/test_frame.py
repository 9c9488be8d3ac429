"""Frames: what is refused and how, and that a checked one cannot change."""

import json
import pickle

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gadfly_core import Frame, FrameError, digest, load, parse, plan, schema
from gadfly_core.frame import loads
from tests.support.frames import make_frame, raw_frame
from tests.support.fuzz import damaged, json_values, places_in, with_value


def trials(**changes):
    return {"interventions": {"ablation": True, **changes}}


def turning(**changes):
    return trials(**changes) | {"allowed": dict.fromkeys(["ablation", *changes], ["deny"])}  # noqa: RUF024


@pytest.mark.parametrize(
    ("changes", "place", "remedy"),
    [
        ({"anchor": ["window"], "anchors": None}, "anchor: unknown key", "'anchors'"),
        ({"promise": None}, "promise: is missing", "Add"),
        ({"promise": " "}, "promise: is blank", "words"),
        ({"name": "a: b"}, "name:", "colon"),
        ({"name": "a\ud800"}, "name: holds a lone surrogate", "whole"),
        ({"anchors": ["widow"]}, "anchors: 'widow'", "'window'"),
        ({"anchors": ["window"] * 2}, "anchors: repeats", "once"),
        ({"inputs": [{"id": "a", "text": "t"}] * 2}, "inputs[1].id", "own id"),
        ({"inputs": [{"id": "a", "txt": "t"}]}, "inputs[0].txt: unknown key", "'text'"),
        ({"standing": {"quorum": "3", "agree": 2}}, "standing.quorum", "whole number"),
        ({"standing": {"quorum": 3.0, "agree": 2}}, "standing.quorum", "whole number"),
        ({"standing": {"quorum": True, "agree": 1}}, "standing.quorum", "whole number"),
        ({"standing": {"quorum": 1001, "agree": 1}}, "standing.quorum", "1000"),
        ({"standing": {"quorum": 2, "agree": 3}}, "standing.agree", "2 or less"),
        ({"battery": {"kind": "x", "n": float("nan")}}, "battery.n", "NaN"),
        ({"allowed": {"ablation": "lower"}}, "allowed.ablation", "observe.order"),
        ({"allowed": {"ablation": ["Deny"]}}, "allowed.ablation", "'deny'"),
        (trials() | {"allowed": {"ablation": ["deny"], "bypass": ["deny"]}}, "allowed.bypass", ""),
        (trials() | {"standing": {"quorum": 1, "agree": 1, "stable": True}}, "standing", "repeat"),
        (trials(ablation=False), "interventions.ablation", "true"),
        (trials(bypass=None), "interventions.bypass: is null", "leave"),
        (trials(bypass=["window"]), "interventions.bypass", "other spans"),
        (trials(eachAnchor=True), "interventions.eachAnchor", "Remove"),
        (trials(cumulative=["window"]), "interventions.cumulative", "fall back"),
        (trials(sham={"draws": 1001}), "interventions.sham.draws", "1000"),
        (trials(sham={"draws": 1, "kind": {"window": "text"}}), "interventions.sham.kind", ""),
        (trials(presentation={"zebra": "horse"}), "interventions.presentation", "whole word"),
        (trials(presentation={"shop": "a", "Shop": "b"}), "interventions.presentation", "Case"),
        (trials(placement={"span": "link", "after": "window"}), "interventions.placement", ""),
        (trials(inversion={"granted": "denied"}), "allowed.inversion: is missing", "labels"),
        (turning(inversion={"days": "years"}), "interventions.inversion: 'days' also", "anchors"),
        (turning(inversion={"grant": "deny"}), "interventions.inversion: 'grant' occurs", "whole"),
        (turning(inputInversion={"zebra": "horse"}), "interventions.inputInversion", "input"),
    ],
)
def test_a_refusal_gives_the_place_and_the_remedy(changes, place, remedy):
    with pytest.raises(FrameError) as refused:
        parse(raw_frame(**changes))
    assert str(refused.value).startswith(place)
    assert remedy in refused.value.__notes__[0]


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b'{\n "name": "a",\n}', "f.json, line 3, column 1"),
        (b'{"body": {"spans": 1, "spans": 2}}', "body.spans: this key is repeated"),
        (b'{\n"name": "caf\xe9"}', "line 2: not UTF-8"),
        (b"[" * 65 + b"]" * 65, "limit of 64"),
        (b"[" * 100_000, "limit of 64"),
        (b"9" * 5000, "too many digits"),
        (b"", "not JSON"),
    ],
    ids=range(7),
)
def test_a_broken_file_is_refused_by_its_place(data, said):
    with pytest.raises(FrameError, match=said):
        loads(data, "f.json")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_file_has_one_hash_however_it_was_saved(tmp_path, encoding):
    raw = raw_frame(relation="caf\xe9\u2028")
    text = json.dumps({"$schema": "s.json"} | raw, indent=2, ensure_ascii=False)
    (tmp_path / "f.json").write_text(text, encoding, newline="\r\n")
    assert load(tmp_path / "f.json").hash == digest(raw)


def test_nothing_read_from_a_frame_changes_it():
    raw = raw_frame()
    frame = parse(raw)
    for part in (
        raw,
        frame.raw,
        frame.inputs[0],
        frame.interventions,
        frame.allowed,
        frame.battery,
    ):
        part.clear()
    frame.observe["labels"].clear()
    with pytest.raises(AttributeError):
        frame.spans[0].text = ""
    assert frame.raw == raw_frame()
    assert (frame.battery, frame.inputs) == (make_frame().battery, make_frame().inputs)
    assert pickle.loads(pickle.dumps(frame)) == frame


def test_the_schema_takes_a_frame_and_refuses_a_typo():
    jsonschema.validate(raw_frame(), schema())
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(raw_frame(**trials(repaet=True)), schema())


def is_frame_or_refusal(read):
    try:
        frame = read()
    except FrameError as refusal:
        return bool(refusal.__notes__)
    return isinstance(frame, Frame) and plan(frame)[0].id == "baseline"


@pytest.mark.parametrize("place", list(places_in(raw_frame()))[::3], ids=str)
@given(json_values)
def test_no_value_anywhere_gives_a_traceback(place, value):
    assert is_frame_or_refusal(lambda: parse(with_value(raw_frame(), place, value)))


@given(damaged(json.dumps(raw_frame()).encode()) | st.binary())
def test_no_bytes_give_a_traceback(data):
    assert is_frame_or_refusal(lambda: loads(data, "f.json"))
