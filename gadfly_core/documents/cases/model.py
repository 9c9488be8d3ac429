"""A case, and what to look for when reading one."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from gadfly_core.documents.cases.tables import folded
from gadfly_core.frame.app import NOT_VARIABLES, ORDERED, AppCase

_OWN_KEYS = ("id", "text", "input", "target", *NOT_VARIABLES)
NOTES = ("description", "metadata")  # promptfoo's and Inspect's keys for what is only a note


@dataclass(frozen=True)
class Case:
    """One thing to ask. `keys` are its input's `case` in a frame, and `text` is how it is shown."""

    id: str
    text: str
    keys: Mapping[str, Any] = field(default_factory=dict, hash=False)
    passages: tuple[str, ...] = ()
    where: str = field(default="", compare=False)
    in_checks: frozenset[str] = field(default=frozenset(), compare=False)  # variables that they use

    def as_input(self) -> dict[str, Any]:
        own = {key: value for key, value in self.keys.items() if key not in NOT_VARIABLES}
        own |= {"vars": self.keys["vars"]} if "vars" in self.keys else {}
        nested = {key: value for key, value in own.items() if _has_order(key, value)}
        keys = {key: value for key, value in self.keys.items() if key not in nested}
        keys |= {ORDERED: json.dumps(nested, ensure_ascii=False)} if nested else {}
        return {"id": self.id, "text": self.text} | ({"case": keys} if keys else {})

    def as_text(self) -> "Case":
        """With only what matters when Gadfly asks a question of its own."""
        return replace(self, keys={"about": self.keys["about"]} if "about" in self.keys else {})

    def for_app(self) -> AppCase:
        return AppCase(self.id, self.text, self.keys, self.passages)


def _has_order(key: str, value: object) -> bool:
    members = list(value.values()) if key == "vars" and isinstance(value, dict) else [value]
    return any(isinstance(one, dict | list) and "{" in json.dumps(one) for one in members)


@dataclass(frozen=True)
class CaseFormat:
    """What to look for in the cases.

    `variables` are the names that the document uses, and `printed` those that it only prints.
    Cases that are not `judged` keep their checks as they are written, since none is made.
    """

    column: str | None = None
    expected: str | None = None
    encoding: str | None = None
    variables: Collection[str] = ()
    printed: Collection[str] = ()
    needs_text: bool = True
    judged: bool = True

    @cached_property
    def spelling(self) -> dict[str, str]:
        """Each name that means something, by its folded form."""
        named = [*filter(None, [self.text_key, self.expected]), *self.variables]
        return {folded(name): name for name in [*named, *_OWN_KEYS]}

    @cached_property
    def text_key(self) -> str | None:
        name = self.column and self.column.removeprefix("vars.")
        return folded(name) if name and folded(name) in _OWN_KEYS else name

    @cached_property
    def headings(self) -> set[str]:
        """Those by which a table's header is known."""
        names = [self.text_key] if self.text_key else ["text", "input", "messages"]
        others = [] if self.needs_text else [*self.variables, "id", "__expected", "__expected1"]
        return set(map(folded, names + others))
