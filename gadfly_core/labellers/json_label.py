"""The JSON that a model is asked to answer in, and where its label is found."""

import json
import re
from typing import Annotated, Any

from jsonpointer import JsonPointer, JsonPointerException
from pydantic import AfterValidator, Field

from gadfly_core._support.members import member
from gadfly_core._support.validation import Shape
from gadfly_core.errors import brief
from gadfly_core.frame import Frame

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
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


class JsonLabel:
    """The labeller of Gadfly's own question: the label is a string in the answer's JSON."""

    def __init__(self, frame: Frame, output: Output | None) -> None:
        self.labels = frozenset(frame.labels)
        # A server holds the answer to the schema, but does not show the schema to the model.
        if output:
            self.schema, self._pointer = output.answer_schema, JsonPointer(output.label)
            shape = f" that fits this schema: {json.dumps(self.schema, ensure_ascii=False)}"
        else:
            self.schema, self._pointer = _label_schema(frame), JsonPointer("/label")
            labels = json.dumps(frame.labels, ensure_ascii=False)[1:-1]
            shape = f', {{"label": ...}}, where the label is one of: {labels}'
        self.wanted = f"Answer with one JSON object{shape}"

    def read(self, answer: object, *, any_case: bool = False) -> Labelled:
        """With `any_case`, letter case and outer space are forgiven where just one label fits."""
        value = answer
        for step in self._pointer.parts:
            value = member(value, int(step) if type(value) is list and step.isdecimal() else step)
        if not isinstance(value, str):
            return None, f"the answer has no label at {self._pointer.path}"
        if value in self.labels:
            return value, None
        fitting = [label for label in self.labels if any_case and _folded(label) == _folded(value)]
        if len(fitting) == 1:
            return fitting[0], None
        return None, f"the answer {brief(value)} is not one of the labels"

    def read_text(self, text: str, *, any_case: bool = False) -> Labelled:
        """For an answer that a model wrote out. One that repeats a key has not made up its mind."""
        try:
            answer = _decode(text)
        except (ValueError, RecursionError):
            return None, "the answer is not one JSON value" if text else "the answer is empty"
        return self.read(answer, any_case=any_case)

    def read_chat(self, text: str) -> Labelled:
        """For a chat model, whose answer may follow a finished thought, or be in a code fence."""
        # Some templates open the thought in the prompt, so only its end shows.
        for answer in (text.strip(), text.rpartition("</think>")[2].strip()):
            fenced = _FENCED.fullmatch(answer)
            if (found := self.read_text(fenced[1] if fenced else answer, any_case=True))[0]:
                break
        return found


def _with_no_repeat(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return members


_decode = json.JSONDecoder(object_pairs_hook=_with_no_repeat).decode


def _folded(text: str) -> str:
    return text.strip().casefold()


def _label_schema(frame: Frame) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {"label": {"type": "string", "enum": list(frame.labels)}},
        "required": ["label"],
        "additionalProperties": False,
    }
