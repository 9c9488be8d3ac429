"""Frames that are made from another: variants, probes, and those that keep their body in a file."""

import json

import pytest

from gadfly_core import FrameError, digest, load, plan
from gadfly_core.frame.model import pack_frames, unpack_frames
from gadfly_core.interventions import prompt_of, variant_of
from tests.support.frames import cases, make_frame, raw_frame

TIED = {"spans": [{"id": f"s{n}", "text": f"Rule {n}."} for n in range(10)]}
EXACT = {
    "spans": [
        {"id": "a", "text": "One.", "before": "<rules>\n", "open": "- "},
        {"id": "b", "text": "Two.", "gap": " ", "close": "\n"},
        {"id": "c", "text": "Three.", "open": "- ", "close": "\n"},
        {"id": "d", "text": "{{text}}", "kind": "fixed", "before": "\n", "close": "\n"},
        {"id": "p", "text": "A passage.", "part": "passage", "input": "case-0"},
    ],
    "end": "</rules>",
}


def framed(body, anchor, **trials):
    return make_frame(body=body, anchors=[anchor], interventions={"ablation": True, **trials})


def removed(frame):
    return [trial.removed for trial in plan(frame)]


def test_a_variant_cuts_what_its_source_cuts():
    source = framed(TIED, "s0", sham={"draws": 2})
    readers = [{"kind": f"reader-{n}"} for n in range(20)]
    assert all(removed(variant_of(source, battery=one)) == removed(source) for one in readers)
    assert any(removed(source.with_(battery=one)) != removed(source) for one in readers)


def test_a_variant_with_no_ties_has_the_hash_of_the_frame_written_out():
    battery = {"kind": "another"}
    assert variant_of(make_frame(), battery=battery).hash == digest(raw_frame(battery=battery))


def test_a_pooled_sham_cuts_another_free_span_in_each_run():
    frame = framed(TIED, "s0", sham={"draws": 20, "pooled": True, "except": ["s1"]})
    sham = plan(frame)[-1]
    cuts = [sham.for_run(run).removed for run in range(16)]
    assert [trial.id for trial in plan(frame)] == ["baseline", "ablation", "sham"]
    assert sorted(cuts[:8]) == [(f"s{n}",) for n in range(2, 10)] and cuts[8:] == cuts[:8]


@pytest.mark.parametrize(
    ("cut", "rules"),
    [(0, "- One. Two.\n- Three.\n"), (1, "- Two.\n- Three.\n"), (6, "- One.\n"), (7, "")],
)
def test_a_probe_is_the_real_document_less_its_cut(cut, rules):
    frame = framed(EXACT, "a").with_(inputs=cases(2))
    probe = frame.probe(cut, 1, 3)
    (trial,) = plan(probe)
    assert prompt_of(probe, trial, 0).body == f"<rules>\n{rules}\n{{{{text}}}}\n</rules>"
    assert (probe.input_ids, probe.quorum, probe.base) == (("case-1",), 3, frame)


def test_a_control_of_all_leaves_the_structure_and_what_is_fixed():
    baseline, _, control = plan(framed(EXACT, "a", control="all"))
    assert control.text == "<rules>\n\n{{text}}\n</rules>"
    assert [len(one.kept("passage", "case-0")) for one in (baseline, control)] == [1, 0]


@pytest.mark.parametrize(
    ("span", "after", "rules"),
    [("a", "c", "- Two.\n- Three. One.\n"), ("c", "a", "- One. Three. Two.\n")],
)
def test_a_span_moves_within_an_exact_body(span, after, rules):
    moved = plan(framed(EXACT, "a", placement={"span": span, "after": after}))[-1]
    assert moved.text == f"<rules>\n{rules}\n{{{{text}}}}\n</rules>"


def test_frames_share_a_body_kept_in_a_file(tmp_path):
    frames = [make_frame(name=name) for name in "ab"]
    (tmp_path / "policy.body").write_text(frames[0].body.canonical)
    for frame in frames:
        path = tmp_path / f"{frame.name}.json"
        path.write_text(json.dumps(frame.head | {"body": {"file": "policy.body"}}))
    loaded = [load(tmp_path / f"{name}.json") for name in "ab"]
    assert loaded == frames == unpack_frames(pack_frames(loaded))
    assert len(pack_frames(loaded)) == 1

    (tmp_path / "policy.body").write_text('{"spans": [{"id": "a"}]}')
    with pytest.raises(FrameError, match=r"a\.json: body\.spans\[0\]\.text: is missing"):
        load(tmp_path / "a.json")
