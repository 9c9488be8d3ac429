"""A sweep, for the terminal: any trouble, the document with each line's status, and the cases."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from gadfly_coord.render.layout import BOLD, DIM, GREEN, YELLOW, Layout, Styled, clipped
from gadfly_core._support.phrases import counted
from gadfly_core.frame.body import FIXED
from gadfly_core.search.finds import UNFINISHED, CaseResult
from gadfly_core.search.lines import BACKED_UP, NEEDED, NOT_NEEDED, UNTESTED, LineResult
from gadfly_core.search.result import SweepResult

_FEW_SPANS, _FEW_CASES = 300, 40
_LEAST_ROOM = 30
_STYLES = {NEEDED: GREEN, BACKED_UP: GREEN, NOT_NEEDED: "", UNTESTED: DIM, FIXED: DIM}


def sweep_text(result: SweepResult, *, colour: bool, width: int, detail: bool = False) -> str:
    """`detail` leaves out no line and no case."""
    out = Layout(colour, width)
    parts = [_troubles(result, out)]
    if any(case.baseline or case.status != UNFINISHED for case in result.cases):
        parts += [
            _heading(result, out),
            _document(result, out, detail),
            _cases(result, out, detail),
        ]
    if result.closing:
        said = result.teller.closing(result.closing)
        parts.append(iter(out.paragraph(said.text, style=YELLOW if said.is_warning else "")))
    return "\n\n".join(filter(None, map("\n".join, parts))) + "\n"


def _troubles(result: SweepResult, out: Layout) -> Iterator[str]:
    for trouble in result.troubles:
        yield from out.paragraph(trouble.text, style=YELLOW)


def _heading(result: SweepResult, out: Layout) -> Iterator[str]:
    yield from out.paragraph(f"{result.name}: {result.headline}", style=BOLD)
    if counts := [f"{count:,} {status}" for status, count in result.statuses.items()]:
        caution = " Untested is not known to be useless." if UNTESTED in result.statuses else ""
        yield from out.paragraph(f"{', '.join(counts)}.{caution}")


def _document(result: SweepResult, out: Layout, detail: bool) -> Iterator[str]:
    """Of a long document, only the lines that a case bears on."""
    if not (result.lines and any(case.baseline for case in result.cases)):
        return
    names, unit = result.teller.names, result.teller.unit
    wide = max(map(len, ["status", *result.statuses]))
    digits = max(len(names[line.span.id]) for line in result.lines)
    in_full = detail or len(result.lines) <= _FEW_SPANS

    def row(status: str, count: str, name: str, text: str, style: str) -> str:
        start = f"{status:<{wide}}  {count:>5}  {name:>{max(digits, len('line'))}}  "
        return out.line(
            Styled(start + clipped(text, max(out.width - len(start), _LEAST_ROOM)), style)
        )

    def shown(line: LineResult) -> str:
        count, style = (
            sum(one == line.status for one in line.cases.values()),
            _STYLES.get(line.status, YELLOW),
        )
        return row(
            line.status, f"{count:,}" if count else "", names[line.span.id], line.span.shown, style
        )

    yield row("status", "cases", "line", "", BOLD)
    for is_shown, run in groupby(result.lines, lambda line: in_full or bool(line.cases)):
        lines = list(run)
        yield from (
            map(shown, lines)
            if is_shown
            else [row("", "", "", f"({counted(len(lines), unit)})", DIM)]
        )


def _cases(result: SweepResult, out: Layout, detail: bool) -> Iterator[str]:
    """Of many cases, those that need a look come first."""

    def is_plain(case: CaseResult) -> bool:
        return not any(said.is_warning for said in result.teller.case(case))

    begun = [case for case in result.cases if case.baseline or case.status != UNFINISHED]
    cases: Sequence[CaseResult] = begun
    if not detail and len(cases) > _FEW_CASES:
        cases = sorted(cases, key=is_plain)[:_FEW_CASES]
    for case in cases:
        text = clipped(case.text, max(out.width - len(case.id) - 2, _LEAST_ROOM))
        yield out.line(Styled(case.id, BOLD), "  ", text)
        for said in result.teller.case(case):
            yield from out.paragraph(said.text, "  ", YELLOW if said.is_warning else "")
    if more := len(begun) - len(cases):
        yield f"... and {counted(more, 'more case')}. The page and --detail have them all."
