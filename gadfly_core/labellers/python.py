"""The `python` check: a question to a function of the user's, and how a worker answers it."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from gadfly_core.errors import brief
from gadfly_core.labellers.base import Check, Context, Question, Result, require
from gadfly_core.labellers.grading import read_grade
from gadfly_core.types import Completion, Request, ToolCall


@dataclass
class Python(Check):
    """`module:function(reply, case)` gives true."""

    value: str
    asks = "python"

    def __post_init__(self) -> None:
        require(
            isinstance(self.value, str) and re.fullmatch(r"[\w.]+:[\w.]+", self.value),
            "Name a function of (reply, case) as module:function. Code itself is not run.",
        )

    def evaluate(self, reply: Completion, context: Context) -> Result:
        calls = [(call.name, call.arguments) for call in reply.tool_calls]
        message = {"role": "assistant", "content": reply.text, "tool_calls": calls}
        request = Request([message], document=self.value, case=context.case.with_answers())
        holds, reason = read_grade(context.ask(Question("python", request)).text)
        return Result(holds, reason or f"{self.value} gave {holds}")


class Reply(str):
    """A reply's text, as a `python` check is given it. It also has the `tool_calls`."""

    tool_calls: list[ToolCall]


def function_of(request: Request) -> str:
    """The `module:function` that a question is for."""
    return request.document or ""


def answer(function: Callable[[Reply, Any], object], request: Request) -> Completion:
    """The function's result. It may give a bool, or an object with `pass` and `reason`."""
    reply = Reply(request.messages[0]["content"])
    reply.tool_calls = [ToolCall(*call) for call in request.messages[0]["tool_calls"]]
    result = function(reply, dict(request.case or {}))
    grade = dict(result) if isinstance(result, Mapping) else {"pass": result}
    holds = grade.get("pass", "nothing")
    # Truth is not guessed: "no", 0.1 and a forgotten `return` would each become a label.
    if holds not in (True, False):
        raise TypeError(f"{function_of(request)} gave {brief(result)}, and not True or False")
    return Completion(json.dumps({"pass": bool(holds), "reason": str(grade.get("reason") or "")}))
