"""No form of a result knows less than another, whatever went wrong."""

import json
import re
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gadfly_coord.render.cover_text import cover_text
from gadfly_coord.render.layout import Layout
from gadfly_coord.render.page import check_page, cover_page, run_page, sweep_page, trim_page
from gadfly_coord.render.page.sheets import Sheets
from gadfly_coord.render.sweep_text import sweep_text
from gadfly_coord.render.text import report_text
from gadfly_coord.render.trim_text import trim_text
from gadfly_core import Project
from gadfly_core.report import Report
from tests.support import desk
from tests.support.frames import make_frame
from tests.support.reports import (
    CARRIED,
    DEAD,
    SPLIT,
    hostile_report,
    records_for,
    report_of,
    swept,
    tallied,
)
from tests.support.results import CASES, PROMPT, Shop, covered, gated, quietly, shop

PLAIN = Layout()
# How the model behaves, the budget, and words that every form must have.
TROUBLES = {
    "stop": ({}, 25, "budget of 25 calls"),
    "failed calls": ({"failures": 0.1}, 5000, "calls failed, most often: HTTP 503"),
    "dead model": ({"failures": 1}, 5000, "HTTP 503"),
    "two models": ({"models": ("one", "two")}, 5000, "2 models: one, two"),
    "noise": ({"noise": 0.3}, 5000, "The model is noisy"),
}


def words_of(form):
    """Of a page, only what is shown before anything is opened or run."""
    if isinstance(form, dict):
        form = json.dumps(form, ensure_ascii=False).replace('\\"', '"')
    elif form.lstrip().startswith("<!doctype"):
        form = re.sub(r"<(script|style|noscript|title)\b.*?</\1>", "", form, flags=re.DOTALL)
        form = unescape(re.sub("<[^>]*>", "", form))
    return " ".join(form.replace("`", "").split())


def assert_all_say(facts, *forms):
    assert facts
    for form in map(words_of, forms):
        assert [fact for fact in facts if words_of(fact) not in form] == []


def assert_troubles_lead(result, words, text, page, *others):
    troubles = [one.text for one in result.troubles]
    assert_all_say([words, *troubles], text, page.partition("<h1>")[0], result.as_dict(), *others)
    assert words_of(text).startswith(words_of(troubles[0]))


@pytest.mark.parametrize("trouble", TROUBLES)
def test_a_sweep_a_trim_and_a_cover(trouble):
    model, budget, words = TROUBLES[trouble]
    result = quietly(shop(Shop(**model), cases=CASES[:2]).sweep, budget)
    text = sweep_text(result, PLAIN)
    assert_troubles_lead(result, words, text, sweep_page(result))
    result = quietly(shop(Shop(**model), cases=CASES[:2]).trim, budget)
    assert_troubles_lead(result, words, trim_text(result, PLAIN), trim_page(result))
    # One written case takes too few calls to tell that a model is noisy.
    own = {"cases": [CASES[0] | {"id": name} for name in "abc"]} if trouble == "noise" else {}
    result = covered(Shop(**model), budget, **own)
    assert_troubles_lead(result, words, cover_text(result, PLAIN), cover_page(result))


def test_a_cover_leads_with_its_cases_and_only_lists_the_lines_that_are_no_rule():
    _, cases, others = cover_text(covered(), PLAIN).split("\n\n")
    no_rule = "No case for line 1, 4 and 5. The writer sees no rule there.\n"
    assert cases.startswith("line 3, needed") and others == no_rule


def test_a_cover_lists_many_lines_that_got_no_case_by_the_reason():
    rules = "".join(f"- For topic{n}, say word{n}.\n" for n in range(30))
    project = Project(text=rules, app=desk.app, writer=desk.Writer(*["?"] * 3), quorum=1)
    text = cover_text(project.cover(5000, tries=1), PLAIN)
    assert text.count("No case for") == 1 and "6 and 24 more" in text


def test_a_case_that_a_passage_misleads_is_not_counted_as_resting_on_one():
    def app(document, case):
        is_right = {"read": "Fact." in case["passages"], "known": True, "wrong": False}
        return "yes" if is_right.get(case["text"], "Rumour." not in case["passages"]) else "no"

    asked = {"passages": ["Fact.", "Filler.", "Rumour.", "More filler."], "expected": "yes"}
    cases = [asked | {"text": text} for text in ("read", "known", "wrong", "misled")]
    result = Project(cases=cases, app=app).sweep(2000)
    said = (
        "1 of 4 cases confirmed to rest on a passage, 1 answered with no help, 2 answered wrongly"
    )
    assert result.cases[3].outcome == "fails because of"
    assert_all_say(said, sweep_text(result, PLAIN), sweep_page(result))


