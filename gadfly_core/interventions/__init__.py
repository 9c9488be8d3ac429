"""Trials: the changes made to a frame's text. They follow from the frame alone."""

from gadfly_core.frame.renaming import rename, renamer
from gadfly_core.interventions.prompts import prompt, prompt_of
from gadfly_core.interventions.shams import sham_draws, variant_of
from gadfly_core.interventions.trials import Trial, place, plan, trial_ids, without

__all__ = [
    "Trial",
    "place",
    "plan",
    "prompt",
    "prompt_of",
    "rename",
    "renamer",
    "sham_draws",
    "trial_ids",
    "variant_of",
    "without",
]
