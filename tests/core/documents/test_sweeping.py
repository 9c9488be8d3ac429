"""The library's sweep, on readers whose dependence is known."""

import itertools
import warnings
from collections import Counter
from random import Random

import psutil
import pytest

from gadfly_core import Budget, Observation, OpeningWarning, StoppedWarning, judge, plan, sweep

LINES = [f"Clause n{at} applies." for at in range(1, 41)]


class Reader:
    """`decide` gets a test of whether a line is there, and the case. A truth is a yes or a no."""

    def __init__(self, decide):
        self.decide, self.calls = decide, []

    def __call__(self, body, case):
        self.calls.append((body, case))
        answer = self.decide(lambda line: f"Clause n{line} " in body, case)
        return ("no", "yes")[answer] if isinstance(answer, bool) else answer

    def sweep(self, cases=("7",), budget=5000, quorum=1, **options):
        labels = ["yes", "no", "unclear"]
        return sweep(LINES, cases, self, budget, labels=labels, quorum=quorum, **options)


def own_line(has, case):
    return has(case.split()[0])


def rests_on(result):
    return [[find.lines for find in case.confirmed] for case in result.cases]


# Over two planted lines: the answer given which of them are there, and the finds that are right.
SHAPES = {
    "one line": (lambda one, _: one, [[0]]),
    "two, each needed": (lambda one, other: one and other, [[0], [1]]),
    "two, either enough": (lambda one, other: one or other, [[0, 1]]),
    "an exception": (lambda rule, exception: rule and not exception, [[1]]),
    "nothing": (lambda *_: True, []),
}


def planted(shape, noise, seed):
    """A sweep of 200 lines, and the finds that are right."""
    (grants, finds), random = SHAPES[shape], Random(f"{shape} {noise} {seed}")
    lines = [f"Clause {at} is about {'x' * random.randint(1, 40)}." for at in range(1, 201)]
    pair = random.sample(range(200), 2)

    def read(body, case):
        granted = grants(*(lines[at] in body for at in pair)) != (random.random() < noise)
        return "grant" if granted else "deny"

    quorum = None if noise else 1
    result = sweep(lines, ["A case."], read, 100_000, labels=["grant", "deny"], quorum=quorum)
    return result, sorted(sorted(pair[which] + 1 for which in find) for find in finds)


def is_exact(result, truth):
    return result.cases[0].stable and sorted(rests_on(result)[0]) == truth


@pytest.mark.parametrize("shape", SHAPES)
def test_a_steady_readers_planted_lines_are_found_in_a_few_calls(shape):
    sweeps = [planted(shape, 0, seed) for seed in range(12)]
    assert all(is_exact(one, truth) and len(one.reports) == len(truth) for one, truth in sweeps)
    calls = sum(result.search_calls for result, _ in sweeps)
    assert calls / 12 <= (16 if shape in ("one line", "nothing") else 31)  # six seek a fragile case


def test_a_noisy_readers_planted_lines_are_nearly_always_found():
    exact = calls = 0
    for shape in SHAPES:
        sweeps = [planted(shape, 0.05, seed) for seed in range(16)]
        exact += sum(itertools.starmap(is_exact, sweeps))
        assert not any(set().union(*rests_on(one)[0]).difference(*truth) for one, truth in sweeps)
        calls += sum(result.search_calls for result, _ in sweeps)
    assert exact >= 0.93 * 80 and calls / 80 <= 65


@pytest.mark.parametrize("quorum", [1, 7])
@pytest.mark.parametrize(
    ("decide", "finds"),
    [
        (lambda has, _: all(map(has, (1, 20, 21, 40))), [[1], [20], [21], [40]]),
        (lambda has, _: any(map(has, (4, 20, 33))), [[4, 20, 33]]),
        (lambda has, _: has(4) or (has(20) and has(33)), [[4, 20], [4, 33]]),
        (lambda has, _: has(30) and not has(9), [[9]]),
    ],
    ids=["each needed", "any of three", "one or a pair", "exception"],
)
def test_each_shape_is_found_and_every_call_is_counted(decide, finds, quorum):
    reader = Reader(decide)
    result = reader.sweep(quorum=quorum)
    assert rests_on(result) == [finds]
    assert result.search_calls + result.confirm_calls == len(reader.calls)
    assert result.confirm_calls == len(result.records)


