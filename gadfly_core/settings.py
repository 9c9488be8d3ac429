"""The user's settings file: pace and keys for each service, where servers are, and prices."""

import json
import os
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    ValidationInfo,
    model_validator,
)

from gadfly_core._support import limits
from gadfly_core._support.files import read_capped
from gadfly_core._support.text import decoded
from gadfly_core._support.validation import Shape, checked
from gadfly_core.calls.address import Address
from gadfly_core.calls.pace import RateLimit
from gadfly_core.errors import BatteryError, UsageError, brief, notes_of, plain, suggestion
from gadfly_core.types import Price

HOW_TO_SET_A_JUDGE = (
    "A judge is set in the settings file (--config, or ~/.config/gadfly/config.toml):",
    "  [servers.typesafe]",
    '  provider = "jev"',
    '  url = "https://api.typesafe.ai"',
    '  key_env = "TYPESAFE_API_KEY"',
    "  [judge]",
    '  server = "typesafe"',
)
# Space or a character outside ASCII, a quote at the start, or a line of an env file.
_NOT_JUST_A_KEY = re.compile(r"""[^!-~]|^["']|^[A-Z_]+=[^=]""")
# By provider: an address and a key variable to suggest. The others may need no key.
_USUAL = {
    "jev": ("https://api.typesafe.ai", "TYPESAFE_API_KEY"),
    "openai": ("https://api.openai.com/v1", "OPENAI_API_KEY"),
    "anthropic": ("https://api.anthropic.com", "ANTHROPIC_API_KEY"),
}


def _parallel(value: object) -> object:
    if value != "auto" and not (type(value) is int and 1 <= value <= limits.PARALLEL):
        raise ValueError(f"is {brief(value)}", f'Write 1 to {limits.PARALLEL}, or "auto".')
    return value


class KeySource(Shape):
    """Where a key is kept: the name of an environment variable, or of a file."""

    key_env: str | None = Field(None, min_length=1)
    key_file: str | None = Field(None, min_length=1)

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.key_env and self.key_file:
            raise ValueError("has both key_env and key_file", "Keep one.")
        if self.key_env and not self.key_env.isidentifier():
            raise ValueError(
                "key_env is not the name of a variable", "Write the name, with no $, not the key."
            )
        if self.key_file and not os.path.isabs(os.path.expanduser(self.key_file)):
            raise ValueError("key_file is a relative path", "Start it with / or ~/.")
        return self

    @property
    def names_key(self) -> bool:
        return bool(self.key_env or self.key_file)

    def key(self) -> str | None:
        """The key, or None if no source is named. A source that gives none is refused."""
        if self.key_file:
            return key_in_file(self.key_file)
        if self.key_env:
            # What is not plainly a name may be the key itself, pasted in the wrong place.
            is_name = self.key_env.isupper() and "_" in self.key_env
            where = self.key_env if is_name else "the variable that key_env names"
            return usable_key(os.environ.get(self.key_env, ""), where)
        return None


class ServiceSettings(KeySource):
    rate: Annotated[RateLimit, PlainValidator(lambda text: RateLimit.parse(str(text)))] | None = (
        None
    )
    parallel: Annotated[int | Literal["auto"], PlainValidator(_parallel)] = "auto"


def _service_name(host: str) -> str:
    """`localhost:80` and `http://127.0.0.1:80` name one service. With no port, it is HTTPS's."""
    return Address.secure(host if "://" in host else f"https://{host}").service


def _by_service(services: dict[str, ServiceSettings]) -> dict[str, ServiceSettings]:
    named = {}
    for name, settings in services.items():
        if ":" in name:  # any other name is a battery's kind, or a host on the HTTPS port
            name = _service_name(name)
        if name in named:
            raise ValueError(f"has two tables for {name}", "Merge them.")
        named[name] = settings
    return named


def _server_address(url: object, checked_so_far: ValidationInfo) -> Address:
    if not isinstance(url, str):
        raise ValueError("is not an address", "Write it in quotes.")
    return Address.secure(url, plain_http=checked_so_far.data.get("plain_http", False))


class ServerSettings(KeySource):
    """A service with chat models, or a judge. Its key goes to its `url` and nowhere else."""

    provider: Literal["openai-compatible", "openai", "anthropic", "litellm", "jev"]
    plain_http: bool = False
    url: Annotated[Address, PlainValidator(_server_address)]

    @model_validator(mode="before")
    @classmethod
    def _has_url(cls, table: object) -> object:
        if isinstance(table, dict) and "url" not in table:
            usual = _USUAL.get(str(table.get("provider")))
            if usual and not table.keys() - cls.model_fields:
                raise ValueError("has no url", f'Add a line such as: url = "{usual[0]}"')
        return table

    @model_validator(mode="after")
    def _has_key(self) -> Self:
        is_near = self.url.is_loopback or self.url.scheme == "http"
        if self.provider in _USUAL and not (self.names_key or is_near):
            raise ValueError(
                "names no key, and a server on another machine needs one",
                f'Add key_env = "{_USUAL[self.provider][1]}", or key_file = "~/PATH".',
            )
        return self


