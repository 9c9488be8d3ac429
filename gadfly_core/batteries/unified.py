"""`unified`: a cloud model, through the unified model router on this machine."""

import os
import re
from functools import cached_property
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from gadfly_core._support.members import list_at, member, served_at, text_at
from gadfly_core.batteries.base import Options
from gadfly_core.batteries.http import Effort, FixedServiceBattery, encode
from gadfly_core.calls.questions import ask
from gadfly_core.calls.statuses import complaint, quote, refusal
from gadfly_core.calls.wire import (
    Endpoint,
    HTTPReply,
    Outcome,
    Rejected,
    Unavailable,
    Wire,
    json_object,
)
from gadfly_core.errors import BatteryError, brief, one_line
from gadfly_core.frame import Frame
from gadfly_core.labellers.json_label import JsonLabel, Output
from gadfly_core.providers.base import Provider, served_via, unfinished
from gadfly_core.providers.responses import Responses
from gadfly_core.settings import text_of_key_file, usable_key
from gadfly_core.types import Observation, Request, Service

_ROUTES = ("anthropic/", "openrouter/", "deepseek/", "ultra-spark/", "ultra-spark-private/")
_TRAINING_ROUTES = ("ultra-spark/", "openrouter/meta/")
_MOST_ENDPOINTS = 16
_TAG = re.compile(r"[a-z0-9][a-z0-9._-]*(/[a-z0-9._-]+)*", re.IGNORECASE | re.ASCII)
_TOKEN_VARIABLE = "CODEX_ROUTER_TOKEN"
_TOKEN_FILE = "~/.codex/unified-router/openrouter.env"
_TOKEN_LINE = re.compile(rf"^[ \t]*(?:export +)?{_TOKEN_VARIABLE} *= *[\"']?([^\s\"']*)", re.M)
_ENDINGS = ("response.completed", "response.incomplete", "response.failed", "error")
_PROVIDER_FAULTS = ("rate_limit_exceeded", "server_error")
_POLICY_STATUS = 409
_POLICY_DIAGNOSTIC = "openrouter-data-policy"


def _routed(model: str) -> str:
    if not model.startswith(_ROUTES) or model in _ROUTES or not one_line(model):
        raise ValueError(
            f"{brief(model)} names no route, so the router would send it to OpenAI",
            f"Write ROUTE/MODEL, where the route is one of {', '.join(_ROUTES)}",
        )
    return model


def _tags(tags: list[str]) -> list[str]:
    if not 1 <= len(tags) <= _MOST_ENDPOINTS:
        raise ValueError(f"lists {len(tags)} endpoints", f"List 1 to {_MOST_ENDPOINTS}.")
    for tag in tags:
        if not _TAG.fullmatch(tag):
            raise ValueError(f"{brief(tag)} is not an endpoint's tag", "Write such as baseten/fp8.")
    return tags


class UnifiedOptions(Options):
    model: Annotated[str, AfterValidator(_routed)]
    reasoning: Effort | None = None
    trainsOnInputs: list[str] = Field(default_factory=list)
    endpoints: Annotated[list[str], AfterValidator(_tags)] | None = None
    output: Output | None = None

    @property
    def consents(self) -> bool:
        return self.model in self.trainsOnInputs

    @model_validator(mode="after")
    def _consent_if_it_trains(self) -> Self:
        if self.model.lower().startswith(_TRAINING_ROUTES) and not self.consents:
            raise ValueError(
                f"the provider of {brief(self.model)} trains on what it is sent",
                f'Choose another model, or consent with "trainsOnInputs": ["{self.model}"].',
            )
        return self


