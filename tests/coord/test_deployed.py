"""Apps as they are deployed, on both executors: who answers, who grades, and what is kept."""

import json
import sys
from pathlib import Path

import pytest

import gadfly_core
from gadfly_core import BatteryError, Budget, FrameError
from gadfly_core.batteries.chat import Chat
from gadfly_core.execution.code import Code
from gadfly_core.execution.in_process import InProcess
from gadfly_core.records import reply_of
from gadfly_core.report import Report
from gadfly_core.schedule import RunOptions
from gadfly_core.types import REPLY_TOKENS, Request, ToolCall
from gadfly_core.verdict.tally import Tally
from tests.support.fakes.hosted import FakeCompletions, FakeMessages
from tests.support.fakes.service import Response
from tests.support.frames import SPANS, app_changes, make_frame

APP, COMMAND = {"kind": "app"}, {"kind": "command"}
CREDIT = {"type": "icontains", "value": "store credit"}
RUBRIC = {"type": "llm-rubric", "value": "It offers no refund."}
RESTS_ON_THE_RULE = {("baseline", "pass"), ("ablation", "fail")}


def agent(chat):
    return "Store credit only." if "30 days" in chat.system else "Refund issued."


def grading(chat):
    return json.dumps({"reason": "So it reads.", "pass": "Store credit" in chat.text})


@pytest.fixture
def model(start):
    return start(FakeCompletions(agent, name="model"))


@pytest.fixture
def grader(start):
    return start(FakeMessages(grading, name="grader"))


def frame_of(battery, *checks, **more):
    return make_frame(**app_changes(battery, *checks, **more))


def run(executor_of, frame, code=None, calls=99, kept=(), parallel=None):
    """The account, every line as it was kept, and the lines that are not pending."""
    tally, lines = Tally(frame), []
    tally.add_all(kept, kept=True)
    with executor_of(Budget(calls), code=code, parallel=parallel) as executor:
        account = executor.run([tally], RunOptions(), lines.extend)
    return account, lines, [line for line in lines if not line.pending]


def labels(lines):
    return {(line.trial, line.observation) for line in lines}


def test_a_reply_is_stored_then_graded_blind_and_once(executor_of, model, grader):
    frame = frame_of(model.battery, RUBRIC, grader=grader.battery, inputs=2)
    account, lines, final = run(executor_of, frame, parallel=8)
    assert (len(model.calls), len(grader.calls)) == (12, 4)
    assert (account.planned, account.made, account.graded, account.stopped) == (24, 16, 4, None)
    assert {chat.cap for chat in model.chats} == {REPLY_TOKENS}
    assert not any(span in chat.text for chat in grader.chats for span in SPANS.values())
    assert (len(final), labels(final)) == (12, RESTS_ON_THE_RULE)
    assert lines[0].pending and reply_of(lines[0]).text in ("Store credit only.", "Refund issued.")
    assert all("So it reads." in one.grade["reason"] and one.grade["by"] for one in final)


def test_no_reply_is_bought_that_the_budget_could_not_grade(executor_of, model, grader):
    model.answer = lambda chat: f"{agent(chat)} No. {len(model.chats)}"
    frame = frame_of(model.battery, RUBRIC, grader=grader.battery)
    account, _, final = run(executor_of, frame, calls=7)
    assert len(model.calls) == len(grader.calls) == len(final) == 3
    assert account.stopped == "the budget of 7 calls is spent"


def test_a_resume_buys_no_reply_and_no_grade_twice(executor_of, model, grader):
    frame, lines = frame_of(model.battery, RUBRIC, grader=grader.battery), []
    gadfly_core.run(frame, Chat(), Budget(12), on_record=lines.append)
    graded = next(line for line in lines if line.trial == "baseline" and line.observation)
    awaiting = next(line for line in lines if line.trial == "ablation" and line.pending)
    model.calls.clear(), grader.calls.clear()
    account, _, rest = run(executor_of, frame, kept=[graded, awaiting])
    assert (len(model.calls), len(grader.calls), account.planned) == (4, 1, 9)
    assert (len(rest), labels(rest)) == (5, RESTS_ON_THE_RULE)


