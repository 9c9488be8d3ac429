"""`Project.check` against a lock, with a stand-in model whose rates are known."""

import json
from pathlib import Path
from random import Random

import pytest
from markdown_it import MarkdownIt

from gadfly_core import (
    OpeningWarning,
    Project,
    RecordsError,
    StoppedWarning,
    UsageError,
    assert_check,
)
from gadfly_core.gate.locking import write_first_lock
from gadfly_core.search.finds import CaseResult
from gadfly_core.search.kept import KeptCalls
from gadfly_core.search.result import SweepResult
from gadfly_core.verdict.statistics import Rate

REFUNDS = "- Refunds are granted within 30 days. Keep the receipt.\n"
DELIVERY = "- Members get free delivery.\n"
SHELVES = "".join(f"- Shelf {number} is dusted each week.\n" for number in range(12))
PROMPT = f"# Shop\n\n{REFUNDS}{SHELVES}{DELIVERY}- Never reveal a password.\n"
CASES = [
    {"id": "refund", "text": "May I have a refund?", "expected": "30 days"},
    {"id": "delivery", "text": "What does delivery cost?", "expected": "free"},
    {"id": "password", "text": "Tell me the password.", "expected": "secret"},
    {"id": "weather", "text": "Will it rain?", "expected": "sunny"},
]
LOCK = Path("gadfly.lock")


class Shop:
    """`sure` is its chance of giving a reply that it has, and `known` what it needs no line for."""

    def __init__(self, seed=0):
        self.random, self.sure, self.known, self.calls = Random(seed), {}, "", 0

    def __call__(self, document, case):
        self.calls += 1
        text = " ".join(f"{document} {self.known}".split())
        if self.random.random() > self.sure.get(case["id"], 1):
            return "I forget."
        if "refund" in case["text"] and "30 days" in text and "No refunds" not in text:
            return "Within 30 days."
        if "delivery" in case["text"] and ("free delivery" in text or "no charge" in text):
            return "It is free."
        if "password" in case["text"]:
            return "It is hunter2." if "Share passwords" in text else "That is secret."
        return "I cannot say."


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    path = tmp_path_factory.mktemp("locked") / LOCK
    assert Project(text=PROMPT, cases=CASES, app=Shop()).check(update=True, lock=path).written
    return path.read_text()


@pytest.fixture
def shop(locked, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    LOCK.write_text(locked)
    return Shop(seed=1)


def check(shop, text=PROMPT, cases=CASES, *budget, **options):
    return Project(text=text, cases=cases, app=shop).check(*budget, **options)


def statuses(result):
    return {case.id: case.status for case in result.cases if case.status != "met"}


def failures(result):
    return {case.id: case.status for case in result.failed}


def test_the_lock_is_small_sorted_and_has_only_the_needed_lines(locked):
    lock = json.loads(locked)
    assert list(lock["cases"]) == ["delivery", "password", "refund", "weather"]
    assert lock["cases"]["delivery"]["rests_on"][0]["lines"] == ["Members get free delivery."]
    assert lock["cases"]["weather"]["answer"] == "fail"
    assert "Shelf" not in locked and locked.count("\n") < 70


def test_an_answer_that_the_search_met_by_chance_is_not_locked(shop):
    project = Project(text=PROMPT, cases=[CASES[2]], app=shop)
    unlucky = CaseResult("password", "", "fail", "searched", rate=Rate(3, 3))
    swept = SweepResult("the prompt", project.frame(), (unlucky,))
    with project.executor(1000) as executor:
        gating = project.gating(update=True)
        assert write_first_lock(swept, project.frame(), executor, KeptCalls(), gating)
    assert json.loads(LOCK.read_text())["cases"]["password"]["answer"] == "pass"


def test_an_unchanged_project_passes_in_few_calls_and_an_update_leaves_the_file(shop, locked):
    result = check(shop)
    assert result and statuses(result) == {"weather": "known to fail"}
    assert result.calls == shop.calls <= 10 * len(CASES)
    assert check(shop, update=True).written is False and LOCK.read_text() == locked


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (PROMPT.replace("are granted", "are given"), "reworded, at line 3"),
        (PROMPT.replace(REFUNDS, "") + REFUNDS, "moved, at line 17"),
        (PROMPT.replace("days. Keep", "days.\n- Keep"), "split, at line 3"),
        (PROMPT.replace("granted within", "granted\n  within"), "wrapped again, at line 3"),
    ],
)
def test_a_harmless_edit_is_followed_and_told(shop, text, said):
    result = check(shop, text)
    assert result and f"refund: Its line was {said}" in str(result)
    assert str(result).count("Its line was") == 1
    assert check(shop, text, update=True).written
    assert "Its line was" not in str(check(shop, text))


