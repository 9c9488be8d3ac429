"""The keys and types of a frame. What relates one part to another is in `checks`."""

from collections import Counter
from typing import Annotated, Any, Literal, NotRequired

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    WithJsonSchema,
    with_config,
)
from pydantic.json_schema import GenerateJsonSchema
from typing_extensions import TypedDict

from gadfly_core._support import limits
from gadfly_core._support.files import parse_json
from gadfly_core._support.validation import Shape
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


def _sham(value: object) -> object:
    if isinstance(value, bool):
        return {"draws": 1}
    if not isinstance(value, dict):
        raise ValueError(f"is {brief(value)}", 'Write true, false, or such as {"draws": 2}.')
    return value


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
_STRICT = ConfigDict(strict=True, extra="forbid")
_OPEN = ConfigDict(strict=True, extra="allow")


# Spans and inputs come in their thousands, and a TypedDict is far cheaper than a model.
@with_config(_STRICT)
class Span(TypedDict):
    id: Name
    text: Text
    kind: NotRequired[Text]
    line: NotRequired[int]
    file: NotRequired[str]
    before: NotRequired[str]
    open: NotRequired[str]
    gap: NotRequired[str]
    close: NotRequired[str]
    part: NotRequired[str]
    input: NotRequired[str]
    depth: NotRequired[int]


def _json_text(kind: type) -> AfterValidator:
    def check(text: str) -> str:
        if not isinstance(parse_json(text, "it", FrameError), kind):
            raise ValueError(f"is not the JSON text of a {kind.__name__}", "Correct it.")
        return text

    return AfterValidator(check)


Message = Annotated[dict[str, Any], AfterValidator(checked_message)]


@with_config(_OPEN)
class CheckShape(TypedDict):
    type: Text


@with_config(_STRICT)
class ModelWritten(TypedDict, total=False):
    by: Words
    reversed: Words


# Any other key is a variable. `labellers` knows which checks there are.
CaseShape = TypedDict(
    "CaseShape",
    {
        "messages": list[Message],
        "vars": dict[str, Any],
        "assert": list[CheckShape],
        "expected": list[Words],
        "about": Words,
        "model_written": ModelWritten,
        "$json": Annotated[str, _json_text(dict)],
    },
    total=False,
)
with_config(_OPEN)(CaseShape)


@with_config(_STRICT)
class Input(TypedDict):
    id: Name
    text: Text
    case: NotRequired[CaseShape]


class BodyShape(Shape):
    spans: list[Span] = Field(min_length=1, max_length=limits.SPANS, fail_fast=True)
    end: str | None = Field(None, description="What follows the last span of an exact document.")


class Observe(Shape):
    model_config = ConfigDict(extra="allow")

    labels: Labels = Field(description="The answers that the scorer may give.")
    instruction: Words = Field(description="What the scorer is asked to do.")
    order: Labels | None = Field(None, description="The labels again, from low to high.")


class Sham(Shape):
    draws: int = Field(ge=1, le=limits.SHAMS)
    kind: Annotated[dict[Text, Text], Field(min_length=1)] | None = None
    seed: str | None = Field(None, pattern="^[0-9a-f]{16}$", description="For breaking ties.")
    barred: Ids | None = Field(None, alias="except", description="Spans that are never drawn.")
    pooled: bool = Field(False, description="One trial, in which each call cuts another draw.")


class Placement(Shape):
    span: Text
    after: Text


class Interventions(Shape):
    repeat: bool = Field(False, description="Ask the baseline afresh.")
    ablation: Annotated[
        bool, AfterValidator(_required), WithJsonSchema({"type": "boolean", "const": True})
    ] = Field(description="Cut the anchors.")
    eachAnchor: bool = Field(False, description="Also cut each anchor alone.")
    cumulative: Ids | None = Field(None, description="Cut these as well as the anchors.")
    sham: Annotated[Sham, BeforeValidator(_sham, json_schema_input_type=bool | Sham)] | None = (
        Field(None, description="Cut other spans of the same kind and length instead.")
    )
    presentation: Renames | None = Field(None, description="Rename words, keeping the meaning.")
    placement: Placement | None = Field(None, description="Move one span.")
    inversion: Renames | None = Field(None, description="Turn the sense of the anchors.")
    inputInversion: Renames | None = Field(None, description="Turn the sense of the input.")
    bypass: Ids | None = Field(None, description="Cut the link between anchor and case.")
    control: Control | None = Field(None, description="Cut what any reader needs.")


