"""The page of a run."""

from collections.abc import Iterator, Sequence
from functools import partial

from gadfly_coord.render import grid, summary
from gadfly_coord.render.comparison import compare
from gadfly_coord.render.page.diff import diff
from gadfly_coord.render.page.engine import fill
from gadfly_coord.render.page.room import Room, said
from gadfly_coord.render.page.sentences import ROLES, headline, reader, readers
from gadfly_coord.render.page.sheets import Part, Sheets, request_parts
from gadfly_core.frame import Frame, Span
from gadfly_core.gate.differences import Differences
from gadfly_core.interventions import Trial
from gadfly_core.interventions.prompts import has_passages, prompt_of
from gadfly_core.records import Record
from gadfly_core.report import Report
from gadfly_core.search.finds import Sample, samples_of


class Calls:
    """For each answer of a grid, a sheet with a reply of each label and its request."""

    def __init__(self, reports: Sequence[Report]) -> None:
        self.sheets = Sheets()
        self._alike: dict[object, str] = {}
        kept = (one for report in reports for one in (report.tally.examples or {}).values())
        distinct = {id(line): line for one in kept for line in one.values()}
        self._room = Room.for_([_reply(line)] for line in distinct.values())

    def of(self, report: Report, case: int) -> str:
        """The input's sheets, in the order of the trials."""
        frame, trials = report.frame, report.tally.trials
        kept = (report.tally.examples or {}).get(case, {})
        # With labels, a sheet need not hold its input, so those that fared alike have the same.
        key: object = report, case
        if frame.app is None and not has_passages(frame):
            text = frame.input_texts[case]
            renamed = [trial.input_text(text) for trial in trials if trial.rename_input]
            key = report, *kept, *map(id, kept.values()), *[one != text and one for one in renamed]
        if key not in self._alike:
            lines: list[list[Record]] = [[] for _ in trials]
            for (at, _), line in kept.items():
                lines[at].append(line)
            parts = map(partial(self._parts, frame, case), trials, lines)
            self._alike[key] = " ".join(str(self.sheets.add(one)) for one in parts)
        return self._alike[key]

    def _parts(self, frame: Frame, case: int, trial: Trial, kept: list[Record]) -> Iterator[Part]:
        by_request: dict[object, list[Record]] = {}  # a pooled trial has one for each cut
        for line in sorted(kept, key=lambda line: line.run):
            by_request.setdefault(trial.for_run(line.run).removed, []).append(line)
        fitted, own_case = self._room.fitted, ("case", frame.input_texts[case])
        for lines in by_request.values() or [[]]:
            for line in lines:
                reply = _reply(line)
                name = "failed call" if line.opening else f"reply: {reply.label}"
                yield name, fitted(f"{line.opening or ''}\n{said(reply)}".strip())
                yield from [("why", fitted(reply.reason))] if reply.reason else ()
            asked = prompt_of(frame, trial.for_run(lines[0].run if lines else 0), case)
            for part in request_parts(frame, asked):
                yield ("case", None) if part == own_case else part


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
    firsts: dict[tuple[Span, ...], Report] = {}  # a text that many frames test is written once
    found = comparison.headline if comparison else headline(reports)
    return fill(
        "run.html",
        calls.sheets,
        reports=reports,
        gate=gate,
        troubles=[*troubles, *summary.cautions(reports)],
        resume=resume,
        place={report: f"frame-{number}" for number, report in enumerate(reports, 1)},
        text_in={report: firsts.setdefault(report.frame.spans, report) for report in reports},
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
