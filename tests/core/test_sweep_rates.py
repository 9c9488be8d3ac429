"""Sweeps of an app whose replies vary: what is found, what is said, and how often it is wrong."""

import warnings
from itertools import count
from random import Random
from types import SimpleNamespace

import pytest

from gadfly_core import Budget, Project
from gadfly_core.search.asking import Answers
from gadfly_core.search.comparing import compare
from gadfly_core.search.kept import Kept, KeptCalls
from gadfly_core.search.sweeping import Sweep
from gadfly_core.verdict.rates import Rates
from gadfly_core.verdict.standing import RATES

RULES = [f"- Clause n{at} applies." for at in range(1, 25)]
DOCUMENT = "\n".join(RULES) + "\n"


class App:
    """Each case is named for a function that gives its chance to pass, from the lines it has."""

    def __init__(self, seed=0, **chances):
        self.chances, self.random, self.calls = chances, Random(seed), []

    def __call__(self, document, case):
        self.calls.append((document, case))
        text = " ".join([document, *case.get("passages", ())])
        kept = {at for at in range(1, 100) if f" n{at} " in text}
        return "Granted." if self.random.random() < self.chances[case["id"]](kept) else "Refused."

    def project(self, extra=None, check="Granted", **keys):
        cases = [
            {"id": name, "text": "May I?", "expected": check} | (extra or {}).get(name, {})
            for name in self.chances
        ]
        return Project(**{"text": DOCUMENT, "cases": cases, "app": self} | keys)

    def sweep(self, extra=None, **keys):
        return self.project(extra, **keys).sweep(20_000)


def rests(line, high=1.0, low=0.0):
    return lambda kept: high if line in kept else low


def lines_of(case):
    return [find.lines for find in case.confirmed]


def said(result, at=0):
    return " ".join(one.text for one in result.teller.case(result.cases[at]))


@pytest.mark.parametrize(("high", "low"), [(0.98, 0.45), (0.8, 0.05), (1, 0.69)])
def test_a_line_that_only_moves_a_rate_is_found_and_no_other_is(high, low):
    cases = {f"c{at}": rests(at, high, low) for at in range(1, 21, 2)}
    found = {int(case.id[1:]): lines_of(case) for case in App(**cases).sweep().cases}
    assert sum(own == [[at]] for at, own in found.items()) >= 9
    assert all(own in ([], [[at]]) for at, own in found.items())


def test_lines_are_found_in_a_model_that_does_worse_the_more_is_cut():
    def fading(line, low):
        return lambda kept: 0.5 + len(kept) / 50 if line in kept else low

    cases = {f"c{at}": fading(at, 0.45 if at % 3 else 0.03) for at in range(1, 25, 2)}
    result = App(**cases).sweep()
    assert sum(lines_of(case) == [[int(case.id[1:])]] for case in result.cases) >= 11
    assert result.search_calls / len(cases) < 130


@pytest.mark.parametrize("chance", [0, 1])
def test_a_stray_first_answer_is_soon_seen_for_what_it_is(chance):
    strays = iter([1 - chance] * (1 + chance))
    result = App(one=lambda kept: next(strays, chance)).sweep()
    assert result.cases[0].outcome == ("needs no help" if chance else "fails")
    assert result.search_calls < 70 and not result.confirm_calls


def test_a_case_whose_find_is_refuted_is_searched_again():
    luck = count()

    def misleading(kept):
        return bool(kept & ({3, 9} if next(luck) < 14 else {3, 17}))

    result = App(one=misleading).sweep(quorum=1)
    assert [one.findings[0].category for one in result.reports] == ["cooled", "carried"]
    assert [find.lines for find in result.cases[0].finds] == [[3, 17]]


def compared(chance, random):
    """What the last check makes of a cut that takes a case from 100% to this chance."""
    step, answers = compare(Answers(), "pass", 1, Rates(**RATES)), None
    try:
        while True:
            answers = [
                [passed(not cut or random.random() < chance) for _ in range(calls)]
                for cut, calls, *_ in step.send(answers)
            ]
    except StopIteration as end:
        return end.value.outcome


def passed(it_did):
    return SimpleNamespace(observation="pass" if it_did else "fail")


@pytest.mark.parametrize(
    ("chance", "least", "most"), [(0.6, 0, 0.02), (0.7, 0, 0.05), (0.98, 0.95, 1)]
)
def test_no_change_is_said_as_seldom_as_promised(chance, least, most):
    random = Random(0)
    assert least <= [compared(chance, random) for _ in range(1000)].count("held") / 1000 <= most


