"""How much of a slow service `gadfly run` uses, with default flags: python -m benchmarks.pace

The runs mostly wait, so they all go at once.
"""

import asyncio
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from benchmarks.frames import frame, written
from benchmarks.hosted import Hosted
from benchmarks.measure import run
from benchmarks.tables import show

_TIMEOUT = 120  # `chat`'s default
_MINUTES = 2
_TOKENS_A_CALL = 500


class Trial(NamedTuple):
    """Its clock runs `speed` times as fast: the service's latency and the timeout are divided."""

    name: str
    service: Hosted
    calls: int
    target: float
    share: Callable[[Hosted], float] = Hosted.use
    speed: float = 1


def after_first_call(service: Hosted) -> float:
    return service.use(since=service.served[0][1])


def after_outage(service: Hosted) -> float:
    since = service.outage[1] + 10 * service.latency
    return service.use(since, since + 5 * service.latency)


def of_limit(service: Hosted) -> float:
    """Over whole minutes, from when the allowance that it began with is used up."""
    units = sum(units for start, _, units in service.served if 30 <= start < 30 + 60 * _MINUTES)
    return units / _MINUTES / (service.a_minute or 1)


def limited(tokens: bool, window: bool, retry_after: bool) -> Trial:
    limit = 300 * (_TOKENS_A_CALL if tokens else 1)
    service = Hosted(64, 2, a_minute=limit, tokens=tokens, window=window, retry_after=retry_after)
    name = (
        f"{limit:,} {'tokens' if tokens else 'requests'} a minute, "
        f"in a {'window' if window else 'bucket'}, {'with' if retry_after else 'no'} `Retry-After`"
    )
    return Trial(name, service, 1000, 0.9, of_limit)


TRIALS = [
    Trial("64 slots of 0.5 s", Hosted(64, 0.5), 3000, 0.8),
    Trial("64 slots of 2 s", Hosted(64, 2), 3000, 0.8),
    Trial("64 slots of 8 s, clock x4", Hosted(64, 2), 3000, 0.8, speed=4),
    Trial("2 s, after a first call of 30 s", Hosted(64, 2, 30), 3000, 0.8, after_first_call),
    Trial(
        "2 s, 10 latencies after 1 s of 500", Hosted(64, 2, None, (20, 21)), 3000, 0.8, after_outage
    ),
    Trial(
        "2 s, 10 latencies after 20 s of 429",
        Hosted(64, 2, None, (20, 40), 429),
        3000,
        0.8,
        after_outage,
    ),
    Trial("1 slot of 8 s, clock x20", Hosted(1, 0.4), 300, 0.9, speed=20),
    *(
        limited(tokens, window, says)
        for tokens, window in ((False, True), (True, False))
        for says in (True, False)
    ),
]


async def measured(trial: Trial, folder: Path, delay: float) -> list[object]:
    """`run` refuses a run that had an opening."""
    await asyncio.sleep(delay)  # so that no two start up together
    async with await trial.service.listen() as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        battery = {"kind": "chat", "url": url, "timeout": _TIMEOUT / trial.speed}
        frames = written(folder, [frame("pace", trial.calls // 25, None, battery=battery)])
        await asyncio.to_thread(run, frames)
    share = trial.share(trial.service)
    return [
        trial.name,
        f"{trial.target:.0%}",
        f"{share:.0%}",
        "yes" if share >= trial.target else "no",
    ]


async def main() -> None:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(len(TRIALS)))
    with tempfile.TemporaryDirectory() as name:
        runs = (measured(trial, Path(name, str(at)), at) for at, trial in enumerate(TRIALS))
        rows = await asyncio.gather(*runs)
    show("The share of a service that is used", [["Service", "Target", "Used", "Met"], *rows])


if __name__ == "__main__":
    asyncio.run(main())
