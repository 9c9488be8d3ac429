"""`embedded`: a small model that runs in the process, with no server and no key."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from gadfly_core._support.validation import Shape
from gadfly_core.batteries.base import Options, ShippedBattery
from gadfly_core.batteries.embedded.question import answers_for
from gadfly_core.batteries.embedded.scoring import LabelScorer
from gadfly_core.errors import BatteryError, brief
from gadfly_core.frame import Frame
from gadfly_core.frame.values import Words
from gadfly_core.types import Observation, Prompt, Service, prompt_parts

if TYPE_CHECKING:
    from gadfly_core.batteries.embedded.model import Model

_USE_A_SERVER = "Run the model behind a server, such as llama-server or Ollama."


class Sampling(Shape):
    """How a reply's words are chosen. With no temperature, each is the likeliest."""

    temperature: Annotated[float, Field(ge=0, le=100)] = 0
    top_p: Annotated[float, Field(gt=0, le=1)] = 1
    top_k: Annotated[int, Field(ge=0, le=1000)] = 0

    def arguments(self) -> dict[str, float]:
        """As CTranslate2 takes them."""
        if not self.temperature:
            return {}
        return {
            "sampling_temperature": self.temperature,
            "sampling_topp": self.top_p,
            "sampling_topk": self.top_k,
        }


class EmbeddedOptions(Options):
    model: Words = "google/flan-t5-base"
    revision: Words | None = None
    answers: dict[str, Words] | None = None
    options: Sampling = Sampling()


class Embedded(ShippedBattery[EmbeddedOptions]):
    """It answers an app's request in free text. Given labels, it takes the likeliest."""

    name = "embedded"
    options_shape = EmbeddedOptions

    @cached_property
    def _models(self) -> dict[tuple[str, str | None], Model]:
        return {}

    @cached_property
    def _scorers(self) -> dict[str, LabelScorer]:
        return {}

    def inspect(self, frame: Frame) -> None:
        options = self.options(frame)
        if frame.app is not None:
            if frame.app.get("tools"):
                raise BatteryError("tools: the embedded model calls no tools", _USE_A_SERVER)
        elif options.options.temperature:
            raise BatteryError(
                "battery.options.temperature: the embedded model takes the likeliest label",
                "Leave out the temperature, or the labels.",
            )
        else:
            answers_for(frame.labels, options.answers or {})

    def service(self, frame: Frame) -> Service:
        return Service(self.name, model=self.options(frame).model)

    def connect(self, frame: Frame) -> None:
        if frame.app is None:
            self._scorer(frame)
        else:
            self._model(frame)

    def observe(self, frame: Frame, prompt: str, max_output_tokens: int) -> Observation:
        if not (isinstance(prompt, Prompt) and prompt.request):
            return self._scorer(frame).observe(*prompt_parts(prompt), max_output_tokens)
        model = self._model(frame)
        try:
            messages = [_as_text(message) for message in prompt.request.messages]
            return model.reply(messages, max_output_tokens, self.options(frame).options.arguments())
        except ValueError as error:
            opening = f"the embedded model cannot read this conversation: {error}"
            return Observation(opening=opening, usage={"output_tokens": 0}, served=model.served)

    def _scorer(self, frame: Frame) -> LabelScorer:
        if frame.hash not in self._scorers:
            answers = answers_for(frame.labels, self.options(frame).answers or {})
            self._scorers[frame.hash] = LabelScorer(self._model(frame), frame, answers)
        return self._scorers[frame.hash]

    def _model(self, frame: Frame) -> Model:
        options = self.options(frame)
        if (source := (options.model, options.revision)) not in self._models:
            self._models[source] = _load(*source)
        return self._models[source]


def _as_text(message: Mapping[str, Any]) -> dict[str, str]:
    """The message as a chat template takes it. A template would drop in silence what is refused."""
    role, content = message["role"], message.get("content") or ""
    if role == "tool" or message.get("tool_calls"):
        raise ValueError("it has tool calls")
    if not isinstance(content, str):
        if others := [part.get("type") for part in content if part.get("type") != "text"]:
            raise ValueError(f"it has a part of type {brief(others[0])}")
        content = "\n".join(part["text"] for part in content)
    return {"role": "system" if role == "developer" else role, "content": content}


def _load(name: str, revision: str | None) -> Model:
    # OpenMP reads this as it loads. Threads that spin take the cores from those that they wait for.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    try:
        from gadfly_core.batteries.embedded.loading import load
    except ImportError as error:
        raise BatteryError(
            f"the embedded model needs Gadfly's `embedded` extra ({error})",
            "In a checkout of Gadfly, run: pip install '.[embedded]'",
        ) from error
    return load(name, revision)
