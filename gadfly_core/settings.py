"""The user's settings file: pace and keys for each service."""

import json
import os
import tomllib
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, PlainValidator, model_validator

from gadfly_core import limits
from gadfly_core.calls.address import Address
from gadfly_core.calls.pace import Rate
from gadfly_core.errors import BatteryError, UsageError, brief, notes_of
from gadfly_core.files import read_capped
from gadfly_core.shapes import Shape, checked


def _parallel(value: object) -> object:
    if value != "auto" and not (type(value) is int and 1 <= value <= limits.PARALLEL):
        raise ValueError(f"is {brief(value)}", f'Write 1 to {limits.PARALLEL}, or "auto".')
    return value


class KeySource(Shape):
    """Where a key is kept: the name of an environment variable, or of a file."""

    key_env: str | None = Field(None, min_length=1)
    key_file: str | None = Field(None, min_length=1)

    @model_validator(mode="after")
    def _one_source(self) -> "KeySource":
        if self.key_env and self.key_file:
            raise ValueError("has both key_env and key_file", "Keep one.")
        if self.key_file and not Path(self.key_file).expanduser().is_absolute():
            raise ValueError("key_file is a relative path", "Start it with / or ~/.")
        return self

    def key(self) -> str | None:
        """The key, or None if no source is named. A source that gives none is refused."""
        if self.key_file:
            return key_in_file(self.key_file)
        if self.key_env:
            return usable_key(os.environ.get(self.key_env, ""), "the variable that key_env names")
        return None


class ServiceSettings(KeySource):
    rate: Annotated[Rate, PlainValidator(lambda text: Rate.parse(str(text)))] | None = None
    parallel: Annotated[int | Literal["auto"], PlainValidator(_parallel)] = "auto"


def _by_service(services: dict[str, ServiceSettings]) -> dict[str, ServiceSettings]:
    """`localhost:80` and `http://127.0.0.1:80` name one service. A battery's kind names itself."""
    named = {}
    for name, settings in services.items():
        if ":" in name:
            name = Address.secure(name if "://" in name else f"https://{name}").service
        if name in named:
            raise ValueError(f"has two tables for {name}", "Merge them.")
        named[name] = settings
    return named


class Settings(Shape):
    services: Annotated[dict[str, ServiceSettings], AfterValidator(_by_service)] = {}

    def service(self, name: str) -> ServiceSettings:
        return self.services.get(name) or ServiceSettings.model_construct()


def default_path() -> Path:
    folder = Path(os.environ.get("XDG_CONFIG_HOME", ""))
    # A relative folder would let a file in the working folder choose where prompts go.
    return (folder if folder.is_absolute() else Path.home() / ".config") / "gadfly" / "config.toml"


def load(path: str | os.PathLike[str] | None = None) -> Settings:
    """The settings in `path`, or in the default file if there is one."""
    if path is None and not (path := default_path()).exists():
        return Settings.model_construct()
    with open(path, "rb") as file:
        data = read_capped(file, os.fspath(path), UsageError)
    try:
        return checked(Settings, tomllib.loads(data.decode(json.detect_encoding(data))), UsageError)
    except UsageError as error:
        raise UsageError(f"{path}: {error}", *notes_of(error)) from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path}: not TOML ({error})", "Correct it, as UTF-8 text.") from None


def key_in_file(path: str) -> str:
    try:
        with Path(path).expanduser().open("rb") as file:
            data = file.read(limits.MIB)
    except OSError as error:
        raise BatteryError(f"the key file {path} cannot be read: {error.strerror}") from None
    return usable_key(data.decode(json.detect_encoding(data), "replace"), f"the key file {path}")


def usable_key(text: str, source: str) -> str:
    """The key without the space around it, if it can go in a header. Refusals never show it."""
    if not (key := text.strip()):
        raise BatteryError(f"{source} holds no key", "Put the key there.")
    if not (key.isascii() and key.isprintable()):
        raise BatteryError(f"{source} holds more than a key", "Leave only the key, on one line.")
    return key
