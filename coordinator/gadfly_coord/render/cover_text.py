"""A cover, for the terminal: any trouble, the cases that were kept, and the lines that got none."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator

from gadfly_coord.render.layout import DIM, Layout, Styled, blocks
from gadfly_coord.render.sweep_text import heading, style_of
from gadfly_core.search.covering.form import Row
from gadfly_core.search.covering.result import NO_RULE, CoveredLine, CoverResult
from gadfly_core.search.lines import UNTESTED

_INDENT = "    "
_FEW_COVERED, _FEW_FAILED = 20, 5
_TIMES = re.compile(r" \([\d,]+ times\)")


def cover_text(result: CoverResult, out: Layout) -> str:
    """Where many lines got no case, they are listed by the reason."""
    tried = [one for one in result.lines if one.attempts]
    covered, no_rule = [one for one in tried if one.cases], list(filter(_is_no_rule, tried))
    failed = [one for one in tried if not (one.cases or _is_no_rule(one))]
    in_full = covered[:_FEW_COVERED] + (failed if len(failed) <= _FEW_FAILED else [])
    alike: dict[str, list[CoveredLine]] = defaultdict(list)
    for line in failed if len(failed) > _FEW_FAILED else ():
        alike[_TIMES.sub("", line.why)].append(line)
    reasons = sorted(alike.items(), key=lambda pair: -len(pair[1]))[:_FEW_FAILED]
    reasons += [("The writer sees no rule there.", no_rule)] if no_rule else []
    is_cut_short = alike or covered[_FEW_COVERED:]
    return blocks(
        out.warnings(one.text for one in result.troubles),
        heading(result.sweep, result.headline, "", out),
        [row for line in in_full for row in _line(result, line, out)],
        [row for why, lines in reasons for row in _left(result, lines, why, out)],
        ["The page has every line and case."] if is_cut_short else [],
    )


def _left(result: CoverResult, lines: list[CoveredLine], why: str, out: Layout) -> Iterator[str]:
    places = result.sweep.teller.places((one.span for one in lines), "and")
    return out.paragraph(f"No case for {places}. {why}")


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
