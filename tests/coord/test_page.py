import pytest
from selenium.webdriver import Keys

from gadfly_coord.render.page import run_page, sweep_page
from gadfly_core.verdict.rules import REMEDIES
from tests.support import browser
from tests.support.frames import SPANS, raw_frame
from tests.support.pages import Page
from tests.support.reports import (
    CARRIED,
    COOLED,
    FIELDS,
    HANDBOOK,
    MISALIGNED,
    SPELLED,
    SPLIT,
    SWEEP_FIELDS,
    hostile,
    hostile_report,
    hostile_sweep,
    read_by,
    report_of,
    swept,
)

pytestmark = pytest.mark.skipif(bool(browser.MISSING), reason=browser.MISSING)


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


PAGES = {
    "one frame": lambda: run_page([report_of(CARRIED, COOLED, SPLIT, MISALIGNED)]),
    "suite": lambda: run_page([*suite(), hostile_report()]),
    "readers": lambda: run_page(compared()),
    "sweep": lambda: sweep_page(swept(*["Dogs"] * 4, *["Fares"] * 3, "badge", "badge", "Lunch")),
    "troubled sweep": lambda: sweep_page(hostile_sweep()),
}


def test_the_first_screen_says_what_was_tested_and_found(show):
    page = show(run_page([report_of(*[CARRIED] * 3, *[COOLED] * 37)]))
    assert page.shown("h1") == ["The answer rests on the line tested, for 3 of 40 inputs"]
    assert "carried on 3 of 40, cooled on 37 (overall unresolved)" in page.shown(".masthead")[0]
    assert page.shown(".anchors .text") == [SPANS["window"]]
    assert page.shown(".tiles li") == [
        "3 inputs carried the answer rests on the lines tested",
        "37 inputs cooled the answer stays the same without the lines tested",
    ]
    assert all(map(page.on_first_screen, (".anchors", ".tiles", ".votes tbody tr")))


def test_the_grid_has_each_inputs_votes_and_evidence(show):
    page = show(run_page([report_of(SPLIT, CARRIED | {"sham-1": ["grant"] * 4 + [None]})]))
    trials, cells = page.shown(".votes thead code"), page.shown(".votes td[data-trial]")
    carried, split = (dict(zip(trials, row, strict=True)) for row in (cells[:7], cells[7:]))
    assert page.shown(".inputs code") == ["case-1", "case-0"]
    assert carried["ablation"] == "unclear 5 of 5"
    assert carried["sham-1"] == "grant 4 of 5 no answer 1"
    assert split["repeat"] == "no agreement deny 2, grant 2, no answer 1"
    assert page.shown(".changed b") == ["unclear"] * 6
    assert "Cutting window changed the answer from grant to unclear" in page.shown(".evidence")[0]
    assert "2 calls gave no label: 2 × no answer" in page.shown("#calls")[0]  # noqa: RUF001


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
    assert html.count("Filler number 50.") == 1
    page = show(html)
    page.find("#frame-2 summary").click()
    assert page.shown("#frame-2 .edited ins") == ["store"]
    assert page.shown("#frame-2 .gap")[-1] == "and 97 more lines cut"
    assert not page.shown(".whole")
    page.find("#frame-2 .changes a").click()
    assert "Filler number 50." in page.shown(".whole")[0]


def test_frames_are_listed_by_category_and_can_be_filtered(show):
    page = show(run_page(suite()))
    assert page.shown("h1")[0].startswith("In 1 of 6 tests, the answer rests on the lines tested")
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
    page.find(".tiles .carried a").click()
    assert "heeded" in page.shown(".what b")


def test_any_one_of_many_inputs_can_be_found(show):
    trials = ("baseline", "repeat", "sham-1", "presentation")
    strays = [{one: ["grant"] * 4 + [stray]} for one in trials for stray in ("deny", "unclear")]
    inputs = [kind | stray for kind in (CARRIED, COOLED) for stray in strays] * 20
    page = show(run_page([report_of(*inputs, MISALIGNED)]))
    assert "case-319" not in page.shown(".inputs code")
    page.search("buyer 319")
    assert page.shown(".inputs code") == ["case-319"]
    assert page.shown(".evidence .badge") == ["cooled"]
    page.search("")
    page.choose("coupled but misaligned")
    assert page.shown(".inputs code") == ["case-320"]


def test_cautions_come_before_the_finding(show):
    page = show(run_page([*suite(), hostile_report()]))
    models, unrun = page.shown(".masthead + .cautions li")
    assert "The labels came from 2 models" in models and unrun.startswith("new: Not run")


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
    assert page.shown(".evidence .badge") == ["coupled but misaligned"]


@pytest.mark.parametrize("readers", [[""], [hostile("one"), hostile("two")]])
def test_markup_in_every_field_of_a_run_stays_text(show, readers):
    page = show(run_page([hostile_report(reader) for reader in readers]))
    page.unfold()
    words = page.run("return document.body.textContent")
    assert [field for field in FIELDS if hostile(field) not in words] == []
    assert all(reader in words for reader in readers)
    assert hostile("opening") + SPELLED in words and "\u202e" not in words
    assert page.run("return document.querySelectorAll('img, u, script').length") == 1


