"""The kinds of value that a frame's keys take."""

from collections import Counter
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, WithJsonSchema

from gadfly_core._support import limits
from gadfly_core._support.files import parse_json
from gadfly_core.errors import FrameError, brief, is_plain
from gadfly_core.frame.messages import checked_message


def _name(text: str) -> str:
    if len(text) > limits.NAME_CHARACTERS:
        raise ValueError(f"is over the limit of {limits.NAME_CHARACTERS:,} characters", "Cut it.")
    if not is_plain(text):
        raise ValueError(
            f"{brief(text)} is not a name",
            "A name is one line, with no control character and no colon followed by a space.",
        )
    return text


def _words(text: str) -> str:
    if not text.strip():
        raise ValueError("is blank", "Write a few words.")
    return text


def _distinct(values: list[str]) -> list[str]:
    if len(set(values)) < len(values):
        raise ValueError(f"repeats {brief(Counter(values).most_common(1)[0][0])}", "List it once.")
    return values


def _distinct_keys(renames: dict[str, str]) -> dict[str, str]:
    key, count = Counter(key.lower() for key in renames).most_common(1)[0]
    if count > 1:
        raise ValueError(f"repeats {brief(key)} in another case", "Case is ignored, so keep one.")
    return renames


def _pinned(value: object) -> object:
    if not (isinstance(value, str | dict) and value):
        raise ValueError(f"is {brief(value)}", "Say what stays fixed, as a string or an object.")
    return value


def _outcomes(value: object) -> object:
    if isinstance(value, list) and value and all(isinstance(label, str) for label in value):
        return _distinct(value)
    if value not in ("lower", "higher"):
        raise ValueError(f"is {brief(value)}", 'Write a list of labels, "lower" or "higher".')
    return value


def _inside(path: str) -> str:
    """A gate sends this file to a model, so a frame may not name one outside its project."""
    if path.startswith("/") or ".." in path.split("/") or path == "-":
        raise ValueError(f"is {brief(path)}", "Give a file's path from the repository's top.")
    return path


def _required(value: bool) -> bool:
    if not value:
        raise ValueError("is false", "Every frame has this trial. Write true.")
    return value


def _json_text(kind: type) -> AfterValidator:
    def check(text: str) -> str:
        if not isinstance(parse_json(text, "it", FrameError), kind):
            raise ValueError(f"is not the JSON text of a {kind.__name__}", "Correct it.")
        return text

    return AfterValidator(check)


Text = Annotated[str, Field(min_length=1)]
Name = Annotated[Text, AfterValidator(_name)]
Inside = Annotated[Text, AfterValidator(_inside)]
Words = Annotated[Text, AfterValidator(_words)]
Ids = Annotated[list[Text], Field(min_length=1, fail_fast=True), AfterValidator(_distinct)]
Labels = Annotated[list[Name], Field(min_length=2, fail_fast=True), AfterValidator(_distinct)]
Renames = Annotated[dict[Text, Text], Field(min_length=1), AfterValidator(_distinct_keys)]
Outcomes = Annotated[
    object, PlainValidator(_outcomes, json_schema_input_type=Ids | Literal["lower", "higher"])
]
Control = Annotated[
    Ids,
    BeforeValidator(
        lambda ids: [ids] if ids == "all" else ids, json_schema_input_type=Ids | Literal["all"]
    ),
]
Pinned = Annotated[
    object,
    PlainValidator(
        _pinned, json_schema_input_type=Text | Annotated[dict[str, Any], Field(min_length=1)]
    ),
]
Message = Annotated[dict[str, Any], AfterValidator(checked_message)]
ObjectText = Annotated[str, _json_text(dict)]
ListText = Annotated[str, _json_text(list)]
Always = Annotated[
    bool, AfterValidator(_required), WithJsonSchema({"type": "boolean", "const": True})
]
