"""Prices, and a limit in dollars that no run passes."""

from functools import partial
from random import Random

import pytest

from gadfly_core import Budget, Completion, Project, UsageError
from gadfly_core._support.phrases import money
from gadfly_core.execution.forecast import Workload, forecast
from gadfly_core.execution.in_process import InProcess
from gadfly_core.execution.routing import Router
from gadfly_core.schedule import Ledger, RunOptions, Schedule
from gadfly_core.schedule.spend import Spend, cost, most_cost, price_of
from gadfly_core.types import Observation, Price, Service
from gadfly_core.verdict.tally import Tally
from tests.support import desk
from tests.support.fakes.hosted import FakeCompletions, FakeMessages
from tests.support.frames import app_changes, make_frame

RUBRIC = {"type": "llm-rubric", "value": "It is polite."}


def listed(provider, model):
    return Service("host:443", model, metered=True, provider=provider)


def test_the_caches_reads_and_writes_have_their_own_prices():
    usage = {"input_tokens": 10**6, "cached_tokens": 600_000, "cache_write_tokens": 300_000}
    assert cost(Price(2, 10, 0.2, 2.5), usage | {"output_tokens": 1000}) == pytest.approx(1.08)
    assert cost(Price(2, 10), usage) == pytest.approx(2)


@pytest.mark.parametrize("tokens", [2_000, 900_000])
@pytest.mark.parametrize(
    ("provider", "model"),
    [("openai", "gpt-6-luna"), ("anthropic", "claude-sonnet-5"), ("google", "gemini-3.5-flash")],
)
def test_a_list_price_is_the_price_tables_own_and_within_the_worst_case(provider, model, tokens):
    from genai_prices import Usage, calc_price

    usage = {"input_tokens": tokens, "cached_tokens": 500, "output_tokens": 70}
    theirs = Usage(input_tokens=tokens, cache_read_tokens=500, output_tokens=70)
    dollars = Spend().count(service := listed(provider, model), usage)
    assert dollars == pytest.approx(
        float(calc_price(theirs, model, provider_id=provider).total_price)
    )
    assert 0 < dollars < most_cost(service, tokens, 70)


def test_the_settings_price_comes_first_and_an_unknown_model_has_none():
    assert price_of(listed("openai", "no-such-model")) is price_of(listed("", "gpt-6-luna")) is None
    assert price_of(Service("h", "gpt-6-luna", price=Price(7), provider="openai")) == Price(7)


def test_a_call_that_gave_no_count_is_charged_its_most_unless_it_was_never_read():
    spend, service = Spend(), Service("h", "m", metered=True, price=Price(1, 1))
    assert spend.charge(service, Observation(opening="401", usage={"output_tokens": 0}), 0.5) == 0
    assert spend.charge(service, Observation(opening="timeout"), 0.5) == 0.5
    assert spend.charge(service, Observation("grant", usage={"output_tokens": 0}), 0.5) == 0.5
    (row,) = spend.rows()
    assert (row["dollars"], row["unreported_dollars"]) == (None, 1)


@pytest.mark.parametrize(
    ("dollars", "said"),
    [(1234.5, "$1,234.50"), (0.0996, "$0.10"), (4.2e-6, "$0.0000042")],
)
def test_a_sum_shows_cents_or_else_two_figures(dollars, said):
    assert money(dollars) == said


def graded_app(start, **changes):
    random = Random(0)
    model = start(FakeMessages(lambda _: "word " * random.randint(200, 999), price=(1, 20)))
    grade = '{"reason": "It is.", "pass": true}'
    grader = start(FakeCompletions(lambda _: grade, price=(5, 30)))
    keys = app_changes(model.battery, RUBRIC, grader=grader.battery, inputs=12)
    return make_frame(**keys | changes), model, grader


def test_model_and_grader_together_keep_within_the_limit_and_use_most_of_it(start):
    frame, model, grader = graded_app(start)
    with InProcess(Budget(output_tokens_per_call=1000, dollars=0.6), parallel=64) as executor:
        account = executor.run([Tally(frame)])
    rows = {row["service"]: row for row in account.spend.rows()}
    for fake in model, grader:
        assert rows[fake.name]["input_tokens"] == sum(len(one.text.split()) for one in fake.chats)
    read, written = rows[model.name]["input_tokens"], rows[model.name]["output_tokens"]
    assert rows[model.name]["dollars"] == pytest.approx((read + 20 * written) / 1e6)
    assert 0.4 < sum(row["dollars"] for row in rows.values()) <= 0.6
    assert "of $0.60 is spent" in account.stopped and account.labelled == len(model.chats)


