"""`judge`: a service that answers a typed question with probabilities."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from gadfly_core._support.members import counts_in, member, served_at
from gadfly_core.batteries.http import HTTPBattery, bearing, encode
from gadfly_core.batteries.judge.questions import JudgeOptions, JudgeQuestion
from gadfly_core.batteries.judge.wires import WIRES
from gadfly_core.calls.statuses import json_reader, refusal
from gadfly_core.calls.wire import HTTPReply, Wire
from gadfly_core.errors import BatteryError, brief
from gadfly_core.frame import Frame
from gadfly_core.providers.keys import KeyGuard
from gadfly_core.providers.servers import Server
from gadfly_core.settings import HOW_TO_SET_A_JUDGE
from gadfly_core.types import Observation, Price, Service


class Judge(HTTPBattery[JudgeOptions]):
    """Asks the frame's instruction as one question, of TypeSafe's Jev or OpenAI's Decisions."""

    name = "judge"
    options_shape = JudgeOptions

    def inspect(self, frame: Frame) -> None:
        JudgeQuestion.of(frame, self.options(frame))

    def service(self, frame: Frame) -> Service:
        server, model = self._server_and_model(self.options(frame))
        service = server.service(model)
        dollars = self.settings.judge.price(server.address, model)
        if dollars is None:
            dollars = WIRES[server.provider].list_price(server.address, model)
        price = service.price or (None if dollars is None else Price(dollars))
        return replace(service, metered=True, price=price, provider="")

    def connect(self, frame: Frame) -> None:
        server, _ = self._server_and_model(self.options(frame))
        server.key()
        self._keys.check(frame)

    def wire(self, frame: Frame, max_output_tokens: int) -> Wire:
        options = self.options(frame)
        server, model = self._server_and_model(options)
        question, speaks = JudgeQuestion.of(frame, options), WIRES[server.provider]

        def request(prompt: str) -> bytes | Observation:
            return self._keys.passed(encode(speaks.request(model, str(prompt), question)))

        def read(document: dict[str, Any], reply: HTTPReply) -> Observation:
            answer = speaks.answer(document)
            label, opening, probabilities = question.read(speaks.typed(answer))
            if member(document, "usage", "truncated"):
                label, opening = None, "the server cut the prompt to fit its model"
            raw = reply.text if opening else encode(answer).decode()
            served = served_at(document, "model")
            return Observation(label, opening, raw, _usage(document), served, probabilities)

        address = server.address.joined(speaks.path)
        endpoint = bearing(server.key(), address, self.settings.judge.timeout)
        return Wire(endpoint, request, json_reader(read, partial(refusal, again=True)))

    def _server_and_model(self, options: JudgeOptions) -> tuple[Server, str]:
        defaults = self.settings.judge
        if not (name := options.server or defaults.server):
            raise BatteryError("no judge is set", *HOW_TO_SET_A_JUDGE)
        server = Server.named(name, self.settings)
        if server.provider not in WIRES:
            raise BatteryError(f"battery.server: {brief(name)} has no judge", *HOW_TO_SET_A_JUDGE)
        # The default model is the default server's: another provider would not know it.
        usual = defaults.model if defaults.server in (None, name) else None
        return server, options.model or usual or WIRES[server.provider].model

    @cached_property
    def _keys(self) -> KeyGuard:
        return KeyGuard(self.settings)


def _usage(document: dict[str, Any]) -> dict[str, int]:
    """These services take no cap on output, so what they report must not count against one."""
    usage = counts_in(document.get("usage"))
    if reported := usage.get("output_tokens"):
        usage["uncapped_output_tokens"] = reported
    return usage | {"output_tokens": 0}
