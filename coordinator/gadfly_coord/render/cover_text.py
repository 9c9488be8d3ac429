"""A cover, for the terminal: any trouble, the cases that were kept, and the lines that got none."""

import json
from collections.abc import Iterator

from gadfly_coord.render.layout import DIM, Layout, Styled, blocks
from gadfly_coord.render.sweep_text import heading, style_of
from gadfly_core.search.covering.form import Row
from gadfly_core.search.covering.result import NO_RULE, CoveredLine, CoverResult
from gadfly_core.search.lines import UNTESTED

_INDENT = "    "


def cover_text(result: CoverResult, out: Layout) -> str:
    lines = sorted((one for one in result.lines if one.attempts), key=lambda one: not one.cases)
    tried = [row for line in lines if not _is_no_rule(line) for row in _line(result, line, out)]
    teller = result.sweep.teller
    names = [teller.names[one.span.id] for one in lines if _is_no_rule(one)]
    left = f"Untested {teller.unit}s in which the writer sees no rule: {', '.join(names)}."
    return blocks(
        out.warnings(one.text for one in result.troubles),
        heading(result.sweep, result.headline, "", out),
        tried,
        out.paragraph(left) if names else (),
    )


def _is_no_rule(line: CoveredLine) -> bool:
    return line.status == UNTESTED and all(one.outcome == NO_RULE for one in line.attempts)


def _line(result: CoverResult, line: CoveredLine, out: Layout) -> Iterator[str]:
    lead, status = f"{result.sweep.teller.places([line.span])}, ", line.status
    text = out.clipped(line.span.text, f"{lead}{status}: ")
    yield out.line(lead, Styled(status, style_of(status)), ": ", text)
    yield from out.paragraph(line.why, _INDENT, DIM)
    for row in line.cases:
        case, checks = result.case(row["id"]), "; ".join(map(_check, row["assert"]))
        for lead, text in (f"{_INDENT}Case:  ", case.text), (f"{_INDENT}Check: ", checks):
            yield out.line(lead, out.clipped(text, lead))
        yield from out.paragraph(result.evidence(line, case.id), _INDENT)


def _check(check: Row) -> str:
    values = (json.dumps(one, ensure_ascii=False) for key, one in check.items() if key != "type")
    return " ".join([check["type"], *values])
