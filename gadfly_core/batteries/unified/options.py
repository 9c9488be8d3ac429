"""What a frame may say to the unified battery, and the consent that some models need."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from gadfly_core.batteries.base import Options
from gadfly_core.batteries.http import Effort
from gadfly_core.errors import brief, one_line
from gadfly_core.labellers.json_label import Output

_ROUTES = ("anthropic/", "openrouter/", "deepseek/", "ultra-spark/", "ultra-spark-private/")
_TRAINING_ROUTES = ("ultra-spark/", "openrouter/meta/")
_MOST_ENDPOINTS = 16
_TAG = re.compile(r"[a-z0-9][a-z0-9._-]*(/[a-z0-9._-]+)*", re.IGNORECASE | re.ASCII)


def _routed(model: str) -> str:
    if not model.startswith(_ROUTES) or model in _ROUTES or not one_line(model):
        raise ValueError(
            f"{brief(model)} names no route, so the router would send it to OpenAI",
            f"Write ROUTE/MODEL, where the route is one of {', '.join(_ROUTES)}",
        )
    return model


def _tags(tags: list[str]) -> list[str]:
    if not 1 <= len(tags) <= _MOST_ENDPOINTS:
        raise ValueError(f"lists {len(tags)} endpoints", f"List 1 to {_MOST_ENDPOINTS}.")
    for tag in tags:
        if not _TAG.fullmatch(tag):
            raise ValueError(f"{brief(tag)} is not an endpoint's tag", "Write such as baseten/fp8.")
    return tags


class UnifiedOptions(Options):
    model: Annotated[str, AfterValidator(_routed)]
    reasoning: Effort | None = None
    trainsOnInputs: list[str] = Field(default_factory=list)
    endpoints: Annotated[list[str], AfterValidator(_tags)] | None = None
    output: Output | None = None

    @property
    def consents(self) -> bool:
        return self.model in self.trainsOnInputs

    @model_validator(mode="after")
    def _consent_if_it_trains(self) -> Self:
        if self.model.lower().startswith(_TRAINING_ROUTES) and not self.consents:
            raise ValueError(
                f"the provider of {brief(self.model)} trains on what it is sent",
                f'Choose another model, or consent with "trainsOnInputs": ["{self.model}"].',
            )
        return self
