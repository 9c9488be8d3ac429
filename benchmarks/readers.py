"""Readers of the benchmark frames: one that takes no time, and one that takes a core."""

from gadfly_core import Frame, Observation, Prompt


def instant(body: str, case: str) -> str:
    """Its answer rests on the first two lines, so the benchmark frames carry."""
    start = body[:600]
    if "Line 0 " not in start or "Line 1 " not in start:
        return "unclear"
    return "deny" if "never" in start or "never" in case else "grant"


class Instant:
    name = "reader"

    def check(self, frame: Frame) -> None:
        return

    def observe(self, frame: Frame, prompt: Prompt, max_output_tokens: int) -> Observation:
        return Observation(instant(prompt.body, prompt.input))


class Busy(Instant):
    def observe(self, frame: Frame, prompt: Prompt, max_output_tokens: int) -> Observation:
        sum(number * number for number in range(200_000))
        return super().observe(frame, prompt, max_output_tokens)
