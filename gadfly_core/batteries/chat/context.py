"""Seeing that a server cut a prompt to fit, which would make an unread line look unused."""

import threading
from collections.abc import Callable
from math import inf
from typing import NamedTuple

from gadfly_core.batteries.chat.local import LocalServer
from gadfly_core.types import RECOUNT_FROM

_LEAST_CUT = 1_024  # half of the smallest context in use
_SAME = 3  # counts of a cut prompt may differ by where a word was split
_CONTEXT_STEPS = (512, 500)  # a context, or the half of it that is kept, is a multiple of one


class Measure(NamedTuple):
    """A prompt's size in bytes and in words, and the tokens that the server says it read."""

    size: int
    words: int
    read: int


class ContextWatch:
    """The sign of a cut is a count of input tokens that does not follow the prompt.

    A count that looks like one is tested: the prompt is sent once more, a quarter longer, and fits
    if the count grows. The budget holds that call only for a prompt longer than any that has been
    answered, so no other may be in doubt.
    """

    def __init__(self, server: LocalServer) -> None:
        self.recounts = not server.refuses_long_prompts
        self._server, self._one_at_a_time = server, threading.Lock()
        self._fitting = Measure(RECOUNT_FROM, 0, 0)
        self._longest_of_case: dict[int, Measure] = {}
        self._ceiling = -inf

    def overflow(self, usage: dict[str, int]) -> str | None:
        """A server may make room by dropping the start of the prompt, even in mid-answer."""
        used = usage.get("input_tokens", 0) + usage.get("output_tokens", 0)
        return self._server.overflow() if used >= (self._server.context() or inf) else None

    def may_be_cut(self, read: int) -> bool:
        """Whether to look into this count. With none, only a stated context can show a cut."""
        if not read:
            return self._server.context() is not None and not self._server.refuses_long_prompts
        least = min(_LEAST_CUT, (self._server.context() or inf) / 2)
        return read >= least and not self._server.refuses_long_prompts

    def plain_cut(self, case: str, prompt: Measure) -> str | None:
        """Why the answer cannot be used, if that shows with no further call.

        It does if the words alone fill the context, or if to leave some out saved no token.
        """
        if not prompt.read:
            return self.overflow({"input_tokens": prompt.words})
        if not case:
            return None
        longest = self._longest_of_case.setdefault(hash(case), prompt)
        if prompt.words > longest.words:
            self._longest_of_case[hash(case)] = prompt
        is_shorter = prompt.words < longest.words - _SAME
        return self._fault(prompt) if is_shorter and prompt.read == longest.read else None

    def is_in_doubt(self, prompt: Measure, cap: int) -> bool:
        if prompt.size <= self._fitting.size:
            return False
        if not (prompt.read and self.may_be_cut(prompt.read) and self._looks_cut(prompt, cap)):
            self._fitting = prompt
        return prompt is not self._fitting

    def cut(self, prompt: Measure, recount: Callable[[int], float | None]) -> str | None:
        """Settle the doubt, which may take a call: why the answer cannot be used, if it cannot.

        `recount` gives the count with so many tokens added: infinite if the server refuses that
        as too long, and None if it fails.
        """
        with self._one_at_a_time:
            if prompt.size <= self._fitting.size:
                return None
            if abs(prompt.read - self._ceiling) > _SAME:
                if (longer := recount(prompt.read // 4)) is None:
                    return "a call to see whether the server cuts long prompts failed"
                if abs(longer - prompt.read) > _SAME:
                    self._fitting = max(self._fitting, prompt)
                    return None
                self._ceiling = prompt.read
        return self._fault(prompt)

    def _looks_cut(self, prompt: Measure, cap: int) -> bool:
        """A word is at least one token, and a byte at most one."""
        size, words, read = prompt
        if context := self._server.context():
            return size >= context
        has_not_grown = read <= self._fitting.read and size > 1.05 * self._fitting.size
        limits = ((count + _SAME) % step for count in (read, read + cap) for step in _CONTEXT_STEPS)
        is_at_a_limit = min(limits) <= 2 * _SAME or abs(read - self._ceiling) <= _SAME
        return read < words or has_not_grown or is_at_a_limit

    def _fault(self, prompt: Measure) -> str:
        return f"the server read only {prompt.read:,} tokens: {self._server.overflow()}"
