"""`portfolio`."""

from pathlib import Path
from typing import Any

from gadfly_coord import options
from gadfly_coord.console import terminal
from gadfly_coord.console.flags import argument
from gadfly_core._support.files import name_of, opened
from gadfly_core._support.phrases import counted, listed
from gadfly_core.errors import RecordsError, notes_of
from gadfly_core.gate.reports import read_reports
from gadfly_core.portfolio import Entry, entry_from, summarize


def command(
    reports: list[Path] = argument("REPORTS...", "Files that `report --json` printed."),
    as_json: bool = options.JSON,
) -> None:
    """Count the verdicts of several reports side by side. Nothing is combined into a score.

    \b
    Example:
      gadfly report frames records.jsonl --json | gadfly portfolio -
    """
    summary = summarize(entry for path in dict.fromkeys(reports) for entry in _entries(path))
    if as_json:
        terminal.show_json(summary)
    else:
        terminal.show_lines(_lines(summary))


def _entries(path: Path) -> list[Entry]:
    with opened(path) as stream:
        documents = read_reports(stream, name_of(path))
    try:
        return list(map(entry_from, documents))
    except RecordsError as error:
        raise RecordsError(f"{name_of(path)}: {error}", *notes_of(error)) from None


def _lines(summary: dict[str, Any]) -> list[str]:
    lines = [counted(summary["frames"], "frame"), *_counts(summary["categories"])]
    marked = {"inputs differ": summary["inputs_differ"], "partial or not run": summary["partial"]}
    for heading, groups in ("Among them", marked), ("Open checks", summary["shared_obligations"]):
        if counts := _counts(groups):
            lines += ["", heading, *counts]
    return lines


def _counts(groups: dict[str, list[str]]) -> list[str]:
    named = ((label, names) for label, names in groups.items() if names)
    return [f"{len(names):>7,}  {label:<24} {listed(names, mark='')}" for label, names in named]