@pytest.mark.parametrize("quorum", [None, 1])
def test_a_case_that_any_cut_may_upset_is_fragile_and_gets_no_line(quorum):
    def jumpy(name):
        return lambda kept: len(kept) == 24 or Random(f"{name} {sorted(kept)}").random() > 0.4

    result = App(**{f"c{at}": jumpy(at) for at in range(12)}).sweep(quorum=quorum)
    fragile = [case for case in result.cases if case.status == "fragile"]
    assert len(fragile) >= 11 and not any(case.finds for case in fragile)
    assert {case.id for case in fragile} <= set(result.closing.not_known)
    assert result.troubles[0].kind == "fragile"


def test_a_case_whose_rate_wanders_from_cut_to_cut_is_given_up_soon():
    def wandering(name):
        return lambda kept: (
            0.2 if len(kept) == 24 else Random(f"{name} {sorted(kept)}").random() ** 2
        )

    result = App(**{f"c{at}": wandering(at) for at in range(20)}).sweep()
    assert result.search_calls / 20 < 150 and result.confirm_calls / 20 < 80
    assert sum(bool(case.confirmed) for case in result.cases) <= 5


def test_a_case_that_needs_a_third_of_the_lines_is_not_fragile():
    (case,) = App(many=lambda kept: kept >= set(range(3, 25, 3))).sweep().cases
    assert lines_of(case) == [[at] for at in range(3, 25, 3)]


def test_each_line_gets_its_status_and_each_case_its_outcome():
    app = App(
        plain=rests(2),
        pair=lambda kept: bool(kept & {2, 4}),
        hurt=rests(6, 0, 1),
        known=lambda kept: 1,
        deaf=lambda kept: 0,
    )
    text = DOCUMENT + "{{ text }}\n"
    result = app.sweep({"known": {"about": "n8"}, "deaf": {"about": "n10"}}, text=text)
    statuses = {one["line"]: one["status"] for one in result.as_dict()["lines"]}
    assert {line: one for line, one in statuses.items() if one != "untested"} == {
        2: "needed",
        4: "backed up",
        6: "harmful",
        8: "not needed",
        10: "ignored",
        25: "fixed",
    }
    assert result.headline == "5 of 24 lines (21%) tested by 5 cases"
    assert all("{{ text }}" in document for document, _ in app.calls)
    outcomes = ["rests on", "rests on", "fails because of", "needs no help", "fails"]
    assert [case.outcome for case in result.cases] == outcomes
    assert said(result, 2).startswith("Fails because of line 6. Without it, it failed 0 of ")
    known = result.cases[3]
    assert {one.text for one in known.replies_unaided + known.replies_claim} == {"Granted."}
    assert "10 of 10 times, which rules out a fall of 30 points" in said(result, 3)


def test_a_budget_may_be_auto_and_a_result_prints_as_a_summary():
    project = App(plain=rests(2)).project()
    assert str(project.sweep("auto")).splitlines() == [
        "the document: 1 of 24 lines (4%) tested by 1 case",
        "plain: Rests on line 2. Without it, it passed 0 of 5 times, against 5 of 5.",
    ]
    assert "23 of 24 lines cut" in str(project.trim("auto", untested=True))


def test_a_find_has_its_counts_its_replies_and_its_request():
    result = (app := App(plain=rests(2))).sweep()
    (find,) = result.cases[0].confirmed
    fresh = [one.observation for one in result.records if one.trial == "ablation"]
    assert find.as_dict()["without"] == {"usual": 0, "of": len(fresh)}
    assert {one.text for one in find.replies_before} == {"Granted."}
    assert {one.text for one in find.replies_after} == {"Refused."}
    request = result.prompt("plain", find.spans).request
    assert request.document == DOCUMENT.replace(f"{RULES[1]}\n", "")
    assert (request.document, request.case) in app.calls


def test_a_case_is_searched_over_its_own_passages_and_no_others():
    app = App(cited=rests(52), both=lambda kept: kept >= {3, 61}, memory=lambda kept: 1)
    own = {"cited": (51, 52), "both": (61, 62), "memory": (71,)}
    result = app.sweep(
        {name: {"passages": [f"See n{at} too." for at in own[name]]} for name in own}
    )
    finds = [[(find.lines, find.passages) for find in case.confirmed] for case in result.cases]
    assert finds == [[([], [2])], [([3], []), ([], [1])], []]
    assert said(result).startswith("Rests on passage 2.")
    assert "no help from the document or its passages" in said(result, 2)
    assert any(not (text.strip() or case["passages"]) for text, case in app.calls)


