"""Where a frame's calls go, as far as can be told with no key, service or call."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gadfly_core.batteries import shipped
from gadfly_core.types import Service

if TYPE_CHECKING:
    from gadfly_core.batteries.base import ShippedBattery
    from gadfly_core.frame import Frame
    from gadfly_core.schedule.sharing import Extras
    from gadfly_core.settings import Settings


class Router:
    def __init__(self, config: Path | None) -> None:
        self._config = config
        self._batteries: dict[str, ShippedBattery[Any] | None] = {}

    @cached_property
    def settings(self) -> Settings:
        from gadfly_core import settings

        return settings.load(self._config)

    def inspect(self, frame: Frame) -> None:
        """Raises BatteryError for what the frame itself says, whatever the user has set up."""
        if battery := self._battery(frame.battery_kind):
            battery.inspect(frame)

    def service(self, frame: Frame, cap: int | None = None) -> Service:
        """Raises BatteryError if a shipped battery refuses the frame's options, or the cap."""
        if not (battery := self._battery(frame.battery_kind)):
            return Service(frame.battery_kind)
        battery.inspect(frame)
        if cap is not None:
            battery.check_cap(frame, cap)
        return battery.service(frame)

    def sharers(self, kinds: Iterable[str]) -> dict[str, Extras]:
        """Only shipped batteries share calls: a user's own may read anything in a frame."""
        return {kind: found.request_extras for kind in kinds if (found := self._battery(kind))}

    def _battery(self, kind: str) -> ShippedBattery[Any] | None:
        if kind not in self._batteries:
            battery_class = shipped(kind)
            battery = self._batteries[kind] = battery_class() if battery_class else None
            if battery:
                battery.settings = self.settings
        return self._batteries[kind]
