"""`judge`: a service that answers a typed question with probabilities.

It is the one battery that may connect off this machine, and only the user's settings say where.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from gadfly_core._support.members import counts_in, member, served_at
from gadfly_core.batteries.http import HTTPBattery, bearing, encode
from gadfly_core.batteries.judge.providers import PROVIDERS
from gadfly_core.batteries.judge.questions import JudgeOptions, Question
from gadfly_core.calls.statuses import json_reader, refusal
from gadfly_core.calls.wire import Busy, Outcome, Reply, Unavailable, Wire, json_object, unscored
from gadfly_core.errors import BatteryError, brief, suggestion
from gadfly_core.frame import Frame
from gadfly_core.interventions import plan
from gadfly_core.settings import HOW_TO_SET_A_JUDGE, ServerSettings
from gadfly_core.types import Observation, Service


class Judge(HTTPBattery[JudgeOptions]):
    """Asks the frame's instruction as one question, of TypeSafe's Jev or OpenAI's Decisions."""

    name = "judge"
    options_shape = JudgeOptions

    def inspect(self, frame: Frame) -> None:
        Question.of(frame, self.options(frame))

    def service(self, frame: Frame) -> Service:
        server, model = self._server_and_model(self.options(frame))
        address, notice = server.url, ""
        if not address.is_loopback:
            notice = f"Prompts leave this machine: they go to {address.host}, over HTTPS."
        price = self.settings.judge.price(address, model)
        if price is None:
            price = PROVIDERS[server.provider].list_price(address, model)
        return Service(address.service, model, notice, metered=True, price=price)

    def connect(self, frame: Frame) -> None:
        server, _ = self._server_and_model(self.options(frame))
        server.key()
        for place, text in _texts(frame):
            if owner := self._owner_of_key_in(text):
                raise BatteryError(
                    f"{place} holds the key of {owner}, and a key is never sent in a prompt",
                    "Take it out of the frame.",
                )

    def wire(self, frame: Frame, max_output_tokens: int) -> Wire:
        options = self.options(frame)
        server, model = self._server_and_model(options)
        question, provider = Question.of(frame, options), PROVIDERS[server.provider]

        def request(prompt: str) -> bytes | Observation:
            if owner := self._owner_of_key_in(prompt):
                return unscored(f"the prompt holds the key of {owner}, so it was not sent")
            return encode(provider.request(model, str(prompt), question))

        def read(document: dict[str, Any], reply: Reply) -> Observation:
            answer = provider.answer(document)
            label, opening, probabilities = question.read(provider.typed(answer))
            if member(document, "usage", "truncated"):
                label, opening = None, "the server cut the prompt to fit its model"
            raw = reply.text if opening else encode(answer).decode()
            served = served_at(document, "model")
            return Observation(label, opening, raw, _usage(document), served, probabilities)

        address = server.url.joined(provider.path)
        endpoint = bearing(server.key(), address, self.settings.judge.timeout)
        return Wire(endpoint, request, json_reader(read, _refused))

    def _server_and_model(self, options: JudgeOptions) -> tuple[ServerSettings, str]:
        servers, defaults = self.settings.servers, self.settings.judge
        name = options.server or defaults.server
        if name is None or name not in servers:
            fault = "no judge is set"
            if name:
                fault = f"battery.server: your settings have no server {brief(name)}"
            raise BatteryError(
                fault,
                suggestion(name or "", servers) if servers else "",
                *HOW_TO_SET_A_JUDGE,
            )
        # The default model is the default server's: another provider would not know it.
        usual = defaults.model if defaults.server in (None, name) else None
        server = servers[name]
        return server, options.model or usual or PROVIDERS[server.provider].model

    @cached_property
    def _configured_keys(self) -> dict[str, str]:
        return self.settings.readable_keys()

    def _owner_of_key_in(self, text: str) -> str | None:
        return next((owner for owner, key in self._configured_keys.items() if key in text), None)


def _texts(frame: Frame) -> Iterator[tuple[str, str]]:
    """All that is ever sent. A key is on one line, so cutting or moving spans cannot make one."""
    yield "observe", "\n".join([frame.instruction, *frame.labels])
    for trial in plan(frame):
        is_baseline = trial.kind == "baseline"
        when = "" if is_baseline else f", in the trial {trial.id},"
        if is_baseline or trial.rename_body:
            yield f"the body{when}", trial.text
        if is_baseline or trial.rename_input:
            yield f"an input{when}", "\n".join(map(trial.input_text, frame.input_texts))


def _usage(document: dict[str, Any]) -> dict[str, int]:
    """These services take no cap on output, so what they report must not count against one."""
    usage = counts_in(document.get("usage"))
    if reported := usage.get("output_tokens"):
        usage["uncapped_output_tokens"] = reported
    return usage | {"output_tokens": 0}


def _refused(reply: Reply) -> Outcome:
    outcome = refusal(reply)
    # OpenAI reports spent credit as a 429, though no wait will help.
    spent = member(json_object(reply.body), "error", "code") == "insufficient_quota"
    if spent and isinstance(outcome, Busy):
        return Unavailable(outcome.opening, may_return=False, scored=False)
    return outcome
