"""A sweep, for the terminal: any trouble, the document with each line's status, and the cases."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from gadfly_coord.render.layout import BOLD, DIM, GREEN, YELLOW, Layout, Styled, blocks
from gadfly_core._support.phrases import counted
from gadfly_core.frame.body import FIXED
from gadfly_core.search.finds import UNFINISHED, CaseResult
from gadfly_core.search.lines import (
    BACKED_UP,
    LINE_MEANINGS,
    NEEDED,
    NOT_NEEDED,
    UNTESTED,
    LineResult,
)
from gadfly_core.search.result import SweepResult

_FEW_SPANS, _FEW_CASES = 300, 40
_STYLES = {NEEDED: GREEN, BACKED_UP: GREEN, NOT_NEEDED: "", UNTESTED: DIM, FIXED: DIM}


def sweep_text(result: SweepResult, out: Layout) -> str:
    parts: list[Iterable[str]] = [out.warnings(one.text for one in result.troubles)]
    if begun := [case for case in result.cases if case.baseline or case.status != UNFINISHED]:
        caution = " Untested is not known to be useless." * (UNTESTED in result.statuses)
        caution += " Fixed is never cut." * (FIXED in result.statuses)
        parts.append(heading(result, result.headline, caution, out))
        parts += _document(result, out), _cases(result, begun, out)
    if result.closing:
        said = result.teller.closing(result.closing)
        parts.append(out.paragraph(said.text, style=YELLOW if said.is_warning else ""))
    return blocks(*parts)


def heading(result: SweepResult, headline: str, caution: str, out: Layout) -> Iterator[str]:
    yield from out.paragraph(f"{result.name}: {headline}", style=BOLD)
    if counts := [f"{count:,} {status}" for status, count in result.statuses.items()]:
        yield from out.paragraph(f"{', '.join(counts)}.{caution}")


def style_of(status: str) -> str:
    return _STYLES.get(status, YELLOW)


def _document(result: SweepResult, out: Layout) -> Iterator[str]:
    """Of a long document, only the lines that a case bears on."""
    if not (result.lines and any(case.baseline for case in result.cases)):
        return
    names, unit = result.teller.names, result.teller.unit
    wide = max(map(len, ["status", *result.statuses]))
    digits = max(len(names[line.span.id]) for line in result.lines)
    in_full = out.detail or len(result.lines) <= _FEW_SPANS

    def row(status: str, count: str, name: str, text: str, style: str) -> str:
        start = f"{status:<{wide}}  {count:>5}  {name:>{max(digits, len('line'))}}  "
        return out.line(Styled(start + out.clipped(text, start), style))

    def shown(line: LineResult) -> str:
        count, span = sum(one == line.status for one in line.cases.values()), line.span
        cases = f"{count:,}" if count else ""
        return row(line.status, cases, names[span.id], span.shown, style_of(line.status))

    yield row("status", "cases", "line", "", BOLD)
    for is_shown, run in groupby(result.lines, lambda line: in_full or bool(line.cases)):
        if is_shown:
            yield from map(shown, run)
        else:
            yield row("", "", "", f"({counted(len(list(run)), unit)})", DIM)
    for status in (one for one in result.statuses if one not in (NEEDED, UNTESTED)):
        yield from out.paragraph(f"{status.capitalize()}: {LINE_MEANINGS[status]}.", style=DIM)


def _cases(result: SweepResult, begun: list[CaseResult], out: Layout) -> Iterator[str]:
    """Of many cases, those that need a look come first."""

    def is_plain(case: CaseResult) -> bool:
        return not any(said.is_warning for said in result.teller.case(case))

    is_whole = out.detail or len(begun) <= _FEW_CASES
    cases = begun if is_whole else sorted(begun, key=is_plain)[:_FEW_CASES]
    for case in cases:
        yield out.line(Styled(case.id, BOLD), "  ", out.clipped(case.text, f"{case.id}  "))
        for said in result.teller.case(case):
            yield from out.paragraph(said.text, "  ", YELLOW if said.is_warning else "")
    if more := len(begun) - len(cases):
        yield f"... and {counted(more, 'more case')}. The page and --detail have them all."
