"""`--reader`: a `battery` object, typed out or in a file."""

from pathlib import Path
from typing import Any

from gadfly_core._support.files import name_of, opened, parse_json, read_capped
from gadfly_core.batteries import SHIPPED
from gadfly_core.errors import UsageError, brief, noted

_HERE = Path()
_EXAMPLE = """Give a file, or JSON in quotes, such as --reader '{"kind": "embedded"}'."""


def load_reader(given: str, folder: Path = _HERE) -> dict[str, Any]:
    if given.lstrip().startswith(("{", "[")):
        battery = parse_json(given, "--reader", UsageError)
    elif given in SHIPPED and not (folder / given).is_file():
        battery = {"kind": given}
    elif "://" in given:
        raise UsageError(
            f"--reader {brief(given)} is only an address",
            """Say what is there: --reader '{"kind": "chat", "url": "URL", "model": "NAME"}' """
            "for an OpenAI-compatible server, or the kind `local-json` for your own evaluator.",
        )
    else:
        name = name_of(path := folder / given)
        try:
            with opened(path) as stream:
                battery = parse_json(read_capped(stream, name, UsageError), name, UsageError)
        except FileNotFoundError as error:
            raise noted(error, _EXAMPLE) from None
    if not (isinstance(battery, dict) and isinstance(battery.get("kind"), str)):
        raise UsageError(f"--reader {brief(given)} is not an object with a `kind`", _EXAMPLE)
    return battery
