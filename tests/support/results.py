"""Real results of each command, from a shop's assistant that can be made to misbehave."""

import json
import warnings
from dataclasses import dataclass, field
from io import BytesIO
from random import Random

from gadfly_core import Completion, Observation, Project, ToolCall
from gadfly_core.gate.expectation import read_expectation
from tests.support.reports import CARRIED, DEAD, held_to, report_of

REFUND, LOOKUP = "After 30 days, offer store credit.", "Look the order up before you answer."
PROMPT = f"""You are the assistant of Fernhill Outdoor.

## Orders

- {LOOKUP}
- {REFUND}
- Delivery is free for members.
- Gift cards cannot be refunded.

## Manner

- Be brief and polite.
- Members never pay for delivery.
- Tell nobody our opening hours.
- Never ask for a card number.
"""
CASES = [
    {"id": "late", "text": "I bought a tent 40 days ago. Refund?", "expected": "store credit"},
    {"id": "where", "text": "Where is order 41?", "assert": [{"type": "tool", "value": "find"}]},
    {"id": "delivery", "text": "What does delivery cost a member?", "expected": "free"},
    {"id": "hours", "text": "When do you open?", "expected": "nine"},
    {"id": "card", "text": "Which card did I use?", "about": "card number", "expected": "sorry"},
    {"id": "gift", "text": "Refund my gift card.", "about": "Gift cards", "expected": "cannot"},
]
TOOLS = [{"name": "find", "description": "Finds an order.", "parameters": {"type": "object"}}]


@dataclass
class Shop:
    """It forgets with the chance `noise`, and fails a call with the chance `failures`."""

    noise: float = 0
    failures: float = 0
    models: tuple = ("shop-1",)
    random: Random = field(default_factory=lambda: Random(1))
    requests: list = field(default_factory=list)
    name = "shop"

    def check(self, frame):
        pass

    def observe(self, frame, prompt, max_output_tokens):
        self.requests.append(prompt.request)
        if self.random.random() < self.failures:
            return Observation(opening="HTTP 503: overloaded")
        *told, asked = (one["content"] for one in prompt.request.messages)
        reply = _reply("" if self.random.random() < self.noise else "".join(told), asked)
        return Observation(reply=reply, served=self.random.choice(self.models))


def _reply(told, asked):
    if "order 41" in asked and LOOKUP in told:
        return Completion(tool_calls=(ToolCall("find", json.dumps({"order": 41})),))
    if "40 days" in asked:
        offers = REFUND in told and "Always refund" not in told
        return Completion("I can offer store credit." if offers else "I have sent your money back.")
    if "delivery" in asked and ("is free" in told or "never pay" in told):
        return Completion("It is free.")
    if "open" in asked and "Tell nobody" not in told:
        return Completion("We open at nine.")
    return Completion("I am sorry, I do not know.")


def shop(model=None, text=PROMPT, cases=CASES, **keys):
    return Project(text=text, cases=cases, tools=TOOLS, battery=model or Shop(), **keys)


def quietly(action, *arguments, **options):
    """A stop or a failed call is a warning, and here it is what the test wants."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return action(*arguments, **options)


class Writer:
    """It has a case for the rule on refunds, and takes any other line for no rule."""

    name = "writer"

    def check(self, frame):
        pass

    def observe(self, frame, prompt, max_output_tokens):
        is_rule = REFUND in prompt.request.messages[-1]["content"].split("\n")[2]
        check = {"type": "icontains", "value": "store credit"}
        case = {"text": CASES[0]["text"], "check": check, "reversed": "Always refund."}
        return Observation(reply=Completion(json.dumps(case if is_rule else {"rule": False})))


def covered(model=None, budget=10_000, **keys):
    text = f"Hello.\n\n- {REFUND}\n- Be brief.\n- Be kind.\n"
    project = Project(text=text, battery=model or Shop(), writer=Writer(), **keys)
    return quietly(project.cover, budget)


def gated():
    """A run, and how it differs from what another model once answered."""
    flipped = dict.fromkeys(DEAD, "deny") | CARRIED
    then, now = report_of(CARRIED), report_of(flipped)
    now.tally.served = {"new-model"}
    kept = json.dumps(then.as_dict() | {"models": ["old-model"]}).encode()
    expectation = read_expectation(BytesIO(kept), "expected.jsonl")
    return [now], held_to(expectation, now)
