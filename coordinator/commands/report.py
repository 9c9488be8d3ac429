"""`report`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument

from coordinator import options, terminal, verdicts
from coordinator.frames import load_frames
from coordinator.kept import count_records
from gadfly_core.verdict.tally import Tally

Records = Annotated[Path, Argument(metavar="RECORDS", help="The records file of a run.")]


def command(
    frames: options.Frames,
    records: Records,
    readers: options.Readers = None,
    shard: options.Shard = None,
    html: options.Html = None,
    detail: options.Detail = False,
    as_json: options.Json = False,
) -> int:
    """Print the verdicts from kept records. It needs no key or service, and makes no call.

    \b
    Example:
      gadfly report examples/embedded records.jsonl --html report.html
    """
    options.writable(html, "--html", records, *frames)
    titled = load_frames(frames, readers, shard)
    tallies = [Tally(one.frame) for one in titled]
    count_records(records, tallies)
    reports = verdicts.reports_of(titled, tallies)
    verdicts.write_page(reports, html)
    if as_json:
        for report in reports:
            terminal.show_json(report.as_dict())
    elif reports:
        verdicts.show_verdicts(reports, detail, sys.stdout)
    return 0
