"""`unified`: a cloud model, through the unified model router on this machine."""

import os
import re
from functools import cached_property
from pathlib import Path

from gadfly_core._support.members import list_at, member
from gadfly_core.batteries.fixed import FixedServiceBattery
from gadfly_core.batteries.http import encode
from gadfly_core.batteries.unified.options import UnifiedOptions
from gadfly_core.batteries.unified.stream import read_stream
from gadfly_core.calls.questions import ask
from gadfly_core.calls.wire import Endpoint, Wire
from gadfly_core.errors import BatteryError
from gadfly_core.frame import Frame
from gadfly_core.labellers.json_label import JsonLabel
from gadfly_core.providers.responses import Responses
from gadfly_core.settings import text_of_key_file, usable_key
from gadfly_core.types import Request, Service

_TOKEN_VARIABLE = "CODEX_ROUTER_TOKEN"
_TOKEN_FILE = "~/.codex/unified-router/openrouter.env"
_TOKEN_LINE = re.compile(rf"^[ \t]*(?:export +)?{_TOKEN_VARIABLE} *= *[\"']?([^\s\"']*)", re.M)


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
        return Wire(endpoint, request, lambda reply: read_stream(reply, provider, labeller))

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
