"""What a refusal means, in each of the forms that services give it."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from gadfly_core.calls.statuses import refusal
from gadfly_core.calls.wire import Busy, HTTPReply, Rejected, Unavailable


def meaning(status, error=None, headers=(), **options):
    head = "".join(f"\r\n{name}: {value}" for name, value in dict(headers).items()).encode()
    body = json.dumps({"error": {"message": "No."} | (error or {})}).encode()
    return refusal(HTTPReply(status, body, head), **options)


def limit(what, most, left, reset):
    parts = {"limit": most, "remaining": left, "reset": reset}
    return {f"x-ratelimit-{part}-{what}": value for part, value in parts.items()}


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({}, None),
        ({"retry-after-ms": 250, "Retry-After": 1}, 0.25),
        ({"Retry-After": 7} | limit("requests", 500, 0, "1m"), 7),
        (limit("requests", 500, 0, "1m3.5s"), 63.5),
        (limit("requests", 500, 480, "6m0s") | limit("tokens", 30000, 700, "820ms"), 0.82),
        (limit("requests", 500, 480, "6m0s"), None),
        (limit("requests", -1, -1, "0"), None),
        (limit("requests", 0, 0, "soon"), None),
    ],
)
def test_a_busy_service_is_left_until_the_limit_that_ran_out_is_renewed(headers, seconds):
    outcome = meaning(429, headers=headers)
    assert type(outcome) is Busy and outcome.seconds == pytest.approx(seconds)


def test_anthropic_gives_the_moment_and_gemini_a_delay_in_a_list():
    moment = (datetime.now(UTC) + timedelta(hours=1)).strftime("%Y-%m-%dT%H:%M:%SZ")
    parts = {"limit": 9000, "remaining": 0, "reset": moment}
    headers = {f"anthropic-ratelimit-input-tokens-{part}": value for part, value in parts.items()}
    assert 3000 < meaning(429, headers=headers).seconds <= 3600
    body = json.dumps([{"error": {"message": "Quota.", "details": [{}, {"retryDelay": "12s"}]}}])
    outcome = refusal(HTTPReply(429, body.encode()))
    assert (outcome.seconds, outcome.opening.opening) == (12, "HTTP 429: Quota.")


@pytest.mark.parametrize(
    ("status", "error"),
    [
        (429, {"type": "insufficient_quota"}),
        (429, {"code": "credit_balance_exhausted"}),
        (429, {"code": "organization_usage_limit_exceeded"}),
        (429, {"code": "project_spend_limit_exceeded"}),
        (429, {"details": {"error_code": "enforced_spend_limit_reached"}}),
        (400, {"type": "billing_error"}),
        (400, {"message": "Your credit balance is too low to access the API."}),
        (402, {}),
    ],
)
def test_spent_credit_is_not_waited_on(status, error):
    outcome = meaning(status, error)
    assert type(outcome) is Unavailable and not outcome.may_return


@pytest.mark.parametrize(
    ("status", "advice", "again"),
    [(408, "", True), (500, "", True), (502, "", True), (500, "false", False), (400, "", False)],
)
def test_a_passing_fault_is_tried_again_only_where_that_is_asked_for(status, advice, again):
    outcome = meaning(status, headers={"x-should-retry": advice}, again=True)
    assert type(outcome) is Rejected and bool(outcome.retries) == again
    assert not getattr(meaning(status), "retries", 0)