def test_a_sweep_shows_the_document_shaded_by_the_cases_that_rest_on_each_line(show):
    page = show(sweep_page(swept("Dogs", "Dogs", "Dogs", "Fares", "Cats")))
    assert page.shown("h1") == ["For 4 of 5 cases, the answer rests on 2 of 8 lines"]
    assert page.shown("#rest dd") == ["With the other 6 lines cut at once, every answer held."]
    assert page.shown(".span [data-words]") == [line for line in HANDBOOK.split("\n") if line]
    assert page.shown("summary.row") == [
        "3 - Dogs are welcome. 3 of 5 cases",
        "6 - Fares are paid. 1 of 5 cases",
    ]
    assert page.on_first_screen("#span-5")
    rows = map(page.find, ("#span-2 .row", "#span-5 .row", "#span-4"))
    assert len({row.value_of_css_property("background-color") for row in rows}) == 3
    assert page.shown("#cases li")[-1].endswith("answer unclear rests on nothing found")


def test_the_keyboard_opens_a_line_onto_its_cases(show):
    page = show(sweep_page(swept("Fares", "Dogs")))
    assert not page.shown(".cut")
    page.tab_to("#span-2 summary")
    page.press(Keys.ENTER)
    assert page.shown(".cut") == ["Question 2 on Dogs case-2 with it yes without unclear"]


def test_lines_that_back_each_other_up_are_shown_together(show):
    page = show(sweep_page(swept("badge", "Dogs")))
    pair = ["- Visitors wear a badge.", "- Every guest gets a badge."]
    assert page.shown("#backups .text") == pair
    assert page.shown(".count small") == ["backed up by line 7", "backed up by line 4"]
    assert page.shown("#cases li")[0].endswith("rests on line 4 or 7")
    page.find("#cases a").click()
    assert page.shown("#span-3 .together .text") == pair


def test_a_long_sweep_leads_with_its_finds_and_can_be_filtered(show):
    filler = "".join(f"Filler {n}.\n" for n in range(300))
    page = show(sweep_page(swept("Fares", *["Dogs"] * 40, document=filler + HANDBOOK)))
    assert page.on_first_screen("#most")
    assert page.shown("#most li")[0] == "- Dogs are welcome. (line 303) 40 of 41 cases"
    page.choose("some case rests on it")
    assert page.shown(".row .number") == ["303", "306"]
    page.choose("every line")
    page.search("question 39")
    assert page.shown(".row .number") == ["303"] and page.shown(".filter output") == ["1 line"]
    assert page.shown("#cases code") == ["case-39"]
    page.find("#cases [data-part]:not([hidden]) a").click()
    assert page.shown(".cut code") == ["case-39"]


def test_what_a_sweep_did_not_settle_is_never_shown_as_found(show):
    page = show(sweep_page(hostile_sweep()))
    page.find(".cautions summary").click()
    partial, _, models, unstable, diffuse, _ = page.shown(".cautions li")
    assert "2 models" in models and partial.startswith("Partial: ")
    assert "would not settle" in unstable and "too many to pin down" in diffuse
    assert page.shown("h1") == ["For 1 of 2 cases, the answer rests on 2 of 4 lines"]
    assert page.shown("#span-3 .count") == ["not confirmed"]
    assert page.shown("#cases .mark") == ["diffuse", "unstable"]
    assert "0 of 1 answer held" in page.shown("#rest")[0]
    assert hostile("changed") in page.shown("#closing .answer b")[0]
    assert "2 calls gave no label" in page.shown("#calls")[0]


def test_a_sweep_that_finds_nothing_says_so(show):
    page = show(sweep_page(swept("Cats")))
    assert page.shown("h1") == ["No answer was shown to rest on any of 8 lines"]
    assert not page.shown("summary.row")


def test_markup_in_every_field_of_a_sweep_stays_text(show):
    page = show(sweep_page(hostile_sweep()))
    page.unfold()
    words = page.run("return document.body.textContent")
    assert [field for field in SWEEP_FIELDS if hostile(field) + SPELLED not in words] == []
    assert "\u202e" not in words
    assert page.run("return document.querySelectorAll('img, u, script').length") == 1


def test_the_policy_stops_a_script_that_is_not_the_pages_own(show):
    page = show(run_page(suite()).replace("<main>", "<main><script>window.ran = 1</script>"))
    assert page.run("return window.ran") is None
    assert "Content Security Policy" in page.complaints()[0]["message"]


@pytest.mark.parametrize("name", PAGES)
def test_a_page_reads_in_light_and_dark_and_on_a_narrow_screen(show, name):
    html, papers = PAGES[name](), set()
    for scheme, width in [("light", 1200), ("dark", 340)]:
        page = show(html, scheme=scheme, width=width)
        page.unfold()
        ratio, where = page.least_contrast()
        assert ratio >= 4.5, where
        assert not page.overflows()
        papers.add(page.find("body").value_of_css_property("background-color"))
    assert len(papers) == 2
