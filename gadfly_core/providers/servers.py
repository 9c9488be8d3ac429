"""Finding a named server, for `chat` and `judge`: its address, its key, its notice and price."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace

from gadfly_core.calls.address import Address
from gadfly_core.errors import BatteryError, brief, suggestion
from gadfly_core.providers.chat_completions import ChatCompletions
from gadfly_core.providers.known import BY_DOMAIN, BY_PROVIDER, NAMED, Known
from gadfly_core.settings import KeySource, Settings, usable_key
from gadfly_core.types import Service


@dataclass(frozen=True)
class Server:
    """Where calls go. Its key comes from the table or the variable of that address alone."""

    name: str
    address: Address
    provider: str
    known: Known
    key_source: KeySource
    settings: Settings

    @classmethod
    def named(cls, name: str, settings: Settings) -> Server:
        """One of the user's settings, or else one that Gadfly knows. It connects to nothing."""
        if table := settings.servers.get(name):
            known = _known_as(name, table.url, table.provider)
            source = table if table.names_key else settings.service(table.url.service)
            return cls(name, table.url, table.provider, known, source, settings)
        if name not in NAMED:
            raise BatteryError(
                f"there is no server {brief(name)}",
                suggestion(name, [*settings.servers, *NAMED]),
                "To add one, write a [servers.NAME] table in your settings file.",
            )
        address = Address.secure(NAMED[name].url)
        return cls(name, address, name, NAMED[name], settings.service(address.service), settings)

    @classmethod
    def at(cls, address: Address, settings: Settings) -> Server:
        """The chat server at a frame's own address, which is on this machine."""
        source = settings.service(address.service)
        return cls(address.service, address, "openai-compatible", Known(), source, settings)

    def key(self) -> str | None:
        """The key, or None if the server needs none. One that is needed and missing is refused."""
        variable = self.known.key_variable
        if self.key_source.names_key or not variable:
            return self.key_source.key()
        if text := os.environ.get(variable, "").strip():
            return usable_key(text, variable)
        if self.address.is_loopback:
            return None
        raise BatteryError(f"there is no key for {self.name}", f"Set {variable}.")

    def service(self, model: str) -> Service:
        address, notice = self.address, ""
        if not address.is_loopback:
            how = "HTTPS" if address.scheme == "https" else "plain HTTP"
            notice = f"Prompts leave this machine: they go to {address.host}, over {how}."
        price, seller = self.settings.price(f"{self.name}/{model}"), self.known.seller
        metered = bool(price or seller or address.scheme == "https")
        return Service(address.service, model, notice, metered, price, seller)


def _known_as(name: str, address: Address, provider: str) -> Known:
    """A server in the settings keeps the ways of the one whose host, or else name, it has."""
    plain = BY_PROVIDER.get(provider, Known())
    hosted = (one for one in NAMED.values() if one.seller)
    at_host = next((one for one in hosted if _service(one) == address.service), None)
    in_domain = next((one for end, one in BY_DOMAIN.items() if address.host.endswith(end)), None)
    if not (known := at_host or in_domain or NAMED.get(name)):
        return plain
    is_chat = plain.speaks is ChatCompletions and issubclass(known.speaks, ChatCompletions)
    return replace(
        known,
        key_variable=known.key_variable if address.service == _service(known) else "",
        speaks=known.speaks if is_chat else plain.speaks,
        switches=known.switches if is_chat and not plain.switches else plain.switches,
    )


def _service(known: Known) -> str:
    return known.url and Address.secure(known.url).service
