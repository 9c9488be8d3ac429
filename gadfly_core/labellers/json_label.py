"""The JSON that a model is asked to answer in, and where its label is found."""

from typing import Annotated, Any

from jsonpointer import JsonPointer, JsonPointerException
from pydantic import AfterValidator, Field

from gadfly_core._support.files import parse_json
from gadfly_core._support.validation import Shape
from gadfly_core.errors import GadflyError, brief
from gadfly_core.frame import Frame

# A label and None, or None and an opening.
Labelled = tuple[str, None] | tuple[None, str]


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

    def read(self, answer: object, *, any_case: bool = False) -> Labelled:
        """With `any_case`, letter case and outer space are forgiven where just one label fits."""
        value = self.value_in(answer)
        if not isinstance(value, str):
            return None, f"the answer has no label at {self._path}"
        if value in self.labels:
            return value, None
        fitting = [label for label in self.labels if any_case and _folded(label) == _folded(value)]
        if len(fitting) == 1:
            return fitting[0], None
        return None, f"the answer {brief(value)} is not one of the labels"

    def read_text(self, text: str, *, any_case: bool = False) -> Labelled:
        """For an answer that a model wrote out. One that repeats a key has not made up its mind."""
        try:
            answer = parse_json(text, "the answer", GadflyError)
        except GadflyError:
            return None, "the answer is not one JSON value" if text else "the answer is empty"
        return self.read(answer, any_case=any_case)


def _folded(text: str) -> str:
    return text.strip().casefold()


def _label_schema(frame: Frame) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {"label": {"type": "string", "enum": list(frame.labels)}},
        "required": ["label"],
        "additionalProperties": False,
    }
