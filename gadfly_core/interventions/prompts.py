"""What is sent for one trial of one input."""

from collections.abc import Mapping

from gadfly_core.frame import Frame
from gadfly_core.interventions.trials import Trial
from gadfly_core.types import Prompt


def prompt_of(frame: Frame, trial: Trial, case: int) -> Prompt:
    """`case` is the input's place in the frame."""
    return Prompt(trial.text, trial.input_text(frame.input_texts[case]))


def prompt(frame: Frame, trial: Trial, x: Mapping[str, str]) -> Prompt:
    """The exact text that the scorer gets for one trial of the input `x`."""
    return Prompt(trial.text, trial.input_text(x["text"]))


def hash_of(prompt: Prompt, trial: Trial) -> str:
    """A record's `prompt`, for one that the trial gave."""
    return prompt.request.hash if prompt.request else trial.prompt_hash(prompt.input)
