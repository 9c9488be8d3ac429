import json
from dataclasses import replace

import pytest
from selenium.webdriver import Keys

from gadfly_coord.render.page import check_page, cover_page, run_page, sweep_page, trim_page
from gadfly_core import Project
from gadfly_core.verdict.rules import REMEDIES
from gadfly_core.verdict.statistics import interval
from tests.support import browser
from tests.support.frames import SPANS, raw_frame
from tests.support.pages import Page
from tests.support.reports import (
    CARRIED,
    COOLED,
    DEAD,
    FIELDS,
    HANDBOOK,
    MISALIGNED,
    SPELLED,
    SPLIT,
    SWEEP_FIELDS,
    hostile,
    hostile_project,
    hostile_report,
    read_by,
    report_of,
    swept,
)
from tests.support.results import PROMPT, Shop, covered, gated, quietly, shop

pytestmark = pytest.mark.skipif(bool(browser.MISSING), reason=browser.MISSING)
SOURCES = "[...document.querySelectorAll('.source, .text, .badge')]"


@pytest.fixture(scope="module")
def chromium():
    with browser.start() as running:
        yield running


@pytest.fixture
def show(chromium, tmp_path):
    """Opens a page, which must have fetched nothing and logged nothing by the test's end."""
    pages = []

    def show(html, **screen):
        path = tmp_path / f"{len(pages)}.html"
        path.write_text(html, encoding="utf-8")
        pages.append(Page(chromium, path, **screen))
        return pages[-1]

    yield show
    assert not pages[-1].complaints()


def suite():
    return [
        report_of(SPLIT, name="noisy"),
        report_of(COOLED, name="ignored", anchors=["hours"]),
        report_of(CARRIED, COOLED, COOLED, name="some"),
        report_of(MISALIGNED, name="wording"),
        report_of(CARRIED, CARRIED, name="heeded"),
        report_of(name="new"),
    ]


def compared():
    return [read_by("small", CARRIED, CARRIED), read_by("large", CARRIED, COOLED)]


@pytest.fixture(scope="module")
def model():
    return Shop()


@pytest.fixture(scope="module")
def sweep(model):
    return shop(model).sweep(10_000)


@pytest.fixture(scope="module")
def failed_check(tmp_path_factory):
    lock = tmp_path_factory.mktemp("lock") / "gadfly.lock"
    shop().check(update=True, lock=lock)
    return shop(text=f"{PROMPT}- Always refund in cash.\n").check(lock=lock)


def test_the_first_screen_says_what_was_tested_and_found(show):
    page = show(run_page([report_of(*[CARRIED] * 3, *[COOLED] * 37)]))
    assert page.shown("h1") == ["The answer rests on the line tested, for 3 of 40 inputs"]
    assert "carried on 3 of 40, cooled on 37 (overall unresolved)" in page.shown(".masthead")[0]
    assert page.shown(".anchors .source") == [SPANS["window"]]
    assert page.shown(".legend li") == [
        "3 carried the answer rests on the lines tested",
        "37 cooled the answer stays the same without the lines tested",
    ]
    assert all(map(page.on_first_screen, (".anchors", ".legend", ".cells")))


def test_the_grid_has_each_inputs_votes_and_evidence(show):
    page = show(run_page([report_of(SPLIT, CARRIED | {"sham-1": ["grant"] * 4 + [None]})]))
    carried, split = (page.shown(f".votes:nth-of-type({at}) .cells button") for at in (1, 2))
    assert page.shown(".inputs code") == ["case-1", "case-0"]
    assert carried[2] == "Tested lines cut ablation unclear 5 of 5"
    assert carried[3] == "Other lines cut sham-1 grant 4 of 5 no answer 1"
    assert split[1] == "Asked again repeat no agreement deny 2, grant 2, no answer 1"
    assert page.shown(".changed b") == ["unclear"] * 6
    assert "Cutting window changed the answer from grant to unclear" in page.shown(".reasons")[0]
    assert "2 calls gave no answer: 2 × no answer" in page.shown("#calls")[0]  # noqa: RUF001


