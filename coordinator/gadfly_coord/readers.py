"""`--model` and `--reader`: the `battery` objects that they give, each with a short name."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from gadfly_core.batteries.readers import load_reader
from gadfly_core.errors import UsageError
from gadfly_core.providers import battery_for, parse_options


class NamedBattery(NamedTuple):
    battery: dict[str, Any]
    name: str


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
