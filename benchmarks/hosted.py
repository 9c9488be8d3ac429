"""A Chat Completions service like a hosted one: slots, log-normal latency, limits and outages."""

import asyncio
import json
import math
import re
import time
from collections import deque
from dataclasses import dataclass, field
from random import Random

_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)
_SIGMA = 0.5
_REFUSAL_SECONDS = 0.05
_OUTPUT_TOKENS = 8


@dataclass
class Hosted:
    """`latency` is the mean. `outage` is a start and an end, in seconds from the first call.

    `a_minute` limits requests, or else `tokens`: in a sliding `window`, or in a bucket that holds
    ten seconds' worth. `served` has the start, the end and the limit's units of each call.
    """

    slots: int
    latency: float
    first_call: float | None = None
    outage: tuple[float, float] = (0, 0)
    outage_status: int = 500
    a_minute: int | None = None
    tokens: bool = False
    window: bool = False
    retry_after: bool = False
    served: list[tuple[float, float, int]] = field(default_factory=list)

    async def listen(self) -> asyncio.Server:
        self._free, self._random = asyncio.Semaphore(self.slots), Random()
        self._counted: deque[tuple[float, int]] = deque()
        self._level = self._filled_at = 0.0
        self._began: float | None = None
        return await asyncio.start_server(self._serve, "127.0.0.1", 0, backlog=1024)

    def use(self, since: float = 0, until: float | None = None) -> float:
        """The share of the slots' time that went on calls."""
        until = until or max(end for _, end, _ in self.served)
        work = sum(max(min(end, until) - max(start, since), 0) for start, end, _ in self.served)
        return work / self.slots / (until - since)

    def _now(self) -> float:
        self._began = self._began or time.monotonic()
        return time.monotonic() - self._began

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        head = await reader.readuntil(b"\r\n\r\n")
        length = _LENGTH.search(head)
        body = await reader.readexactly(int(length[1]) if length else 0)
        is_call = head.startswith(b"POST /v1/chat/completions")
        status, extra, reply = await self._answer(len(body) // 4) if is_call else (404, "", {})
        text = json.dumps(reply)
        top = f"HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {len(text)}\r\n"
        writer.write(f"{top}{extra}\r\n{text}".encode())
        writer.close()

    async def _answer(self, tokens: int) -> tuple[int, str, object]:
        units = tokens + _OUTPUT_TOKENS if self.tokens else 1
        is_down = self.outage[0] <= self._now() < self.outage[1]
        if is_down or (wait := self._wait_for(units)):
            await asyncio.sleep(_REFUSAL_SECONDS)
            header = f"Retry-After: {math.ceil(wait)}\r\n" if self.retry_after else ""
            return (
                self.outage_status if is_down else 429,
                header,
                {"error": {"message": "Not now."}},
            )
        async with self._free:
            seconds = self.latency * self._random.lognormvariate(-(_SIGMA**2) / 2, _SIGMA)
            if self.first_call and not self.served:
                seconds = self.first_call
            self.served.append((start := self._now(), start + seconds, units))
            await asyncio.sleep(seconds)
        choice = {"message": {"content": '{"label": "grant"}'}, "finish_reason": "stop"}
        usage = {"prompt_tokens": tokens, "completion_tokens": _OUTPUT_TOKENS}
        return 200, "", {"id": str(start), "choices": [choice], "usage": usage}

    def _wait_for(self, units: int) -> float:
        """Count the call and give 0, or else the seconds until the limit would take it."""
        if not (limit := self.a_minute):
            return 0
        now, counted = self._now(), self._counted
        if self.window:
            while counted and counted[0][0] <= now - 60:
                counted.popleft()
            if sum(taken for _, taken in counted) + units > limit:
                return counted[0][0] + 60 - now
            counted.append((now, units))
            return 0
        self._level = max(self._level - (now - self._filled_at) * limit / 60, 0)
        self._filled_at = now
        if (over := self._level + units - limit / 6) > 0:
            return over * 60 / limit
        self._level += units
        return 0
