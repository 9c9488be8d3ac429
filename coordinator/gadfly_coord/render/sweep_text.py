"""A sweep, for the terminal: the document with a count beside each line, and then the cases."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from gadfly_coord.render.layout import BOLD, DIM, GREEN, YELLOW, Layout, Styled, clipped
from gadfly_core._support.phrases import counted, listed
from gadfly_core.search.result import (
    SEARCHED,
    STATUS_MEANINGS,
    UNFINISHED,
    CaseResult,
    Closing,
    Find,
    SweepResult,
)

_FEW_SPANS, _FEW_CASES = 300, 40
_LEAST_ROOM = 30


def sweep_text(result: SweepResult, *, colour: bool, width: int, detail: bool = False) -> str:
    """`detail` leaves out no line and no case."""
    out = Layout(colour, width)
    parts = [
        _heading(result, out),
        _document(result, out, detail),
        _cases(result, out, detail),
        _closing(result, out),
    ]
    return "\n\n".join(filter(None, map("\n".join, parts))) + "\n"


def _heading(result: SweepResult, out: Layout) -> Iterator[str]:
    resting = sum(bool(case.confirmed) for case in result.cases)
    yield from out.paragraph(
        f"{result.name}: {resting:,} of {counted(len(result.cases), 'case')} confirmed to rest on "
        f"{len(result.resting):,} of {counted(len(result.passages), result.grain)}",
        style=BOLD,
    )
    for caution in result.cautions:
        yield from out.paragraph(caution, style=YELLOW)
    if result.stopped:
        left = sum(case.status == UNFINISHED for case in result.cases)
        unfinished = f" The search of {counted(left, 'case')} is unfinished." if left else ""
        yield from out.paragraph(f"Partial: {result.stopped}.{unfinished}", style=YELLOW)


def _document(result: SweepResult, out: Layout, detail: bool) -> Iterator[str]:
    """Of a long document, only the spans that a case rests on."""
    if result.stopped and not any(case.baseline for case in result.cases):
        return  # nothing was learned of any line
    digits = max(len(str(result.passages[-1].line)), len("line"))
    room = max(out.width - digits - len("cases    "), _LEAST_ROOM)
    in_full = detail or len(result.passages) <= _FEW_SPANS

    def row(count: str, line: object, text: str, style: str) -> str:
        return out.line(Styled(f"{count:>5}  {line:>{digits}}  {text}", style))

    yield row("cases", "line", "", BOLD)
    for rested_on, run in groupby(result.passages, lambda one: one.id in result.resting):
        passages = list(run)
        if not (rested_on or in_full):
            yield row("", "", f"({counted(len(passages), result.grain)})", DIM)
            continue
        for passage in passages:
            count = f"{len(result.resting[passage.id]):,}" if rested_on else ""
            yield row(count, passage.line, clipped(passage.shown, room), GREEN if count else DIM)


def _cases(result: SweepResult, out: Layout, detail: bool) -> Iterator[str]:
    """Of many cases, those that need a look come first."""
    cases: Sequence[CaseResult] = result.cases
    if not detail and len(cases) > _FEW_CASES:
        cases = sorted(cases, key=lambda case: not _needs_a_look(case))[:_FEW_CASES]
    for case in cases:
        if case.baseline or case.status != UNFINISHED:
            text = clipped(case.text, max(out.width - len(case.id) - 2, _LEAST_ROOM))
            yield out.line(Styled(case.id, BOLD), "  ", text)
            for said, style in _findings(case):
                yield from out.paragraph(said, "  ", style)
    if more := len(result.cases) - len(cases):
        yield f"... and {counted(more, 'more case')}. The page and --detail have them all."


def _needs_a_look(case: CaseResult) -> bool:
    return case.status not in (SEARCHED, UNFINISHED) or len(case.confirmed) < len(case.finds)


def _findings(case: CaseResult) -> Iterator[tuple[str, str]]:
    for find in case.finds:
        yield _said(find, case), "" if find.confirmed else YELLOW
    if case.status != SEARCHED:
        lead = f'The answer is "{case.baseline}". ' if case.baseline and not case.finds else ""
        yield f"{lead}{case.status.capitalize()}: {STATUS_MEANINGS[case.status]}.", YELLOW
    elif not case.finds:
        yield f'"{case.baseline}" stayed the same under every cut that was tried.', DIM


def _said(find: Find, case: CaseResult) -> str:
    lines = f"line {listed(list(map(str, find.lines)), mark='', last='or')}"
    if not find.confirmed:
        return f'Not confirmed: "{case.baseline}" seemed to rest on {lines}. {find.note}'
    without = "Without it" if len(find.lines) == 1 else "Any one is enough. With none"
    return f'"{find.answer}" rests on {lines}. {without}, the answer is "{find.without}".'


def _closing(result: SweepResult, out: Layout) -> Iterator[str]:
    if not (closing := result.closing):
        return
    unused = counted(len(closing.unused), result.grain)
    asked = len(closing.held) + len(closing.changed) + len(closing.unanswered)
    if closing.all_held:
        said = f"With the {unused} that no case here rests on cut together, every answer held"
        yield from out.paragraph(f"{said} ({asked:,} of {asked:,}).")
        return
    said = f"With the {unused} that no case was found to rest on cut together"
    yield from out.paragraph(
        f"{said}, {len(closing.held):,} of {counted(asked, 'answer')} held. {_lapses(closing)}",
        style=YELLOW,
    )


def _lapses(closing: Closing) -> str:
    changed = listed([f"{name} (to {label})" for name, label in closing.changed.items()], mark="")
    unanswered = listed(closing.unanswered, mark="")
    parts = [changed and f"Changed: {changed}.", unanswered and f"No agreed answer: {unanswered}."]
    return " ".join(filter(None, [*parts, "So do not remove them all on this evidence."]))
