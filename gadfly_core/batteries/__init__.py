"""The batteries that come with Gadfly, found by the `kind` that a frame names."""

from __future__ import annotations

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gadfly_core.batteries.base import ShippedBattery

SHIPPED = {
    "local-json": "local_json.LocalJSON",
    "embedded": "embedded.Embedded",
    "chat": "chat.Chat",
    "egemma": "egemma.EGemma",
    "unified": "unified.Unified",
    "tendora": "tendora.Tendora",
    "judge": "judge.Judge",
}


def never_varies(battery: Mapping[str, Any]) -> bool:
    """Whether a frame's `battery` always gives one prompt the same answer."""
    options = battery.get("options")
    samples = isinstance(options, Mapping) and options.get("temperature")
    return battery.get("kind") == "embedded" and not samples


def shipped(kind: str) -> type[ShippedBattery[Any]] | None:
    """The class that serves `kind`, or None if it is not a shipped kind."""
    if kind not in SHIPPED:
        return None
    module, name = SHIPPED[kind].split(".")
    battery: type[ShippedBattery[Any]] = getattr(import_module(f"{__name__}.{module}"), name)
    return battery
