"""`--spend`, and what `plan` and `run` say of money."""

import shlex

from tests.support.fakes.hosted import FakeMessages
from tests.support.frames import SPANS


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
