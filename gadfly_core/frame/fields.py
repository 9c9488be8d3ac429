"""The keys and types of a frame. What relates one part to another is in `checks`."""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import BeforeValidator, ConfigDict, Field, with_config
from pydantic.json_schema import GenerateJsonSchema
from typing_extensions import TypedDict

from gadfly_core._support import limits
from gadfly_core._support.validation import Shape
from gadfly_core.errors import brief
from gadfly_core.frame.values import (
    Always,
    Control,
    Ids,
    Inside,
    Labels,
    ListText,
    Message,
    Name,
    ObjectText,
    Outcomes,
    Pinned,
    Renames,
    Text,
    Words,
)

_STRICT = ConfigDict(strict=True, extra="forbid")
_OPEN = ConfigDict(strict=True, extra="allow")


# Spans and inputs come in their thousands, and a TypedDict is far cheaper than a model.
@with_config(_STRICT)
class SpanShape(TypedDict):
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
        "$json": ObjectText,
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
    spans: list[SpanShape] = Field(min_length=1, max_length=limits.SPANS, fail_fast=True)
    end: str | None = Field(None, description="What follows the last span of an exact document.")


class Observe(Shape):
    model_config = ConfigDict(extra="allow")

    labels: Labels = Field(description="The answers that the scorer may give.")
    instruction: Words = Field(description="What the scorer is asked to do.")
    order: Labels | None = Field(None, description="The labels again, from low to high.")


def _sham(value: object) -> object:
    if isinstance(value, bool):
        return {"draws": 1}
    if not isinstance(value, dict):
        raise ValueError(f"is {brief(value)}", 'Write true, false, or such as {"draws": 2}.')
    return value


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
    ablation: Always = Field(description="Cut the anchors.")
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


class StandingShape(Shape):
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


class BatteryShape(Shape):
    model_config = ConfigDict(extra="allow")

    kind: Text


class App(Shape):
    role: Literal["system", "user"] = Field("system", description="The document's message.")
    template: Literal["jinja", "braces", "format"] | None = None
    variables: list[Text] | None = Field(None, description="Those that the document uses.")
    tools: ListText | None = Field(None, description="As JSON text.")
    grader: BatteryShape | None = None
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
    standing: StandingShape
    battery: BatteryShape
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
