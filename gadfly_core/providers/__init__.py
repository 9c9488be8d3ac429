"""Hosted and local chat models: where each is, and the wire that it speaks.

A wire is one file, which turns a Request into JSON and a reply into a Completion.
"""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from gadfly_core._support.files import parse_json
from gadfly_core.errors import UsageError, brief

CAP_NAMES = ("max_tokens", "max_completion_tokens", "max_output_tokens", "num_predict")
_AS_TEXT = "asJSON"


def battery_for(model: str, options: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """The `battery` object of a frame that asks `SERVER/MODEL`, with the model's `options`."""
    server, _, name = model.strip().partition("/")
    if server.endswith(":"):
        raise UsageError(
            "the model is given as an address",
            "Name the address under [servers.NAME] in your settings, and write NAME/MODEL.",
        )
    if not (server and name):
        raise UsageError(
            f"the model {brief(model)} is not SERVER/MODEL",
            "Write such as openai/gpt-6-luna, anthropic/claude-haiku-5-5 or ollama/llama3.2.",
        )
    battery = {"kind": server} if server == "embedded" else {"kind": "chat", "server": server}
    kept = {key: _keeping_order(value) for key, value in (options or {}).items()}
    return battery | {"model": name} | ({"options": kept} if kept else {})


def as_sent(options: Mapping[str, Any]) -> dict[str, Any]:
    """A battery's `options`, with any that `battery_for` kept as text read back."""
    return {
        name: json.loads(str(value[_AS_TEXT]))
        if isinstance(value, dict) and _AS_TEXT in value
        else value
        for name, value in options.items()
    }


def parse_options(written: Iterable[str]) -> dict[str, Any]:
    """The options in `NAME=VALUE` pairs. A value is JSON or else text, and a dot nests a name."""
    options: dict[str, Any] = {}
    for pair in written:
        name, equals, text = pair.partition("=")
        steps = name.strip().split(".")
        if not (equals and all(steps)):
            raise UsageError("an --option is not NAME=VALUE", "Write such as temperature=0.7.")
        value = _value(text.strip(), f"--option {name}")
        for step in reversed(steps[1:]):
            value = {step: value}
        options = merged(options, {steps[0]: value})
    return options


def merged(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """Both sets of fields. Where both have an object of one name, those are merged too."""
    fields = dict(under)
    for name, value in over.items():
        both = isinstance(value, dict) and isinstance(fields.get(name), dict)
        fields[name] = merged(fields[name], value) if both else value
    return fields


def _keeping_order(option: object) -> object:
    """A frame sorts keys, but a model writes a schema's properties in the order given."""
    text = json.dumps(option, ensure_ascii=False, default=str)
    return {_AS_TEXT: text} if isinstance(option, dict) and '"properties": {' in text else option


def _value(text: str, name: str) -> object:
    if text.startswith(("{", "[", '"')):
        return parse_json(text, name, UsageError)
    try:
        return json.loads(text, parse_constant=str)
    except ValueError:
        return text
