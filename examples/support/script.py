"""A few rules that stand in for a model. Like one, it knows only what the request says."""

import json
import re

from gadfly_core import Completion, Observation, ToolCall


class Agent:
    name = "script"

    def check(self, frame):
        pass

    def observe(self, frame, prompt, max_output_tokens):
        return Observation(reply=reply_to(prompt.request), usage={"output_tokens": 0})


def reply_to(request):
    told = json.dumps([request.messages[0], request.tools])
    last = request.messages[-1]
    order = re.search(
        r"order (\d+)", " ".join(one.get("content") or "" for one in request.messages)
    )
    if "hurt" in last["content"] and "if anybody was hurt" in told:
        return calling("call_a_person")
    if not order:
        return Completion("I am sorry, I cannot help with that here.")
    if last["role"] == "user" and "Look the order up" in told:
        return calling("find_order", order=int(order[1]))
    if last["role"] == "tool" and json.loads(last["content"])["days"] > 30 and "credit" in told:
        return Completion("That is past 30 days, but I can offer you store credit.")
    return calling("issue_refund", order=int(order[1]))


def calling(name, **arguments):
    return Completion(tool_calls=(ToolCall(name, json.dumps(arguments)),))
