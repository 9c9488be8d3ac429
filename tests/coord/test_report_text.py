import json
import os
import pty
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from gadfly_coord.render.layout import Layout
from gadfly_coord.render.text import report_text
from gadfly_core.report import Report
from gadfly_core.verdict.rules import REMEDIES
from gadfly_core.verdict.tally import Tally
from tests.support.frames import cases, make_frame, write_frame
from tests.support.reports import (
    CARRIED,
    COOLED,
    MISALIGNED,
    SPELLED,
    SPLIT,
    hostile,
    hostile_report,
    read_by,
    records_for,
    report_of,
)

GADFLY = Path(sys.executable).with_name("gadfly-coord")
COLOUR = re.compile(r"\x1b\[[\d;]+m")


def text(*reports, **layout):
    return report_text(reports, Layout(**layout))


def cells(shown, start):
    """The columns of the first line that starts so."""
    line = next(line for line in map(str.strip, shown.splitlines()) if line.startswith(start))
    return re.split(r"  +", line)


def test_a_small_run_has_its_outcome_then_its_votes():
    shown = text(report_of(CARRIED | {"repeat": ["grant"] * 4 + ["deny"]}))
    assert cells(shown, "")[:2] == ["refund", "carried"]
    assert "Refunds are granted within 30 days." in shown
    assert cells(shown, "repeat") == ["repeat", "asking again", "grant 4/5 (deny 1)"]
    assert cells(shown, "ablation") == ["ablation", "cutting `window`", "* unclear 5/5"]
    assert "Cutting `window` changed the answer from grant to unclear" in shown


@pytest.mark.parametrize(("quorum", "agree", "marked"), [(5, 5, 1), (5, 4, 0), (1, 1, 0)])
def test_a_fragile_finding_is_marked_where_that_tells_something(quorum, agree, marked):
    shown = text(report_of(CARRIED, standing={"quorum": quorum, "agree": agree}))
    assert shown.count("[fragile]") == marked


def test_inputs_that_differ_lead_with_their_shares():
    shown = text(report_of(*[COOLED] * 37, *[CARRIED] * 3))
    assert shown.startswith("refund  carried on 3 of 40, cooled on 37 (overall unresolved)\n")
    assert cells(shown, "case-37") == ["case-37 and 2 more", "case-0 and 36 more"]
    assert cells(shown, "ablation")[2:] == ["* unclear 5/5", "grant 5/5"]


def test_a_large_run_has_a_line_a_frame_unless_detail_is_asked_for():
    reports = [report_of(COOLED if n % 3 else CARRIED, name=f"rule-{n}") for n in range(30)]
    shown = text(*reports)
    assert cells(shown, "10") == ["10", "carried", "the answer rests on the lines tested"]
    lines = [line.split() for line in shown.splitlines() if line.startswith("rule-")]
    assert sorted(lines) == sorted([one.title, one.overall.category] for one in reports)
    assert "asking again" not in shown
    assert text(*reports, detail=True).count("asking again") == 30


def test_a_rare_category_is_shown_among_many_ways_of_voting():
    trials = ("baseline", "repeat", "sham-1", "presentation")
    strays = [{one: ["grant"] * 4 + [stray]} for one in trials for stray in ("deny", "unclear")]
    report = report_of(*[CARRIED | stray for stray in strays] * 2, MISALIGNED)
    shown = text(report)
    assert "case-16: coupled but misaligned" in shown
    assert "6 more inputs voted in other ways" in shown
    assert set(re.findall(r"case-\d+", text(report, detail=True))) == set(report.frame.input_ids)


def test_an_open_check_comes_with_its_remedy():
    shown = " ".join(text(report_of(CARRIED, CARRIED | {"bypass": "grant"})).split())
    assert f"another way (for case-1). {REMEDIES['no hidden fallback']}" in shown


def test_openings_and_shared_records_are_counted():
    frame = make_frame()
    records = records_for(frame, SPLIT)
    for at, record in enumerate(records):
        record |= {"shared": True} if at < 5 else {"usage": {"input_tokens": 100}, "served": "m"}
    shown = text(Report(Tally.of(frame, records)))
    assert cells(shown, "repeat")[2] == "? deny 2, grant 2, no answer 1"
    assert "1 opening (calls that gave no label)\n  1 x no answer\n" in shown
    assert shown.endswith(
        "35 records of 35 planned: 30 calls, and 5 shared with another frame.\n"
        "Used 3,000 input tokens.\nServed by m.\n"
    )


def test_partial_and_unrun_frames_are_named_at_the_top():
    shown = text(report_of(CARRIED | {"control": []}, name="begun"), report_of(name="new"))
    first, second = shown.splitlines()[:2]
    assert first == "! begun: Partial: 30 of 35 calls have a record."
    assert second.startswith("! new: Not run")
    assert cells(shown, "new") == ["new", "not run"]


