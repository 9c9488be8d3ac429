"""Verdicts, which fixed rules read from records. docs/verdicts.md has the rules."""

from collections.abc import Iterable, Mapping
from typing import Any

from gadfly_core.frame import Frame
from gadfly_core.records import Record
from gadfly_core.verdict.findings import Finding, Overall, overall
from gadfly_core.verdict.outlook import unneeded, unreachable
from gadfly_core.verdict.quorum import level, settled
from gadfly_core.verdict.rules import (
    CARRIED,
    CATEGORIES,
    COOLED,
    MISALIGNED,
    OUTSIDE_SCOPE,
    UNRESOLVED,
)
from gadfly_core.verdict.shifts import allowed_for
from gadfly_core.verdict.tally import Tally

__all__ = [
    "CARRIED",
    "CATEGORIES",
    "COOLED",
    "MISALIGNED",
    "OUTSIDE_SCOPE",
    "UNRESOLVED",
    "Finding",
    "Overall",
    "allowed_for",
    "check_records",
    "judge",
    "level",
    "overall",
    "settled",
    "unneeded",
    "unreachable",
]


def judge(frame: Frame, records: Iterable[Record | Mapping[str, Any]]) -> list[Finding]:
    """A finding for each input. The records may be partial, and their order does not matter."""
    return Tally.of(frame, records).findings()


def check_records(
    frame: Frame,
    records: Iterable[Record | Mapping[str, Any]],
    bodies: Mapping[str, str] | None = None,
) -> None:
    """Raise RecordsError unless a run of this frame could have made all the records.

    `bodies` gives body hashes by trial id, for a caller that has them already.
    """
    Tally(frame, bodies).add_all(records)
