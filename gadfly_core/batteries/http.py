"""Batteries that post JSON. They build requests and read replies, and the caller does the rest."""

import os
from abc import abstractmethod
from contextlib import closing
from functools import cached_property
from typing import Annotated, ClassVar, Literal

import msgspec
from pydantic import Field, PlainValidator

from gadfly_core.batteries.base import OptionsT, ShippedBattery
from gadfly_core.calls.address import Address
from gadfly_core.calls.wire import Endpoint, Wire
from gadfly_core.errors import BatteryError, brief
from gadfly_core.frame import Frame
from gadfly_core.settings import Settings
from gadfly_core.types import Observation, Service


def _loopback(url: object) -> Address:
    if not isinstance(url, str):
        raise ValueError(f"is {brief(type(url).__name__)}, not an address", "Write it in quotes.")
    return Address.loopback(url)


LoopbackURL = Annotated[Address, PlainValidator(_loopback)]
Timeout = Annotated[float, Field(gt=0, le=3600)]
Temperature = Annotated[float, Field(ge=0, le=2)]
Name = Annotated[str, Field(min_length=1)]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]

encode = msgspec.json.Encoder().encode


class HTTPBattery(ShippedBattery[OptionsT]):
    concurrent: ClassVar[bool] = True

    @abstractmethod
    def service(self, frame: Frame) -> Service: ...

    @abstractmethod
    def wire(self, frame: Frame, max_output_tokens: int) -> Wire:
        """Built once for a frame, after `check`, and used for all its calls."""

    def observe(self, frame: Frame, prompt: str, max_output_tokens: int) -> Observation:
        from gadfly_core.calls.caller import Caller

        self.check(frame)
        with closing(Caller(self, max_output_tokens, direct=True)) as caller:
            return caller.call_once(frame, prompt)


def bearer(key: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def bearing(
    key: str | None, address: Address, timeout: float, headers: dict[str, str] | None = None
) -> Endpoint:
    """An endpoint that is sent the key, if there is one, as a bearer token."""
    return Endpoint(address, timeout, (headers or {}) | bearer(key), (key,) if key else ())


class FixedServiceBattery(HTTPBattery[OptionsT]):
    """A battery with a key for one service, whose address no frame can choose."""

    url_variable: ClassVar[str]
    default_url: ClassVar[str]

    def __init__(
        self, settings: Settings | None = None, *, url: str | None = None, timeout: float = 120
    ) -> None:
        """`url` is the service's base, in place of the environment's. `timeout` is for a call."""
        super().__init__(settings)
        self._url, self.timeout = url, timeout

    @cached_property
    def address(self) -> Address:
        url = self._url or os.environ.get(self.url_variable, "").strip() or self.default_url
        try:
            return Address.loopback(url)
        except ValueError as error:
            fault, remedy = error.args
            source = "url" if self._url else self.url_variable
            raise BatteryError(f"{source}: {fault}", remedy) from None

    @cached_property
    def key(self) -> str:
        return self.settings.service(self.address.service).key() or self.find_key()

    def service(self, frame: Frame) -> Service:
        return Service(self.address.service)

    @abstractmethod
    def find_key(self) -> str:
        """The key from where the service's own tools keep it, or a BatteryError."""
