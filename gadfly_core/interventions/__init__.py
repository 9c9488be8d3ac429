"""Trials: the changes made to a frame's text. They follow from the frame alone."""

from collections.abc import Callable, Mapping

from gadfly_core.frame.renaming import Renamer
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


def renamer(mapping: Mapping[str, str]) -> Callable[[str], str]:
    """A function that applies `mapping` as `rename` does, for use on many texts."""
    return Renamer(mapping)


def rename(text: str, mapping: Mapping[str, str]) -> str:
    """Replace whole words and phrases, ignoring case and keeping capitals.

    The longest key wins, and replaced text is not read again, so two words can be swapped.
    """
    return Renamer(mapping)(text)