class Unified(FixedServiceBattery[UnifiedOptions]):
    """Calls the router with no tools, and under its `deny` data policy unless a frame consents."""

    name = "unified"
    options_shape = UnifiedOptions
    url_variable = "GADFLY_ROUTER_URL"
    default_url = "http://127.0.0.1:18766"

    def inspect(self, frame: Frame) -> None:
        if "tools" in frame.battery:
            raise BatteryError(
                "battery.tools: is never sent, as a tool may pass the prompt to another provider",
                "Remove it.",
            )
        self.options(frame)

    def service(self, frame: Frame) -> Service:
        options = self.options(frame)
        notice = (
            f"Prompts leave this machine: the router sends them to {options.model} in the cloud."
        )
        if options.consents:
            notice += " The frame lets its provider keep them and train on them."
        return Service(self.address.service, options.model, notice)

    def connect(self, frame: Frame) -> None:
        self._headers(self.options(frame))

    def wire(self, frame: Frame, max_output_tokens: int) -> Wire:
        options = self.options(frame)
        labeller = JsonLabel(frame, options.output)
        provider = Responses(
            options.model, max_output_tokens, labeller.schema, None, options.reasoning
        )

        def request(prompt: str) -> bytes:
            turn = {"role": "user", "content": [{"type": "text", "text": str(prompt)}]}
            body = provider.body(Request([turn]))
            return encode(body | {"instructions": frame.instruction, "stream": True})

        address = self.address.joined(f"/v1{provider.path}")
        endpoint = Endpoint(address, self.timeout, self._headers(options), (self.key,))
        return Wire(endpoint, request, lambda reply: _read_stream(reply, provider, labeller))

    def find_key(self) -> str:
        if text := os.environ.get(_TOKEN_VARIABLE):
            return usable_key(text, _TOKEN_VARIABLE)
        if Path(_TOKEN_FILE).expanduser().exists() and (
            tokens := _TOKEN_LINE.findall(text_of_key_file(_TOKEN_FILE))
        ):
            return usable_key(tokens[-1], f"the {_TOKEN_VARIABLE} line of {_TOKEN_FILE}")
        raise BatteryError(
            "there is no token for the router", f"Set {_TOKEN_VARIABLE}, here or in {_TOKEN_FILE}."
        )

    @cached_property
    def _health(self) -> object:
        return ask(self.address.joined("/health"))

    def _headers(self, options: UnifiedOptions) -> dict[str, str]:
        """A router ignores a header that it does not know, so each must be listed at /health."""
        headers = {"Token": self.key}
        offers = member(self._health, "capabilities")
        if not options.consents:
            if "deny" not in list_at(offers, "dataPolicies"):
                raise self._lacking("the `deny` data policy")
            headers["Data-Policy"] = "deny"
        if options.endpoints:
            if member(offers, "endpointPins") is not True:
                raise self._lacking("endpoint pins")
            headers["Endpoints"] = ",".join(options.endpoints)
        if "provider" in list_at(offers, "reports"):
            headers["Report"] = "provider"
        return {f"X-Codex-Router-{name}": value for name, value in headers.items()}

    def _lacking(self, capability: str) -> BatteryError:
        answered = self._health is not None
        del self._health  # so that this battery works once the router is mended
        router = f"the router at {self.address.service}"
        if answered:
            return BatteryError(f"{router} does not list {capability} at /health", "Update it.")
        return BatteryError(
            f"{router} does not answer at /health, so it may not keep to {capability}", "Start it."
        )


def _read_stream(reply: HTTPReply, provider: Provider, labeller: JsonLabel) -> Outcome:
    """Many of the router's failures come with status 200."""
    if not reply.succeeded:
        outcome = refusal(reply)
        if reply.status == _POLICY_STATUS and isinstance(outcome, Rejected):
            return Unavailable(outcome.opening, may_return=False, scored=False)
        return outcome
    text, ending = _text_and_ending(reply.body)
    response, diagnostic = member(ending, "response"), reply.header("X-Codex-Router-Diagnostic")
    completion = provider.completion(response)
    text, opening = text or completion.text, _fault(ending, diagnostic)
    if member(ending, "type") == "response.incomplete":
        opening = opening or unfinished(completion, provider.cap)
    if not opening and text.startswith("[router note]"):
        opening = f"the model gave no answer: {quote(text)}"
    label, opening = (None, opening) if opening else labeller.read_text(text)
    by = served_at(response, "provider")
    by = served_at(response, "endpoint") if by in ("", "unknown") else by
    served = served_via(completion.served, by)
    seen = Observation(label, opening, text or reply.text, completion.usage, served)
    if diagnostic == _POLICY_DIAGNOSTIC:
        return Unavailable(seen, may_return=False, scored=False)
    if opening and text_at(response, "error", "code") in _PROVIDER_FAULTS:
        return Unavailable(seen, may_return=True, scored=True)
    return seen


def _text_and_ending(stream: bytes) -> tuple[str, object]:
    """The answer so far, and the event that ended the response, if one did."""
    pieces = []
    for line in stream.splitlines():
        event = json_object(line[5:]) if line.startswith(b"data:") else None
        if (kind := text_at(event, "type")) == "response.output_text.delta":
            pieces.append(text_at(event, "delta"))
        elif kind in _ENDINGS:
            return "".join(pieces), event
    return "".join(pieces), None


def _fault(ending: object, diagnostic: str | None) -> str | None:
    kind, response = text_at(ending, "type"), member(ending, "response")
    if diagnostic is not None:
        return f"the router answered in the model's place: {quote(diagnostic)}"
    if kind in ("response.failed", "error"):
        code = quote(text_at(response, "error", "code")) or "no code given"
        return f"the response failed ({code}): {complaint(response or ending)}".removesuffix(": ")
    return None if kind else "the stream ended before the response did"
