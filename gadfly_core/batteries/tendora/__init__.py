"""`tendora`: a saved question, asked again of Tendora's engine against a trial's statements."""

from collections.abc import Mapping

from gadfly_core._support.members import given
from gadfly_core.batteries.base import Options
from gadfly_core.batteries.http import HTTPBattery, LoopbackURL, Name, Timeout, encode
from gadfly_core.batteries.tendora.answers import observed
from gadfly_core.batteries.tendora.questions import asked, bases, require_one_line_statements
from gadfly_core.calls.statuses import json_reader
from gadfly_core.calls.wire import Endpoint, Wire, unscored
from gadfly_core.errors import BatteryError
from gadfly_core.frame import Frame
from gadfly_core.types import SEPARATOR, Observation, Service, prompt_parts


class TendoraOptions(Options):
    url: LoopbackURL
    timeout: Timeout = 60
    scope: Name | None = None
    offline: bool | None = None


class Tendora(HTTPBattery[TendoraOptions]):
    """Posts the question, its case and the statements to the engine's `/ask`, which saves none."""

    name = "tendora"
    options_shape = TendoraOptions

    def inspect(self, frame: Frame) -> None:
        self.options(frame)
        if "open" not in frame.labels:
            raise BatteryError(
                "observe.labels: does not list 'open'",
                "Add it. It is the engine's answer when no statement settles the question.",
            )
        frame.derived(require_one_line_statements)
        frame.derived(bases)

    def service(self, frame: Frame) -> Service:
        return Service(self.options(frame).url.service)

    def request_extras(self, frame: Frame) -> Mapping[str, str]:
        return frame.derived(bases)

    def wire(self, frame: Frame, max_output_tokens: int) -> Wire:
        options, basis_of = self.options(frame), frame.derived(bases)

        def request(prompt: str) -> bytes | Observation:
            body, text = prompt_parts(prompt)
            if SEPARATOR not in prompt or not (question := asked(text)):
                return unscored("the prompt is not statements, a `---` line and a question")
            rest = given(
                statements=body.split("\n") if body else [],
                scope=options.scope,
                offline=options.offline,
                basis=asked(basis_of[text]) if text in basis_of else None,
            )
            return encode(question | rest)

        read = json_reader(lambda document, _: observed(document, frame.labels))
        return Wire(Endpoint(options.url.joined("/ask"), options.timeout), request, read)
