"""What is sent for one trial of one input."""

from collections.abc import Mapping

from gadfly_core._support.hashing import digest
from gadfly_core.frame import Frame
from gadfly_core.frame.app import PASSAGE
from gadfly_core.interventions.rendering import render, with_passages
from gadfly_core.interventions.trials import Trial
from gadfly_core.types import Prompt, Request

# What a `Prompt` is made of: the body, the input's text, and any request.
Parts = tuple[str, str, Request | None]


def has_passages(frame: Frame) -> bool:
    """True if any case has passages of its own, so that a trial's text is not all that is cut."""
    return PASSAGE in frame.body.part_names


def parts_of(frame: Frame, trial: Trial, case: int) -> Parts:
    """`case` is the input's place in the frame."""
    text = trial.input_text(frame.input_texts[case])
    body = with_passages(frame, trial, case) if has_passages(frame) else trial.text
    return body, text, None if frame.app is None else render(frame, trial, case)


def prompt_of(frame: Frame, trial: Trial, case: int) -> Prompt:
    return Prompt(*parts_of(frame, trial, case))


def prompt(frame: Frame, trial: Trial, x: Mapping[str, str]) -> Prompt:
    """The exact text that the scorer gets for one trial of the input `x`."""
    if frame.app is not None or has_passages(frame):
        return prompt_of(frame, trial, frame.input_places[x["id"]])
    return Prompt(trial.text, trial.input_text(x["text"]))


def hash_of(parts: Parts, trial: Trial) -> str:
    """A record's `prompt`, for parts that the trial gave."""
    body, text, request = parts
    if request:
        return request.hash
    return trial.prompt_hash(text) if body == trial.text else digest(Prompt(body, text))


def prompt_hash(frame: Frame, trial: Trial, case: int) -> str:
    return hash_of(parts_of(frame, trial, case), trial)


def sent_bytes(frame: Frame, prompt: str) -> int:
    """The size of all the text that a model reads for this prompt."""
    request = getattr(prompt, "request", None)
    asked = [request.json] if request else [prompt, frame.instruction, *frame.labels]
    return len("".join(asked).encode(errors="replace"))
