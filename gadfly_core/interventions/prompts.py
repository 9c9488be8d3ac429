"""What is sent for one trial of one input."""

from collections.abc import Mapping

from gadfly_core._support.hashing import digest
from gadfly_core.frame import Frame
from gadfly_core.interventions.rendering import has_passages, render, with_passages
from gadfly_core.interventions.trials import Trial
from gadfly_core.types import Prompt


def prompt_of(frame: Frame, trial: Trial, case: int) -> Prompt:
    """`case` is the input's place in the frame."""
    text = trial.input_text(frame.input_texts[case])
    body = with_passages(frame, trial, case) if has_passages(frame) else trial.text
    return Prompt(body, text, None if frame.app is None else render(frame, trial, case))


def prompt(frame: Frame, trial: Trial, x: Mapping[str, str]) -> Prompt:
    """The exact text that the scorer gets for one trial of the input `x`."""
    if frame.app is not None or has_passages(frame):
        return prompt_of(frame, trial, frame.input_ids.index(x["id"]))
    return Prompt(trial.text, trial.input_text(x["text"]))


def hash_of(prompt: Prompt, trial: Trial) -> str:
    """A record's `prompt`, for one that the trial gave."""
    if prompt.request:
        return prompt.request.hash
    return trial.prompt_hash(prompt.input) if prompt.body == trial.text else digest(prompt)


def sent_bytes(frame: Frame, prompt: str) -> int:
    """The size of all the text that a model reads for this prompt."""
    request = getattr(prompt, "request", None)
    asked = [request.json] if request else [prompt, frame.instruction, *frame.labels]
    return sum(len(text.encode(errors="replace")) for text in asked)
