"""`--reader`: its forms, its names, and several side by side."""

import json
import threading

import pytest

from gadfly_coord.readers import load_reader, load_readers
from gadfly_core import UsageError, load, plan
from gadfly_core.gate.suite import load_suite
from tests.support.evaluator import Evaluator
from tests.support.frames import carrying, cases, raw_frame, records_of

CHAT = {"kind": "chat", "model": "small", "url": "http://127.0.0.1:1/v1"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_reader_is_json_a_file_or_a_shipped_kind(tmp_path, encoding):
    (path := tmp_path / "reader.json").write_text(json.dumps(CHAT, indent=2), encoding)
    assert load_reader(str(path)) == load_reader(f" {json.dumps(CHAT)}") == CHAT
    assert load_reader("embedded") == {"kind": "embedded"}


@pytest.mark.parametrize(
    ("given", "fault"),
    [
        ("{kind: chat}", "line 1, column 2: not JSON"),
        ('{"model": "small"}', "not an object with a `kind`"),
        ('[{"kind": "chat"}]', "not an object with a `kind`"),
        ('{"kind": "chat", "kind": "judge"}', "repeated"),
    ],
)
def test_a_bad_reader_is_refused(given, fault):
    with pytest.raises(UsageError, match=fault):
        load_reader(given)


def test_readers_are_named_by_what_tells_them_apart_and_count_once():
    given = [CHAT, CHAT | {"temperature": 0}, CHAT | {"model": "large"}, CHAT, {"kind": "mine"}]
    names = [reader.name for reader in load_readers(list(map(json.dumps, given)))]
    assert names == ["chat small", "chat small temperature=0", "chat large", "mine"]


def test_a_reader_makes_a_new_frame_whose_records_are_its_own(shell):
    shell.frame()
    other = ("--reader", '{"kind": "other"}')
    assert shell.run(*other, battery="Other").categories == ["carried"]
    assert shell("report", "frames", "out.jsonl", *other, "--expect", "carried").status == 0
    unnamed = shell("report", "frames", "out.jsonl", "--expect", "carried")
    assert unnamed.status == 5
    assert "--reader" in unnamed.err


def test_readers_run_at_once_and_are_shown_with_their_disagreements_first(shell):
    shell.frame(inputs=cases(2))
    both_called = threading.Barrier(2, timeout=30)

    def answering(read):
        def script(call):
            if call.number == 0:
                both_called.wait()
            call.reply(200, {"answer": {"label": read(call.asked["input"])}})

        return script

    def lax(prompt):
        return carrying(prompt + " 30 days" * ("buyer 1" in prompt))

    with Evaluator(answering(carrying)) as one, Evaluator(answering(lax)) as two:
        readers = [word for each in (one, two) for word in ("--reader", json.dumps(each.battery))]
        ran = shell.run(*readers, "--expect", "carried", "--html", "page.html")
    assert not both_called.broken
    assert (ran.status, len(one.arrivals), len(two.arrivals)) == (8, 70, 70)
    names = [f"local-json url={each.name}/judge" for each in (one, two)]
    assert [frame["reader"] for frame in ran.json["frames"]] == names
    assert [line for line in ran.err.splitlines() if "FAILED" in line] == [
        f"FAILED refund ({names[1]})"
    ]

    report = ("report", "frames", "out.jsonl")
    for shown in (shell(*report, *readers).out, (shell.folder / "page.html").read_text()):
        disagreeing, _, agreeing = shown.split("Where they disagree", 1)[1].partition("they agree")
        assert "case-1" in disagreeing
        assert "case-0" in agreeing
        assert "case-0" not in disagreeing

    (shell.folder / "both.jsonl").write_text(shell(*report, *readers, "--json").out)
    assert shell(*report, *readers[2:], *readers[:2], "--expect", "both.jsonl").status == 0
    assert shell(*report, *readers[:2], "--expect", "both.jsonl").status == 2
    counted = shell("portfolio", "both.jsonl", "--json").json["categories"]
    assert counted["carried"] == [f"refund ({names[0]})"]


def test_a_variant_cuts_what_its_source_cuts_and_still_opens_unseeded_records(shell):
    ties = [{"id": f"tie-{n}", "text": f"Shelf {n} is for returned goods."} for n in range(9)]
    body = {"spans": raw_frame()["body"]["spans"][:1] + ties}
    path = shell.frame(body=body, interventions={"ablation": True, "sham": True})
    source, readers = load(path), [({"kind": f"kind-{n}"}, f"kind-{n}") for n in range(8)]
    variants = load_suite(path, readers, quorum=3).frames
    assert {plan(one.frame)[-1].removed for one in variants} == {plan(source)[-1].removed}
    old = next(one.in_0_1 for one in variants if one.in_0_1)
    records = records_of(old, {"case-0": {trial.id: ["grant"] * 3 for trial in plan(old)}})
    (shell.folder / "old.jsonl").write_text("\n".join(map(json.dumps, records)))
    flags = "--reader", json.dumps(old.battery), "--quorum", 3, "--json"
    report = shell("report", path, "old.jsonl", *flags).json
    assert (report["hash"], report["records"], report["partial"]) == (old.hash, 9, False)
