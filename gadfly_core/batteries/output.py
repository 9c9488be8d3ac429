"""The JSON that a model is asked to answer in, and where its label is found."""

from typing import Annotated, Any

from jsonpointer import JsonPointer, JsonPointerException
from pydantic import AfterValidator, Field

from gadfly_core.errors import brief
from gadfly_core.frame import Frame
from gadfly_core.shapes import Shape


def _pointer(text: str) -> str:
    try:
        if JsonPointer(text).parts:
            return text
    except JsonPointerException:
        pass
    raise ValueError(f"{brief(text)} is not a JSON pointer", "Write such as /verdict.")


class Output(Shape):
    """A battery's `output` key."""

    answer_schema: dict[str, Any] = Field(alias="schema")
    label: Annotated[str, AfterValidator(_pointer)]


class AnswerForm:
    """One frame's answer schema, and the reading of its label from an answer."""

    def __init__(self, frame: Frame, output: Output | None) -> None:
        self.labels = frozenset(frame.labels)
        self.schema = output.answer_schema if output else _label_schema(frame)
        self._path = output.label if output else "/label"
        self._pointer = JsonPointer(self._path)
        self._steps = self._pointer.parts

    def value_in(self, answer: object) -> object:
        """What the pointer names in the answer, or None."""
        for step in self._steps:
            if type(answer) is dict:
                answer = answer.get(step)
            elif type(answer) is list:
                try:
                    answer = self._pointer.walk(answer, step)
                except (JsonPointerException, ValueError):
                    return None
            else:
                return None
        return answer

    def read(self, answer: object) -> tuple[str, None] | tuple[None, str]:
        """The label and None, or None and the opening."""
        value = self.value_in(answer)
        if not isinstance(value, str):
            return None, f"the answer has no label at {self._path}"
        if value not in self.labels:
            return None, f"the answer {brief(value)} is not one of the labels"
        return value, None


def _label_schema(frame: Frame) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {"label": {"type": "string", "enum": list(frame.labels)}},
        "required": ["label"],
        "additionalProperties": False,
    }
