"""With nothing cut, a sweep sends the very request that the app would, on each wire."""

import json

import pytest

from gadfly_core import Project
from tests.support.conversations import LOOK_UP
from tests.support.fakes.hosted import FakeCompletions, FakeMessages, FakeResponses

POLICY = "# Refunds\n\n- Refund within 30 days.  \n- Say “désolé” when you refuse.\n"
ASKED, ARGUMENTS = {"role": "user", "content": "Where is order 7?"}, '{"order": 7}'
CHECK = {"assert": [{"type": "contains", "value": "I"}]}
CALL = {"id": "c1", "type": "function", "function": {"name": "look_up", "arguments": ARGUMENTS}}
CONVERSATION = [
    ASKED,
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c1", "content": "sent"},
]


def completions(system, user, has_tools):
    start = [{"role": "system", "content": system}] if system else []
    if not has_tools:
        return {"messages": [*start, user], "max_tokens": 200}
    tools = [{"type": "function", "function": LOOK_UP}]
    return {"messages": start + CONVERSATION, "tools": tools, "max_tokens": 200}


def responses(system, user, has_tools):
    items = [{"role": "system", "content": system}, user] if system else [user]
    body = {"input": items, "max_output_tokens": 200, "store": False}
    if has_tools:
        items.append({"type": "function_call", "call_id": "c1"} | CALL["function"])
        items.append({"type": "function_call_output", "call_id": "c1", "output": "sent"})
        body["tools"] = [{"type": "function"} | LOOK_UP]
    return body


def messages(system, user, has_tools):
    body = {"messages": [user], "max_tokens": 200} | ({"system": system} if system else {})
    if has_tools:
        use = {"type": "tool_use", "id": "c1", "name": "look_up", "input": {"order": 7}}
        result = {"type": "tool_result", "tool_use_id": "c1", "content": "sent"}
        body["messages"] += [
            {"role": "assistant", "content": [use]},
            {"role": "user", "content": [result]},
        ]
        schema = LOOK_UP["parameters"]
        body["tools"] = [
            {"name": "look_up", "description": "Find an order.", "input_schema": schema}
        ]
    return body


SHAPES = {
    "system prompt": (POLICY, {"text": ASKED["content"]}, (POLICY, ASKED, False)),
    "tools": (POLICY, {"messages": CONVERSATION}, (POLICY, ASKED, True)),
    "template": (
        POLICY + "{{shop}} asks: {{text}}",
        {"text": "Is {{this}} due?", "shop": "Acme"},
        ("", {"role": "user", "content": POLICY + "Acme asks: Is {{this}} due?"}, False),
    ),
    "passages": (
        "Use only these.\n{{passages}}\nBe brief.",
        {"text": ASKED["content"], "passages": ["7 is sent.", "8 is lost."]},
        ("Use only these.\n7 is sent.\n\n8 is lost.\nBe brief.", ASKED, False),
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("wire", "app"),
    [(FakeCompletions, completions), (FakeResponses, responses), (FakeMessages, messages)],
)
def test_the_baseline_is_the_apps_own_request(start, tmp_path, wire, app, shape):
    document, case, parts = SHAPES[shape]
    (tmp_path / "prompt.md").write_bytes(document.encode())
    fake, options = start(wire()), {"temperature": 0.7, "max_tokens": 200}
    Project(
        folder=tmp_path,
        document="prompt.md",
        cases=[
            case | CHECK,
            {"text": "Hello?", "shop": "Bee", "passages": case.get("passages")} | CHECK,
        ],
        tools=[LOOK_UP] if shape == "tools" else None,
        model=fake.model,
        options=options,
        quorum=1,
    ).sweep(100)
    own = {"model": "big-1", "temperature": 0.7} | app(*parts)
    sent = next(call.json for call in fake.calls if call.json == own)
    assert json.dumps(sent.get("tools")) == json.dumps(own.get("tools"))  # keys in their order