@pytest.mark.parametrize("hint", [{"about": "Clause n17"}, {"text": "Does n17 hold?"}])
def test_a_hint_is_tried_first_and_a_wrong_one_costs_little(hint):
    def calls(line, extra):
        result = App(one=rests(line)).sweep({"one": extra}, quorum=1)
        assert lines_of(result.cases[0]) == [[line]]
        return result.search_calls

    assert calls(17, hint) <= calls(17, {}) - 4
    assert calls(5, hint) <= calls(5, {}) + 3


def test_the_last_check_counts_a_case_with_no_usual_answer():
    result = App(plain=rests(2), torn=lambda kept: 0.5).sweep()
    assert (result.closing.held, result.closing.not_known) == (("plain",), ("torn",))
    assert not result.closing.all_held and result.closing.ruled_out == 0.3


def test_a_case_whose_replies_never_agree_is_unstable_and_not_failing():
    random = Random(0)
    project = Project(
        text=DOCUMENT, cases=["Hi"], app=lambda *_: f"{random.random()}", outcome="reply"
    )
    result = project.sweep(1000)
    assert (result.cases[0].outcome, result.search_calls < 20) == ("unstable", True)


def resumed(project, searched, confirmed, calls=20_000, **options):
    kept = Kept(KeptCalls(searched, searched.extend), KeptCalls(confirmed, confirmed.extend))
    with project.executor(Budget(calls)) as executor, warnings.catch_warnings(action="ignore"):
        return Sweep(project.frame(), executor, kept, **options).run()


def test_a_sweep_in_many_small_budgets_uses_each_call_once():
    app, files = App(a=rests(2, 0.98, 0.45), b=rests(9, 0.8), c=rests(20), d=rests(2)), ([], [])
    for _ in range(20):
        if not (result := resumed(app.project(), *files, calls=70)).partial:
            break
    assert list(map(lines_of, result.cases)) == [[[2]], [[9]], [[20]], [[2]]]
    assert result.search_calls + result.confirm_calls == len(app.calls)
    sizes = len(app.calls), *map(len, files)
    assert resumed(app.project(), *files, calls=0).as_dict() == result.as_dict()
    assert (len(app.calls), *map(len, files)) == sizes


def test_calls_that_confirmation_did_not_need_go_back_to_the_search():
    app = App(**{f"c{at}": rests(at) for at in range(1, 21)})
    result = resumed(app.project(), [], [], calls=400)
    assert result.partial and 350 < len(app.calls) <= 400
    assert sum(bool(case.confirmed) for case in result.cases) >= 14


def test_a_changed_check_judges_the_kept_replies_again():
    app, files = App(a=rests(2), b=rests(9)), ([], [])
    wrong = resumed(app.project(check="Refused", quorum=1), *files)
    calls = len(app.calls)
    mended = resumed(app.project(quorum=1), *files)
    assert [case.outcome for case in wrong.cases] == ["fails because of"] * 2
    assert [case.outcome for case in mended.cases] == ["rests on"] * 2
    assert len(app.calls) == calls


def test_only_some_cases_can_be_searched():
    app = App(a=rests(2), b=rests(9))
    result = resumed(app.project(), [], [], only=[1])
    assert (list(map(lines_of, result.cases)), result.closing) == ([[[9]]], None)
    assert {case["id"] for _, case in app.calls} == {"b"}


def test_an_outage_that_spoils_two_tests_of_a_find_does_not_lose_it():
    def sweep(failing=()):
        calls = count()

        def app(document, case):
            if next(calls) in failing:
                raise ConnectionError
            return "yes" if "Refund" in document else "no"

        cases = [{"text": "May I?", "expected": "yes"}]
        text = "- Open at nine.\n- Refund all.\n- Post is free.\n- Be kind.\n"
        with warnings.catch_warnings(action="ignore"):
            return Project(text=text, cases=cases, app=app, quorum=1).sweep(200)

    # Four failed calls, at each place in turn: some end one frame and begin the next.
    first = sweep().search_calls
    cases = [sweep(range(start, start + 4)).cases[0] for start in range(first, first + 6)]
    assert all(lines_of(case) == [[2]] for case in cases)
    assert "refund-all.3" in [case.confirmed[0].frame for case in cases]


def test_the_line_of_a_case_that_passes_half_the_time_is_kept_and_guarded(tmp_path):
    app = App(**{f"c{at}": rests(at, 0.46) for at in range(1, 13)})
    result = app.project().sweep(20_000, lock=(lock := tmp_path / "gadfly.lock"))
    statuses = [line.status for line in result.lines[:12]]
    assert "undecided" in statuses and statuses.count("untested") <= 8
    assert app.project().check(lock=lock).passed
    gutted = app.project(text="\n".join(RULES[12:])).check(lock=lock)
    assert len(gutted.failed) >= 7
