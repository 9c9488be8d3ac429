"""Seeing that a server cut a prompt to fit, which would make an unread line look unused."""

import threading
from collections.abc import Callable
from math import inf

from gadfly_core.batteries.chat.local import LocalServer

_LEAST_CUT = 1_024  # half of the smallest context in use
_SAME = 3  # counts of a cut prompt may differ by where a word was split


class ContextWatch:
    """The sign of a cut is a count of input tokens that stops growing with the prompt.

    So the first long prompt is sent once more, a quarter longer. If the count grows, prompts up
    to about that size fit, and only a longer one is in doubt again. Sizes are in bytes.
    """

    def __init__(self, server: LocalServer) -> None:
        self._server, self._one_at_a_time = server, threading.Lock()
        self._fitting_size = 0.0
        self._ceiling = -inf

    def overflow(self, usage: dict[str, int]) -> str | None:
        """A server may make room by dropping the start of the prompt, even in mid-answer."""
        used = usage.get("input_tokens", 0) + usage.get("output_tokens", 0)
        return self._server.overflow() if used >= (self._server.context() or inf) else None

    def is_in_doubt(self, size: int, read: int) -> bool:
        least = min(_LEAST_CUT, (self._server.context() or inf) / 2)
        return not self._server.refuses_long_prompts and read >= least and size > self._fitting_size

    def cut(self, size: int, read: int, recount: Callable[[int], float | None]) -> str | None:
        """Settle the doubt, which may take a call: why the answer cannot be used, if it cannot.

        `recount` gives the count with so many tokens added: infinite if the server refuses that
        as too long, and None if it fails.
        """
        with self._one_at_a_time:
            if size <= self._fitting_size:
                return None
            if abs(read - self._ceiling) > _SAME:
                if (longer := recount(read // 4)) is None:
                    return "a call to see whether the server cuts long prompts failed"
                if abs(longer - read) > _SAME:
                    self._fitting_size = size * max(1, 0.95 * longer / read)
                    return None
                self._ceiling = read
        return f"the server read only {read:,} tokens: {self._server.overflow()}"