def test_a_find_is_one_frame_with_just_its_cases_and_records_of_its_own():
    result = Reader(own_line).sweep(["7", "12", "7 again", "99"])
    assert result.resting == {
        "clause-n7-applies": ["case-1", "case-3"],
        "clause-n12-applies": ["case-2"],
    }
    assert [one.frame.input_ids for one in result.reports] == [("case-1", "case-3"), ("case-2",)]
    for frame in (one.frame for one in result.reports):
        own = [record for record in result.records if record.frame == frame.hash]
        assert {finding.category for finding in judge(frame, own)} == {"carried"}
    assert (len(result.closing.unused), len(result.closing.held)) == (38, 4)


def test_lines_found_for_one_case_are_the_first_guess_for_the_next():
    reader = Reader(own_line)
    reader.sweep(["7", "7 again"])
    calls = Counter(case for _, case in reader.calls)
    assert calls["7 again"] <= calls["7"] - 5


def test_another_line_that_the_case_rests_on_is_never_a_sham():
    # Lines 1 to 9 are of one length, so the shams would be drawn among them.
    result = Reader(lambda has, _: all(map(has, range(1, 9)))).sweep()
    assert rests_on(result) == [[[line] for line in range(1, 9)]]


@pytest.mark.parametrize("lines", [(4, 20), (4, 20, 33)])
def test_a_line_that_rides_along_in_the_search_is_not_confirmed(lines):
    class Misleading:
        name, is_searching = "misleading", True

        def check(self, frame):
            pass

        def observe(self, frame, prompt, max_output_tokens):
            self.is_searching &= frame.name == "the sweep"
            enough = lines if self.is_searching else lines[:-1]
            return Observation("yes" if any(f"Clause n{at} " in prompt for at in enough) else "no")

    result = sweep(LINES, ["A case."], Misleading(), 500, labels=["yes", "no"], quorum=1)
    (find,) = result.cases[0].finds
    if len(lines) == 2:  # the frame shows which one is needed, and that is tested instead
        assert (find.lines, find.confirmed) == ([4], True)
    else:
        assert (find.lines, find.confirmed) == (list(lines), False)
        assert f"line {lines[-1]} alone did not restore" in find.note


def with_exception(has, case):
    return "unclear" if not has(2) else has(30) and not (case == "sale" and has(9))


def test_an_exception_beside_a_needed_line_is_found_if_another_case_has_its_rule():
    result = Reader(with_exception).sweep(["sale", "plain"])
    assert rests_on(result) == [[[2], [9]], [[2], [30]]]
    assert result.closing.all_held


def test_exhaustive_cuts_every_line_alone():
    reader = Reader(with_exception)
    assert rests_on(reader.sweep(["sale"], exhaustive=True)) == [[[2], [9]]]
    bodies = {body for body, _ in reader.calls}
    assert all("\n".join(LINES[:at] + LINES[at + 1 :]) in bodies for at in range(40))


def test_an_answer_that_needs_most_of_the_text_is_diffuse_and_fails_the_last_check():
    result = Reader(lambda has, _: sum(map(has, range(41))) > 15).sweep()
    assert (result.cases[0].status, result.cases[0].finds) == ("diffuse", ())
    assert result.closing.changed == {"case-1": "no"}


