"""`chat`: a chat model, hosted or on this machine."""

import re
from dataclasses import replace
from functools import cached_property

from gadfly_core.batteries.chat.exchange import Exchange
from gadfly_core.batteries.chat.model import ServedModel
from gadfly_core.batteries.chat.options import ChatOptions
from gadfly_core.batteries.http import HTTPBattery
from gadfly_core.calls.wire import Wire
from gadfly_core.errors import BatteryError
from gadfly_core.frame import Frame
from gadfly_core.providers.base import Fields
from gadfly_core.providers.keys import KeyGuard
from gadfly_core.providers.servers import Server
from gadfly_core.types import Service

_API_PATH = re.compile(r"(/v1)?(/chat/completions)?/*\Z")


class Chat(HTTPBattery[ChatOptions]):
    """Sends an app's own request, or asks for a label. A prompt that was cut gives no answer."""

    name = "chat"
    options_shape = ChatOptions

    def check_cap(self, frame: Frame, max_output_tokens: int) -> None:
        options = self.options(frame)
        if options.cap_name and (own := options.options[options.cap_name]) > max_output_tokens:
            raise BatteryError(
                f"the option {options.cap_name} is {own}, over the cap of {max_output_tokens}",
                f"Lower it, or add --output-tokens {own}.",
            )

    def service(self, frame: Frame) -> Service:
        options = self.options(frame)
        service = self._server(options).service(model := options.model or "")
        found = self._models.get(_identity(options))
        service = replace(service, recounts=bool(found and found.watch and found.watch.recounts))
        host = found.local.remote_host if found else ""
        if host or (not service.notice and model.endswith((":cloud", "-cloud"))):
            notice = f"Prompts leave this machine: Ollama runs {model} at {host or 'its cloud'}."
            return replace(service, notice=notice)
        return service

    def connect(self, frame: Frame) -> None:
        self._keys.check(frame)
        self._model(self.options(frame))

    def wire(self, frame: Frame, max_output_tokens: int) -> Wire:
        options = self.options(frame)
        return Exchange(frame, options, self._model(options), max_output_tokens, self._keys).wire()

    def first_body(self, frame: Frame, prompt: str, max_output_tokens: int) -> Fields:
        """The JSON that a run would post first. No key is needed, and no server is questioned."""
        options = self.options(frame)
        model = ServedModel(self._server(options), options)
        return Exchange(frame, options, model, max_output_tokens, self._keys).body(prompt)

    @cached_property
    def _keys(self) -> KeyGuard:
        return KeyGuard(self.settings)

    @cached_property
    def _models(self) -> dict[object, ServedModel]:
        return {}

    def _model(self, options: ChatOptions) -> ServedModel:
        if (which := _identity(options)) not in self._models:
            self._models[which] = ServedModel(self._server(options), options).connect()
        return self._models[which]

    def _server(self, options: ChatOptions) -> Server:
        if url := options.url:
            return Server.at(replace(url, path=_API_PATH.sub("", url.path) + "/v1"), self.settings)
        server = Server.named(options.server or "", self.settings)
        if server.provider == "jev":
            raise BatteryError(
                f"battery.server: {server.name} is a judge, and has no chat model",
                'Ask it with "kind": "judge".',
            )
        return server


def _identity(options: ChatOptions) -> object:
    """Ollama loads a model anew for each size of context."""
    return options.server, options.url, options.model, repr(options.options.get("num_ctx"))