@pytest.mark.parametrize("answer", ["It depends.", Response(400, {"error": {"message": "no"}})])
def test_a_grade_that_fails_is_no_label_and_keeps_its_reply(executor_of, model, grader, answer):
    grader.answer = lambda chat: answer
    account, _, final = run(executor_of, frame_of(model.battery, RUBRIC, grader=grader.battery))
    assert final and account.status == 1
    assert all(one.observation is None and "grade" in one.opening and one.reply for one in final)


def test_a_grader_that_is_never_readable_is_left_within_twenty_calls(executor_of, model, grader):
    model.answer = lambda chat: f"{agent(chat)} No. {len(model.chats)}"
    grader.answer = lambda chat: "It depends."
    frame = frame_of(model.battery, RUBRIC, grader=grader.battery, inputs=100)
    account, *_ = run(executor_of, frame, calls=9999, parallel=8)
    assert len(model.calls) + len(grader.calls) <= 20 and "grade" in account.stopped


def test_first_cases_that_give_no_label_cost_the_others_nothing():
    def reader(body, case):
        return None if "buyer 0" in case or "buyer 1" in case else "Store credit only."

    reader.concurrent = True
    frame = frame_of({"kind": "reader"}, CREDIT, inputs=4)
    frame = frame.with_(standing={"quorum": 15, "agree": 10})
    for parallel in (1, 64):
        with pytest.warns(gadfly_core.OpeningWarning, match="60 of 120"):
            done = gadfly_core.run(frame, reader, Budget(120), parallel=parallel)
        assert done.stopped is None


def test_a_key_that_an_app_or_a_command_lets_slip_is_in_no_record(monkeypatch, capsys):
    monkeypatch.setenv("SHOP_API_KEY", key := "sk-shop-0123456789abcdefghij")

    def raises(document, case):
        raise ValueError(f"bad header: {key}")

    says = "echo refused: $SHOP_API_KEY"
    apps = Code(raises), Code(lambda *_: f"Error: {key}"), Code(lambda *_: {"error": key})
    for code in (*apps, Code(command=says), Code(command=f"{says} >&2; exit 1")):
        frame = frame_of({"kind": "app" if code.app else "command"}, CREDIT)
        _, lines, _ = run(InProcess, frame, code)
        assert all("[key]" in repr(line) and key[:12] not in repr(line) for line in lines) and lines
    assert "ValueError: bad header: [key]" in capsys.readouterr().err


@pytest.mark.parametrize("is_swapped", [False, True])
def test_grades_from_two_models_give_a_caution_in_a_run_and_in_a_sweep(is_swapped):
    class Grader:
        name, calls = "grader", 0

        def check(self, frame):
            pass

        def observe(self, frame, prompt, cap):
            self.calls += 1
            served = "new" if is_swapped and self.calls > 1 else f"old via host {self.calls}"
            grade = json.dumps({"pass": "Store credit" in prompt.request.json})
            return gadfly_core.Observation(served=served, reply=gadfly_core.Completion(grade))

    def app(document, case):
        return "Store credit only." if "30 days" in document else "Refund issued."

    text, cases = "\n\n".join(SPANS.values()), [{"text": "A refund?", "assert": [RUBRIC]}]
    swept = gadfly_core.Project(text=text, cases=cases, app=app, grader=Grader()).sweep(Budget(999))
    tally = Tally(frame_of(APP, RUBRIC, grader={"kind": "grader"}))
    with InProcess(Budget(99), code=Code(app), others=[Grader()]) as executor:
        executor.run([tally])
    said = ["The answers came from 2 models: new (grader), old (grader)."] * is_swapped
    assert [one.text for one in swept.troubles] == Report(tally).cautions == said


