"""What `draft` wrote, and what is left for a person to add."""

from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any

from gadfly_coord.render.layout import Layout
from gadfly_core._support.phrases import counted
from gadfly_core.documents.drafting import OPEN_CHECKS
from gadfly_core.frame import Frame
from gadfly_core.verdict.rules import REMEDIES
from gadfly_core.verdict.standing import standing_of

_MOST_FRAMES = 20


def draft_text(written: Sequence[Mapping[str, Any]], whole: Frame, run: str, out: Layout) -> str:
    most = "" if "quorum" in whole.standing else "at most "
    rows = [
        [f"line {'+'.join(map(str, lines))}", path, most + counted(calls, "call")]
        for lines, path, calls in map(itemgetter("lines", "path", "calls"), written[:_MOST_FRAMES])
    ]
    lines = [
        f"Wrote {counted(len(written), 'frame')} of {counted(len(whole.input_ids), 'case')} "
        f"({standing_of(whole.standing)}):",
        *out.table(rows),
    ]
    if more := len(written) - len(rows):
        lines.append(f"  ... and {more:,} more")
    lines += ["", "Reports will list these checks as open. To close one, edit the frame:"]
    for check in OPEN_CHECKS:
        lines += out.paragraph(f"{check}: {REMEDIES[check]}", "  - ")
    return "\n".join([*lines, "", out.line(f"To run: {run}")])
