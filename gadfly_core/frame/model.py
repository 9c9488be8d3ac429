"""A checked frame, as the rest of Gadfly reads it."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, TypeVar

from gadfly_core._support.hashing import canonical

_Derived = TypeVar("_Derived")
_PARTS = ("observe", "interventions", "allowed", "battery")


@dataclass(frozen=True, slots=True)
class Span:
    """A piece of the body that a trial can cut: a line, a paragraph, a passage."""

    id: str
    text: str
    kind: str = "text"


@dataclass(frozen=True, eq=False, repr=False)
class Frame:
    """A frame that passed its checks. Make one with `parse` or `load`.

    Its fields are immutable, and each property that gives a dict gives a new one.
    """

    canonical: str
    hash: str
    name: str
    spans: tuple[Span, ...]
    anchors: tuple[str, ...]
    input_ids: tuple[str, ...]
    input_texts: tuple[str, ...]
    labels: tuple[str, ...]
    order: tuple[str, ...] | None
    instruction: str
    quorum: int
    agree: int
    stable: bool
    battery_kind: str
    materialized: bool
    carriage: str
    outside_scope: str | None
    scope_checked: bool
    _parts: tuple[str, ...]
    _derived: dict[object, Any] = field(default_factory=dict, init=False)

    @classmethod
    def trusted(cls, text: str) -> "Frame":
        """Rebuild a frame from the `canonical` text of one that was checked before."""
        raw = json.loads(text)
        observe, standing = raw["observe"], raw["standing"]
        return cls(
            canonical=text,
            hash=sha256(text.encode()).hexdigest(),
            name=raw["name"],
            spans=tuple([Span(**span) for span in raw["body"]["spans"]]),
            anchors=tuple(raw["anchors"]),
            input_ids=tuple([case["id"] for case in raw["inputs"]]),
            input_texts=tuple([case["text"] for case in raw["inputs"]]),
            labels=tuple(observe["labels"]),
            order=tuple(observe["order"]) if "order" in observe else None,
            instruction=observe["instruction"],
            quorum=standing["quorum"],
            agree=standing["agree"],
            stable=standing.get("stable", False),
            battery_kind=raw["battery"]["kind"],
            materialized=raw.get("materialized", False),
            carriage=raw.get("carriage", "all-checks"),
            outside_scope=raw.get("outsideScope"),
            scope_checked="scopeCheck" in raw,
            _parts=tuple([canonical(raw[part]) for part in _PARTS]),
        )

    @property
    def raw(self) -> dict[str, Any]:
        return dict(json.loads(self.canonical))

    @property
    def inputs(self) -> tuple[dict[str, str], ...]:
        pairs = zip(self.input_ids, self.input_texts, strict=True)
        return tuple({"id": name, "text": text} for name, text in pairs)

    @property
    def observe(self) -> dict[str, Any]:
        return self._part("observe")

    @property
    def interventions(self) -> dict[str, Any]:
        return self._part("interventions")

    @property
    def allowed(self) -> dict[str, Any]:
        return self._part("allowed")

    @property
    def battery(self) -> dict[str, Any]:
        return self._part("battery")

    def derived(self, derive: Callable[["Frame"], _Derived]) -> _Derived:
        """`derive(self)`, worked out once and kept for as long as the frame is."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        result: _Derived = self._derived[derive]
        return result

    def _part(self, name: str) -> dict[str, Any]:
        return dict(json.loads(self._parts[_PARTS.index(name)]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Frame) and other.hash == self.hash

    def __hash__(self) -> int:
        return hash(self.hash)

    def __reduce__(self) -> tuple[Callable[[str], "Frame"], tuple[str]]:
        return Frame.trusted, (self.canonical,)

    def __repr__(self) -> str:
        return f"Frame(name={self.name!r}, hash={self.hash[:12]!r})"
