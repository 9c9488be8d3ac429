"""Filling a document with a case's variables. A value is text, and is never read as a template."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cache, lru_cache
from typing import Any

from gadfly_core.errors import brief

# Jinja; `{name}` alone; or Python's `str.format`, in which `{{` is a brace. Each fills `{name}`.
JINJA, BRACES, FORMAT = "jinja", "braces", "format"
# After the name may come what `str.format` takes, as in `{user.name}` or `{price:.2f}`.
FIELD = re.compile(
    r"\{([^\W\d][\w -]*)((?:\.\w+|\[\w+\])*(?:![rs])?(?::[<>^]?\d{0,2},?(?:\.\d)?[dfs%]?)?)\}"
)
FIELD_OR_BRACE = re.compile(rf"\{{\{{|\}}\}}|{FIELD.pattern}")
_TEXTS = "gadfly_texts"


class KeptPassages(list[str]):
    """A case's kept passages: a list to loop over, which prints with a blank line between."""

    def __str__(self) -> str:
        return "\n\n".join(self)


def filled(text: str, style: str, values: Mapping[str, Any], known: Collection[str]) -> str:
    """`known` are the variables that any case has. One that this case lacks may only be tested.

    Raises `ValueError(fault)` for what the values cannot fill.
    """
    values = {name: value for name, value in values.items() if value is not None}
    if style != JINJA:
        return _with_fields(text, FIELD_OR_BRACE if style == FORMAT else FIELD, values, known)
    absent = {name: _optional()(name=name) for name in known if name not in values}
    try:
        skeleton, texts = _taken_apart(text)
        texts = [
            one if is_raw else _with_fields(one, FIELD, values, known) for one, is_raw in texts
        ]
        return str(_compiled(skeleton).render({**absent, **values, _TEXTS: texts}))
    except Exception as error:  # a template's expression can raise anything
        raise ValueError(str(error)) from None


def _with_fields(
    text: str, pattern: re.Pattern[str], values: Mapping[str, Any], known: Collection[str]
) -> str:
    def value_for(match: re.Match[str]) -> str:
        if (name := match[1]) is None:
            return match[0][0]
        if name in known and name not in values:
            raise ValueError(f"{name!r} is undefined")
        return _formatted(values[name], match[2]) if name in known else match[0]

    return pattern.sub(value_for, text) if "{" in text or "}" in text else text


def _formatted(value: object, how: str) -> str:
    if not how:
        return str(value)
    from jinja2.sandbox import SandboxedFormatter

    try:
        return SandboxedFormatter(environment()).format(f"{{0{how}}}", value)
    except Exception as error:
        raise ValueError(f"{brief(value)} has no form {how!r} ({error})") from None


def tokens(text: str) -> Iterator[tuple[str, str]]:
    """Jinja's kind and text of each piece."""
    return ((kind, value) for _, kind, value in environment().lex(text))


@lru_cache(maxsize=4)
def _taken_apart(text: str) -> tuple[str, list[Any]]:
    """The tags, with a slot for the text between each two, and those texts.

    Nearly all cuts of a document leave the same tags, so they share one compiled template.
    """
    skeleton, texts, is_raw = [], list[Any](), False
    for kind, value in tokens(text):
        if kind == "data":
            skeleton.append(f"{{{{{_TEXTS}[{len(texts)}]}}}}")
            texts.append((value, is_raw))
        elif kind.startswith("raw"):
            is_raw = kind == "raw_begin"
        elif not kind.startswith("comment"):
            skeleton.append(value.strip() if kind.endswith(("_begin", "_end")) else value)
    return "".join(skeleton), texts


@lru_cache(maxsize=256)
def _compiled(skeleton: str) -> Any:
    return environment().from_string(skeleton)


@cache
def environment() -> Any:
    from jinja2 import StrictUndefined
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    return ImmutableSandboxedEnvironment(undefined=StrictUndefined, keep_trailing_newline=True)


@cache
def _optional() -> Any:
    from jinja2 import StrictUndefined, Undefined

    return type("Optional", (Undefined,), {"__str__": StrictUndefined.__str__, "__slots__": ()})