def _not_a_table(price: object) -> object:
    if isinstance(price, dict):
        raise ValueError("is a table, not a price", "Put a host or model with a dot in quotes.")
    return price


Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(_not_a_table)]
Prices = dict[str, dict[str, Dollars]]


class PriceSettings(Shape):
    """A model's price, in dollars for a million tokens."""

    input: Dollars
    output: Dollars
    cached: Dollars | None = None
    cache_write: Dollars | None = None


def _by_model(prices: object) -> object:
    for name in prices if isinstance(prices, dict) else ():
        if "/" not in name:
            raise ValueError(f"{brief(name)} is not SERVER/MODEL", 'Write such as "work/big-1.5".')
    return prices


def _prices_by_service(prices: Prices) -> Prices:
    return {_service_name(host): by_model for host, by_model in prices.items()}


class JudgeSettings(Shape):
    server: str | None = Field(None, min_length=1)
    model: str | None = Field(None, min_length=1)
    timeout: float = Field(30, gt=0, le=3600)
    prices: Annotated[Prices, AfterValidator(_prices_by_service)] = Field(default_factory=dict)

    def price(self, address: Address, model: str) -> float | None:
        """In dollars, for a million input tokens."""
        return self.prices.get(address.service, {}).get(model)


class Settings(Shape):
    services: Annotated[dict[str, ServiceSettings], AfterValidator(_by_service)] = Field(
        default_factory=dict
    )
    servers: dict[str, ServerSettings] = Field(default_factory=dict)
    judge: JudgeSettings = Field(default_factory=JudgeSettings.model_construct)
    prices: Annotated[dict[str, PriceSettings], BeforeValidator(_by_model)] = Field(
        default_factory=dict
    )

    def price(self, model: str) -> Price | None:
        """The user's own price for `SERVER/MODEL`."""
        return Price(**dict(self.prices[model])) if model in self.prices else None

    def service(self, name: str) -> ServiceSettings:
        found = self.services.get(name) or self.services.get(name.removesuffix(":443"))
        return found or ServiceSettings.model_construct()

    def readable_keys(self) -> dict[str, str]:
        """Every key that is named and can be had, by the table that names it."""
        keys = {}
        for group, tables in (("servers", self.servers), ("services", self.services)):
            for name, table in tables.items():
                with suppress(BatteryError):
                    if key := table.key():
                        keys[f"[{group}.{plain(name)}]"] = key
        return keys


def default_path() -> Path:
    folder = Path(os.environ.get("XDG_CONFIG_HOME", ""))
    # A relative folder would let a file in the working folder choose where prompts go.
    return (folder if folder.is_absolute() else Path.home() / ".config") / "gadfly" / "config.toml"


def load(path: str | os.PathLike[str] | None = None) -> Settings:
    """The settings in `path`, or in the default file if there is one."""
    name = os.fspath(default_path() if path is None else path)
    if path is None and not os.path.exists(name):
        return Settings.model_construct()
    with open(name, "rb") as file:
        data = read_capped(file, name, UsageError)
    text = decoded(data, name, UsageError, json.detect_encoding(data))
    try:
        return _parsed(tomllib.loads(text))
    except UsageError as error:
        raise UsageError(f"{name}: {error}", *notes_of(error)) from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{name}: not TOML ({error})", "Correct it.") from None


def _parsed(tables: dict[str, object]) -> Settings:
    if "jev" in tables:
        raise UsageError("jev: unknown table", *HOW_TO_SET_A_JUDGE)
    settings = checked(Settings, tables, UsageError)
    if (server := settings.judge.server) and server not in (*settings.servers, "openai"):
        raise UsageError(
            f"judge.server: there is no [servers.NAME] table named {brief(server)}",
            suggestion(server, settings.servers) if settings.servers else "",
            *HOW_TO_SET_A_JUDGE,
        )
    return settings


def text_of_key_file(path: str) -> str:
    try:
        with open(os.path.expanduser(path), "rb") as file:
            data = file.read(limits.MIB)
    except OSError as error:
        # A key is easily put where its file's name belongs, so only a path is repeated.
        named = f"the key file {path}" if path.startswith(("/", "~", ".")) else "the key file"
        raise BatteryError(f"{named} cannot be read: {error.strerror}", "Check its path.") from None
    return data.decode(json.detect_encoding(data), "replace")  # a key is ASCII, and is checked


def key_in_file(path: str) -> str:
    return usable_key(text_of_key_file(path), f"the key file {path}")


def usable_key(text: str, source: str) -> str:
    """The key without the space around it, if it can go in a header. Refusals never show it."""
    if not (key := text.strip()):
        raise BatteryError(f"{source} holds no key", "Put the key there.")
    if _NOT_JUST_A_KEY.search(key):
        raise BatteryError(
            f"{source} holds more than a key", "Leave only the key: one line, no name, no quotes."
        )
    return key
