"""Comparing reports with a category or a kept report, and reading the kept file."""

import io
import json

import pytest

from gadfly_core import RecordsError, UsageError, plan
from gadfly_core.gate.expectation import expectation_of, read_expectation
from gadfly_core.report import Report
from gadfly_core.verdict.rules import CATEGORIES
from gadfly_core.verdict.standing import RATES
from gadfly_core.verdict.tally import Tally
from tests.support.frames import cases, make_frame
from tests.support.reports import CARRIED, COOLED, SPLIT, held_to, read_by, records_for, report_of

DENIED = CARRIED | dict.fromkeys(("baseline", "repeat", "sham-1", "presentation"), "deny")
TORN = ["grant", "grant", "deny", "deny", "unclear"]


def read(data):
    return read_expectation(io.BytesIO(data), "kept.jsonl")


def kept(*reports):
    return read("\n".join(json.dumps(one.as_dict()) for one in reports).encode())


def served_by(*models, name="refund", **changes):
    frame = make_frame(name=name, **changes)
    records = records_for(frame, CARRIED)
    for at, record in enumerate(records):
        record["served"] = models[at % len(models)]
    return Report(Tally.of(frame, records))


@pytest.mark.parametrize(
    ("before", "now", "found", "met"),
    [
        ([CARRIED, COOLED], [CARRIED, COOLED], ["met", "met"], True),
        ([CARRIED, COOLED], [COOLED, CARRIED], ["changed", "changed"], False),
        ([CARRIED], [DENIED], ["changed"], False),
        ([CARRIED], [SPLIT], ["no agreed answer"], False),
        ([CARRIED], [CARRIED | {"baseline": TORN}], ["no agreed answer"], False),
        ([CARRIED], [DENIED | {"repeat": TORN}], ["changed"], False),
        ([CARRIED], [CARRIED | {"sham-1": "deny"}], ["changed"], False),
        ([SPLIT], [SPLIT], ["met"], True),
        ([CARRIED, CARRIED], [CARRIED], ["met", "missing"], False),
        ([CARRIED], [CARRIED, COOLED], ["met", "new"], True),
    ],
)
def test_each_input_is_held_to_its_kept_category_and_answer(before, now, found, met):
    checked = held_to(kept(report_of(*before)), report_of(*now))
    assert checked.statuses == found
    assert checked.passed == met


def by_rates(baseline, ablation):
    """A report in which each trial gave these answers in turn: 1 for grant, and 0 for deny."""
    frame = make_frame(interventions={"ablation": True}, standing=RATES, carriage="listed")
    given = {"baseline": baseline, "ablation": ablation}
    answers = {name: [("deny", "grant")[int(x)] for x in own] for name, own in given.items()}
    return Report(Tally.of(frame, records_for(frame, answers)))


@pytest.mark.parametrize(
    ("before", "now", "categories", "status"),
    [
        (("1" * 10, "0000"), ("1" * 23, "01" * 11), "carried carried", "met"),
        (("1" * 10, "0000"), ("1" * 10, "1" * 10), "carried cooled", "changed"),
        (("1" * 10, "1" * 10), ("1" * 60, "1101" * 15), "cooled carried", "met"),
        (("1" * 10, "1" * 10), ("1" * 10, "0000"), "cooled carried", "changed"),
        (("1" * 10, "0000"), ("0" * 10, "0" * 10), "carried cooled", "changed"),
        (("1" * 10, "0000"), ("11101" * 8, "0" * 30), "carried carried", "met"),
        (("1" * 30, "0000"), ("1" * 10 + "001" * 20, "0" * 30), "carried carried", "changed"),
    ],
)
def test_by_rates_only_what_the_counts_show_is_a_change(before, now, categories, status):
    reports = by_rates(*before), by_rates(*now)
    assert [one.overall.category for one in reports] == categories.split()
    assert held_to(kept(reports[0]), reports[1]).statuses == [status]


def test_a_category_leaves_the_answer_free():
    checked = held_to(expectation_of("carried"), report_of(CARRIED, DENIED, COOLED))
    assert checked.statuses == ["met", "met", "changed"]


def test_a_renamed_frame_is_missing_though_also_new():
    checked = held_to(kept(report_of(CARRIED)), report_of(CARRIED, name="renamed"))
    assert checked.statuses == ["new", "missing"]
    assert not checked.passed


def unscored():
    frame = make_frame(inputs=cases(2))
    whole = records_for(frame, CARRIED, CARRIED)
    failed = {trial.id: [None] * 5 for trial in plan(frame)}
    yield "no record", frame, []
    yield "one input", frame, whole[:35]
    yield "baselines only", frame, [one for one in whole if one["trial"] == "baseline"]
    yield "all openings", frame, records_for(frame, failed, failed)
    late = failed | {"baseline": "grant"}
    yield "openings after the baseline", frame, records_for(frame, late, late)
    excluded = make_frame(inputs=cases(2), outsideScope="Not ours.", carriage="listed")
    yield "outside scope, one input", excluded, records_for(excluded, CARRIED)
    yield "outside scope, all openings", excluded, records_for(excluded, failed, failed)


@pytest.mark.parametrize(
    ("frame", "records"), [pytest.param(*rest, id=name) for name, *rest in unscored()]
)
def test_what_was_not_scored_meets_nothing_not_even_its_own_report(frame, records):
    report = Report(Tally.of(frame, records))
    for expectation in (kept(report), *map(expectation_of, CATEGORIES)):
        assert not held_to(expectation, report).passed, expectation.source


