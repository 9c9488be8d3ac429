"""A cover, for the terminal: any trouble, the cases that were kept, and the lines that got none."""

import json
from collections.abc import Iterator

from gadfly_coord.render.layout import BOLD, DIM, GREEN, YELLOW, Layout, Styled, clipped
from gadfly_core.search.covering.form import Row
from gadfly_core.search.covering.result import NO_RULE, CoveredLine, CoverResult
from gadfly_core.search.lines import BACKED_UP, NEEDED, NOT_NEEDED, UNTESTED

_STYLES = {NEEDED: GREEN, BACKED_UP: GREEN, NOT_NEEDED: BOLD, UNTESTED: DIM}
_LEAST_ROOM, _INDENT = 30, "    "


def cover_text(result: CoverResult, out: Layout) -> str:
    troubles = [line for one in result.troubles for line in out.paragraph(one.text, style=YELLOW)]
    counts = ", ".join(f"{count:,} {status}" for status, count in result.sweep.statuses.items())
    heading = [*out.paragraph(f"{result.sweep.name}: {result.headline}", style=BOLD)]
    heading += out.paragraph(f"{counts}.")
    lines = sorted((one for one in result.lines if one.attempts), key=lambda one: not one.cases)
    tried = [row for line in lines if not _is_no_rule(line) for row in _line(result, line, out)]
    parts = [troubles, heading, tried]
    if spans := [line.span for line in lines if _is_no_rule(line)]:
        names = ", ".join(result.sweep.teller.names[span.id] for span in spans)
        parts.append([*out.paragraph(f"Untested, since the writer sees no rule there: {names}.")])
    return "\n\n".join(filter(None, map("\n".join, parts))) + "\n"


def _is_no_rule(line: CoveredLine) -> bool:
    return line.status == UNTESTED and all(one.outcome == NO_RULE for one in line.attempts)


def _line(result: CoverResult, line: CoveredLine, out: Layout) -> Iterator[str]:
    teller, status = result.sweep.teller, Styled(line.status, _STYLES.get(line.status, YELLOW))
    lead = f"{teller.places([line.span])}, "
    room = max(out.width - len(lead) - len(line.status) - 2, _LEAST_ROOM)
    yield out.line(lead, status, ": ", clipped(line.span.text, room))
    yield from out.paragraph(line.why, _INDENT, DIM)
    for row in line.cases:
        case, room = result.case(row["id"]), max(out.width - len(_INDENT) - 7, _LEAST_ROOM)
        yield out.line(f"{_INDENT}Case:  ", clipped(case.text, room))
        yield out.line(f"{_INDENT}Check: ", clipped("; ".join(map(_check, row["assert"])), room))
        yield from out.paragraph(result.evidence(line, case.id), _INDENT)


def _check(check: Row) -> str:
    values = (json.dumps(one, ensure_ascii=False) for key, one in check.items() if key != "type")
    return " ".join([check["type"], *values])
