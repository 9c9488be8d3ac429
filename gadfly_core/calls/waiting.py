"""Waiting on descriptors, with little delay when events come thick and fast."""

import os
import select
import time
from collections.abc import Sequence

_BRIEF_SECONDS = 0.0003
_give_way = getattr(os, "sched_yield", lambda: None)  # Windows has none


class Waiter:
    """Waking a core from sleep can take longer than a whole call to a quick service.

    So when the last wait was brief, the next stays awake for that long before it sleeps.
    """

    def __init__(self) -> None:
        self._was_brief = False

    def wait(self, timeout: float, reading: Sequence[int], writing: Sequence[int] = ()) -> None:
        if not (reading or writing):
            time.sleep(timeout)
            return
        start = time.monotonic()
        if self._was_brief:
            until = start + min(timeout, _BRIEF_SECONDS)
            while time.monotonic() < until:
                if any(select.select(reading, writing, writing, 0)):
                    return
                _give_way()
        select.select(reading, writing, writing, timeout)
        self._was_brief = time.monotonic() - start < _BRIEF_SECONDS
