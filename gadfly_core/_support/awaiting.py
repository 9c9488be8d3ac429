"""Getting the result of a user's function, whether it is plain or `async`."""

import threading
from collections.abc import Awaitable
from functools import cache
from typing import Any

_starting = threading.Lock()


def awaited(value: object) -> object:
    if type(value) is str or not isinstance(value, Awaitable):
        return value
    import asyncio

    async def result() -> object:
        try:
            return await value
        except SystemExit as error:  # it would end the loop, and leave every call waiting
            raise RuntimeError(f"it exited with status {error.code}") from error

    with _starting:
        loop = _loop()
    return asyncio.run_coroutine_threadsafe(result(), loop).result()


@cache
def _loop() -> Any:
    """One loop for all calls, since an async client is bound to the first that it meets."""
    import asyncio

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
