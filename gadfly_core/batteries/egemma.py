"""`egemma`: Gemma on this machine, through eGemma's `/judge`."""

import os
import re
from dataclasses import replace
from functools import cached_property
from typing import Any

from gadfly_core._support.members import count_at, counts_in, given, member, served_at, text_at
from gadfly_core.batteries.base import Options
from gadfly_core.batteries.http import FixedServiceBattery, Name, Temperature, bearing, encode
from gadfly_core.calls.pace import RateLimit
from gadfly_core.calls.questions import ask
from gadfly_core.calls.statuses import json_reader, quote, refusal
from gadfly_core.calls.wire import Busy, HTTPReply, Outcome, Wire, unscored
from gadfly_core.errors import BatteryError, brief
from gadfly_core.frame import Frame
from gadfly_core.labellers.json_label import JsonLabel, Output
from gadfly_core.settings import key_in_file, usable_key
from gadfly_core.types import Observation

ANSWER_TOKENS = 64
MAX_THOUGHT_TOKENS = 4_096
_MAX_ANSWER_TOKENS = 1_024
_KEY_VARIABLES = ("EGEMMA_API_KEY", "WORKBENCH_API_KEY")
_RETRIES = 3
_TRY_AGAIN = re.compile(rb"again in (\d{1,6}(?:\.\d+)?) second")
_NO_ROOM = "battery.reasoning: a cap of {} output tokens leaves no room for a thought"
_MAKE_ROOM = (
    f"The answer keeps {ANSWER_TOKENS}. "
    f"--output-tokens {ANSWER_TOKENS + MAX_THOUGHT_TOKENS} allows the longest thought."
)


class EGemmaOptions(Options):
    temperature: Temperature | None = None
    reasoning: bool = False
    model: Name | None = None
    revision: Name | None = None
    output: Output | None = None


class EGemma(FixedServiceBattery[EGemmaOptions]):
    """Calls eGemma one prompt at a time, within the rate limit that it publishes."""

    name = "egemma"
    concurrent = False
    options_shape = EGemmaOptions
    url_variable = "EGEMMA_URL"
    default_url = "http://127.0.0.1:8000"

    def check_cap(self, frame: Frame, max_output_tokens: int) -> None:
        if _caps(self.options(frame), max_output_tokens) is None:
            raise BatteryError(_NO_ROOM.format(max_output_tokens), _MAKE_ROOM)

    def connect(self, frame: Frame) -> None:
        if self.key and self._published_rate:
            self.paces[self.address.service].limit([self._published_rate])

    def wire(self, frame: Frame, max_output_tokens: int) -> Wire:
        options = self.options(frame)
        form, caps = JsonLabel(frame, options.output), _caps(options, max_output_tokens)

        def request(prompt: str) -> bytes | Observation:
            if caps is None:
                return unscored(f"{_NO_ROOM.format(max_output_tokens)}. {_MAKE_ROOM}")
            asked = given(
                instructions=frame.instruction,
                input=str(prompt),
                schema=form.schema,
                temperature=options.temperature,
            )
            return encode(asked | caps)

        def read(document: dict[str, Any], reply: HTTPReply) -> Observation:
            opening = _fault(document, options)
            label, opening = (None, opening) if opening else form.read(document["answer"])
            served = served_at(document, "model"), served_at(document, "revision")
            return Observation(
                label,
                opening,
                text_at(document, "text") or reply.text,
                counts_in(document.get("usage")),
                "@".join(filter(None, served)),
            )

        endpoint = bearing(self.key, self.address.joined("/judge"), self.timeout)
        return Wire(endpoint, request, json_reader(read, _refused))

    def find_key(self) -> str:
        if path := os.environ.get("EGEMMA_API_KEY_FILE"):
            return key_in_file(path)
        for variable in _KEY_VARIABLES:
            if text := os.environ.get(variable):
                return usable_key(text, variable)
        raise BatteryError(
            "there is no key for eGemma",
            "Set EGEMMA_API_KEY, or set EGEMMA_API_KEY_FILE to a file that holds the key.",
        )

    @cached_property
    def _published_rate(self) -> RateLimit | None:
        limit = member(ask(self.address.joined("/rate-limits")), "judge")
        calls, seconds = count_at(limit, "calls") or 0, member(limit, "seconds")
        if not isinstance(seconds, int | float) or isinstance(seconds, bool):
            return None
        return RateLimit(calls, seconds) if 0 < calls < 10**9 and 0 < seconds < 10**9 else None


def _caps(options: EGemmaOptions, cap: int) -> dict[str, object] | None:
    """The call's cap as eGemma takes it, or None if a thought is wanted and cannot fit."""
    if not options.reasoning:
        return {"max_tokens": min(cap, _MAX_ANSWER_TOKENS)}
    if cap <= ANSWER_TOKENS:
        return None
    thought = min(cap - ANSWER_TOKENS, MAX_THOUGHT_TOKENS)
    return {"max_tokens": ANSWER_TOKENS, "reasoning": True, "max_reasoning_tokens": thought}


def _fault(document: dict[str, Any], options: EGemmaOptions) -> str | None:
    for key, pinned in (("model", options.model), ("revision", options.revision)):
        if pinned and (found := document.get(key)) != pinned:
            return f"the frame pins the {key} {brief(pinned)}, and {brief(found)} answered"
    if document.get("truncated"):
        return "the answer was cut at its cap: raise --output-tokens"
    if document.get("answer") is None:
        return "the answer is not JSON"
    if document.get("valid") is False:
        broken = quote(text_at(document, "violations", 0, "message"))
        return f"the answer does not fit its schema: {broken}".removesuffix(": ")
    return None


def _refused(reply: HTTPReply) -> Outcome:
    outcome = refusal(reply)
    if not isinstance(outcome, Busy):
        return outcome
    asked = _TRY_AGAIN.search(reply.body)
    seconds = outcome.seconds if outcome.seconds is not None else float(asked[1]) if asked else 1.0
    return replace(outcome, seconds=seconds, retries=_RETRIES)
