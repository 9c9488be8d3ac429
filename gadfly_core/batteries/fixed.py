"""A battery with a key for one service, whose address no frame can choose."""

import os
from abc import abstractmethod
from functools import cached_property
from typing import ClassVar

from gadfly_core.batteries.base import OptionsT
from gadfly_core.batteries.http import HTTPBattery
from gadfly_core.calls.address import Address
from gadfly_core.errors import BatteryError
from gadfly_core.settings import Settings


class FixedServiceBattery(HTTPBattery[OptionsT]):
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

    @abstractmethod
    def find_key(self) -> str:
        """The key from where the service's own tools keep it, or a BatteryError."""