def test_no_reply_is_bought_if_the_limit_has_no_room_for_a_grade(start):
    frame, model, _ = graded_app(start)
    with InProcess(Budget(output_tokens_per_call=1000, dollars=0.03)) as executor:
        assert "$0.00 of $0.030 is spent" in executor.run([Tally(frame)]).stopped
    assert not model.chats


def test_each_call_is_allowed_for_at_its_own_price_and_waiting_grades_come_first():
    frame = make_frame(**app_changes({"kind": "cheap"}, RUBRIC, grader={"kind": "dear"}, inputs=12))
    prices = {"cheap": Price(0, 1), "dear": Price(0, 100)}
    services = {kind: Service(kind, metered=True, price=price) for kind, price in prices.items()}
    ledger = Ledger(Budget(output_tokens_per_call=1000, dollars=0.3505))
    ledger.first_calls[services["cheap"]].is_trusted = True
    schedule = Schedule([Tally(frame)], lambda f: services[f.battery_kind], ledger, RunOptions())
    usage = {"input_tokens": 1, "output_tokens": 1000}
    jobs = schedule.take("cheap", 8)
    schedule.answer([(n, Observation(usage=usage, reply=Completion(str(n)))) for n, *_ in jobs[:2]])
    assert len(jobs) == 8 and ledger.dollars_due == pytest.approx(0.2)
    jobs = [*jobs[2:], *schedule.take("cheap", 2)]
    schedule.answer([(n, Observation(usage=usage, reply=Completion(str(n)))) for n, *_ in jobs[:2]])
    assert (len(jobs), schedule.take("cheap", 8), len(schedule.take("dear", 8))) == (8, [], 3)


@pytest.mark.filterwarnings("ignore::gadfly_core.StoppedWarning")
@pytest.mark.parametrize("command", ["cover", "trim"])
def test_cover_and_trim_keep_within_the_limit_and_go_on_to_the_same_result(start, command):
    def answer(chat):
        return desk.answer(chat.system, chat.turns[0]["content"]) + " so" * 90

    model = start(FakeMessages(answer, price=(0, 10)))
    writer = start(FakeCompletions(lambda one: desk.write(one.turns[0]["content"]), price=(0, 99)))
    cases = [{"text": "keys?", "expected": "lobby"}, {"text": "post?", "expected": "basement"}]
    keys = {"model": model.model, "writer": writer.model, "quorum": 1}
    work = getattr(Project(text=desk.PROMPT, cases=cases, **keys), command)
    work = partial(work, untested=True) if command == "trim" else work

    def spent():
        calls = [(fake, chat) for fake in (model, writer) for chat in fake.chats]
        return sum(len(fake.answer(chat).split()) * fake.price[1] for fake, chat in calls) / 1e6

    short = work(Budget(output_tokens_per_call=100, dollars=0.015))
    assert "$0.015" in short.as_dict()["stopped"] and 0 < spent() <= 0.015
    whole = work(Budget(dollars=2), after=short)
    assert whole.as_dict()["stopped"] is None and whole.text == work(Budget(dollars=2)).text


def test_a_limit_is_refused_if_the_grader_has_no_price(start):
    model, grader = start(FakeMessages(price=(1, 2))), start(FakeCompletions())
    frame = make_frame(**app_changes(model.battery, RUBRIC, grader=grader.battery))
    with InProcess(Budget(dollars=5)) as executor, pytest.raises(UsageError) as refusal:
        executor.run([Tally(frame)])
    assert f"{grader.model} has no price" in str(refusal.value) and not model.calls


def test_a_forecast_counts_the_grader_and_makes_no_call(start):
    frame, model, grader = graded_app(start)
    ahead = forecast([Workload(frame, 640)], Router())
    assert (ahead.calls, ahead.graded, ahead.seconds) == (1280, 640, 14 * 4)
    assert [row["service"] for row in ahead.spend.rows()] == [model.name, grader.name]
    assert ahead.spend.rows()[0]["dollars"] > 640 * 300 * 20 / 1e6
    assert not model.requests and not grader.requests