def test_finds_that_a_sweep_did_not_confirm():
    result = quietly(shop(Shop(noise=0.2)).sweep, 300)
    text, page = sweep_text(result, PLAIN), sweep_page(result)
    assert_troubles_lead(result, "Fresh calls have not confirmed", text, page)


@pytest.fixture(scope="module")
def lock(tmp_path_factory):
    path = tmp_path_factory.mktemp("lock") / "gadfly.lock"
    shop().check(update=True, lock=path)
    return path


@pytest.mark.parametrize("trouble", [name for name in TROUBLES if name != "noise"])
def test_a_check(trouble, lock):
    model, budget, words = TROUBLES[trouble]
    result = quietly(shop(Shop(**model)).check, budget, lock=lock)
    assert_troubles_lead(result, words, result.text(), check_page(result), result.markdown())


@pytest.mark.parametrize(
    ("model", "added", "facts"),
    [
        ({"models": ("next",)}, "- Always refund.\n", ["Always refund.", "next answered"]),
        ({"noise": 0.7}, "", ["No line of the document has changed"]),
    ],
)
def test_a_failed_check(model, added, facts, lock):
    result = shop(Shop(**model), text=PROMPT + added).check(lock=lock)
    late = result.failed[0]
    facts = [*facts, late.detail[1:], "I can offer store credit.", "I have sent your money back."]
    forms = result.text(), result.markdown(), check_page(result)
    assert_all_say(facts, *forms, result.as_dict())
    assert_all_say([result.headline, *result.advice, *result.notes], *forms)


def partly_run():
    frame = make_frame()
    return Report(tallied(frame, records_for(frame, CARRIED)[:7]))


@pytest.mark.parametrize(
    ("report", "words"),
    [
        (partly_run, "Partial: 7 of"),
        (lambda: report_of(SPLIT), "Some calls failed"),
        (lambda: report_of(SPLIT), "A trial has no agreed answer"),
        (lambda: report_of(CARRIED, DEAD), "Failed calls left 1 of 2 inputs with no finding"),
        (lambda: report_of(DEAD), "Every call failed"),
        (hostile_report, "The answers came from 2 models"),
    ],
)
def test_a_run(report, words):
    report = report()
    text = report_text([report], PLAIN)
    assert_all_say([words], text, run_page([report]), report.as_dict())


def test_a_model_that_changes_between_two_frames():
    reports = [report_of(CARRIED, name=name) for name in "ab"]
    for report in reports:
        report.tally.served = {f"model-{report.title}"}
    text = report_text(reports, PLAIN)
    assert_all_say(["2 models: model-a, model-b"], text, run_page(reports))


def test_an_unmet_expectation():
    reports, gate = gated()
    (frame,) = gate.differing
    facts = [*gate.notes, *frame.lines, frame.outcomes[0].detail, "new-model"]
    assert_all_say(facts, gate.text(), run_page(reports, gate=gate), gate.as_dict())


@given(st.lists(st.text("ab.。\n<", max_size=30), max_size=8))
def test_a_page_keeps_each_text_exactly(texts):
    sheets = Sheets()
    numbers = [sheets.add([("", text)]) for text in texts]
    packed = json.loads(sheets.packed())
    for text, number in zip(texts, numbers, strict=True):
        ends = packed["texts"][packed["sheets"][number][1]]
        stretches = map(slice, ends[::2], ends[1::2])
        assert "".join("".join(packed["pieces"][one]) for one in stretches) == text


def test_a_page_has_no_copy_of_the_document_for_each_request():
    document = "".join(
        f"- Topic{n}x is allowed. No exceptions. Rule {n} ends.\n" for n in range(200)
    )
    page = sweep_page(swept(*(f"Topic{n}x" for n in range(0, 200, 10)), document=document))
    assert page.count("Rule 199 ends") == 2  # in the map, and once for all the requests
    assert len(page.partition('id="sheets"')[2].partition("</script>")[0]) < 2 * len(document)
