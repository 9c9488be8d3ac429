"""Checking a value against a pydantic model, with refusals in plain words."""

from collections.abc import Iterator
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator
from pydantic_core import ErrorDetails

from gadfly_core.errors import GadflyError, brief, place, suggestion

_Model = TypeVar("_Model", bound=BaseModel)
_MOST_PROBLEMS = 10

_EXPECTED = {
    "string_type": "a string, in quotes",
    "int_type": "a whole number, with no quotes or decimal point",
    "float_type": "a number, with no quotes",
    "bool_type": "true or false, with no quotes",
    "list_type": "a list, in [brackets]",
    "dict_type": "an object, in {braces}",
    "model_type": "an object, in {braces}",
}


class Shape(BaseModel):
    """A strict model: no unknown key, no coercion, and no null in place of an absent key."""

    model_config = ConfigDict(strict=True, extra="forbid", frozen=True, defer_build=True)

    @field_validator("*", mode="before")
    @classmethod
    def _not_null(cls, value: object) -> object:
        if value is None:
            raise ValueError("is null", "Give it a value, or leave an optional key out.")
        return value


def checked(model: type[_Model], value: object, refusal: type[GadflyError], at: str = "") -> _Model:
    """Validate, or refuse with the place (under `at`), the fault and the remedy.

    A validator reports with `ValueError(fault, remedy)`.
    """
    try:
        return model.model_validate(value)
    except ValidationError as error:
        found = error.errors(include_url=False)
    # A misspelt key also shows as a missing one. The misspelling is the one to lead with.
    found.sort(key=lambda problem: problem["type"] != "extra_forbidden")
    (fault, remedy), *rest = (_worded(model, problem, at) for problem in found[:_MOST_PROBLEMS])
    raise refusal(fault, remedy, *(f"Also {fault}. {remedy}" for fault, remedy in rest))


def _worded(model: type[BaseModel], problem: ErrorDetails, at: str) -> tuple[str, str]:
    path, kind = problem["loc"], problem["type"]
    if kind == "extra_forbidden":
        fault, remedy = "unknown key", suggestion(str(path[-1]), _keys_at(model, path[:-1]))
    elif kind == "missing":
        fault, remedy = "is missing", "Add it."
    elif kind == "value_error":
        fault, remedy, *_ = (*map(str, problem["ctx"]["error"].args), "Correct it.")
    elif kind in _EXPECTED:
        fault, remedy = f"is {brief(problem['input'])}", f"Write {_EXPECTED[kind]}."
    elif kind in ("too_short", "string_too_short") and not problem["input"]:
        fault, remedy = "is empty", "Fill it in."
    elif kind == "too_long":
        fault, remedy = f"is over the limit of {problem['ctx']['max_length']:,}", "Split it up."
    else:
        fault = f"is {brief(problem['input'])}"
        remedy = problem["msg"].replace("Input", "It", 1).replace(" after validation", "") + "."
    return f"{place(path, at)}: {fault}", remedy


def _keys_at(model: Any, path: tuple[str | int, ...]) -> list[str]:
    for step in path:
        if field := _fields(model).get(step):
            model = next(_models_in(field), model)
    return [str(key) for key in _fields(model)]


def _fields(model: Any) -> dict[str | int, Any]:
    if issubclass(model, BaseModel):
        return {info.alias or name: info.annotation for name, info in model.model_fields.items()}
    return dict(model.__annotations__)


def _models_in(annotation: Any) -> Iterator[type]:
    if isinstance(annotation, type) and getattr(annotation, "__annotations__", None):
        yield annotation
    for inner in get_args(annotation):
        yield from _models_in(inner)
