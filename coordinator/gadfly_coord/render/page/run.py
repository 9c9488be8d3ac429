"""The page of a run."""

from collections.abc import Iterator, Sequence

from gadfly_coord.render import grid, summary
from gadfly_coord.render.comparison import compare
from gadfly_coord.render.page.diff import diff
from gadfly_coord.render.page.engine import fill
from gadfly_coord.render.page.room import Room, said
from gadfly_coord.render.page.sentences import ROLES, headline, reader, readers
from gadfly_coord.render.page.sheets import Part, Sheets, request_parts
from gadfly_core.frame import Span
from gadfly_core.gate.differences import Differences
from gadfly_core.interventions.prompts import prompt_of
from gadfly_core.records import Record
from gadfly_core.report import Report
from gadfly_core.search.finds import Sample, samples_of


class Places:
    """Where things are on the page. A text that many frames test is there only once."""

    def __init__(self, reports: Sequence[Report]) -> None:
        self.of = {report: f"frame-{number}" for number, report in enumerate(reports, 1)}
        firsts: dict[tuple[Span, ...], Report] = {}
        self.text_in = {report: firsts.setdefault(report.frame.spans, report) for report in reports}
        self._inputs: dict[Report, dict[str, int]] = {}

    def input(self, report: Report, name: str) -> int | None:
        if report not in self._inputs:
            self._inputs[report] = {one: at for at, one in enumerate(report.frame.input_ids)}
        return self._inputs[report].get(name)


class Calls:
    """For each answer of a grid, a sheet with a reply of each label and its request."""

    def __init__(self, reports: Sequence[Report]) -> None:
        self.sheets = Sheets()
        kept = (one for report in reports for one in (report.tally.examples or {}).values())
        self._room = Room.for_([_reply(line)] for one in kept for line in one.values())

    def of(self, report: Report, case: int) -> str:
        """The input's sheets, in the order of the trials."""
        trials = range(len(report.tally.trials))
        return " ".join(str(self.sheets.add(self._parts(report, case, at))) for at in trials)

    def _parts(self, report: Report, case: int, at: int) -> Iterator[Part]:
        frame, trial, fitted = report.frame, report.tally.trials[at], self._room.fitted
        examples = (report.tally.examples or {}).get((case, at), {})
        by_request: dict[str, list[Record]] = {}  # a pooled trial has one for each run
        for line in sorted(examples.values(), key=lambda line: line.run):
            by_request.setdefault(line.prompt, []).append(line)
        for lines in by_request.values() or [[]]:
            for line in lines:
                reply = _reply(line)
                name = "failed call" if line.opening else f"reply: {reply.label}"
                yield name, fitted(f"{line.opening or ''}\n{said(reply)}".strip())
                yield from [("why", fitted(reply.reason))] if reply.reason else ()
            asked = trial.for_run(lines[0].run if lines else 0)
            yield from request_parts(frame, prompt_of(frame, asked, case))


def _reply(line: Record) -> Sample:
    return samples_of([line], None)[0] if line.observation else Sample("", line.raw)


def run_page(
    reports: Sequence[Report],
    troubles: Sequence[str] = (),
    gate: Differences | None = None,
    resume: str = "",
) -> str:
    """`troubles` are those of the run, and come before those of the reports."""
    comparison, calls = compare(reports), Calls(reports)
    found = comparison.headline if comparison else headline(reports)
    return fill(
        "run.html",
        calls.sheets,
        reports=reports,
        gate=gate,
        troubles=[*troubles, *summary.cautions(reports)],
        resume=resume,
        places=Places(reports),
        calls=calls,
        comparison=comparison,
        headline=gate.headline if gate else found,
        found=found,
        summary=summary,
        grid=grid,
        diff=diff,
        reader=reader,
        readers=readers(reports),
        ROLES=ROLES,
    )
