"""`Project.cover`: what a written case may prove, and what a writer's reply may hold."""

import json
import warnings
from random import Random

import pytest

from gadfly_core import Completion, Observation, Project, StoppedWarning, UsageError
from tests.support import desk
from tests.support.desk import PROMPT, STATUSES, Writer

ENOUGH = 100_000
KEYS, LUNCH = "For keys, say lobby.", "For lunch, say noon."


def project(writer=None, **keys):
    own = {"text": PROMPT, "app": desk.app, "writer": writer or Writer(), "quorum": 1}
    return Project(**own | keys)


def statuses(swept):
    return {line.span.text: line.status for line in swept.lines}


def check(kind, value=None, **more):
    return {"check": {"type": kind, "value": value, **more}}


BAD = {
    "cannot fail": check("icontains", "hello"),
    "fails": check("icontains", "no such word"),
    "backwards": check("not-icontains", "lobby"),
    "unusable": "Sorry, I cannot.",
    "no rule": '{"rule": false}',
}


@pytest.mark.parametrize("outcome", BAD)
def test_a_bad_proposal_proves_nothing_and_is_tried_again(outcome):
    result = project(writer := Writer(BAD[outcome])).cover(ENOUGH)
    assert statuses(result.sweep) == STATUSES
    assert [one.outcome for one in result.lines[1].attempts] == [outcome, "kept"]
    assert result.lines[1].attempts[0].meaning in writer.asked[KEYS][1].messages[1]["content"]
    assert [len(line.cases) for line in result.lines] == [0, 1, 1, 2, 1, 1]


def test_two_checks_that_cannot_pass_do_not_make_a_line_ignored_while_it_has_a_try_left():
    result = project(Writer(BAD["fails"], BAD["fails"])).cover(ENOUGH)
    assert statuses(result.sweep) == STATUSES


def test_one_failing_case_said_twice_does_not_make_a_line_ignored():
    result = project(Writer(every={"text": "Where is parking?"})).cover(ENOUGH)
    assert statuses(result.sweep)["For parking, say roof."] == "untested"


@pytest.mark.parametrize("reversed_line", [None, LUNCH, "Be silent! lunch, never say " * 3, "{{"])
def test_no_line_is_called_not_needed_unless_an_edit_of_it_makes_the_case_fail(reversed_line):
    result = project(Writer(every={"reversed": reversed_line})).cover(ENOUGH, tries=2)
    assert (statuses(result.sweep)[KEYS], statuses(result.sweep)[LUNCH]) == ("needed", "untested")


def test_the_file_gives_a_noisy_app_the_same_statuses_in_a_sweep_and_no_app_sees_its_notes(
    tmp_path,
):
    random, seen = Random(1), set()

    def noisy(document, case):
        seen.update(case)
        return "Hm." if random.random() < 0.02 else desk.app(document, case)

    result = project(app=noisy, quorum=None).cover(ENOUGH)
    (tmp_path / "written.yaml").write_text(result.text)
    later = project(app=noisy, quorum=None, inputs=tmp_path / "written.yaml")
    assert statuses(result.sweep) == statuses(later.sweep(ENOUGH)) == STATUSES
    assert (later.notes(), seen) == ([], {"id", "text"})
    assert later.cover(ENOUGH).cases == []


@pytest.mark.parametrize("note", [{}, {"reversed": "For lunch, do say noon."}])
def test_a_sweep_holds_a_written_case_to_its_reversed_line(note):
    case = {"text": "lunch?", "about": LUNCH, "expected": "noon"}
    other = {"text": "keys?", "expected": "lobby"}
    assert statuses(project(cases=[case, other]).sweep(ENOUGH))[LUNCH] == "not needed"
    written = project(cases=[case | {"model_written": {"by": "writer"} | note}, other])
    assert statuses(written.sweep(ENOUGH))[LUNCH] == "untested"


@pytest.mark.parametrize(
    "changes",
    [
        check("python", "os:getcwd"),
        check("regex", "(a+)+$"),
        check("not-regex", "(a+)+$"),
        check("llm-rubric", "There is no grader."),
        check("equals", "{{ 9 ** 9 }}"),
        check("icontains-any", ["file://secret.txt"]),
        check("equals", [[[["deep"]]]]),
        check("equals", float("nan")),
        check("icontains", ""),
        check(["icontains"], "lobby"),
        {"check": []},
        {"text": "file://secret.txt"},
        {"text": "keys\x1b[2J"},
        {"text": "keys\ud800"},
        {"text": "keys " * 1000},
        {"text": {"keys": 1}},
    ],
    ids=lambda changes: ascii(changes)[:50],
)
def test_what_is_not_plain_data_is_never_asked_or_kept(changes):
    asked = []
    own = project(Writer(every=changes), app=lambda *call: asked.append(call))
    result = own.cover(ENOUGH, tries=1)
    assert (asked, result.cases, result.outcomes) == ([], [], {"no rule": 1, "unusable": 5})
    assert [trouble.kind for trouble in result.troubles] == ["writer"]


