"""The worker pool: its processes, their supervision, and the dispatch of jobs to them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from gadfly_coord.options import PoolOptions
from gadfly_coord.pool.launcher import Launcher

if TYPE_CHECKING:
    from gadfly_coord.pool.executor import PoolExecutor
    from gadfly_core.execution.code import Code
    from gadfly_core.types import Budget


@contextmanager
def open_pool(
    options: PoolOptions, budget: Budget, code: Code | None = None
) -> Iterator[PoolExecutor]:
    """Enter it early: workers start while the caller reads its frames. None outlives the block."""
    with closing(Launcher(options.listen, code.folder if code else None)) as launcher:
        if not options.listen:
            specs: list[str | None] = [*options.specs] * options.workers
            for spec in specs or [None]:
                launcher.launch(spec)
        from gadfly_coord.pool.executor import PoolExecutor
        from gadfly_coord.pool.hub import Hub

        with closing(Hub(launcher)) as hub:
            yield PoolExecutor(hub, options, budget, code)
