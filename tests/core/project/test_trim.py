"""`Project.trim`: what it cuts, what it puts back, and what it says."""

import warnings
from random import Random

import pytest

from gadfly_core import Project, StoppedWarning, UsageError

ENOUGH = 100_000
RULES = [f"- Rule {name} holds." for name in "abcdefghijkl"]
PROMPT = "\n".join(RULES) + "\n"


def project(passes, about="", text=PROMPT, **keys):
    """`passes` has, by case, a function of the kept rules. A case may be `about` its namesake."""

    def app(document, case):
        kept = {line.split()[2] for line in document.splitlines() if "Rule" in line}
        return "yes" if passes[case["id"]](kept) else "no"

    cases = [
        {"id": name, "text": name, "expected": "yes"}
        | ({"about": f"Rule {name} holds"} if name in about else {})
        for name in passes
    ]
    return Project(**{"text": text, "cases": cases, "app": app, "quorum": 1} | keys)


def left(result):
    return "".join(line.split()[2] for line in result.text.splitlines())


def always(kept):
    return True


def test_only_lines_that_are_not_needed_go_unless_untested_ones_may():
    own = project({"a": lambda kept: "a" in kept, "b": always, "c": always}, about="bc")
    result = own.trim(ENOUGH)
    assert left(result) == "adefghijkl" and result.troubles == []
    assert [line for line in result.diff[2:] if line[0] in "+-"] == [f"-{r}" for r in RULES[1:3]]
    assert (result.tokens, result.ruled_out) == ((8, False), None)
    bold = own.trim(ENOUGH, untested=True, keep=["Rule c", 5], after=result)
    assert left(bold) == "ace" and [one.kind for one in bold.troubles] == ["untested"]
    assert [one.reason for one in bold.spared] == ["protected"] * 2


@pytest.mark.parametrize("seed", range(4))
def test_a_noisy_app_loses_no_needed_line_nor_one_of_a_pair_nor_an_exception(seed):
    random = Random(seed)
    a, b, c, d, e, general = random.sample("abcdefghijkl", 6)

    def chance(holds, without=0.03):
        return lambda kept: random.random() < (0.98 if holds(kept) else without)

    passes = {
        "plain": chance(lambda kept: a in kept),
        "halved": chance(lambda kept: b in kept, 0.45),
        "pair": chance(lambda kept: c in kept or d in kept),
        "exception": chance(lambda kept: e in kept or general not in kept),
        "torn": chance(lambda kept: False, 0.5),
    }
    result = project(passes, quorum=None).trim(ENOUGH, untested=True)
    assert set(left(result)) >= {a, b, c, d, e} and len(result.removed) >= 3
    assert result.ruled_out == 0.3 and set(result.comparisons) == set(passes)


def test_what_a_sweep_missed_is_put_back():
    passes = {"a": lambda kept: "a" in kept, "b": always, "pair": always}
    own = project(passes, about="b")
    swept = own.sweep(ENOUGH)
    passes["pair"] = lambda kept: bool(kept & {"b", "h"})
    result = own.trim(ENOUGH, untested=True, after=swept)
    assert left(result) == "abh"
    assert [(one.reason, one.cases) for one in result.spared] == [("put back", ("pair",))] * 2


def test_lines_come_back_until_a_case_that_rests_on_none_in_particular_holds():
    result = project({"many": lambda kept: len(kept) > 3}).trim(ENOUGH, untested=True)
    assert 3 < len(left(result)) < 12 and result.attempts > 1
    assert {one.outcome for one in result.comparisons.values()} == {"held"}


def test_the_very_text_that_is_given_was_asked_afresh():
    documents = []
    text = "Rule one.\n\nRule two.\n\nRule three.\n\nRule four.\n"

    def app(document, case):
        documents.append(document)
        return "yes" if "one" in document and "four" in document else "no"

    own = Project(text=text, cases=[{"text": "?", "expected": "yes"}], app=app)
    swept = own.sweep(ENOUGH)
    documents.clear()
    result = own.trim(ENOUGH, untested=True, after=swept)
    assert result.text == "Rule one.\n\nRule four.\n"
    assert documents.count(result.text) == result.comparisons["case-1"].after.of >= 9


def test_what_stands_over_a_line_that_stays_stays_too():
    text = (
        "# Top\n\n## Gone\n\n- Rule a holds.\n\n## Kept\n\nNever do these:\n\n"
        "- Rule b holds.\n- Rule c holds.\n  - Rule d holds.\n  - Rule e holds.\n"
    )
    result = project({"x": lambda kept: "e" in kept}, text=text).trim(ENOUGH, untested=True)
    assert (
        result.text == "# Top\n\n## Kept\n\nNever do these:\n\n- Rule c holds.\n  - Rule e holds.\n"
    )


def test_a_stopped_run_gives_no_text_and_goes_on_with_no_call_made_twice():
    def run(budget):
        calls, result = [], None
        own = project({"x": lambda kept: calls.append(1) or "c" in kept}, quorum=None)
        for _ in range(20):
            with warnings.catch_warnings(action="ignore", category=StoppedWarning):
                result = own.trim(budget, untested=True, after=result)
            assert (result.text is None) == result.partial
            if result.text:
                break
        return left(result), len(calls)

    assert run(40) == run(ENOUGH)


@pytest.mark.parametrize(
    ("passes", "said"),
    [
        ({"x": lambda kept: False}, "no case passes"),
        ({"x": always}, "reads the document"),
        ({"x": always, "y": None}, "y got only failed"),
    ],
)
def test_nothing_is_cut_that_no_case_can_guard(passes, said):
    with pytest.warns() as caught:
        result = project(passes).trim(ENOUGH, untested=True)
    assert result.text is None and said in result.stopped and said in str(caught[-1].message)


def test_labels_and_a_line_that_is_not_there_are_refused():
    with pytest.raises(UsageError, match="--labels"):
        Project(text=PROMPT, cases=["?"], labels="a,b").trim(ENOUGH)
    with pytest.raises(UsageError, match="--keep"):
        project({"x": always}).trim(ENOUGH, keep="Rule z")