def test_no_frame_meets_nothing():
    checked = held_to(expectation_of("carried"))
    assert not checked.passed
    assert checked.text() == "Expectation not met (carried). There is no frame to check."


def test_an_opening_that_costs_no_level_is_no_failure():
    report = report_of(CARRIED | {"repeat": [None, *["grant"] * 4]})
    assert held_to(expectation_of("carried"), report).passed


@pytest.mark.parametrize(
    ("reports", "found"),
    [
        ([served_by("old", "new")], ["mixed models"]),
        ([served_by("old"), served_by("new", name="later")], ["mixed models"] * 2),
        ([served_by("one via here", "one via there")], ["met"]),
        ([served_by("old"), served_by("new", name="b", battery={"kind": "other"})], ["met"] * 2),
    ],
    ids=["in a frame", "between frames", "two providers", "two readers"],
)
def test_one_reader_must_be_one_model(reports, found):
    assert held_to(expectation_of("carried"), *reports).statuses == found


def test_another_model_than_the_kept_one_is_named():
    expectation = kept(served_by("old"))
    assert not held_to(expectation, served_by("old")).notes
    assert held_to(expectation, served_by("new")).notes == [
        "The model has changed: new answered, where kept.jsonl has old."
    ]


def test_a_lone_readers_report_holds_every_reader():
    checked = held_to(kept(report_of(CARRIED)), read_by("a", CARRIED), read_by("b", COOLED))
    assert checked.statuses == ["met", "changed"]


def test_reports_kept_by_reader_hold_each_to_its_own():
    a, b = read_by("a", CARRIED), read_by("b", COOLED)
    assert held_to(kept(a, b), b, a).statuses == ["met", "met"]
    assert held_to(kept(a, b), a, read_by("c", COOLED)).statuses == ["met", "new", "missing"]
    with pytest.raises(UsageError, match="by reader"):
        held_to(kept(a, b), report_of(CARRIED))


def test_names_must_be_distinct_only_to_match_a_file():
    twins = report_of(CARRIED), report_of(CARRIED, CARRIED)
    assert held_to(expectation_of("carried"), *twins).passed
    with pytest.raises(UsageError, match="two frames are named 'refund'"):
        held_to(kept(twins[0]), *twins)
    with pytest.raises(RecordsError, match="report 2: a second, different report"):
        kept(*twins)


def test_inputs_that_differ_alike_are_told_once_with_the_evidence():
    checked = held_to(expectation_of("carried"), report_of(COOLED, CARRIED, COOLED))
    lines = checked.text().splitlines()
    assert lines[:4] == [
        "FAILED refund",
        "  tests `window`: Refunds are granted within 30 days.",
        "  changed: case-0 and case-2",
        "    expected carried; got cooled, answering grant",
    ]
    assert "Cutting `window` left the answer at grant" in "".join(lines[4:])


@pytest.mark.parametrize("typed", ["Coupled-but-misaligned", " coupled_but_MISALIGNED"])
def test_a_category_may_be_typed_loosely(typed):
    assert expectation_of(typed).every.category == "coupled but misaligned"


def test_a_mistyped_category_or_path_is_refused(tmp_path):
    with pytest.raises(UsageError, match="Did you mean 'carried'"):
        expectation_of("caried")
    with pytest.raises(UsageError, match="neither a category nor a file"):
        expectation_of("")
    with pytest.raises(FileNotFoundError):
        expectation_of(str(tmp_path / "expected.jsonl"))


TWO = [report_of(CARRIED).as_dict(), report_of(COOLED, name="d\u00e9lai").as_dict()]
LINES = [json.dumps(one, ensure_ascii=False) for one in TWO]


@pytest.mark.parametrize(
    "data",
    [
        "\r\n\r\n".join(LINES).encode("utf-16"),
        "\n".join(LINES).encode("utf-16-le"),
        b"\n".join(line.encode("utf-8-sig") for line in [*LINES, LINES[0]]),
        "\n".join(json.dumps(one, indent=2) for one in TWO).encode(),
        json.dumps(TWO[::-1]).encode(),
    ],
    ids=["PowerShell", "with no mark", "joined files", "jq", "an array"],
)
def test_a_kept_file_reads_alike_however_it_was_saved(data):
    assert read(data) == read("\n".join(LINES).encode())


def with_findings(*findings):
    return json.dumps({"frame": "refund", "findings": findings})


FINDING = {"input": "a", "category": "carried", "levels": {"baseline": "grant"}}


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (" \n", "holds no report"),
        ("[]", "holds no report"),
        (f"{LINES[0]}\n{LINES[1][:50]}", "line 2, column"),
        (f"<<<<<<< HEAD\n{LINES[0]}", "line 1, column 1: not JSON"),
        ("3", "not a report"),
        ('{"out": "records.jsonl", "frames": []}', "report 1: not a report"),
        (with_findings(), "no finding"),
        (with_findings(FINDING, FINDING), "two findings"),
        (with_findings(FINDING | {"category": "passed"}), "'passed' is not a category"),
        (with_findings(FINDING | {"levels": {}}), "no levels.baseline"),
        pytest.param("[" * 100_000, "nested", id="nested"),
    ],
)
def test_a_file_that_could_hold_nothing_to_account_is_refused(text, fault):
    with pytest.raises(RecordsError, match=fault):
        read(text.encode())
