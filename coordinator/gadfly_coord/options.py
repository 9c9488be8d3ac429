"""The arguments and flags that several commands take, alone or in groups."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from gadfly_coord.console.help import Section
from gadfly_core._support import limits
from gadfly_core.calls.pace import RateLimit
from gadfly_core.errors import UsageError, brief
from gadfly_core.types import CALL_TIMEOUT, OUTPUT_TOKENS, PATIENCE, REPLY_TOKENS, Budget

MOST_CALLS = 10**15


def flag(
    names: str, metavar: str | None, help: str, section: Section = Section.OWN, **more: Any
) -> Any:
    return Option(*names.split(), metavar=metavar, help=help, rich_help_panel=section, **more)


def with_groups(command: Callable[..., object]) -> Callable[..., object]:
    """The command, with each parameter that is a dataclass spread out as that class's flags."""
    own = signature(command).parameters.values()
    groups: dict[str, Any] = {
        one.name: one.annotation for one in own if is_dataclass(one.annotation)
    }
    members = {name: signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def spread(**flags: Any) -> object:
        for name, group in groups.items():
            flags[name] = group(**{key: flags.pop(key) for key in members[name]})
        return command(**flags)

    flat = [each for one in own for each in members.get(one.name, {"": one}).values()]
    flat = [one.replace(kind=one.KEYWORD_ONLY) for one in flat]
    spread.__signature__ = signature(command).replace(parameters=flat)  # type: ignore[attr-defined]
    spread.__annotations__ = {one.name: one.annotation for one in flat}
    return spread


Frames = Annotated[
    list[Path], Argument(metavar="FRAMES...", help="Frame files, or folders of them.")
]
Json = Annotated[bool, flag("--json", None, "Print JSON.", Section.OUTPUT)]
Config = Annotated[
    Path | None,
    flag(
        "--config", "FILE", "Your settings. Default: ~/.config/gadfly/config.toml.", Section.OTHER
    ),
]
Readers = Annotated[
    list[str] | None,
    flag(
        "--reader",
        "JSON|FILE",
        "Put this in place of each frame's `battery`. Repeatable.",
        Section.CHANGING,
    ),
]
Models = Annotated[
    list[str] | None,
    flag(
        "--model",
        "SERVER/MODEL",
        "Ask this model in place of each frame's own. Repeatable.",
        Section.CHANGING,
    ),
]
ModelOptions = Annotated[
    list[str] | None,
    flag(
        "--option",
        "NAME=VALUE",
        "Send this to the model, such as temperature=0. Repeatable.",
        Section.CHANGING,
    ),
]
Quorum = Annotated[
    int | None,
    flag("--quorum", "N", "Ask each trial N times. Two thirds must agree.", Section.CHANGING),
]
Shard = Annotated[
    str | None, flag("--shard", "K/N", "Only the K-th of N parts of the frames.", Section.CHANGING)
]
Document = Annotated[
    list[str] | None,
    flag(
        "--document",
        "FILE",
        "Rebuild drafted frames from this text as it is now. Repeatable.",
        Section.CHANGING,
    ),
]
Encoding = Annotated[
    str | None,
    flag(
        "--encoding", "NAME", "Of text files that are not UTF-8, such as cp1252.", Section.CHANGING
    ),
]
Expect = Annotated[
    str | None,
    flag(
        "--expect",
        "CATEGORY|FILE",
        "Exit 8 unless each case is as this, or a kept report, says.",
        Section.OUTPUT,
    ),
]
Junit = Annotated[
    Path | None, flag("--junit", "FILE", "Also write a test for each case.", Section.OUTPUT)
]
Html = Annotated[
    Path | None, flag("--html", "FILE", "Also write the report as one page.", Section.OUTPUT)
]
Detail = Annotated[bool, flag("--detail", None, "Show every case, however many.", Section.OUTPUT)]

Resume = Annotated[bool, flag("--resume", None, "Go on with --out, or start it.")]
OutputTokens = Annotated[
    int | None,
    flag(
        "--output-tokens",
        "N",
        f"The most for one call. Default: {REPLY_TOKENS} for a reply or a hosted model, "
        f"else {OUTPUT_TOKENS}.",
        Section.PACE,
        min=1,
        max=10**9,
    ),
]
TokenBudget = Annotated[
    int | None, flag("--token-budget", "N", "The most output tokens in all.", Section.PACE, min=0)
]
Dollars = Annotated[
    str | None,
    flag("--spend", "DOLLARS", "The most to spend. Give this, --calls, or both.", Section.BUDGET),
]
Batteries = Annotated[
    list[str] | None,
    flag(
        "--battery",
        "module:Class",
        "A class of your own, from this folder, that answers. Repeatable.",
        Section.OTHER,
    ),
]
Parallel = Annotated[
    str | None,
    flag(
        "--parallel",
        "N|auto",
        "Calls at once for each server. Default: as many as help.",
        Section.PACE,
    ),
]
Workers = Annotated[
    int,
    flag("--workers", "N", "Processes for your own code. Default: 1.", Section.PACE, min=1, max=64),
]
RateFlag = Annotated[
    str | None, flag("--rate", "N/s|N/m", "A rate limit for each server.", Section.PACE)
]
Patience = Annotated[
    float,
    flag(
        "--patience",
        "SECONDS",
        f"How long to wait for a busy server. Default: {PATIENCE:g}.",
        Section.PACE,
    ),
]
CallTimeout = Annotated[
    float,
    flag(
        "--call-timeout",
        "SECONDS",
        f"When your own code counts as hung. Default: {CALL_TIMEOUT:g}.",
        Section.PACE,
    ),
]
Listen = Annotated[
    Path | None,
    flag(
        "--listen",
        "DIR",
        "Start no worker; use those run by `gadfly-worker --connect DIR`.",
        Section.OTHER,
    ),
]


@dataclass(frozen=True)
class SuiteOptions:
    """What changes the frames that are given, or chooses among them."""

    models: Models = None
    model_options: ModelOptions = None
    readers: Readers = None
    documents: Document = None
    encoding: Encoding = None
    quorum: Quorum = None
    shard: Shard = None


@dataclass(frozen=True)
class OutputOptions:
    """How verdicts are given out, and what they are held to."""

    expect: Expect = None
    junit: Junit = None
    html: Html = None
    detail: Detail = False
    as_json: Json = False


@dataclass(frozen=True)
class PoolOptions:
    """How calls are made. `parallel` of None leaves that to the settings file."""

    batteries: Batteries = None
    output_tokens: OutputTokens = None
    token_budget: TokenBudget = None
    spend: Dollars = None
    parallel: Parallel = None
    workers: Workers = 1
    rate: RateFlag = None
    patience: Patience = PATIENCE
    call_timeout: CallTimeout = CALL_TIMEOUT
    listen: Listen = None
    config: Config = None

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

    def budget(self, calls: str | None) -> Budget:
        """With `auto`, or only `--spend`, calls have no limit until the command sets one."""
        if calls is None and self.spend is None:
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


def writable(path: Path | None, name: str, *others: Path | None) -> None:
    """Refuse now an output that could not be written later, or that is one of the `others`."""
    if path is None or str(path) == "-":
        return
    if any(other and other.resolve() == path.resolve() for other in others):
        raise UsageError(f"{name} {path} would write over a file in use", "Name another file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    existed = path.exists()
    path.open("a").close()
    if not existed:
        path.unlink()
