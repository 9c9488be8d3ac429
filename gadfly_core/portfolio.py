"""Counting the verdicts of several frames. No rule combines them, so none is applied."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec

from gadfly_core.errors import RecordsError, brief
from gadfly_core.verdict.rules import CATEGORIES, REMEDIES

_REMEDY = "Give what `gadfly report --json` prints."


@dataclass(frozen=True)
class Entry:
    """A frame's overall verdict. `inputs` has each input's category."""

    frame: str
    hash: str
    category: str
    inputs: dict[str, str] = field(default_factory=dict)
    obligations: tuple[str, ...] = ()
    partial: bool = False


def entry_from(document: Mapping[str, Any]) -> Entry:
    """The entry in one `report --json` document, or in just its `overall`."""
    verdict = document.get("overall", document) if isinstance(document, Mapping) else None
    if not isinstance(verdict, Mapping):
        raise RecordsError("not a report: it has no `overall` object", _REMEDY)
    naming = {key: document[key] for key in ("frame", "hash", "partial") if key in document}
    try:
        entry = msgspec.convert({"frame": "(unnamed)", "hash": "", **verdict, **naming}, Entry)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise RecordsError(f"not a report ({error})", _REMEDY) from None
    for category in (entry.category, *entry.inputs.values()):
        if category not in CATEGORIES:
            raise RecordsError(f"not a report: {brief(category)} is not a category", _REMEDY)
    reader = document.get("reader")
    return replace(entry, frame=f"{entry.frame} ({reader})") if reader else entry


def summarize(entries: Iterable[Entry]) -> dict[str, Any]:
    """Frames by category, the checks open in several, and the frames whose inputs differ."""
    entries = list(entries)
    by_category: dict[str, list[str]] = {category: [] for category in CATEGORIES}
    by_check: dict[str, list[str]] = {}
    for entry in entries:
        by_category[entry.category].append(entry.frame)
        # In a partial frame, checks are open merely because calls are missing.
        for check in (
            () if entry.partial else dict.fromkeys(map(_check_named_in, entry.obligations))
        ):
            by_check.setdefault(check, []).append(entry.frame)
    return {
        "frames": len(entries),
        "counts": {category: len(names) for category, names in by_category.items()},
        "categories": {category: names for category, names in by_category.items() if names},
        "shared_obligations": {check: names for check, names in by_check.items() if names[1:]},
        "inputs_differ": [entry.frame for entry in entries if len(set(entry.inputs.values())) > 1],
        "partial": [entry.frame for entry in entries if entry.partial],
    }


def _check_named_in(obligation: str) -> str:
    """A stored report has only the line, which starts with the check or with an input's id."""
    parts = obligation.split(": ")[:2]
    exact = (part for part in parts if part in REMEDIES)
    begun = (name for part in reversed(parts) for name in REMEDIES if part.startswith(name))
    return next(exact, None) or next(begun, obligation)
