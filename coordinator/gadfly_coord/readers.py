"""`--model` and `--reader`: the `battery` objects that they give, each with a short name."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gadfly_core._support.files import name_of, opened, parse_json, read_capped
from gadfly_core.batteries import SHIPPED
from gadfly_core.errors import UsageError, brief, noted
from gadfly_core.providers import battery_for, parse_options

_EXAMPLE = """Give a file, or JSON in quotes, such as --reader '{"kind": "embedded"}'."""


class NamedBattery(NamedTuple):
    battery: dict[str, Any]
    name: str


def load_reader(given: str) -> dict[str, Any]:
    if given.lstrip().startswith(("{", "[")):
        battery = parse_json(given, "--reader", UsageError)
    elif given in SHIPPED and not Path(given).is_file():
        battery = {"kind": given}
    elif "://" in given:
        raise UsageError(
            f"--reader {brief(given)} is only an address",
            """Say what is there: --reader '{"kind": "chat", "url": "URL", "model": "NAME"}' """
            "for an OpenAI-compatible server, or the kind `local-json` for your own evaluator.",
        )
    else:
        name = name_of(path := Path(given))
        try:
            with opened(path) as stream:
                battery = parse_json(read_capped(stream, name, UsageError), name, UsageError)
        except FileNotFoundError as error:
            raise noted(error, _EXAMPLE) from None
    if not (isinstance(battery, dict) and isinstance(battery.get("kind"), str)):
        raise UsageError(f"--reader {brief(given)} is not an object with a `kind`", _EXAMPLE)
    return battery


def load_readers(
    given: Sequence[str], models: Sequence[str] = (), options: Sequence[str] = ()
) -> list[NamedBattery]:
    """Each distinct one, named by its server or kind, its model, and what else tells it apart."""
    if options and not models:
        raise UsageError(
            "--option is for a --model, and none is given", "Add --model SERVER/MODEL."
        )
    sent = parse_options(options)
    batteries: list[dict[str, Any]] = []
    for battery in (*(battery_for(model, sent) for model in models), *map(load_reader, given)):
        if battery not in batteries:
            batteries.append(battery)
    names = list(map(_name, batteries))
    uses, readers = Counter(names), []
    for battery, name in zip(batteries, names, strict=True):
        if uses[name] > 1:
            rivals = [other for other, same in zip(batteries, names, strict=True) if same == name]
            own = [key for key in battery if any(one.get(key) != battery[key] for one in rivals)]
            name = " ".join([name, *(f"{key}={_short(battery[key])}" for key in own)])
        readers.append(NamedBattery(battery, name))
    return readers


def _name(battery: dict[str, Any]) -> str:
    if battery["kind"] == "chat" and "server" in battery:
        return f"{battery['server']}/{battery.get('model', '')}"
    return f"{battery['kind']} {battery.get('model', '')}".strip()


def _short(value: object) -> str:
    return value.removeprefix("http://") if isinstance(value, str) else repr(value)