class Allowed(Shape):
    ablation: Outcomes
    bypass: Outcomes = None
    inversion: Outcomes = None
    inputInversion: Outcomes = None


class Standing(Shape):
    """Either `confidence`, `effect` and `most`, or `quorum` and `agree`."""

    confidence: float | None = Field(None, gt=0.5, lt=1, description="How sure a change must be.")
    effect: float | None = Field(
        None, gt=0, lt=1, description='The change in a rate that "stays" rules out.'
    )
    most: int | None = Field(
        None, ge=1, le=limits.QUORUM, description="The most calls for a trial."
    )
    quorum: int | None = Field(
        None, ge=1, le=limits.QUORUM, description="Calls for each trial and input."
    )
    agree: int | None = Field(None, ge=1, description="How many of them must give one label.")
    stable: bool = Field(False, description="All baseline and repeat calls must be alike.")


class Battery(Shape):
    model_config = ConfigDict(extra="allow")

    kind: Text


class App(Shape):
    role: Literal["system", "user"] = Field("system", description="The document's message.")
    template: Literal["jinja", "braces", "format"] | None = None
    variables: list[Text] | None = Field(None, description="Those that the document uses.")
    tools: Annotated[str, _json_text(list)] | None = Field(None, description="As JSON text.")
    grader: Battery | None = None
    outcome: Text | None = Field(None, description="What must stay, in a case with no check.")


class ScopeCheck(Shape):
    owner: Words
    statement: Words
    source: Words
    encounter: Words


class Source(Shape):
    document: list[Inside] = Field(min_length=1)
    tools: Inside | None = None
    encoding: Text | None = None


class FrameShape(Shape):
    model_config = ConfigDict(title="Gadfly frame")

    editor_schema: str = Field("", alias="$schema", description="For editors. Not hashed.")
    name: Name
    relation: Words = Field(description="The claim under test.")
    locus: Words = Field(description="Where the claim acts.")
    role: Words = Field(description="Who reads.")
    grain: Words = Field(description="What one span is.")
    purpose: Words = Field(description="What the decision is for.")
    trajectory: Words = Field(description="How the decision reaches its recipient.")
    crossing: Words = Field(description="The boundary that it crosses.")
    promise: Words = Field(description="What must survive the crossing.")
    baseline: Pinned = Field(description="What stays fixed.")
    body: BodyShape
    anchors: Ids = Field(description="The spans that the decision should rest on.")
    inputs: list[Input] = Field(min_length=1, max_length=limits.INPUTS, fail_fast=True)
    observe: Observe
    interventions: Interventions
    allowed: Allowed = Field(description="The answers that a trial may move to.")
    standing: Standing
    battery: Battery
    app: App | None = Field(None, description="How the app makes its request.")
    source: Source | None = Field(None, description="Where the document lives.")
    materialized: bool = Field(False, description="The recipient gets the label itself.")
    carriage: Literal["all-checks", "listed"] = "all-checks"
    outsideScope: Words | None = None
    scopeCheck: ScopeCheck | None = None


class _WithoutNull(GenerateJsonSchema):
    """`None` stands for an absent key in the models. A frame may not write it."""

    def nullable_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> dict[str, Any]:
        described = super().default_schema(schema)
        return {key: value for key, value in described.items() if value is not None}


def json_schema() -> dict[str, Any]:
    shape = FrameShape.model_json_schema(schema_generator=_WithoutNull)
    return {"$schema": _WithoutNull.schema_dialect, **shape}