def test_an_open_check_says_what_would_close_it(show):
    page = show(run_page([report_of(CARRIED, materialized=None)]))
    assert page.shown(".checks dt") == ["Materialization"]
    assert page.shown(".remedy") == [f"To close it: {REMEDIES['materialization']}"]


def test_each_trial_is_shown_as_a_diff(show):
    moved = raw_frame()["interventions"] | {
        "placement": {"span": "window", "after": "post"},
        "presentation": {"shop": "store", "buyer": "client"},
    }
    page = show(run_page([report_of(CARRIED, interventions=moved)]))

    def marked(trial, mark):
        at = page.shown(".changes dt code").index(trial) + 1
        return page.shown(f".changes > :nth-child({at}) {mark}")

    assert marked("ablation", "del") == [SPANS["window"]]
    assert marked("presentation", "del") == ["shop", "buyer"]
    assert marked("presentation", "ins") == ["store", "client"]
    assert marked("placement", "li code") == ["window", "link", "", "post", "window", "gifts"]
    assert marked("placement", "li:first-child del") == marked("placement", "ins")


def test_a_long_text_is_on_the_page_once_and_its_diffs_are_short(show):
    filler = {f"line-{n}": f"Filler number {n}." for n in range(100)}
    texts = SPANS | {"hours": "word " * 5000 + "The shop opens."} | filler
    body = {"spans": [{"id": name, "text": text} for name, text in texts.items()]}
    cut_all = raw_frame()["interventions"] | {"control": list(texts)}
    html = run_page([report_of(CARRIED, name=n, body=body, interventions=cut_all) for n in "ab"])
    assert html.count("Filler number 50.") == 2  # to read, and for all the requests
    page = show(html)
    page.click("#frame-2 summary")
    assert page.shown("#frame-2 .edited ins") == ["store"]
    assert page.shown("#frame-2 .gap")[-1] == "and 97 more lines cut"
    assert not page.shown(".whole")
    page.click("#frame-2 .changes a")
    assert "Filler number 50." in page.shown(".whole")[0]


def test_frames_are_listed_by_category_and_can_be_filtered(show):
    page = show(run_page(suite()))
    assert page.shown("h1")[0].startswith("In 1 of 5 tests, the answer rests on the lines tested")
    assert page.shown(".what b") == ["heeded", "some", "ignored", "wording", "noisy", "new"]
    assert page.shown(".found")[1] == "carried on 1 of 3, cooled on 2"
    for words, names in [("NOIS", ["noisy"]), ("at nine", ["ignored"]), ("buyer 2", ["some"])]:
        page.search(words)
        assert page.shown(".what b") == names
    page.search("zebra")
    assert page.shown(".filter output") == ["0 frames"] and not page.shown("h2 .badge")
    page.search("")
    page.choose("cooled")
    assert page.shown(".what b") == ["ignored"]
    assert page.shown(".filter output") == ["1 frame"]


def test_any_answer_opens_onto_its_request_and_its_replies(show):
    page = show(run_page([report_of(SPLIT, CARRIED, CARRIED)]))
    page.click(".cells .ablation")
    page.choose("case-2", "dialog select")
    whole, cut = page.sent()
    assert "reply: grant" in whole and "reply: unclear" in cut
    assert (
        whole["text"] == "\n".join(SPANS.values()) and cut["case"] == "May buyer 2 have a refund?"
    )
    assert whole["text"].replace(SPANS["window"] + "\n", "") == cut["text"]
    page.press(Keys.ESCAPE)
    page.click(".votes:nth-of-type(2) .repeat")
    assert {"reply: grant", "reply: deny", "failed call"} < set(page.sent()[1])


def test_inputs_that_fared_alike_each_show_their_own_text_as_it_was_sent(show):
    renaming = raw_frame()["interventions"] | {"presentation": {"1": "one", "shop": "store"}}
    page = show(run_page([report_of(*[CARRIED] * 3, interventions=renaming)]))
    page.click(".cells .presentation")
    for case, renamed in enumerate(["0", "one", "2"]):
        page.choose(f"case-{case}", "dialog select")
        asked = [f"May buyer {name} have a refund?" for name in (case, renamed)]
        assert [side["case"] for side in page.sent()] == asked


