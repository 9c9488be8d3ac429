"""A checked frame, as the rest of Gadfly reads it."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from itertools import compress
from typing import Any, TypeVar

from gadfly_core._support.hashing import canonical, digest
from gadfly_core.frame.body import Body, Span

_Derived = TypeVar("_Derived")
_PARTS = ("observe", "interventions", "allowed", "battery", "standing")
_NO_CASE: Mapping[str, Any] = {}
_AS_FLAGS = bytes.maketrans(b"01", b"\0\1")


@dataclass(frozen=True, eq=False, repr=False)
class Frame:
    """A frame that passed its checks. Make one with `parse` or `load`.

    Its fields are not to be changed, and each property that gives a dict gives a new one.
    `quorum` is the most runs that a trial may have. `cut` is None, except in a probe.
    """

    hash: str
    name: str
    body: Body
    anchors: tuple[str, ...]
    input_ids: tuple[str, ...]
    input_texts: tuple[str, ...]
    cases: tuple[Mapping[str, Any], ...]
    app: Mapping[str, Any] | None
    labels: tuple[str, ...]
    order: tuple[str, ...] | None
    instruction: str
    quorum: int
    battery_kind: str
    materialized: bool
    carriage: str
    outside_scope: str | None
    scope_checked: bool
    _head: str
    _parts: Mapping[str, str]
    cut: tuple[str, ...] | None = None
    _base: "Frame | None" = None
    _derived: dict[object, Any] = field(default_factory=dict, init=False)

    @classmethod
    def checked(cls, raw: object) -> "Frame":
        """From JSON data, whose `body` may be a `Body` that was checked before."""
        from gadfly_core.frame import checks  # pydantic is slow to import

        frame = cls.trusted(*checks.checked_shape(raw))
        checks.check_agreement(frame)
        return frame

    @classmethod
    def trusted(cls, head: str, body: Body | str) -> "Frame":
        """Rebuild a frame that was checked before, from the canonical texts of its two halves."""
        raw, body = json.loads(head), Body.trusted(body) if isinstance(body, str) else body
        observe, standing = raw["observe"], raw["standing"]
        return cls(
            hash=sha256(_whole(raw, head, body).encode()).hexdigest(),
            name=raw["name"],
            body=body,
            anchors=tuple(raw["anchors"]),
            input_ids=tuple([case["id"] for case in raw["inputs"]]),
            input_texts=tuple([case["text"] for case in raw["inputs"]]),
            cases=tuple([case.get("case", _NO_CASE) for case in raw["inputs"]]),
            app=raw.get("app"),
            labels=tuple(observe["labels"]),
            order=tuple(observe["order"]) if "order" in observe else None,
            instruction=observe["instruction"],
            quorum=standing.get("quorum") or standing.get("most", 0),
            battery_kind=raw["battery"]["kind"],
            materialized=raw.get("materialized", False),
            carriage=raw.get("carriage", "all-checks"),
            outside_scope=raw.get("outsideScope"),
            scope_checked="scopeCheck" in raw,
            _head=head,
            _parts={part: canonical(raw[part]) for part in _PARTS},
        )

    def with_(self, **keys: object) -> "Frame":
        """A checked frame with these keys in place of this one's. It shares the body."""
        return self.checked(self.head | {"body": self.body} | keys)

    def probe(self, cut: int, case: int, calls: int, tag: object = "") -> "Frame":
        """A frame of one input and one trial: the body less the spans in the bit mask `cut`."""
        flags, only = f"{cut:b}"[::-1].encode().translate(_AS_FLAGS), slice(case, case + 1)
        standing = f'{{"agree":{calls},"quorum":{calls}}}'
        return replace(
            self,
            hash=digest([self.hash, f"{cut:x}", case, calls, tag]),
            input_ids=self.input_ids[only],
            input_texts=self.input_texts[only],
            cases=self.cases[only],
            quorum=calls,
            _parts={**self._parts, "interventions": "{}", "standing": standing},
            cut=tuple(compress(self.body.places, flags)),
            _base=self.base,
        )

    @property
    def base(self) -> "Frame":
        """The frame that the battery is shown: this one, or the one that a probe came from."""
        return self._base or self

    @property
    def spans(self) -> tuple[Span, ...]:
        return self.body.spans

    @property
    def head(self) -> dict[str, Any]:
        """`raw` without the body, which may be long."""
        return dict(json.loads(self._head))

    @property
    def raw(self) -> dict[str, Any]:
        return self.head | {"body": json.loads(self.body.canonical)}

    @property
    def inputs(self) -> tuple[dict[str, Any], ...]:
        return tuple(self.head["inputs"])

    @property
    def input_places(self) -> Mapping[str, int]:
        """Each input's place, by its id."""
        return self.derived(_input_places)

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

    @property
    def standing(self) -> dict[str, Any]:
        return self._part("standing")

    def cut_by(self, trial: str) -> tuple[str, ...]:
        """The ids that a `cumulative`, `bypass` or `control` trial names, if it is declared."""
        named = self.interventions.get(trial, ())
        return self.body.cuttable if named == "all" else tuple(named)

    def derived(self, derive: Callable[["Frame"], _Derived]) -> _Derived:
        """`derive(self)`, worked out once and kept for as long as the frame is."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        result: _Derived = self._derived[derive]
        return result

    def _part(self, name: str) -> dict[str, Any]:
        return dict(json.loads(self._parts[name]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Frame) and other.hash == self.hash

    def __hash__(self) -> int:
        return hash(self.hash)

    def __reduce__(self) -> tuple[Callable[[str, str], "Frame"], tuple[str, str]]:
        return Frame.trusted, (self._head, self.body.canonical)

    def __repr__(self) -> str:
        return f"Frame(name={self.name!r}, hash={self.hash[:12]!r})"


def pack_frames(frames: Iterable[Frame]) -> list[tuple[str, list[str]]]:
    """Frames as texts for another process: each body once, with the rest of each frame on it."""
    heads: dict[Body, list[str]] = {}
    for frame in frames:
        heads.setdefault(frame.body, []).append(frame._head)
    return [(body.canonical, own) for body, own in heads.items()]


def unpack_frames(packed: Iterable[tuple[str, Sequence[str]]]) -> list[Frame]:
    """They come grouped by body, so know them by their hashes and not by their order."""
    return [Frame.trusted(head, body) for body, heads in packed for head in heads]


def _input_places(frame: Frame) -> dict[str, int]:
    return {name: at for at, name in enumerate(frame.input_ids)}


def _whole(raw: dict[str, Any], head: str, body: Body) -> str:
    """The frame's canonical text, in which the body stands among the sorted keys."""
    at = len(canonical({key: value for key, value in raw.items() if key < "body"}))
    return f'{head[:at]}"body":{body.canonical},{head[at:]}'
