"""Telling an input that kills a worker from a worker that dies whatever it is given."""

from gadfly_core.types import Observation

_DEATHS_TO_GIVE_UP = 3


class Lost(Observation):
    """The opening for the jobs that a worker took with it. Each death has its own instance."""


class Crashes:
    """One service's deaths, by the inputs that it had in hand. Inputs are known by their text.

    `suspects` were in hand at the deaths since the last answer, so the next job is from another.
    An input stays `feared`, and is sent alone, until it gets an answer itself.
    """

    def __init__(self) -> None:
        self.suspects: set[str] = set()
        self.feared: set[str] = set()
        self._deaths: list[Lost] = []

    def lost(self, text: str, death: Lost) -> bool:
        """Note a lost job. True once the worker has died on enough inputs running."""
        if text not in self.suspects and not (self._deaths and self._deaths[-1] is death):
            self._deaths.append(death)
        self.suspects.add(text)
        self.feared.add(text)
        return len(self._deaths) >= _DEATHS_TO_GIVE_UP

    def answered(self, text: str) -> None:
        self.feared.discard(text)
        self.suspects.clear()
        self._deaths.clear()