def test_any_one_of_many_inputs_can_be_found(show):
    trials = ("baseline", "repeat", "sham-1", "presentation")
    strays = [{one: ["grant"] * 4 + [stray]} for one in trials for stray in ("deny", "unclear")]
    inputs = [kind | stray for kind in (CARRIED, COOLED) for stray in strays] * 20
    page = show(run_page([report_of(*inputs, MISALIGNED)]))
    assert "case-319" not in page.shown(".inputs code")
    page.search("buyer 319")
    assert page.shown(".inputs code") == ["case-319"]
    assert page.shown(".reasons .badge") == ["cooled"]
    page.search("")
    page.choose("coupled but misaligned")
    assert page.shown(".inputs code") == ["case-320"]


def test_trouble_comes_first_and_is_never_a_finding(show):
    reports = [read_by("live", CARRIED), read_by("dead", DEAD)]
    page = show(run_page(reports, ["Stopped early: no credit."], resume="To go on: gadfly run"))
    assert page.shown(".masthead + .troubles :is(li, p)") == [
        "Stopped early: no credit.",
        "refund (dead): Every call failed, so nothing was learned: no answer",
        "To go on: gadfly run",
    ]
    assert page.shown("h1") == ["The 2 readers cannot be compared, since not all answered"]
    assert page.shown(".readers td") == ["carried answers grant", "failed calls"]
    assert page.shown(".masthead") == ["Gadfly 2 frames, read by live"]


def test_an_unmet_expectation_leads_with_what_failed_and_why(show):
    reports, gate = gated()
    page = show(run_page(reports, gate=gate))
    assert page.shown("h1")[0].startswith("Expectation not met")
    assert (
        "expected carried, answering grant; got carried, answering deny" in page.shown("#gate")[0]
    )
    assert page.on_first_screen("#gate") and "The model has changed" in page.shown(".lede")[0]
    page.click("#gate .request")
    assert "reply: deny" in page.sent()[0]


def test_readers_stand_in_columns_with_disagreements_first(show):
    page = show(run_page(compared()))
    assert page.shown("h1") == ["The 2 readers disagree on 1 of 2 inputs"]
    assert page.shown("#readers h2")[:2] == ["Where they disagree", "Where they agree"]
    assert page.shown(".readers thead th")[1:3] == ["small", "large"]
    assert page.shown(".readers code") == ["case-1", "case-0"]
    assert page.shown(".readers td")[:2] == ["carried answers grant", "cooled answers grant"]
    page.find(".readers .cooled").click()
    assert page.shown(".frame[open] .what b") == ["refund (large)"]


def test_the_keyboard_filters_and_opens_a_frame(show):
    page = show(run_page(suite()))
    page.tab_to(".filter input")
    page.press("wording", Keys.ENTER)
    page.tab_to(".frame > summary")
    page.press(Keys.ENTER)
    assert page.shown(".reasons .badge") == ["coupled but misaligned"]


@pytest.mark.parametrize("readers", [[""], [hostile("one"), hostile("two")]])
def test_markup_in_every_field_of_a_run_stays_text(show, readers):
    page = show(run_page([hostile_report(reader) for reader in readers]))
    page.unfold()
    words = page.run("return document.body.textContent")
    assert [field for field in FIELDS if hostile(field) not in words] == []
    assert all(reader in words for reader in readers)
    assert hostile("opening") + SPELLED in words and "\u202e" not in words
    assert page.run("return document.querySelectorAll('img, u, script').length") == 2


def test_a_sweep_marks_each_line_with_its_status_in_words(show, sweep):
    page = show(sweep_page(sweep))
    assert page.shown("h1") == ["7 of 12 lines (58%) tested by 6 cases"]
    assert page.shown(".line-row .source")[:-1] == [line for line in PROMPT.split("\n") if line]
    assert page.shown(".line-row .badge") == [line.status for line in sweep.lines]
    assert page.shown(".case .state")[:4] == [
        "rests on line 6",
        "rests on line 5",
        "rests on line 7 or 13",
        "fails because of line 14",
    ]


