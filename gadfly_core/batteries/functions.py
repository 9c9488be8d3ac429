"""Batteries that call a Python function of the user's: an app, or a check."""

from collections.abc import Callable, Collection, Mapping
from copy import deepcopy
from inspect import iscoroutinefunction
from typing import Any

from gadfly_core._support.awaiting import awaited
from gadfly_core._support.members import member, text_at
from gadfly_core.batteries.loading import load_function
from gadfly_core.calls.keys import keys_in_environment, without_keys, without_secrets
from gadfly_core.calls.wire import unscored
from gadfly_core.errors import BatteryError, brief
from gadfly_core.frame import Frame
from gadfly_core.labellers import python
from gadfly_core.providers.base import text_of, tool_call, tool_uses_in
from gadfly_core.types import Completion, Observation, Prompt, Request


class CodeBattery:
    """Runs the user's code on a prompt's request, by default one call at a time."""

    concurrent = True
    overlaps_safely = False

    def check(self, frame: Frame) -> None:
        if frame.app is None:
            raise BatteryError(
                "an app or a command is tested as it is deployed, and this frame has labels",
                "Leave --labels out, or give a battery of your own.",
            )

    def observe(self, frame: Frame, prompt: str, max_output_tokens: int) -> Observation:
        assert isinstance(prompt, Prompt) and prompt.request
        # A copy, since the code may change what it is given.
        reply = self.reply(deepcopy(prompt.request))
        if isinstance(reply, Observation):
            return reply
        seen = Observation(usage={"output_tokens": 0}, reply=reply)
        # Not every secret: that a reply gives one away may be just what a check looks for.
        return without_secrets(seen, keys_in_environment(("API_KEY",)))

    def reply(self, request: Request) -> Completion | Observation:
        raise NotImplementedError


class AppFunction(CodeBattery):
    """A function `(document, case)`, plain or `async`."""

    name = "app"

    def __init__(self, app: str | Callable[..., Any], folder: str) -> None:
        self._app, self._folder = app, folder

    def check(self, frame: Frame) -> None:
        super().check(frame)
        if isinstance(self._app, str):
            self._app = load_function("the app", self._app, self._folder)
        self.overlaps_safely = getattr(self._app, "concurrent", iscoroutinefunction(self._app))

    def reply(self, request: Request) -> Completion | Observation:
        assert callable(self._app)
        answer = awaited(self._app(request.document, request.case))
        if reply := reply_in(answer):
            return reply
        given = without_keys(brief(answer))
        return unscored(f"the app gave {given}, and not a string or an assistant's message")


class PythonChecks(CodeBattery):
    """Answers `python` checks, with those functions only that are `allowed`."""

    name = "python-check"

    def __init__(self, allowed: Collection[str], folder: str) -> None:
        self._allowed, self._folder = allowed, folder
        self._functions: dict[str, Callable[..., Any]] = {}

    def check(self, frame: Frame) -> None:
        for spec in frame.battery["functions"]:
            if spec not in self._allowed:
                raise BatteryError(
                    f"a case has the check {brief(spec)}, and a frame alone may not run code",
                    f"To run it, add --python-check {spec}",
                )
            self._functions[spec] = load_function("the check", spec, self._folder)

    def reply(self, request: Request) -> Completion:
        function = self._functions[python.function_of(request)]
        return python.answer(lambda *given: awaited(function(*given)), request)


def reply_in(answer: Any) -> Completion | None:
    """From a string, or an assistant's message as OpenAI's or Anthropic's client gives it."""
    if isinstance(answer, str):
        return Completion(answer)
    message = answer.model_dump() if hasattr(answer, "model_dump") else answer
    if not (isinstance(message, Mapping) and message.keys() & {"content", "tool_calls"}):
        return None
    content = message.get("content") or ""
    written = message.get("tool_calls") or ()
    calls = [tool_call(member(one, "function") or one, text_at(one, "id")) for one in written]
    calls += tool_uses_in(content)
    if not (isinstance(content, str | list) and all(call.name for call in calls)):
        return None
    is_cut = message.get("stop_reason") == "max_tokens" or message.get("finish_reason") == "length"
    return Completion(text_of(content), tuple(calls), "length" if is_cut else "stop")
