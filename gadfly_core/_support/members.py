"""Looking into JSON, any part of which may be missing or of another type."""

from typing import Any

_SERVED_CHARACTERS = 200


def member(value: object, *path: str | int) -> object:
    """What the keys and indexes lead to, or None."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def text_at(value: object, *path: str | int) -> str:
    found = member(value, *path)
    return found if isinstance(found, str) else ""


def count_at(value: object, *path: str | int) -> int | None:
    found = member(value, *path)
    return found if type(found) is int else None


def list_at(value: object, *path: str | int) -> list[object]:
    found = member(value, *path)
    return found if isinstance(found, list) else []


def as_list(value: Any) -> list[Any]:
    """For what may be given as one thing, as several, or not at all."""
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def counts_in(usage: object) -> dict[str, int]:
    """The whole numbers in what a service reports as usage."""
    if not isinstance(usage, dict):
        return {}
    return {name: count for name, count in usage.items() if type(count) is int}


def served_at(document: object, *path: str) -> str:
    return text_at(document, *path)[:_SERVED_CHARACTERS]


def given(**fields: object) -> dict[str, object]:
    """The fields that are not None, for the optional part of a request."""
    return {name: value for name, value in fields.items() if value is not None}