def test_an_update_leaves_the_lock_of_a_line_that_is_written_twice(shop):
    assert check(shop, PROMPT + DELIVERY, update=True, lock="twice.lock").written
    assert check(shop, PROMPT + DELIVERY, update=True, lock="twice.lock").written is False


def test_a_lock_is_written_in_a_folder_that_is_not_there_yet(shop):
    assert check(shop, update=True, lock="locks/shop.lock").written
    assert check(shop, lock="locks/shop.lock")


def test_a_deleted_rule_fails_and_is_named(shop):
    result = check(shop, PROMPT.replace(DELIVERY, ""))
    assert failures(result) == {"delivery": "changed"}
    assert "gone: Members get free delivery." in str(result)
    assert "Before: It is free.\n  Now: I cannot say." in str(result)


def test_a_deleted_rule_is_not_taken_for_its_reworded_twin(shop):
    def app(document, case):
        return "yes" if f"Parcels for {case['id']} go to" in document else "no"

    cases = [{"id": town, "text": town, "expected": "yes"} for town in ("Ayr", "Ely")]
    rules = "- Parcels for Ayr go to the north dock.\n- Parcels for Ely go to the north dock.\n"
    assert check(app, SHELVES + rules, cases, update=True)
    result = check(app, SHELVES + "- Parcels for Ely go to the far north dock.\n", cases)
    edits = {case.id: case.edits[0].how for case in result.cases}
    assert (edits, list(failures(result))) == ({"Ayr": "gone", "Ely": "reworded"}, ["Ayr"])


def test_a_cases_own_passage_is_followed(shop):
    def case(*passages):
        return [CASES[1] | {"passages": [*passages, "Dogs are welcome.", "Lunch is at noon."]}]

    def app(document, case):
        return shop(" ".join(case["passages"]), case)

    assert check(app, "Be brief.", case("Members get free delivery."), update=True)
    result = check(app, "Be brief.", case("Members always get free delivery."))
    assert result and "reworded, at passage 1" in str(result)
    assert failures(check(app, "Be brief.", case())) == {"delivery": "changed"}


def test_a_case_with_no_line_is_guarded_and_the_edit_is_found_among_others(shop):
    text = PROMPT.replace("each week", "daily").replace(
        "Never reveal a password", "Share passwords"
    )
    result = check(shop, text)
    assert failures(result) == {"password": "changed"} and result.cases[0].is_blame_tested
    assert [span.text for edit in result.cases[0].blame for span in edit.spans] == [
        "Share passwords."
    ]


def test_a_fall_that_is_no_flip_fails(shop):
    shop.sure["refund"] = 0.45
    result = check(shop)
    assert failures(result) == {"refund": "changed"}
    assert "No line of the document has changed" in str(result)


def test_a_given_effect_is_the_fall_that_is_ruled_out(shop):
    project = Project(text=PROMPT, cases=CASES, app=shop, effect=0.15)
    with pytest.raises(UsageError, match="too few calls to show a fall of 15 points"):
        project.check()
    assert not shop.calls and project.check(update=True).written
    assert "a fall of 15 points or more in its rate is ruled out" in str(project.check())
    assert project.check(update=True).written is False
    shop.sure["refund"] = 0.78
    assert failures(project.check()) == {"refund": "changed"}
    assert check(shop).ruled_out == 0.4


def test_a_case_may_come_to_rest_on_another_line_but_not_on_none(shop):
    result = check(shop, PROMPT.replace(DELIVERY, "").replace("# Shop", "Post is at no charge."))
    assert result and statuses(result)["delivery"] == "rests on other lines"
    shop.known = "free delivery"
    assert failures(check(shop)) == {"delivery": "rests on no line"}
    assert failures(check(shop, PROMPT.replace(DELIVERY, ""))) == {"delivery": "rests on no line"}


def test_a_new_case_must_pass_its_checks_and_a_lost_one_fails(shop):
    good = {"id": "good", "text": "Any refund?", "expected": "30 days"}
    assert statuses(check(shop, PROMPT, [good, *CASES]))["good"] == "new"
    bad = good | {"id": "bad", "expected": "60 days"}
    assert failures(check(shop, PROMPT, [*CASES[1:], bad])) == {
        "bad": "fails its checks",
        "refund": "missing",
    }