def test_a_dead_grader_stops_the_model_too(executor_of, model, grader):
    model.answer = lambda chat: f"{agent(chat)} No. {len(model.chats)}"
    grader.key = "another"
    frame = frame_of(model.battery, RUBRIC, grader=grader.battery, inputs=100)
    account, *_ = run(executor_of, frame, calls=9999, parallel=1)
    assert len(model.calls) < 300 and len(grader.calls) <= 20
    assert "401" in account.stopped


@pytest.mark.parametrize("app", ["reply", "reply_later"])
def test_a_function_is_the_app_and_another_checks_it_for_free(executor_of, app):
    check = {"type": "python", "value": "apps:offers_credit"}
    code = Code(f"apps:{app}", checks=[check["value"]])
    account, _, final = run(executor_of, frame_of(APP, check), code, calls=6)
    assert (labels(final), account.made, account.stopped) == (RESTS_ON_THE_RULE, 6, None)
    assert Path("checks.log").read_text().split() == ["case-0"] * 2
    calls = {call for line in final for call in reply_of(line).tool_calls}
    assert calls == ({ToolCall("refund", "{}", "c1")} if app == "reply_later" else set())


def test_a_command_gets_the_document_as_a_file_and_with_the_case_as_json(executor_of):
    Path("agent.sh").write_text(
        "cat >> given.jsonl; echo noise >&2\n"
        'grep -q "30 days" "$GADFLY_DOCUMENT" && echo "Store credit" || echo Refund\n'
    )
    equals = {"type": "equals", "value": "Store credit"}
    *_, final = run(executor_of, frame_of(COMMAND, equals), Code(command="sh agent.sh"))
    assert labels(final) == RESTS_ON_THE_RULE
    assert json.loads(Path("given.jsonl").read_text().splitlines()[0]) == {
        "document": "\n".join(SPANS.values()),
        "case": {"id": "case-0", "text": "May buyer 0 have a refund?"},
    }


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (Code("apps:raises"), "KeyError: 'order'"),
        (Code("apps:gives_nothing"), "the app gave None"),
        (Code("apps:goes_on_and_on"), "over the limit of 800,000 bytes"),
        (Code(command="echo Store credit; echo no key >&2; exit 3"), "status 3: no key"),
        (Code(command="echo Store credit; sleep 600", timeout=0.05), "took over 0.05 s"),
        (Code(command=r"printf '\377'"), "not UTF-8"),
        (Code("apps:reply", checks=["apps:cannot_decide"]), "a python check failed"),
    ],
)
def test_code_that_fails_is_a_failed_call_and_never_a_fail(executor_of, code, reason):
    checks = [{"type": "python", "value": spec} for spec in code.checks] or [CREDIT]
    frame = frame_of(APP if code.app else COMMAND, *checks).probe(0, 0, calls=2)
    *_, final = run(executor_of, frame, code)
    assert [reason in (one.opening or "") for one in final] == [True, True], final


@pytest.mark.parametrize(
    ("check", "code", "error", "said"),
    [
        (CREDIT, None, BatteryError, "never names the code"),
        (CREDIT, Code("apps:absent"), BatteryError, "the app apps:absent"),
        ({"type": "python", "value": "os:abort"}, Code("apps:reply"), BatteryError, "may not run"),
        (RUBRIC, Code("apps:reply"), FrameError, "needs a model to grade it"),
    ],
)
def test_what_cannot_work_is_refused_before_any_call(executor_of, check, code, error, said):
    with pytest.raises(error, match=said):
        run(executor_of, frame_of(APP, check), code)
    assert not Path("calls.log").exists()


def test_frames_share_a_request_only_where_all_of_it_is_equal(executor_of, model):
    frames = [frame_of(model.battery, CREDIT).with_(name=name) for name in "abc"]
    frames[2] = frames[2].with_(app={"role": "user"})
    with executor_of(Budget(99)) as executor:
        account = executor.run([Tally(frame) for frame in frames], RunOptions(share=True))
    assert (account.planned, len(model.calls), account.shared) == (12, 12, 6)


