"""What a user says about the pool, checked."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gadfly_core._support import limits
from gadfly_core.calls.pace import Rate
from gadfly_core.errors import UsageError, brief

CALL_TIMEOUT = 600.0
_MOST_WORKERS = 64


@dataclass(frozen=True)
class PoolOptions:
    """`parallel` of None leaves it to the settings file."""

    batteries: tuple[str, ...]
    parallel: int | Literal["auto"] | None
    workers: int
    rate: Rate | None
    patience: float
    call_timeout: float
    listen: Path | None
    config: Path | None

    @property
    def start_timeout(self) -> float:
        """How long a worker may take to load its battery, or to check its frames."""
        return max(self.call_timeout, CALL_TIMEOUT)

    @classmethod
    def from_flags(
        cls,
        batteries: Sequence[str] | None,
        parallel: str | None,
        workers: int,
        rate: str | None,
        patience: float,
        call_timeout: float,
        listen: Path | None,
        config: Path | None,
    ) -> "PoolOptions":
        if listen and batteries:
            raise UsageError(
                "with --listen, this command loads no battery",
                f"Give --battery to the worker: gadfly-worker --connect {listen} --battery ...",
            )
        if not 1 <= workers <= _MOST_WORKERS:
            raise UsageError(f"--workers is {workers}", f"Give 1 to {_MOST_WORKERS}.")
        if not patience >= 0:
            raise UsageError(f"--patience is {patience:g}", "Give 0 seconds or more.")
        if not call_timeout > 0:
            raise UsageError(f"--call-timeout is {call_timeout:g}", "Give more than 0 seconds.")
        try:
            limit = None if rate is None else Rate.parse(rate)
        except ValueError as error:
            raise UsageError(f"--rate: {error.args[0]}", *error.args[1:]) from None
        return cls(
            tuple(dict.fromkeys(batteries or ())),
            None if parallel is None else count_or_auto("--parallel", parallel, 1, limits.PARALLEL),
            workers,
            limit,
            patience,
            call_timeout,
            listen,
            config,
        )


def count_or_auto(flag: str, text: str, least: int, most: int) -> int | Literal["auto"]:
    if text.lower() == "auto":
        return "auto"
    digits = text.replace(",", "").replace("_", "")
    if digits.isdecimal() and len(digits) < 20 and least <= int(digits) <= most:
        return int(digits)
    raise UsageError(f"{flag} is {brief(text)}", f"Give {least} to {most:,}, or auto.")
