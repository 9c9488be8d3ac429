"""Seeing that a server cut a prompt to fit, which would make an unread line look unused."""

from collections.abc import Callable
from math import inf

from gadfly_core.batteries.chat.local import LocalServer

_LEAST_CUT = 1_024  # half of the smallest context in use
_SAME = 3  # counts of a cut prompt may differ by where a word was split


class ContextWatch:
    """The sign of a cut is a count of input tokens that stops growing with the prompt.

    So the first long prompt is sent once more, a quarter longer, for one token of answer. If the
    count grows, prompts up to about that size fit, and only a longer one is tried in this way.
    """

    def __init__(self, server: LocalServer) -> None:
        self._server = server
        self._fitting_size = 0.0
        self._ceiling: int | None = None

    def fault(
        self, size: int, usage: dict[str, int], recount: Callable[[int], float | None]
    ) -> str | None:
        """Why the answer to a prompt of `size` bytes cannot be used, if it cannot.

        `recount` gives the count with so many tokens added: infinite if the server refuses that
        as too long, and None if it fails.
        """
        server, read = self._server, usage.get("input_tokens", 0)
        context = server.context()
        # A server may make room by dropping the start of the prompt, even in mid-answer.
        if context and read + usage.get("output_tokens", 0) >= context:
            return server.overflow()
        least = min(_LEAST_CUT, (context or inf) / 2)
        if server.refuses_long_prompts or read < least or size <= self._fitting_size:
            return None
        if self._ceiling is None or abs(read - self._ceiling) > _SAME:
            if (longer := recount(read // 4)) is None:
                return "the server may have cut the prompt to fit its context, and did not say"
            if abs(longer - read) > _SAME:
                self._fitting_size = size * max(1, 0.95 * longer / read)
                return None
            self._ceiling = read
        return f"the server read only {read:,} tokens: {server.overflow()}"