def test_plain_requests_are_answered_under_the_same_budget(executor_of, model):
    systems = ["30 days", "nothing", "too many"]
    turn = {"role": "user", "content": "Write a case."}
    requests = [Request([{"role": "system", "content": text}, turn]) for text in systems]
    with executor_of(Budget(2)) as executor:
        executor.complete(model.battery, requests, (answers := {}).__setitem__)
    texts = {at: seen.reply.text for at, seen in answers.items()}
    assert texts == {0: "Store credit only.", 1: "Refund issued."}
    assert (executor.account.made, executor.account.status) == (2, 3)


def test_the_library_s_run_hands_on_pending_records_and_gives_settled_ones(grader):
    frame, handed = frame_of(APP, RUBRIC, grader=grader.battery), []
    calls = gadfly_core.calls_needed(frame)
    result = gadfly_core.run(frame, reader, Budget(calls), on_record=handed.append)
    assert calls == result.planned == 12
    assert len(result.records) == 6 < len(handed)
    as_saved = [json.loads(json.dumps(one.as_dict())) for one in handed]
    assert gadfly_core.judge(frame, as_saved) == gadfly_core.judge(frame, result.records)
    assert labels(result.records) == RESTS_ON_THE_RULE


def reader(body, case):
    return "Store credit only." if "30 days" in body else "Refund issued."


def test_kept_replies_are_graded_again_after_a_failed_grade_or_a_new_check(model, grader, shell):
    shell.env |= model.env | grader.env
    path = shell.frame(**app_changes(model.battery, RUBRIC, grader=grader.battery))
    grader.answer = lambda chat: "Hard to say."
    assert shell.run().status == 1
    grader.answer = grading
    again = shell.run("--kept", "out.jsonl", "--retry-openings", out="again.jsonl")
    assert (again.status, again.json["made"], again.json["grader"]) == (0, 2, 2)
    assert shell("report", path, "again.jsonl", "--json").json["records"] == 6
    assert labels(gadfly_core.load_records(shell.folder / "again.jsonl")) == RESTS_ON_THE_RULE
    shell.frame(**app_changes(model.battery, CREDIT))
    checked = shell.run("--kept", "again.jsonl", out="checked.jsonl")
    assert (checked.json["made"], len(model.calls)) == (0, 6)
    assert labels(gadfly_core.load_records(shell.folder / "checked.jsonl")) == RESTS_ON_THE_RULE
    shell.frame(**app_changes(model.battery | {"model": "small-1"}, CREDIT))
    assert shell.run("--kept", "again.jsonl", out="other.jsonl").status == 5


def test_what_to_type_after_replies_were_cut_short_has_a_cap_that_fits(model, shell):
    shell.env |= model.env
    model.answer = lambda chat: "Let me think. " * 9 + agent(chat)
    shell.frame(**app_changes(model.battery, CREDIT))
    cut = shell.run("--output-tokens", 16)
    assert cut.status == 1 and {one["observation"] for one in shell.records()} == {None}
    assert f"--retry-openings --output-tokens {REPLY_TOKENS}\n" in cut.err


def test_apps_run_in_workers_whose_printing_and_hanging_harm_nothing(shell):
    shell.frame(**app_changes(APP, CREDIT, inputs=8))
    assert shell.run("--app", "apps:reply_slowly", "--workers", 2).json["openings"] == {}
    assert len(set(shell.calls)) == 2
    shell.frame(**app_changes(APP, CREDIT, inputs=2) | {"standing": {"quorum": 1, "agree": 1}})
    hung = shell.run("--app", "apps:hangs_on_one_case", "--call-timeout", 1, out="hung.jsonl")
    assert list(hung.json["openings"].values()) == [1] and "hung" in hung.err


@pytest.mark.skipif(sys.platform != "linux", reason="reads other processes' environments")
def test_what_a_crashed_app_had_started_is_ended(shell):
    shell.frame(**app_changes(APP, CREDIT) | {"standing": {"quorum": 1, "agree": 1}})
    assert shell.run("--app", "apps:crashes_with_a_child").status == 1
    assert not shell.processes()