def test_a_baseline_that_will_not_settle_is_unstable_and_the_rest_go_on():
    random = Random(1)
    reader = Reader(lambda has, case: random.random() < 0.5 if "coin" in case else has(7))
    result = reader.sweep([*(f"coin {at}" for at in range(10)), "7"], quorum=7)
    assert [(case.status, case.baseline) for case in result.cases[:10]] == [("unstable", None)] * 10
    assert rests_on(result) == [[]] * 10 + [[[7]]]


def test_an_opening_is_never_no_change():
    with pytest.warns(OpeningWarning):
        result = Reader(lambda has, _: has(7) or None).sweep()
    assert (result.cases[0].status, result.cases[0].finds) == ("unanswered", ())
    assert not result.closing.all_held


def test_an_opening_now_and_then_is_asked_again():
    turns = itertools.count()
    with pytest.warns(OpeningWarning):
        result = Reader(lambda has, _: has(7) if next(turns) % 5 else None).sweep(quorum=7)
    assert rests_on(result) == [[[7]]]


@pytest.mark.parametrize("length", [1, 2, 3, 4, 5, 9])
def test_the_search_outlasts_a_spell_of_openings_at_any_point(length):
    for start in range(13):
        reader = Reader(None)
        spell = range(start + 1, start + 1 + length)
        reader.decide = lambda has, _, calls=reader.calls, spell=spell: (
            None if len(calls) in spell else has(7)
        )
        with pytest.warns(OpeningWarning):
            result = reader.sweep()
        # A find is tested twice at most, so only a spell that spans both tests can lose it.
        assert rests_on(result) == [[[7]]] or sum(bool(one.openings) for one in result.reports) == 2
        assert (result.cases[0].status, len(result.cases[0].finds)) == ("searched", 1)


def test_any_budget_is_kept_and_buys_only_true_finds():
    cases, found = ["7", "12", "7 again", "31", "5"], []
    for budget in range(0, 110, 3):
        reader = Reader(own_line)
        with warnings.catch_warnings(record=True, action="always") as warned:
            result = reader.sweep(cases, budget)
        assert len(reader.calls) <= budget
        assert [one.category for one in warned] == [StoppedWarning] * result.partial
        for case, finds in zip(cases, rests_on(result), strict=True):
            assert finds == [[int(case.split()[0])]] or (result.partial and not finds)
        found.append(sum(map(len, rests_on(result))))
        assert found[-1] >= budget // 22
    assert (found[0], found[-1], result.partial) == (0, 5, False)


def test_a_budget_of_tokens_also_leaves_room_to_confirm():
    reader = Reader(
        lambda has, case: Observation(("no", "yes")[has(case)], usage={"output_tokens": 2})
    )
    with pytest.warns(StoppedWarning, match="60 output tokens"):
        result = reader.sweep(["7", "12", "31"], Budget(1000, 60, 2))
    assert rests_on(result)[0] == [[7]]
    assert len(reader.calls) <= 30


def test_a_rule_in_a_passage_or_a_case_splits_nothing_and_no_process_starts():
    passages, case = ["A.\n\n---\n\nB.", "---", "C.", "D."], "Why?\n\n---\n\nB."
    before = psutil.Process().children()

    def reader(body, given):
        assert (given, psutil.Process().children()) == (case, before)
        return "yes" if passages[0] in body else "no"

    result = sweep(passages, [case], reader, 500, labels=["yes", "no"])
    assert rests_on(result) == [[[1]]]
    assert plan(result.reports[0].frame)[0].text == "\n".join(passages)


def test_the_functions_first_traceback_is_shown_and_the_budget_is_not_spent(capsys):
    reader = Reader(lambda has, case: {}["rubric"])
    with pytest.warns(OpeningWarning, match="KeyError"), pytest.warns(StoppedWarning):
        result = reader.sweep([f"case {at}" for at in range(100)])
    shown = capsys.readouterr().err
    assert (shown.count("Traceback"), '{}["rubric"]' in shown) == (1, True)
    assert result.partial and len(reader.calls) < 100
