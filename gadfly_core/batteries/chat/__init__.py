"""`chat`: any OpenAI-compatible server on this machine, such as llama.cpp, Ollama or vLLM."""

import json
from functools import cached_property
from typing import Any

from gadfly_core.batteries.chat.dialects import Messages, OllamaDialect, OpenAIDialect
from gadfly_core.batteries.chat.options import ChatOptions
from gadfly_core.batteries.chat.reading import observed, refused
from gadfly_core.batteries.chat.server import LocalServer
from gadfly_core.batteries.http import HTTPBattery, bearing, encode
from gadfly_core.calls.statuses import json_reader
from gadfly_core.calls.wire import Outcome, Reply, Wire
from gadfly_core.errors import BatteryError
from gadfly_core.frame import Frame
from gadfly_core.labellers.json_label import AnswerForm
from gadfly_core.types import Service, prompt_parts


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
        options = self.options(frame)
        server, form = self._server(options), AnswerForm(frame, options.output)
        speaks = OllamaDialect if server.has_ollama_api else OpenAIDialect
        dialect = speaks(server, options, form.schema, max_output_tokens)
        instruction = f"{frame.instruction}\n\n{_answer_wanted(frame, options)}"

        def request(prompt: str) -> bytes:
            return encode(dialect.request(_messages(instruction, prompt, options)))

        def read(document: dict[str, Any], reply: Reply) -> Outcome:
            return observed(dialect.completion(document), reply, server, form, max_output_tokens)

        endpoint = bearing(server.key, dialect.address, options.timeout)
        return Wire(endpoint, request, json_reader(read, lambda reply: refused(reply, server)))

    @cached_property
    def _servers(self) -> dict[object, LocalServer]:
        return {}

    def _server(self, options: ChatOptions) -> LocalServer:
        which = options.url, options.model
        if which not in self._servers:
            key = self.settings.service(options.url.service).key()
            self._servers[which] = LocalServer(options, key)
        return self._servers[which]


def _answer_wanted(frame: Frame, options: ChatOptions) -> str:
    """A server holds the answer to the schema, but does not show the schema to the model."""
    if options.output:
        schema = json.dumps(options.output.answer_schema, ensure_ascii=False)
        return f"Answer with one JSON object that fits this schema: {schema}"
    labels = ", ".join(json.dumps(label, ensure_ascii=False) for label in frame.labels)
    return f'Answer with one JSON object, {{"label": ...}}, where the label is one of: {labels}'


def _messages(instruction: str, prompt: str, options: ChatOptions) -> Messages:
    system, user = instruction, str(prompt)
    if options.bodyRole == "system":
        body, user = prompt_parts(prompt)
        system = f"{body}\n\n{instruction}" if body else instruction
    return [{"role": "system", "content": system}, {"role": "user", "content": user}]
