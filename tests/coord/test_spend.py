"""`--spend`, and what `plan` and `run` say of money."""

import json
import shlex

import pytest

from tests.support.fakes.hosted import FakeMessages
from tests.support.frames import SPANS, app_changes, carrying, cases


def test_spend_stands_in_for_calls_and_the_command_that_is_printed_goes_on(start, shell):
    fake = start(FakeMessages(price=(3, 15)))
    shell.env |= start.env
    shell.frame(battery=fake.battery)
    planned = shell("plan", "frames").out
    assert f"Estimated spend at {fake.name}, big-1: " in planned and "Estimated time" in planned
    short = shell("run", "frames", "--spend", "0.05")
    assert (short.status, fake.chats) == (3, []) and "a call may cost $0.13" in short.err
    done = shell(*shlex.split(short.err.partition("To go on: ")[2])[1:], "--json")
    ((spent,), tokens) = done.json["spend"], sum(len(one.text.split()) for one in fake.chats)
    assert (done.status, done.json["made"], spent["input_tokens"]) == (0, 35, tokens)
    assert f"{tokens:,} input tokens, 70 output, $" in done.err


def test_a_run_needs_a_budget_that_can_be_kept(shell):
    shell.frame()
    for flags, said in [
        ((), "there is no budget"),
        (("--spend", "2,50"), "--spend is"),
        (("--spend", "$2", "--battery", "batteries:Reader"), "reader has no price"),
    ]:
        done = shell("run", "frames", *flags)
        assert done.status == 2 and said in done.err
    assert not shell.calls


def test_a_sweep_is_estimated_and_then_kept_within_its_spend(start, shell):
    fake = start(FakeMessages(price=(3, 15)))
    shell.env |= start.env
    (shell.folder / "prompt.md").write_text("\n\n".join(SPANS.values()))
    (shell.folder / "cases.txt").write_text("May I have a refund?\n")
    sweep = "sweep", "prompt.md", "--inputs", "cases.txt", "--model", fake.model, "--json"
    estimated = shell(*sweep).json
    assert estimated["spend"][0]["dollars"] > 0 < estimated["seconds"] and not fake.calls
    done = shell(*sweep, "--spend", 0.01, "--output-tokens", 100)
    assert done.status == 3 and "$0.010" in done.json["stopped"]
    assert 0 < done.json["spend"][0]["dollars"] <= 0.01


@pytest.mark.parametrize("command", ["run", "sweep"])
def test_a_model_that_is_always_cut_short_is_left_with_a_command_that_works(start, shell, command):
    fake = start(FakeMessages(lambda chat: f"{carrying(chat.text)}{' so' * 30}"))
    shell.env |= start.env
    check = {"type": "contains", "value": "grant"}
    shell.frame(**app_changes(fake.battery, check, inputs=8))
    (shell.folder / "prompt.md").write_text("\n\n".join(SPANS.values()))
    (shell.folder / "cases.json").write_text(
        json.dumps([c | {"assert": [check]} for c in cases(2)])
    )
    given = ["frames"] if command == "run" else ["prompt.md", "--inputs", "cases.json"]
    given += ["--model", fake.model] * (command == "sweep")
    short = shell(command, *given, "--calls", "auto", "--output-tokens", 16, "--json")
    assert len(fake.chats) == 20 and "cut at the cap" in short.json["stopped"]
    done = shell(*shlex.split(short.err.partition("To go on: ")[2].splitlines()[0])[1:])
    assert (done.status, done.json["stopped"]) == (0, None)
    if command == "run":
        assert [one["opening"] for one in shell.records(done.json["out"])] == [None] * 48
    else:
        assert "needed" in [line["status"] for line in done.json["lines"]]