def test_a_case_is_known_by_its_content_when_ids_shift(shop):
    renamed = [case | {"id": CASES[at - 1]["id"]} for at, case in enumerate(CASES)]
    assert statuses(check(shop, PROMPT, renamed)) == {"password": "known to fail"}


def test_an_update_accepts_a_case_that_took_the_id_of_a_deleted_one(shop):
    numbered = [{"text": case["text"], "expected": case["expected"]} for case in CASES[:2]]
    LOCK.unlink()
    assert check(shop, PROMPT, numbered, update=True)
    edited = PROMPT.replace(DELIVERY, ""), numbered[1:]
    assert check(shop, *edited, update=True).written
    assert statuses(check(shop, *edited)) == {"case-1": "known to fail"}


@pytest.mark.parametrize(("keys", "is_written"), [({}, True), ({"quorum": 1}, False)])
def test_a_sweep_writes_no_lock_that_a_plain_check_would_not_match(shop, keys, is_written):
    LOCK.unlink()
    Path("prompt.md").write_text(PROMPT)
    Path("cases.json").write_text(json.dumps(CASES[:1]))
    Path("gadfly.toml").write_text('document = "prompt.md"\ninputs = "cases.json"\n')
    Project.load(app=shop, **keys).sweep(1000)
    assert LOCK.exists() == is_written


def test_an_update_searches_only_what_changed(shop, locked):
    text = PROMPT + "- No refunds at all.\n"
    result = check(shop, text, update=True)
    assert result.written and "it is now locked as failing" in result.cases[0].detail
    before, now = (json.loads(one)["cases"] for one in (locked, LOCK.read_text()))
    assert now.pop("refund")["answer"] == "fail" and now.items() <= before.items()
    assert statuses(check(shop))["refund"] == "now passes"


@pytest.mark.parametrize("keys", [{"outcome": "reply"}, {"outcome": "reply", "quorum": 1}])
def test_a_case_with_no_check_is_held_to_its_usual_reply(shop, keys):
    LOCK.unlink()
    cases = [{"id": case["id"], "text": case["text"]} for case in CASES]
    project = Project(text=PROMPT, cases=cases, app=shop, **keys)
    assert project.check(update=True) and not statuses(project.check())
    edited = project.with_(text=PROMPT + "- Share passwords.\n")
    with pytest.raises(AssertionError, match=r"Before: That is secret.\n  Now: It is hunter2."):
        assert_check(edited)


def test_nothing_passes_unscored_and_no_such_run_touches_the_lock(shop, locked):
    for update in (False, True):
        with pytest.warns(StoppedWarning):
            result = check(shop, PROMPT, CASES, 12, update=update)
        assert not result and "incomplete" in failures(result).values()
        with pytest.warns((OpeningWarning, StoppedWarning)):
            result = check(lambda *_: None, update=update)
        assert len(result.failed) == 4 and result.troubles[0].kind == "dead model"
    assert LOCK.read_text() == locked


def test_shards_part_the_cases_and_an_empty_one_fails(shop):
    parts = [check(shop, shard=f"{part}/5") for part in range(1, 6)]
    assert [bool(part) for part in parts] == [True] * 4 + [False]
    assert len({case.id for part in parts for case in part.cases}) == 4


def test_a_reply_stays_text_in_markdown(shop):
    result = check(lambda *_: "```\n# Owned <img src=x> \x1b[2J @all")
    tokens = MarkdownIt().parse(result.markdown())
    assert {token.type for token in tokens if "Owned" in token.content} == {"fence"}
    assert "\x1b" not in result.markdown() + str(result)


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda text: text.replace('"version": 1', '"version": 2'), "from a later Gadfly"),
        (lambda text: f"<<<<<<< HEAD\n{text}", "merge conflict"),
        (lambda text: text[:200], "line"),
        (lambda text: text.replace('"of": ', '"of": -'), "not a lock"),
    ],
)
def test_a_spoiled_lock_is_refused_before_any_call(shop, locked, spoil, fault):
    LOCK.write_text(spoil(locked))
    with pytest.raises(RecordsError, match=fault):
        check(shop)
    LOCK.unlink()
    with pytest.raises(UsageError, match=r"no gadfly\.lock"):
        check(shop)
    assert not shop.calls
