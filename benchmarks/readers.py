"""Readers of the benchmark frames: one that takes no time, and one that takes a core."""

import json
from collections.abc import Mapping
from typing import Any

from gadfly_core import Completion, Frame, Observation, Prompt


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


def clerk(document: str, case: Mapping[str, Any]) -> str:
    """An app whose answer rests on the one line that the case names."""
    return "granted" if f" {case['text'].split()[3]} " in document else "refused"


class Writer(Instant):
    """Writes the case that makes `clerk` need a line."""

    name = "writer"

    def observe(self, frame: Frame, prompt: Prompt, max_output_tokens: int) -> Observation:
        assert prompt.request
        line = prompt.request.messages[-1]["content"].partition("<line>\n")[2]
        check = {"type": "icontains", "value": "granted"}
        case = {"text": f"Ask of {line.partition(' says')[0]} ", "check": check}
        return Observation(reply=Completion(json.dumps(case)))
