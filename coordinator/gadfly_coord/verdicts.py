"""Giving out verdicts, in the forms that `run` and `report` were asked for."""

from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from gadfly_coord.console import terminal
from gadfly_coord.frames import SuiteFrame
from gadfly_core.report import Report
from gadfly_core.verdict.tally import Tally


def reports_of(frames: Sequence[SuiteFrame], tallies: Sequence[Tally]) -> list[Report]:
    return [
        Report(tally, one.title, one.reader) for one, tally in zip(frames, tallies, strict=True)
    ]


def show_verdicts(reports: Sequence[Report], detail: bool, stream: TextIO) -> None:
    from gadfly_coord.render.text import report_text

    colour = terminal.has_colour(stream)
    terminal.show(
        report_text(reports, colour=colour, width=terminal.width(), detail=detail), stream
    )


def write_page(reports: Sequence[Report], cautions: Sequence[str], path: Path | None) -> None:
    if path:
        from gadfly_coord.render.page import run_page

        write_output(path, run_page(reports, cautions))


def write_output(path: Path, text: str) -> None:
    if str(path) == "-":
        terminal.show(text)
    else:
        path.write_text(text, encoding="utf-8", errors="backslashreplace")
        terminal.say(f"Wrote {terminal.safe(path)}.")
