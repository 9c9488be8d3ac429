"""`embedded`: a small FLAN-T5 model that runs in the process, with no server and no key."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from gadfly_core.batteries.base import Options, ShippedBattery
from gadfly_core.batteries.embedded.question import answers_for
from gadfly_core.batteries.embedded.scoring import LabelScorer
from gadfly_core.errors import BatteryError
from gadfly_core.frame import Frame
from gadfly_core.frame.fields import Words
from gadfly_core.types import Observation, Service, prompt_parts

if TYPE_CHECKING:
    from gadfly_core.batteries.embedded.model import Model


class EmbeddedOptions(Options):
    model: Words = "google/flan-t5-base"
    revision: Words | None = None
    answers: dict[str, Words] | None = None


class Embedded(ShippedBattery[EmbeddedOptions]):
    """Scores each label as the model's whole answer, and takes the likeliest."""

    name = "embedded"
    options_shape = EmbeddedOptions

    @cached_property
    def _models(self) -> dict[tuple[str, str | None], Model]:
        return {}

    @cached_property
    def _readers(self) -> dict[str, LabelScorer]:
        return {}

    def inspect(self, frame: Frame) -> None:
        answers_for(frame.labels, self.options(frame).answers or {})

    def service(self, frame: Frame) -> Service:
        return Service(self.name, model=self.options(frame).model)

    def connect(self, frame: Frame) -> None:
        if frame.hash not in self._readers:
            options = self.options(frame)
            answers = answers_for(frame.labels, options.answers or {})
            source = options.model, options.revision
            if source not in self._models:
                self._models[source] = _load(*source)
            self._readers[frame.hash] = LabelScorer(self._models[source], frame, answers)

    def observe(self, frame: Frame, prompt: str, max_output_tokens: int) -> Observation:
        self.connect(frame)
        return self._readers[frame.hash].observe(*prompt_parts(prompt), max_output_tokens)


def _load(name: str, revision: str | None) -> Model:
    try:
        from gadfly_core.batteries.embedded.model import load
    except ImportError as error:
        raise BatteryError(
            f"the embedded battery needs Gadfly's `embedded` extra ({error})",
            "In a checkout of Gadfly, run: pip install '.[embedded]'",
        ) from error
    return load(name, revision)
