"""The checks, by `type`. To add one, write its dataclass here and put it in `CHECKS`.

Those that promptfoo has mean what they mean there.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

from gadfly_core.errors import brief, quoted
from gadfly_core.labellers import reading
from gadfly_core.labellers.base import Check, Context, Result, require
from gadfly_core.labellers.grading import Rubric
from gadfly_core.labellers.python import Python
from gadfly_core.labellers.reading import NOTHING, as_text, json_in, same_json
from gadfly_core.types import Completion


@dataclass
class Equals(Check):
    """The reply is this text exactly, or JSON equal to this object or list."""

    value: Any

    def evaluate(self, reply: Completion, context: Context) -> Result:
        if isinstance(self.value, dict | list | None):
            holds = same_json(self.value, json_in(reply.text))
        else:
            holds = as_text(self.value) == reply.text
        return Result(holds, f"{'is' if holds else 'is not'} {brief(self.value)}")


@dataclass
class Contains(Check):
    """The reply holds this text."""

    value: Any
    ignores_case: ClassVar[bool] = False
    needs_all: ClassVar[bool] = True

    def __post_init__(self) -> None:
        require(self.wanted and all(self.wanted), "Give the text to look for.")

    @cached_property
    def wanted(self) -> list[str]:
        is_one = isinstance(self.value, str | int | float) and not isinstance(self.value, bool)
        require(is_one, "Give one text, in quotes.")
        return [as_text(self.value)]

    def evaluate(self, reply: Completion, context: Context) -> Result:
        fold = str.lower if self.ignores_case else str
        text = fold(reply.text)
        found = [one for one in self.wanted if fold(one) in text]
        missing = [one for one in self.wanted if one not in found]
        if found and not (self.needs_all and missing):
            return Result(True, f"contains {quoted(found)}")
        return Result(False, f"does not contain {quoted(missing)}")


class IContains(Contains):
    ignores_case = True


class ContainsAll(Contains):
    """The reply holds each of these texts, given as a list or with commas between."""

    @cached_property
    def wanted(self) -> list[str]:
        if isinstance(self.value, str):
            return reading.comma_separated(self.value)
        is_list = isinstance(self.value, list)
        require(is_list and not any(isinstance(one, dict | list) for one in self.value), _TEXTS)
        return list(map(as_text, self.value))


class IContainsAll(ContainsAll):
    ignores_case = True


class ContainsAny(ContainsAll):
    needs_all = False


class IContainsAny(ContainsAny):
    ignores_case = True


@dataclass
class StartsWith(Check):
    """The reply starts with this text."""

    value: str

    def __post_init__(self) -> None:
        require(isinstance(self.value, str) and self.value, "Give a text, in quotes.")

    def evaluate(self, reply: Completion, context: Context) -> Result:
        holds = reply.text.startswith(self.value)
        return Result(holds, f"{'starts' if holds else 'does not start'} with {brief(self.value)}")


@dataclass
class Regex(Check):
    """Some part of the reply matches this pattern."""

    value: str

    def __post_init__(self) -> None:
        require(isinstance(self.value, str) and self.value, "Give a pattern, in quotes.")
        reading.compiled(self.value)

    def evaluate(self, reply: Completion, context: Context) -> Result:
        holds = reading.match_in(reply.text, self.value) is not None
        return Result(holds, f"{'matches' if holds else 'does not match'} {brief(self.value)}")


@dataclass
class IsJson(Check):
    """The whole reply is JSON, and fits the JSON Schema in `value` if there is one."""

    value: Any = None

    def __post_init__(self) -> None:
        require(not self.value or isinstance(self.value, dict), "Give a JSON Schema, or no value.")
        self._validator = _validator_for(self.value) if self.value else None

    def evaluate(self, reply: Completion, context: Context) -> Result:
        if (value := json_in(reply.text)) is NOTHING:
            return Result(False, "is not JSON")
        if self._validator and (error := next(self._validator.iter_errors(value), None)):
            return Result(False, f"does not fit the schema: {error.message[:200]}")
        return Result(True, "is JSON")


@dataclass
class Json(Check):
    """The reply is JSON with `value` at `pointer`."""

    value: Any
    pointer: str = ""

    def __post_init__(self) -> None:
        reading.check_pointer(self.pointer)

    def evaluate(self, reply: Completion, context: Context) -> Result:
        found = reading.json_at(reply.text, self.pointer)
        what = "no JSON value" if found is NOTHING else brief(found)
        return Result(same_json(self.value, found), f"has {what} at {self.pointer or 'its top'}")


@dataclass
class Tool(Check):
    """The reply calls the tool named `value`, with at least these `args`."""

    value: str
    args: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require(isinstance(self.value, str) and self.value, "Give the tool's name.")
        require(isinstance(self.args, dict), "Write `args` as an object, such as {amount: 20}.")

    def evaluate(self, reply: Completion, context: Context) -> Result:
        calls = [call.arguments for call in reply.tool_calls if call.name == self.value]
        if not calls:
            return Result(False, f"does not call {self.value}")
        fitting = [one for one in calls if _has_at_least(json_in(one), self.args)]
        return Result(bool(fitting), f"calls {self.value} with {(fitting or calls)[0][:200]}")


@dataclass
class WholeWords(Check):
    """The reply holds one of these as whole words, in any letter case: a case's `expected`."""

    value: list[str]

    def __post_init__(self) -> None:
        is_list = isinstance(self.value, list) and self.value
        require(is_list and all(isinstance(one, str) and one.strip() for one in self.value), _TEXTS)

    def evaluate(self, reply: Completion, context: Context) -> Result:
        if found := [one for one in self.value if reading.has_words(reply.text, one)]:
            return Result(True, f"says {quoted(found)}")
        return Result(False, f"does not say {quoted(self.value)}")


CHECKS: dict[str, type[Check]] = {
    "equals": Equals,
    "contains": Contains,
    "icontains": IContains,
    "contains-all": ContainsAll,
    "contains-any": ContainsAny,
    "icontains-all": IContainsAll,
    "icontains-any": IContainsAny,
    "starts-with": StartsWith,
    "regex": Regex,
    "is-json": IsJson,
    "json": Json,
    "tool": Tool,
    "python": Python,
    "llm-rubric": Rubric,
}
_TEXTS = "Give a list of texts."


def _has_at_least(given: object, wanted: dict[str, Any]) -> bool:
    members = given if isinstance(given, dict) else {}
    return all(same_json(value, members.get(key, NOTHING)) for key, value in wanted.items())


def _validator_for(schema: dict[str, Any]) -> Any:
    from jsonschema import Draft7Validator, FormatChecker, SchemaError
    from jsonschema.validators import validator_for
    from referencing import Registry, Resource
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT7

    kind: Any = validator_for(schema, default=Draft7Validator)
    registry: Any = Registry()  # an empty one, or a `$ref` would be fetched
    try:
        kind.check_schema(schema)
        resolver = registry.resolver_with_root(Resource.from_contents(schema, DRAFT7))
        for reference in _references(schema):
            resolver.lookup(reference)
    except SchemaError as error:
        raise ValueError(f"its value is no JSON Schema: {error.message}", "Correct it.") from None
    except Unresolvable as error:
        raise ValueError(f"its schema has no {error.ref!r}", "Put that part in it.") from None
    return kind(schema, registry=registry, format_checker=FormatChecker())


def _references(schema: object) -> list[str]:
    if isinstance(schema, dict):
        own = [schema["$ref"]] if isinstance(schema.get("$ref"), str) else []
        return own + _references(list(schema.values()))
    return [one for part in schema for one in _references(part)] if isinstance(schema, list) else []