@pytest.mark.parametrize(("other", "warned"), [("large", True), ("small via far", False)])
def test_a_swapped_model_is_named_at_the_top_even_among_many_cautions(other, warned):
    frame = make_frame()
    records = records_for(frame, CARRIED)
    for at, record in enumerate(records):
        record["served"] = "small via near" if at < 20 else other
    partial = [report_of(*[{"control": []}] * n, name=f"part-{n}") for n in range(1, 9)]
    first = text(*partial, Report(Tally.of(frame, records))).splitlines()[0]
    assert (first == "! refund: The answers came from 2 models: large, small.") is warned


def test_readers_stand_in_columns_with_disagreements_first():
    inverted = dict.fromkeys(("baseline", "repeat", "sham-1", "presentation"), "deny")
    shown = text(
        read_by("small", CARRIED, CARRIED, CARRIED),
        read_by("large", CARRIED, COOLED, CARRIED | inverted),
    )
    lines = [re.split(r"  +", line.strip()) for line in shown.splitlines() if line]
    assert lines[0] == ["The 2 readers disagree on 2 of 3 inputs."]
    assert lines[2:7] == [
        ["Where they disagree", "small", "large"],
        ["refund: case-1", "carried (grant)", "cooled (grant)"],
        ["refund: case-2", "carried (grant)", "carried (deny)"],
        ["Where they agree", "small", "large"],
        ["refund: case-0", "carried (grant)", "carried (grant)"],
    ]


def test_a_reader_that_was_not_run_neither_agrees_nor_disagrees():
    shown = text(read_by("small", CARRIED), read_by("large"))
    assert "cannot be compared" in shown
    assert cells(shown, "refund: case-0")[1:] == ["carried (grant)", "not run"]


def test_a_narrow_terminal_gets_every_column_within_its_width():
    shown = text(report_of(CARRIED, COOLED, MISALIGNED, SPLIT), width=60)
    table = shown[shown.index("Answers") : shown.index("case-0: carried")].splitlines()[1:]
    assert max(map(len, table)) <= 60
    assert re.findall(r"case-\d", "\n".join(table)) == ["case-0", "case-1", "case-2", "case-3"]


def test_wide_characters_keep_columns_in_line():
    shown = text(report_of(CARRIED, name="返金"), report_of(CARRIED, name="abcd"))
    assert shown.startswith("返金  carried\nabcd  carried\n")


@pytest.mark.parametrize("detail", [False, True])
@pytest.mark.parametrize("readers", [[""], [hostile("one"), hostile("two")]])
def test_markup_and_escapes_stay_text(readers, detail):
    reports = [hostile_report(reader) for reader in readers]
    shown = text(*reports, width=10_000, detail=detail)
    assert shown.replace("\n", "").isprintable()
    for field in ("name", "anchor id", "anchor text", "input id", "label"):
        assert hostile(field) in shown
    for field in ("opening", "served", "usage"):
        assert hostile(field) + SPELLED in shown
    assert COLOUR.sub("", text(*reports, colour=True, width=10_000, detail=detail)) == shown


def reported(folder, *flags, **options):
    command = [GADFLY, "report", "frame.json", "records.jsonl", *flags]
    return subprocess.run(command, cwd=folder, check=True, **options)


def keep(folder, records):
    (folder / "records.jsonl").write_text("".join(f"{json.dumps(one)}\n" for one in records))


def test_shuffled_records_give_the_same_text_and_page(tmp_path):
    write_frame(tmp_path / "frame.json", inputs=cases(4))
    records = records_for(make_frame(inputs=cases(4)), SPLIT, CARRIED, SPLIT, COOLED)
    for at, record in enumerate(records):
        record |= {"served": f"model-{at % 3}", "usage": {f"tokens_{at % 4}": 1}}
        record["opening"] = record["opening"] and f"reason {at}"
    outputs = set()
    for seed in range(3):
        random.Random(seed).shuffle(records)
        keep(tmp_path, records)
        env = os.environ | {"PYTHONHASHSEED": str(seed)}
        done = reported(tmp_path, "--html", "page.html", capture_output=True, env=env)
        outputs.add((done.stdout, (tmp_path / "page.html").read_bytes()))
    assert len(outputs) == 1


def test_a_terminal_gets_colour_and_a_pipe_gets_none(tmp_path):
    write_frame(tmp_path / "frame.json")
    keep(tmp_path, records_for(make_frame(), CARRIED))
    env = os.environ | {"TERM": "xterm", "NO_COLOR": ""}
    piped = reported(tmp_path, capture_output=True, env=env).stdout
    assert piped.startswith(b"refund  carried") and b"\x1b" not in piped
    ours, theirs = pty.openpty()
    with open(ours, "rb", buffering=0) as screen, open(theirs, "wb") as terminal:
        reported(tmp_path, stdout=terminal, env=env)
        assert screen.read(1000).startswith(b"\x1b[1mrefund")
