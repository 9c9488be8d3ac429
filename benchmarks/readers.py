"""Batteries for `--battery`: one that takes no time, and one that takes a core."""

from gadfly_core import Frame, Observation


class Instant:
    """Its answer rests on the first two lines, so the benchmark frames carry."""

    name = "reader"

    def check(self, frame: Frame) -> None:
        return

    def observe(self, frame: Frame, prompt: str, max_output_tokens: int) -> Observation:
        if "Line 0 " not in prompt or "Line 1 " not in prompt:
            return Observation("unclear")
        return Observation("deny" if "never" in prompt else "grant")


class Busy(Instant):
    def observe(self, frame: Frame, prompt: str, max_output_tokens: int) -> Observation:
        sum(number * number for number in range(200_000))
        return super().observe(frame, prompt, max_output_tokens)
