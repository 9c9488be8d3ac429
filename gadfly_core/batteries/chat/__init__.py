"""`chat`: any OpenAI-compatible server on this machine, such as llama.cpp, Ollama or vLLM."""

import re
from functools import cached_property
from typing import Any, Literal

from gadfly_core._support.members import count_at, member
from gadfly_core.batteries.base import Options
from gadfly_core.batteries.chat.server import LocalServer
from gadfly_core.batteries.http import (
    Effort,
    HTTPBattery,
    LoopbackURL,
    Name,
    Temperature,
    Timeout,
    bearing,
    encode,
)
from gadfly_core.calls.statuses import complaint, json_reader, refusal
from gadfly_core.calls.wire import ERROR_BYTES, Busy, Outcome, Reply, Wire, json_object, unscored
from gadfly_core.errors import BatteryError
from gadfly_core.frame import Frame
from gadfly_core.labellers.json_label import JsonLabel, Output
from gadfly_core.providers.base import unfinished
from gadfly_core.providers.chat_completions import ChatCompletions
from gadfly_core.providers.ollama import Ollama
from gadfly_core.types import Observation, Request, Service, prompt_parts

_TOO_LONG = re.compile(r"context[ _](length|size|window)", re.IGNORECASE)


class ChatOptions(Options):
    url: LoopbackURL
    model: Name | None = None
    timeout: Timeout = 120
    temperature: Temperature | None = None
    reasoning: Effort | None = None
    bodyRole: Literal["user", "system"] = "user"
    output: Output | None = None


class Chat(HTTPBattery[ChatOptions]):
    """Asks a chat model for its label as JSON. A prompt that the server cut gives no label."""

    name = "chat"
    options_shape = ChatOptions

    def inspect(self, frame: Frame) -> None:
        if frame.battery == {"kind": self.name}:
            raise BatteryError(
                "battery.url: is missing",
                'For Ollama, add "url": "http://127.0.0.1:11434" and a "model".',
                "llama-server's port is 8080, vLLM's 8000, and LM Studio's 1234.",
            )
        self.options(frame)

    def service(self, frame: Frame) -> Service:
        options = self.options(frame)
        model, notice = options.model or "", ""
        if model.endswith((":cloud", "-cloud")):
            notice = f"Prompts leave this machine: Ollama runs {model} in its cloud."
        return Service(options.url.service, model, notice)

    def connect(self, frame: Frame) -> None:
        self._server(self.options(frame))

    def wire(self, frame: Frame, max_output_tokens: int) -> Wire:
        options, cap = self.options(frame), max_output_tokens
        server, labeller = self._server(options), JsonLabel(frame, options.output)
        speaks = Ollama if server.has_ollama_api else ChatCompletions
        provider = speaks(
            options.model, cap, labeller.schema, options.temperature, options.reasoning
        )
        instruction = f"{frame.instruction}\n\n{labeller.wanted}"

        def request(prompt: str) -> bytes:
            body = provider.body(_question(instruction, prompt, options))
            return encode(body | server.switches(options.reasoning))

        def read(document: dict[str, Any], reply: Reply) -> Outcome:
            # A llama-server that is behind a proxy, or was not yet up, first shows itself here.
            server.is_llama_cpp |= member(document, "timings", "cache_n") is not None
            completion = provider.completion(document)
            opening = server.cut(completion.usage) or unfinished(completion, cap)
            if document.get("error"):
                opening = f"the server reported an error: {complaint(document)}"
            label, opening = (None, opening) if opening else labeller.read_chat(completion.text)
            served = server.identified(completion.served)
            return Observation(
                label, opening, completion.text or reply.text, completion.usage, served
            )

        endpoint = bearing(server.key, server.root.joined(provider.path), options.timeout)
        return Wire(endpoint, request, json_reader(read, lambda reply: _refused(reply, server)))

    @cached_property
    def _servers(self) -> dict[object, LocalServer]:
        return {}

    def _server(self, options: ChatOptions) -> LocalServer:
        which = options.url, options.model or ""
        if which not in self._servers:
            key = self.settings.service(options.url.service).key()
            self._servers[which] = LocalServer(*which, key, options.timeout)
        return self._servers[which]


def _question(instruction: str, prompt: str, options: ChatOptions) -> Request:
    system, user = instruction, str(prompt)
    if options.bodyRole == "system":
        body, user = prompt_parts(prompt)
        system = f"{body}\n\n{instruction}" if body else instruction
    return Request([{"role": "system", "content": system}, {"role": "user", "content": user}])


def _refused(reply: Reply, server: LocalServer) -> Outcome:
    document = json_object(reply.body[:ERROR_BYTES])
    if reply.status in (400, 500) and _TOO_LONG.search(complaint(document)):
        seen = unscored(server.overflow(count_at(document, "error", "n_ctx")), reply.text)
        # llama-server drops all its calls with a 500 when they fill its context between them.
        return Busy(0, seen) if reply.status == 500 and server.is_llama_cpp else seen
    return refusal(reply)
