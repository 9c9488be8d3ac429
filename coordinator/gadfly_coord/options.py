"""The arguments and flags that several commands take, alone or in groups."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gadfly_coord.console.flags import argument, flag
from gadfly_coord.console.help import Section
from gadfly_core._support import limits
from gadfly_core.calls.pace import RateLimit
from gadfly_core.errors import UsageError, brief
from gadfly_core.types import CALL_TIMEOUT, OUTPUT_TOKENS, PATIENCE, REPLY_TOKENS, Budget

MOST_CALLS = 10**15

FRAMES = argument("FRAMES...", "Frame files, or folders of them.")
CALLS = flag("--calls N|auto", "The most calls. With no budget, print an estimate.", Section.BUDGET)
RESUME = flag("--resume", "Go on with --out, or start it.")
DETAIL = flag("--detail", "Cut no long list short.", Section.OUTPUT)
JSON = flag("--json", "Print JSON.", Section.OUTPUT)
CONFIG = flag(
    "--config FILE", "Your settings. Default: ~/.config/gadfly/config.toml.", Section.OTHER
)


@dataclass(frozen=True)
class SuiteOptions:
    """What changes the frames that are given, or chooses among them."""

    models: list[str] | None = flag(
        "--model SERVER/MODEL",
        "Ask this model in place of each frame's own. Repeatable.",
        Section.CHANGING,
    )
    model_options: list[str] | None = flag(
        "--option NAME=VALUE", "Sent to the model as it is. Repeatable.", Section.CHANGING
    )
    readers: list[str] | None = flag(
        "--reader JSON|FILE", "Use this as each frame's `battery`. Repeatable.", Section.CHANGING
    )
    documents: list[str] | None = flag(
        "--document FILE",
        "Rebuild drafted frames from this text as it is now. Repeatable.",
        Section.CHANGING,
    )
    encoding: str | None = flag(
        "--encoding NAME", "Of text files that are not UTF-8, such as cp1252.", Section.CHANGING
    )
    quorum: int | None = flag(
        "--quorum N", "Ask each trial N times. Two thirds must agree.", Section.CHANGING
    )
    shard: str | None = flag(
        "--shard K/N", "Only the K-th of N parts of the frames.", Section.CHANGING
    )


@dataclass(frozen=True)
class OutputOptions:
    """The forms in which a result is given."""

    junit: Path | None = flag("--junit FILE", "Also write a test for each case.", Section.OUTPUT)
    html: Path | None = flag("--html FILE", "Also write the report as one page.", Section.OUTPUT)
    detail: bool = DETAIL
    as_json: bool = JSON

    @property
    def files(self) -> dict[str, Path]:
        """Those that are named, by flag."""
        return {f"--{name}": path for name, path in vars(self).items() if isinstance(path, Path)}


@dataclass(frozen=True)
class VerdictOptions(OutputOptions):
    """How verdicts are given out, and what they are held to."""

    expect: str | None = flag(
        "--expect CATEGORY|FILE",
        "Exit 8 unless each case is as this, or a kept report, says.",
        Section.OUTPUT,
    )


@dataclass(frozen=True)
class PoolOptions:
    """How calls are made. `parallel` of None leaves that to the settings file."""

    batteries: list[str] | None = flag(
        "--battery module:Class",
        "A class of your own, from this folder, that answers. Repeatable.",
        Section.OTHER,
    )
    output_tokens: int | None = flag(
        "--output-tokens N",
        f"The most for one call. Default: {REPLY_TOKENS} for a reply or a hosted model, "
        f"else {OUTPUT_TOKENS}.",
        Section.PACE,
        min=1,
        max=10**9,
    )
    token_budget: int | None = flag(
        "--token-budget N", "The most output tokens in all.", Section.PACE, min=0
    )
    spend: str | None = flag(
        "--spend DOLLARS", "The most to spend. Give this, --calls, or both.", Section.BUDGET
    )
    parallel: str | None = flag(
        "--parallel N|auto",
        "Calls at once for each server. Default: as many as help.",
        Section.PACE,
    )
    workers: int = flag(
        "--workers N", "Processes for your own code. Default: 1.", Section.PACE, 1, min=1, max=64
    )
    rate: str | None = flag("--rate N/s|N/m", "A rate limit for each server.", Section.PACE)
    patience: float = flag(
        "--patience SECONDS",
        f"How long to wait for a busy server. Default: {PATIENCE:g}.",
        Section.PACE,
        PATIENCE,
    )
    call_timeout: float = flag(
        "--call-timeout SECONDS",
        f"When your own code counts as hung. Default: {CALL_TIMEOUT:g}.",
        Section.PACE,
        CALL_TIMEOUT,
    )
    listen: Path | None = flag(
        "--listen DIR",
        "Start no worker; use those run by `gadfly-worker --connect DIR`.",
        Section.OTHER,
    )
    config: Path | None = CONFIG

    def __post_init__(self) -> None:
        if self.listen and self.batteries:
            raise UsageError(
                "with --listen, this command loads no battery",
                f"Give it to the worker: gadfly-worker --connect {self.listen} --battery ...",
            )
        if not self.patience >= 0:
            raise UsageError(f"--patience is {self.patience:g}", "Give 0 seconds or more.")
        if not self.call_timeout > 0:
            raise UsageError(f"--call-timeout is {self.call_timeout:g}", "Give more than 0.")
        self.at_once(), self.rate_limit(), self.dollars()  # each refuses what it cannot read

    @property
    def specs(self) -> list[str]:
        return list(dict.fromkeys(self.batteries or ()))

    @property
    def start_timeout(self) -> float:
        """How long a worker may take to load its battery, or to check its frames."""
        return max(self.call_timeout, CALL_TIMEOUT)

    def at_once(self) -> int | str | None:
        given = self.parallel
        return None if given is None else count_or_auto("--parallel", given, 1, limits.PARALLEL)

    def rate_limit(self) -> RateLimit | None:
        try:
            return None if self.rate is None else RateLimit.parse(self.rate)
        except ValueError as error:
            raise UsageError(f"--rate: {error.args[0]}", *error.args[1:]) from None

    def dollars(self) -> float | None:
        if self.spend is None:
            return None
        if not re.fullmatch(r"\$?(\d{1,9}\.?\d*|\.\d+)", self.spend.strip(), re.ASCII):
            raise UsageError(f"--spend is {brief(self.spend)}", "Give dollars, such as 2 or 0.50.")
        return float(self.spend.strip().lstrip("$"))

    def has_budget(self, calls: str | None) -> bool:
        return calls is not None or self.spend is not None

    def budget(self, calls: str | None) -> Budget:
        """With `auto`, or only `--spend`, calls have no limit until the command sets one."""
        if not self.has_budget(calls):
            raise UsageError(
                "there is no budget",
                "Add --spend DOLLARS, or --calls N|auto: auto is what the plan needs.",
            )
        most = count_or_auto("--calls", "auto" if calls is None else calls, 0, MOST_CALLS)
        limit = sys.maxsize if most == "auto" else most
        return Budget(limit, self.token_budget, self.output_tokens, self.dollars())


def count_or_auto(flag: str, text: str, least: int, most: int) -> int | Literal["auto"]:
    if text.lower() == "auto":
        return "auto"
    digits = text.replace(",", "").replace("_", "")
    if digits.isdecimal() and len(digits) < 20 and least <= int(digits) <= most:
        return int(digits)
    raise UsageError(f"{flag} is {brief(text)}", f"Give {least} to {most:,}, or auto.")
