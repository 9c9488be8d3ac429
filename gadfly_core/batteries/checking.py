"""Asking any battery whether it will serve a frame."""

from gadfly_core.errors import BatteryError, GadflyError, brief, notes_of
from gadfly_core.frame import Frame
from gadfly_core.types import Battery


def require_battery(battery: object) -> Battery:
    named = isinstance(getattr(battery, "name", None), str)
    if isinstance(battery, type) or not (named and isinstance(battery, Battery)):
        raise BatteryError(
            f"{brief(battery)} is not a battery",
            "A battery is an instance with a `name`, `check(frame)` and "
            "`observe(frame, prompt, max_output_tokens)`.",
        )
    return battery


def check_frame(battery: Battery, frame: Frame) -> None:
    """Raise BatteryError unless the battery is the frame's own, and accepts it."""
    try:
        battery.check(frame)
    except GadflyError:
        raise
    except ValueError as error:
        raise BatteryError(
            f"the battery {brief(battery.name)} refuses the frame: {error}",
            str(error),
            *notes_of(error),
        ) from error
    require_kind(battery.name, frame)


def require_kind(name: str, frame: Frame) -> None:
    if name != frame.battery_kind:
        raise BatteryError(
            f"battery.kind: is {brief(frame.battery_kind)}, and this battery is {brief(name)}",
            "Run the frame with the battery that it names.",
        )
