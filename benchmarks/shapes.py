"""Suites that are large in one way each. A shape takes its size, and gives frames as data."""

from typing import Any

from benchmarks.frames import EVERY_CHECK, frame

Raw = dict[str, Any]


def _checked(inputs: int = 5, more: list[str] | None = None, /, **changes: Any) -> list[Raw]:
    raw = frame("wide", inputs, None, **{"interventions": EVERY_CHECK} | changes)
    raw["body"]["spans"] += [{"id": f"more-{n}", "text": text} for n, text in enumerate(more or [])]
    return [raw]


def spans(size: int) -> list[Raw]:
    return _checked(5, [f"Note {n} is for a buyer." for n in range(size)])


def body_bytes(size: int) -> list[Raw]:
    return _checked(5, ["A buyer and a shop. " * (size // 200)] * 10)


def inputs(size: int) -> list[Raw]:
    return _checked(size, standing={"quorum": 1, "agree": 1})


def shams(size: int) -> list[Raw]:
    alike = [f"Note {n:05} says what a buyer may ask." for n in range(2_000)]
    return _checked(2, alike, interventions=EVERY_CHECK | {"sham": {"draws": size}})


def renames(size: int) -> list[Raw]:
    words = {f"term{n:04}": f"word{n}" for n in range(size)}
    uses = [f"A {word} is no {word}s. " * 10 for word in words]
    return _checked(5, uses, interventions=EVERY_CHECK | {"presentation": words})


def quorum(size: int) -> list[Raw]:
    return _checked(standing={"quorum": size, "agree": size * 2 // 3})


def frames(size: int) -> list[Raw]:
    return [raw for n in range(size) for raw in _checked(1, name=f"wide-{n}")]


SHAPES = (
    (spans, 10_000),
    (body_bytes, 1_000_000),
    (inputs, 100_000),
    (shams, 1_000),
    (renames, 1_000),
    (quorum, 1_000),
    (frames, 5_000),
)