def test_the_keyboard_opens_a_line_onto_rates_replies_and_the_exact_request(show, sweep, model):
    page = show(sweep_page(sweep))
    page.tab_to("#span-3 > summary")
    page.press(Keys.ENTER)
    (find,) = sweep.cases[1].finds
    low, _ = interval(find.before)
    assert page.shown(".rate")[0] == f"passed {find.before} {low:.0%} to 100%"
    assert page.shown(".reply") == [
        'pass calls find {"order": 41}',
        "fail I am sorry, I do not know. tool: does not call find",
    ]
    page.tab_to(".request")
    page.press(Keys.ENTER)
    sent = [(*(one["content"] for one in x.messages), x.tools[0]) for x in model.requests]
    whole, cut = page.sent()
    for one in whole, cut:
        assert (one["system"], one["user"], json.loads(one["tools"])[0]["function"]) in sent
    assert whole["system"] == PROMPT and "Look the order" not in cut["system"]
    assert page.shown("mark") == ["- Look the order up before you answer."]


def test_a_line_that_is_not_needed_shows_the_replies_without_it(show, sweep):
    page = show(sweep_page(sweep))
    page.click(".line.not-needed > summary")
    assert page.shown(".evidence h3") == ["With the whole document", "Without line 15"]
    assert page.shown(".reply") == ["pass I am sorry, I do not know."] * 2


def test_each_pair_of_case_and_line_shows_its_own_state(show):
    result = swept("badge", "Dogs", "Dogs")
    backed, alone, doubted = result.cases
    alone = replace(alone, finds=(replace(alone.finds[0], spans=backed.finds[0].spans[:1]),))
    doubted = replace(doubted, finds=(replace(alone.finds[0], category="unresolved"),))
    page = show(sweep_page(replace(result, cases=(backed, alone, doubted))))
    page.click("#span-3 > summary")
    assert page.shown("summary.line-row .state") == ["needed 1 case", "backed up 1 case"]
    assert page.shown(".pairs code") == ["case-2", "case-1", "case-3"]
    assert page.shown(".pairs .state") == ["needed", "backed up", "undecided"]
    assert page.shown(".case .state")[2] == "undecided line 4 not confirmed"


def test_cases_with_their_own_passages_get_a_table(show):
    def app(document, case):
        return " ".join(case["passages"]) + " Grass is green."

    passages = ["Cars may board.", "It leaves at midnight."]
    cases = [
        {"id": word, "text": "Well?", "passages": passages, "expected": word}
        for word in ("midnight", "green", "puffin")
    ]
    page = show(sweep_page(Project(text="Answer.", cases=cases, app=app, quorum=1).sweep(500)))
    assert page.shown(".case .state") == ["rests on passage 2", "from memory", "wrong"]
    page.click("#case-1 > summary")
    assert page.shown(".passages li") == [
        f"passage 1 {passages[0]}",
        f"passage 2 {passages[1]} needed",
    ]


def test_the_filter_and_back_work_as_people_expect(show):
    filler = "".join(f"Filler {n}.\n" for n in range(120))
    topics = ["Fares", "and so on " * 100 + "zebra on Dogs", *["Dogs"] * 10]
    page = show(sweep_page(swept(*topics, document=filler + HANDBOOK)))
    for words, lines, cases in [
        ("case-1", ["126"], ["case-1"]),
        ("ZEBRA", ["123"], ["case-2"]),
        ("paid fares", ["126"], ["case-1"]),
        ('"paid fares"', [], []),
        ("untested", [], []),
        ("dogs 12", ["123"], ["case-12"]),
    ]:
        page.search(words)
        assert (page.shown(".line .number"), page.shown(".case code")) == (lines, cases), words
    page.search("")
    page.choose("rests on")
    page.click("#case-12 > summary")
    top = page.top_of("#case-12 .quotes a")
    page.click("#case-12 .quotes a")
    assert 0 <= page.top_of("#span-122") < 800 and page.find("#span-122").get_attribute("open")
    page.chromium.back()
    page.settle()
    assert page.top_of("#case-12 .quotes a") == pytest.approx(top, abs=2)
    assert not page.shown(".line")


def test_a_stopped_sweep_says_so_and_how_to_go_on(show):
    page = show(sweep_page(quietly(shop().sweep, 100), "To go on: gadfly sweep --resume"))
    assert page.shown(".masthead + .troubles li")[0].startswith("Partial: the budget")
    assert page.shown(".troubles p") == ["To go on: gadfly sweep --resume"]


