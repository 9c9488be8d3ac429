"""The arguments and flags that several commands take."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from gadfly_core.errors import UsageError

MOST_CALLS = 10**15


def flag(names: str, metavar: str | None, help: str, **more: Any) -> Any:
    return Option(*names.split(), metavar=metavar, help=help, **more)


Frames = Annotated[list[Path], Argument(metavar="FRAMES", help="Frame files, or folders of them.")]
Json = Annotated[bool, flag("--json", None, "Print JSON.")]
Config = Annotated[
    Path | None, flag("--config", "FILE", "Your settings. Default: ~/.config/gadfly/config.toml.")
]
Readers = Annotated[
    list[str] | None,
    flag("--reader", "JSON|FILE", "Put this in place of each frame's `battery`. Repeatable."),
]
Quorum = Annotated[
    int | None,
    flag("--quorum", "N", "Put this in place of each frame's quorum. Two thirds must agree."),
]
Shard = Annotated[str | None, flag("--shard", "K/N", "Only the K-th of N parts of the frames.")]
Document = Annotated[
    Path | None, flag("--document", "FILE", "Rebuild drafted frames from this text as it is now.")
]
Expect = Annotated[
    str | None,
    flag(
        "--expect", "CATEGORY|FILE", "Exit 8 unless each input is as this, or a kept report, says."
    ),
]
Junit = Annotated[Path | None, flag("--junit", "FILE", "Also write a test case for each input.")]
Html = Annotated[Path | None, flag("--html", "FILE", "Also write the report as one page.")]
Detail = Annotated[bool, flag("--detail", None, "Show every input's votes, even in a large run.")]

Resume = Annotated[bool, flag("--resume", None, "Go on with --out, or start it.")]
OutputTokens = Annotated[
    int, flag("--output-tokens", "N", "The most output tokens for one call.", min=1, max=10**9)
]
TokenBudget = Annotated[
    int | None, flag("--token-budget", "N", "The most output tokens in all.", min=0)
]
Batteries = Annotated[
    list[str] | None,
    flag("--battery", "module:Class", "A battery of your own, from this folder. Repeatable."),
]
Parallel = Annotated[
    str | None,
    flag("--parallel", "N|auto", "Calls at once for each service. Default: as many as help."),
]
Workers = Annotated[int, flag("--workers", "N", "Processes for each battery of your own.")]
RateLimit = Annotated[str | None, flag("--rate", "N/s|N/m", "A rate limit for each service.")]
Patience = Annotated[
    float, flag("--patience", "SECONDS", "How long to wait for a service that stopped answering.")
]
CallTimeout = Annotated[
    float, flag("--call-timeout", "SECONDS", "When a battery in the process counts as hung.")
]
Listen = Annotated[
    Path | None,
    flag("--listen", "DIR", "Start no worker; use those run by `gadfly-worker --connect DIR`."),
]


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
