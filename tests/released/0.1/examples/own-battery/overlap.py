"""A battery of your own. From this folder: gadfly run . --battery overlap:Overlap --calls auto"""

import re

from gadfly_core import Frame, Observation
from gadfly_core.types import prompt_parts


class Overlap:
    """Calls a claim supported if one line of the text has all its words of four letters or more."""

    name = "overlap"  # the frame's battery.kind

    def check(self, frame: Frame) -> None:
        """Runs before any call. A ValueError refuses the frame."""
        if set(frame.labels) != {"supported", "unsupported"}:
            raise ValueError("the labels must be supported and unsupported")

    def observe(self, frame: Frame, prompt: str, max_output_tokens: int) -> Observation:
        passages, claim = prompt_parts(prompt)
        if not (wanted := words(claim)):
            return Observation(opening="the claim has no words to look for")
        found = any(wanted <= words(line) for line in passages.splitlines())
        label = "supported" if found else "unsupported"
        return Observation(label, usage={"output_tokens": 0}, served="overlap@1")


def words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.lower()))
