"""Verdicts, for the terminal."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TypeVar

from gadfly_coord.render import grid, layout, summary
from gadfly_coord.render.comparison import SideBySide, View, compare
from gadfly_coord.render.layout import BOLD, DIM, YELLOW, Layout, Piece, Styled, clipped
from gadfly_core._support.phrases import counted, listed
from gadfly_core.interventions import Trial
from gadfly_core.interventions.actions import action
from gadfly_core.report import Report
from gadfly_core.verdict import rules

_Item = TypeVar("_Item")
_FEW_FRAMES = 3
_FEW_ROWS = 6
_FEW_COMPARED = 20
_LONGEST_ACTION = 36
_COLOURS = {
    rules.CARRIED: layout.GREEN,
    rules.COOLED: layout.BLUE,
    rules.MISALIGNED: layout.RED,
    rules.UNRESOLVED: YELLOW,
    summary.MIXED: layout.MAGENTA,
}


def report_text(reports: Sequence[Report], out: Layout) -> str:
    """A summary, then each frame's votes if the frames are few."""
    return "\n".join(_Writer(out).lines(reports)).strip("\n") + "\n"


class _Writer:
    def __init__(self, out: Layout) -> None:
        self._out, self._detail = out, out.detail

    def lines(self, reports: Sequence[Report]) -> Iterator[str]:
        in_full = self._detail or len(reports) <= _FEW_FRAMES
        yield from self._cautions(reports)
        if comparison := compare(reports):
            yield from self._readers(comparison)
        elif len(reports) > _FEW_FRAMES:
            yield from self._counts(reports)
        yield from self._outcomes(reports)
        if comparison or len(reports) <= _FEW_FRAMES:
            yield from self._meanings(reports)
        for report in chain(*summary.by_heading(reports).values()) if in_full else ():
            if report.tally.records:
                yield from self._frame(report, alone=len(reports) == 1)
        yield from self._totals(summary.Totals(reports))
        if not in_full:
            yield "--detail adds each frame's votes and evidence; --html FILE puts all on a page."

    def _few(self, items: Sequence[_Item], most: int) -> Sequence[_Item]:
        return items if self._detail else items[:most]

    def _left_out(self, items: Sequence[object], most: int, noun: str) -> Iterator[str]:
        if (rest := len(items) - most) > 0 and not self._detail:
            yield self._out.line(Styled(f"  and {counted(rest, f'more {noun}')} (--detail)", DIM))

    def _names(self, names: Sequence[str], most: int) -> str:
        return listed(names, len(names) if self._detail else most, mark="")

    def _cautions(self, reports: Sequence[Report]) -> Iterator[str]:
        if cautions := summary.cautions(reports):
            for caution in self._few(cautions, _FEW_ROWS):
                yield self._out.line(Styled(f"! {caution}", f"{BOLD};{YELLOW}"))
            yield from self._left_out(cautions, _FEW_ROWS, "caution")
            yield ""

    def _counts(self, reports: Sequence[Report]) -> Iterator[str]:
        total = f"{len(reports):,}"
        yield self._out.line(Styled(f"{total} frames", BOLD))
        counts = summary.heading_counts(reports).items()
        yield from self._out.table(
            [[f"{n:>{len(total)},}", _category(name), summary.HEADINGS[name]] for name, n in counts]
        )
        yield ""

    def _outcomes(self, reports: Sequence[Report]) -> Iterator[str]:
        rows: list[list[Piece]] = []
        for name, group in summary.by_heading(reports).items():
            for report in group:
                marks = summary.marks(report)
                said = summary.outcome(report) + (f"  [{', '.join(marks)}]" if marks else "")
                rows.append([Styled(report.title, BOLD), Styled(said, _COLOURS.get(name, ""))])
        yield from self._out.table(rows, indent="")
        yield ""

    def _meanings(self, reports: Sequence[Report]) -> Iterator[str]:
        if names := summary.met(reports):
            for name in names:
                yield from self._out.paragraph(f"{name}: {summary.HEADINGS[name]}", "  ", DIM)
            yield ""

    def _readers(self, comparison: SideBySide) -> Iterator[str]:
        yield self._out.line(Styled(f"{comparison.headline}.", BOLD))
        yield from self._out.paragraph(
            "Each cell has a reader's category and, in brackets, its answer to the whole text.",
            style=DIM,
        )
        yield ""
        for name, rows in comparison.parts.items():
            table: list[list[Piece]] = [[Styled(one, BOLD) for one in (name, *comparison.readers)]]
            for row in self._few(rows, _FEW_COMPARED):
                inputs = self._names([row.frame.input_ids[case] for case in row.cases], 1)
                table.append([f"{row.title}: {inputs}", *map(_view, row.views)])
            yield from self._out.folded_table(table, fixed=1)
            yield from self._left_out(rows, _FEW_COMPARED, "row")

    def _frame(self, report: Report, alone: bool) -> Iterator[str]:
        out, frame = self._out, report.frame
        if not alone:
            yield out.line(Styled(f"== {report.title} ".ljust(min(out.width, 100), "="), BOLD))
            yield ""
        anchors = summary.anchors(report)
        yield out.line(Styled("Line tested" if len(anchors) == 1 else "Lines tested", BOLD))
        for span in self._few(anchors, _FEW_ROWS):
            text = span.text if self._detail else clipped(span.text, 300)
            yield from out.paragraph(f"`{span.id}`: {text}", "  ")
        yield from self._left_out(anchors, _FEW_ROWS, "line")
        yield ""
        rows = grid.rows(report)
        shown = rows if self._detail else grid.split(rows, _FEW_ROWS)[0]
        yield from self._votes(report, shown)
        for row in shown:
            names = self._names([frame.input_ids[case] for case in row.cases], 4)
            yield out.line(Styled(f"{names}: ", BOLD), _category(report.states[row.cases[0]]))
            for sentence in row.finding.evidence:
                yield from out.paragraph(sentence, "  - ")
            yield ""
        if rest := len(frame.input_ids) - sum(len(row.cases) for row in shown):
            yield f"{counted(rest, 'more input')} voted in other ways (--detail, --html FILE)."
            yield ""
        yield from self._checks(report)

    def _votes(self, report: Report, rows: Sequence[grid.Row]) -> Iterator[str]:
        frame, out = report.frame, self._out
        heads = [
            row.finding.input + (f" and {more:,} more" if (more := len(row.cases) - 1) else "")
            for row in rows
        ]
        table: list[list[Piece]] = [["", "", *(Styled(f"  {head}", BOLD) for head in heads)]]
        for at, trial in enumerate(report.tally.trials):
            cells = [_cell(row.cells[at], frame.quorum) for row in rows]
            table.append([trial.id, Styled(_briefly(trial), DIM), *cells])
        needs = f"{report.tally.standing}; " if frame.quorum > 1 else ""
        key = f"{needs}* differs from the baseline"
        if any(cell.state == "open" and cell.asked for row in rows for cell in row.cells):
            key += "; ? no agreed answer"
        yield out.line(Styled("Answers", BOLD), f" ({key})")
        if out.fits(table, fixed=2):
            yield from out.folded_table(table, fixed=2)
        else:  # with no room to say what each trial did
            yield from out.folded_table([[row[0], *row[2:]] for row in table], fixed=1)

    def _checks(self, report: Report) -> Iterator[str]:
        if checks := summary.open_checks(report):
            yield self._out.line(Styled("Open checks", BOLD), " (what this run does not rule out)")
            for check in checks:
                some = f" (for {check.inputs})" if check.inputs else ""
                yield from self._out.paragraph(f"{check.name}: {check.why}{some}.", "  - ")
                yield from self._out.paragraph(check.remedy, "    ", DIM)
            yield ""

    def _totals(self, totals: summary.Totals) -> Iterator[str]:
        out = self._out
        if totals.openings:
            count = counted(totals.unanswered, "opening")
            yield out.line(Styled(count, f"{BOLD};{YELLOW}"), " (calls that gave no label)")
            for reason, times in self._few(totals.openings, _FEW_ROWS):
                yield from out.paragraph(reason, f"  {times:,} x ")
            yield from self._left_out(totals.openings, _FEW_ROWS, "reason")
            yield ""
        yield out.line(f"{totals.calls}.")
        if totals.usage:
            yield out.line(f"Used {self._names(totals.usage, _FEW_ROWS)}.")
        if totals.served:
            yield out.line(f"Served by {self._names(totals.served, _FEW_ROWS)}.")


def _category(name: str) -> Styled:
    return Styled(name, _COLOURS.get(name, ""))


def _view(view: View) -> Styled:
    answer = f" ({view.answer or 'no agreed answer'})" if view.is_finding else ""
    return Styled(view.category + answer, _COLOURS.get(view.category, ""))


def _briefly(trial: Trial) -> str:
    if len(did := action(trial)) <= _LONGEST_ACTION or len(trial.removed) < 2:
        return clipped(did, _LONGEST_ACTION)
    return f"cutting {len(trial.removed):,} lines"


def _cell(cell: grid.Cell, quorum: int) -> Styled:
    if cell.state == "open" and cell.asked:
        return Styled(f"? {cell.others}", YELLOW)
    mark = "*" if cell.state == "changed" else " "
    share = f" {cell.agreeing}/{cell.asked}" if cell.agreeing and quorum > 1 else ""
    others = f" ({cell.others})" if cell.others else ""
    return Styled(f"{mark} {cell.answer}{share}{others}", BOLD if mark == "*" else "")
