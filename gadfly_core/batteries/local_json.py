"""`local-json`: any evaluator on this machine that takes and gives JSON."""

from functools import partial
from typing import Any

from gadfly_core._support.members import counts_in, served_at
from gadfly_core.batteries.base import Options
from gadfly_core.batteries.http import HTTPBattery, LoopbackURL, Timeout, encode
from gadfly_core.calls.statuses import json_reader
from gadfly_core.calls.wire import Endpoint, HTTPReply, Wire
from gadfly_core.frame import Frame
from gadfly_core.labellers.json_label import JsonLabel, Output
from gadfly_core.types import Observation, Service


class LocalJSONOptions(Options):
    url: LoopbackURL
    timeout: Timeout = 30
    output: Output | None = None


class LocalJSON(HTTPBattery[LocalJSONOptions]):
    """Posts the instruction, prompt, schema and cap to `url`, with no credentials."""

    name = "local-json"
    options_shape = LocalJSONOptions

    def service(self, frame: Frame) -> Service:
        url = self.options(frame).url
        # Each path may be another evaluator, so one that fails does not hold the others.
        return Service(url.service, model=url.path)

    def wire(self, frame: Frame, max_output_tokens: int) -> Wire:
        options = self.options(frame)
        form = JsonLabel(frame, options.output)

        def request(prompt: str) -> bytes:
            return encode(
                {
                    "instructions": frame.instruction,
                    "input": str(prompt),
                    "schema": form.schema,
                    "max_tokens": max_output_tokens,
                }
            )

        read = json_reader(partial(_observation, form))
        return Wire(Endpoint(options.url, options.timeout), request, read)


def _observation(form: JsonLabel, document: dict[str, Any], reply: HTTPReply) -> Observation:
    label, opening = form.read(document.get("answer"))
    text = document.get("text")
    return Observation(
        label,
        opening,
        text if isinstance(text, str) else reply.text if opening else "",
        counts_in(document.get("usage")),
        served_at(document, "served"),
    )