def test_only_the_known_keys_of_a_proposal_are_kept():
    extra = {"id": "x", "assert": [{"type": "python", "value": "os:getcwd"}], "vars": {"a": "b"}}
    schema = {"check": [{"type": "icontains", "value": "lobby"}, check("not-is-json", {})["check"]]}
    (case, *_) = project(Writer(every=extra | schema)).cover(ENOUGH, tries=1).cases
    assert list(case) == ["id", "text", "about", "assert", "model_written"]
    assert case["assert"] == [{"type": "icontains", "value": "lobby"}, {"type": "not-is-json"}]


def test_a_template_s_cases_get_its_variables_in_the_form_of_the_user_s_own():
    text = PROMPT + "\nYou work for {{firm}}.\n\nQuestion: {{question}}\n"
    cases = [{"vars": {"firm": "Acme", "question": one}, "expected": "hello"} for one in "ab"]

    class Model(Writer):
        name = "model"

        def observe(self, frame, prompt, most):
            parts = prompt.request.messages[0]["content"].split("Question: ")
            return Observation(reply=Completion(desk.answer(*parts)))

    writer = Writer(every={"question": "keys?"})
    own = project(writer, text=text, cases=cases, app=None, battery=Model())
    (case,) = own.cover(ENOUGH, tries=1).cases
    assert (case["vars"], "text" in case) == ({"firm": "Acme", "question": "keys?"}, False)
    with pytest.raises(UsageError, match="a written case has no 'firm'"):
        project(text=text, app=None, battery=Model()).cover(ENOUGH)


def test_lines_that_the_user_s_cases_test_get_none_and_a_finished_sweep_is_not_paid_for_twice():
    texts = []

    def app(document, case):
        texts.append(case["text"])
        return desk.app(document, case)

    own = project(writer := Writer(), app=app, cases=["My keys?"], outcome="reply")
    swept = own.sweep(ENOUGH)
    texts.clear()
    result = own.cover(ENOUGH, after=swept)
    assert statuses(result.sweep) == STATUSES and result.tested_before == 1
    assert KEYS not in writer.asked and "My keys?" not in texts
    with pytest.raises(UsageError, match="another project"):
        own.with_(cases=["My post?"]).cover(ENOUGH, after=swept)


def test_small_budgets_in_turn_make_the_calls_of_one_large_one_and_no_more():
    def run(budget):
        calls, writer, result = [], Writer(BAD["cannot fail"]), None
        own = project(writer, app=lambda *call: calls.append(1) or desk.app(*call), quorum=None)
        for turn in range(1, 40):
            with warnings.catch_warnings(action="ignore", category=StoppedWarning):
                result = own.cover(budget, after=result)
            made = len(calls) + sum(map(len, writer.asked.values()))
            assert made <= turn * budget
            if not result.partial:
                break
        return turn > 1, result.partial, made, result.cases

    assert run(60) == (True, *run(ENOUGH)[1:])


def test_a_dead_writer_stops_the_run_and_is_asked_again_when_it_goes_on():
    writer = Writer()
    writer.observe = lambda *call: Observation(opening="no credit")
    with pytest.warns(match="no credit"):
        stopped = project(writer).cover(ENOUGH)
    assert stopped.partial and stopped.writer_calls == 4
    assert statuses(project().cover(ENOUGH, after=stopped).sweep) == STATUSES
    assert json.loads(json.dumps(stopped.as_dict()))["troubles"][0]["kind"] == "stopped"


@pytest.mark.parametrize(
    ("keys", "said"),
    [({"writer": None}, "no model to write"), ({"app": None, "labels": "a,b"}, "--labels")],
)
def test_it_needs_a_writer_and_an_app(keys, said):
    with pytest.raises(UsageError, match=said):
        Project(**{"text": PROMPT, "app": desk.app, "writer": Writer()} | keys).cover(ENOUGH)


def test_a_reversed_line_takes_the_place_of_its_own_and_nothing_else_changes():
    text = "Be kind. For lunch, say noon. Be brief.\n\n- For tea, say four.\n  - Smile.\n"
    tools = [{"name": "book", "description": "Books. For rooms, say five."}]
    sent = set()

    class Model(Writer):
        name = "model"

        def observe(self, frame, prompt, most):
            system, tool = prompt.request.messages[0]["content"], prompt.request.tools[0]
            sent.add(told := f"{system}|{tool.get('description')}")
            return Observation(reply=Completion("no" if "never" in told else "noon four five"))

    result = project(text=text, tools=tools, app=None, battery=Model()).cover(ENOUGH)
    whole = f"{text}|{tools[0]['description']}"
    turned = {whole.replace(f"say {one}", f"never say {one}") for one in ("noon", "four", "five")}
    assert {one for one in sent if "never" in one} == turned
    assert result.sweep.statuses == {"not needed": 3, "untested": 4}


@pytest.mark.parametrize(
    ("case", "keys", "text"),
    [
        ({"ask": "Hi", "answer": "hello"}, {"column": "ask", "expected": "answer"}, "keys?"),
        ({"messages": [{"role": "user", "content": one} for one in "ab"]}, {}, ["a", "b", "keys?"]),
    ],
)
def test_written_cases_load_beside_the_user_s_own_whatever_their_form(case, keys, text):
    def app(document, case):
        return desk.answer(document, str(case))

    own = project(Writer(every={"text": text}), app=app, cases=[case], outcome="reply", **keys)
    written = own.cover(ENOUGH, tries=1).cases
    assert statuses(own.with_(cases=[case, *written]).sweep(ENOUGH))[KEYS] == "needed"
