"""One frame's question put to a model: whether its prompts can be read, and their answers."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

from gadfly_core.errors import BatteryError, brief, quoted
from gadfly_core.frame import Frame
from gadfly_core.interventions import Trial, plan
from gadfly_core.types import Observation

if TYPE_CHECKING:
    from gadfly_core.batteries.embedded.model import Model, Tokenized

_OTHER_READER = "or use a battery with a larger model"


class LabelScorer:
    """Making one refuses a frame with any prompt that the model would cut or garble."""

    def __init__(self, model: Model, frame: Frame, answers: Mapping[str, str]) -> None:
        self._model, self._instruction, self._answers = model, frame.instruction, answers
        self._answer_tokens = self._distinct_answers()
        self._tokens(frame.instruction, "observe.instruction")
        fixed = len(self._prompt("", "").tokens)
        if fixed >= model.window:
            raise self._too_long("observe.instruction", "Shorten the instruction and the labels")
        for trial in plan(frame):
            # The other trials only cut or move what the baseline holds.
            if trial.kind == "baseline" or trial.rename_body or trial.rename_input:
                self._check_trial(frame, trial, model.window - fixed)

    def observe(self, body: str, case: str, cap: int) -> Observation:
        model = self._model
        prompt = self._prompt(body, case)
        if refusal := model.refusal(prompt):
            return refusal
        scores = model.log_likelihoods(prompt.tokens, list(self._answer_tokens.values()))
        usage = {"input_tokens": len(prompt.tokens), "output_tokens": 0}
        if not all(map(math.isfinite, scores)):
            return Observation(None, "the model's scores are not numbers", "", usage, model.served)
        shares = dict(zip(self._answers, _shares(scores), strict=True))
        best, second, *_ = sorted(shares, key=shares.__getitem__, reverse=True)
        if shares[best] == shares[second]:
            tie = f"{brief(best)} and {brief(second)} are equally likely"
            return Observation(None, tie, "", usage, model.served, shares)
        usage["output_tokens"] = min(len(self._answer_tokens[best]), cap)
        return Observation(best, None, self._answers[best], usage, model.served, shares)

    def _prompt(self, body: str, case: str) -> Tokenized:
        asked = self._model.question(body, case, self._instruction, self._answers.values())
        return self._model.prompt([{"role": "user", "content": asked}])

    def _distinct_answers(self) -> dict[str, tuple[int, ...]]:
        labels: dict[tuple[int, ...], str] = {}
        for label, answer in self._answers.items():
            tokens = self._tokens(answer, f"label {brief(label)}")
            if not tokens or tokens in labels:
                twin = f"the same as {brief(labels[tokens])}" if tokens else "as blank"
                raise BatteryError(
                    f"label {brief(label)}: the model reads it {twin}",
                    "Give each label words of its own, in observe.labels or in battery.answers.",
                )
            labels[tokens] = label
        return {label: tokens for tokens, label in labels.items()}

    def _check_trial(self, frame: Frame, trial: Trial, room: int) -> None:
        where = "" if trial.kind == "baseline" else f" in the {trial.id} trial"
        for number, span in enumerate(trial.spans):
            place = f"span {brief(span.id)}{where}"
            room -= len(self._tokens(span.text, place))
            if room <= 0:
                fitting = f"{number:,} of its {len(frame.spans):,} spans fit"
                raise self._too_long(place, f"Shorten the body ({fitting}, with no input)")
        for name, text in zip(frame.input_ids, frame.input_texts, strict=True):
            place = f"input {brief(name)}{where}"
            if len(self._tokens(trial.input_text(text), place)) > room:
                raise self._too_long(
                    place, f"Shorten the input or the body (which leaves room for {room} tokens)"
                )

    def _tokens(self, text: str, place: str) -> tuple[int, ...]:
        tokens, lost = self._model.read_cached(text)
        if lost:
            raise BatteryError(
                f"{place}: the embedded model cannot read {quoted(lost)}",
                f"Write that in plain English letters and words, {_OTHER_READER}.",
            )
        return tokens

    def _too_long(self, place: str, remedy: str) -> BatteryError:
        return BatteryError(
            f"{place}: takes the prompt past the embedded model's {self._model.window} tokens",
            f"{remedy}, {_OTHER_READER}.",
        )


def _shares(scores: list[float]) -> list[float]:
    """Log-probabilities as shares of their total, less the digits that are rounding error."""
    highest = max(scores)
    weights = [math.exp(score - highest) for score in scores]
    total = sum(weights)
    return [round(weight / total, 5) for weight in weights]
