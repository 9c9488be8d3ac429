"""`check-frame`."""

from pathlib import Path

from gadfly_coord import options
from gadfly_coord.console import terminal
from gadfly_coord.console.refusals import battery_errors
from gadfly_core._support.files import name_of
from gadfly_core.errors import BatteryError, notes_of, raise_together
from gadfly_core.execution.routing import Router
from gadfly_core.gate.suite import read_frames, told_apart
from gadfly_core.verdict.tally import Tally


def command(
    frames: list[Path] = options.FRAMES,
    config: Path | None = options.CONFIG,
    as_json: bool = options.JSON,
) -> None:
    """Check frames, and the options of shipped batteries. It needs no key or service.

    \b
    Example:
      gadfly check-frame examples/embedded
    """
    titled, errors = read_frames(frames)
    router, refusals = Router(config), []
    for one in titled:
        try:
            router.inspect(one.frame)
        except BatteryError as error:
            where = name_of(one.path) if one.path else one.title
            refusals.append((where, str(error), notes_of(error)))
    raise_together(errors + battery_errors(refusals))
    for one in told_apart(titled):
        frame, calls = one.frame, Tally(one.frame).planned
        if as_json:
            terminal.show_json({"frame": frame.name, "hash": frame.hash, "calls": calls})
        else:
            terminal.show(f"{terminal.safe(one.title)}  {frame.hash}  {calls:,} calls")
