"""How each judge service writes a question and its answer."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from gadfly_core._support.members import list_at, member, text_at
from gadfly_core.batteries.judge.questions import JudgeAnswer, JudgeQuestion
from gadfly_core.calls.address import Address

_NAME = "q"


class JudgeWire(ABC):
    path: ClassVar[str]
    model: ClassVar[str]
    _priced_host: ClassVar[str]
    _priced_models: ClassVar[str]
    _dollars_a_million: ClassVar[float]

    def list_price(self, address: Address, model: str) -> float | None:
        """For a million input tokens. It is known only at the provider's own host."""
        known = address.host == self._priced_host and model.startswith(self._priced_models)
        return self._dollars_a_million if known else None

    @abstractmethod
    def request(self, model: str, prompt: str, question: JudgeQuestion) -> dict[str, Any]: ...

    @abstractmethod
    def answer(self, reply: dict[str, Any]) -> object:
        """The part of the reply that answers the question."""

    @abstractmethod
    def typed(self, answer: object) -> JudgeAnswer: ...


class SystemOne(JudgeWire):
    path, model = "/v1/systemone", "jev-latest"
    _priced_host, _priced_models, _dollars_a_million = "api.typesafe.ai", "jev-", 0.042

    def request(self, model: str, prompt: str, question: JudgeQuestion) -> dict[str, Any]:
        asked: dict[str, object] = {"type": question.kind, "instructions": question.instruction}
        if question.kind == "yes-no":
            asked["type"] = "noul"
        else:
            is_score = question.kind == "score"
            asked["criteria"] = question.labels if is_score else dict.fromkeys(question.labels)
        return {"model": model, "state": prompt, "questions": {_NAME: asked}}

    def answer(self, reply: dict[str, Any]) -> object:
        return member(reply, "answers", _NAME)

    def typed(self, answer: object) -> JudgeAnswer:
        kind, given = text_at(answer, "type"), member(answer, "probabilities")
        if kind == "noul":
            return JudgeAnswer("yes-no", [(True, member(answer, "noul"))])
        chances = list(given.items()) if isinstance(given, dict) else []
        if kind == "score":
            chances = [(int(key) if key.isdecimal() else None, p) for key, p in chances]
        return JudgeAnswer(kind, chances, member(answer, "choice"))


class Decisions(JudgeWire):
    path, model = "/decisions", "gpt-6-luna"
    _priced_host, _priced_models, _dollars_a_million = "api.openai.com", "gpt-6-luna", 0.10

    def request(self, model: str, prompt: str, question: JudgeQuestion) -> dict[str, Any]:
        asked: dict[str, object] = {
            "type": question.kind,
            "name": _NAME,
            "instructions": question.instruction,
        }
        match question.kind:
            case "yes-no":
                asked["type"] = "predicate"
            case "choice":
                asked["choices"] = [{"value": label} for label in question.labels]
            case "score":
                levels = enumerate(question.labels, 1)
                asked["levels"] = [{"label": str(n), "description": label} for n, label in levels]
        return {"model": model, "input": prompt, "questions": [asked]}

    def answer(self, reply: dict[str, Any]) -> object:
        named = (one for one in list_at(reply, "answers") if member(one, "name") == _NAME)
        return next(named, None)

    def typed(self, answer: object) -> JudgeAnswer:
        if (kind := text_at(answer, "type")) == "predicate":
            return JudgeAnswer("yes-no", [(True, member(answer, "probability"))])
        chances = [
            (_level(one) if kind == "score" else member(one, "value"), member(one, "probability"))
            for one in list_at(answer, "probabilities")
        ]
        return JudgeAnswer(kind, chances, member(answer, "choice"))


def _level(entry: object) -> int | None:
    """By the label that was sent, which cannot be misread as counting from another number."""
    label = text_at(entry, "label")
    return int(label) - 1 if label.isdecimal() else None


WIRES: dict[str, JudgeWire] = {"jev": SystemOne(), "openai": Decisions()}