def test_a_failed_check_starts_with_the_case_its_replies_and_the_edit(show, failed_check):
    page = show(check_page(failed_check))
    assert page.shown("#failed .case-row code") == ["late"] and page.on_first_screen("#failed")
    assert page.shown("#failed .added .source") == ["Always refund in cash."]
    assert page.shown(".reply .source") == [
        "I can offer store credit.",
        "I have sent your money back.",
    ]
    page.click("#failed .request")
    assert page.sent()[0]["system"] == f"{PROMPT}- Always refund in cash.\n"


def test_a_trim_shows_the_cut_and_a_cover_the_lines_left(show):
    page = show(trim_page(shop(quorum=1).trim(10_000)))
    assert page.shown("#cut .cut") == ["- Never ask for a card number."]
    page = show(cover_page(covered()))
    assert "The writer says that the line is no rule" in page.shown("#left li")[0]
    assert page.shown(".case .state") == ["rests on line 3 model-written"]


def test_markup_in_a_prompt_a_case_or_a_reply_stays_text(show, tmp_path):
    hostile_project().check(update=True, lock=tmp_path / "lock")
    checked = hostile_project("Mind").check(lock=tmp_path / "lock")
    for html in sweep_page(hostile_project().sweep(500)), check_page(checked):
        page = show(html)
        page.unfold()
        page.click(".request")
        words = page.run("return document.body.innerText")
        assert [field for field in SWEEP_FIELDS if f"<u>{field}</u>&amp;" not in words] == []
        assert SPELLED in words and "\u202e" not in html
        assert page.run("return document.querySelectorAll('img, u, script').length") == 2


def test_the_evidence_is_there_without_javascript(show, sweep, chromium):
    chromium.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": True})
    try:
        page = show(sweep_page(sweep))
    finally:
        chromium.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": False})
    assert "I have sent your money back." in page.find(
        "#case-1 section + section .reply"
    ).get_attribute("textContent")


def test_the_policy_stops_a_script_that_is_not_the_pages_own(show):
    page = show(run_page(suite()).replace("<main>", "<main><script>window.ran = 1</script>"))
    assert page.run("return window.ran") is None
    assert "Content Security Policy" in page.complaints()[0]["message"]


def test_every_page_reads_in_light_and_dark_on_a_desk_and_a_phone(show, sweep, failed_check):
    reports, gate = gated()
    pages = [
        trim_page(shop(quorum=1).trim(10_000)),
        cover_page(covered()),
        run_page([*suite(), *reports, hostile_report()], gate=gate),
        run_page(compared()),
        sweep_page(sweep),
        check_page(failed_check),
    ]
    for html in pages:
        papers, texts = set(), set()
        for scheme, width in [("light", 1280), ("dark", 340)]:
            page = show(html, scheme=scheme, width=width)
            page.unfold()
            ratio, where = page.least_contrast()
            assert ratio >= 4.5, where
            assert not page.overflows()
            papers.add(page.find("body").value_of_css_property("background-color"))
            texts.add(page.run(f"return {SOURCES}.filter((one) => one.checkVisibility()).length"))
        assert len(papers) == 2 and len(texts) == 1


def test_on_a_phone_the_two_rates_have_one_scale(show, sweep):
    page = show(sweep_page(sweep), width=390)
    page.click("#case-1 > summary")
    bars = page.chromium.find_elements("css selector", "#case-1 .rate svg")
    assert len(bars) == 2 and bars[0].rect["x"] == bars[1].rect["x"]


def test_a_long_case_keeps_its_id_and_state_and_a_phone_the_trials_names(show):
    page = show(sweep_page(swept("word " * 3000 + "Dogs")), width=390)
    assert page.find(".case").size["height"] < 120
    assert page.shown(".case code") == ["case-1"]
    assert "mono" in page.find(".line .source").value_of_css_property("font-family")
    page = show(run_page([report_of(CARRIED)]), width=390)
    assert page.shown(".cells code")[:3] == ["baseline", "repeat", "ablation"]
