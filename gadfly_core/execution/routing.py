"""Which battery serves a frame, and where its calls go. It takes no key, service or call."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

from gadfly_core.batteries import SHIPPED, shipped
from gadfly_core.calls.caller import is_shipped, service_of
from gadfly_core.errors import BatteryError, brief, suggestion
from gadfly_core.execution.code import APP, CODE_KINDS, Code
from gadfly_core.providers import CAP_NAMES
from gadfly_core.types import OUTPUT_TOKENS, REPLY_TOKENS, Battery, Service

if TYPE_CHECKING:
    from gadfly_core.frame import Frame
    from gadfly_core.schedule.sharing import Extras
    from gadfly_core.settings import Settings


class Router:
    """`config` is the settings file. `own` has the user's batteries by kind, ahead of ours.

    One of the user's is None if it is loaded in another process. `code` is for apps and checks.
    """

    def __init__(self, config: str | PathLike[str] | None = None, code: Code | None = None) -> None:
        self.code = code or Code()
        self.own: dict[str, Battery | None] = {}
        self._config = config
        self._shipped: dict[str, Any] = {}
        self._coded: dict[str, Battery | None] = {}

    @cached_property
    def settings(self) -> Settings:
        from gadfly_core import settings

        return settings.load(self._config)

    def add(self, battery: Battery, kind: str) -> None:
        """Serve this kind with the user's battery. One built on ours may bring its settings."""
        self.own[kind] = battery
        if is_shipped(battery) and self._config:
            battery.settings = self.settings
        elif is_shipped(battery):
            self.settings = battery.settings

    def battery(self, kind: str) -> Battery | None:
        if kind in self.own:
            return self.own[kind]
        if kind not in self._shipped and (battery_class := shipped(kind)):
            battery = battery_class()
            battery.settings = self.settings
            for other in self._shipped.values():  # two kinds on one port keep one pace
                battery.paces = other.paces
            self._shipped[kind] = battery
        if kind in CODE_KINDS and kind not in self._coded:
            self._coded[kind] = self.code.battery(kind)
        return self._shipped.get(kind) or self._coded.get(kind)

    def require(self, kind: str) -> None:
        if kind in self.own or kind in SHIPPED or self.battery(kind):
            return
        if kind in CODE_KINDS:
            form = "module:function" if kind == APP else "'./program'"
            fault = f"battery.kind: is {brief(kind)}, and a frame never names the code to run"
            raise BatteryError(fault, f"Add --{kind} {form}.")
        raise BatteryError(
            f"battery.kind: no battery is named {brief(kind)}",
            suggestion(kind, [*self.own, *SHIPPED]),
            "For one of your own, add --battery module:Class.",
        )

    def inspect(self, frame: Frame) -> None:
        """Raise BatteryError for what the frame itself says, whatever the user has set up."""
        if is_shipped(battery := self.battery(frame.battery_kind)):
            battery.inspect(frame)

    def service(self, frame: Frame, cap: int | None = None) -> Service:
        """Raises BatteryError if a shipped battery refuses the frame's options, or the cap."""
        self.inspect(frame)
        battery = self.battery(frame.battery_kind)
        if cap is not None and is_shipped(battery):
            battery.check_cap(frame, cap)
        return service_of(battery, frame) if battery else Service(frame.battery_kind)

    def sharers(self, kinds: Iterable[str]) -> dict[str, Extras]:
        """A battery of the user's own shares no calls, since it may read anything in a frame."""
        sharers: dict[str, Extras] = {}
        for kind in kinds:
            battery: Any = self.battery(kind)
            if type(battery) is shipped(kind):
                sharers[kind] = battery.request_extras
            elif kind in CODE_KINDS and kind not in self.own:
                sharers[kind] = lambda frame: {}
        return sharers

    def parallel(self, service: str, given: int | str | None, default: int | str) -> int | None:
        """The calls at once, or None to find out. What is given comes before the settings."""
        settings = self.settings.service(service)
        is_set = "parallel" in settings.model_fields_set
        chosen = given or (settings.parallel if is_set else default)
        return chosen if isinstance(chosen, int) else None


def default_cap(frame: Frame) -> int:
    """Enough for a label, unless the model writes a whole reply, or is hosted and may think."""
    battery = frame.battery
    if frame.app is None and not (battery["kind"] == "chat" and "server" in battery):
        return OUTPUT_TOKENS
    options = battery.get("options")
    asked = (options.get(name) for name in CAP_NAMES) if isinstance(options, dict) else ()
    return max([REPLY_TOKENS, *(cap for cap in asked if isinstance(cap, int))])


def parallel_for(battery: Battery, parallel: int | None) -> int | None:
    """Code that is not known to be safe side by side is called so only if a number was given."""
    return parallel if getattr(battery, "overlaps_safely", True) else parallel or 1
