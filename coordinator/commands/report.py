"""`report`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument

from coordinator import options, terminal, verdicts
from coordinator.frames import load_suite
from coordinator.gate import Gate
from coordinator.kept import count_records
from gadfly_core.verdict.tally import Tally

Records = Annotated[Path, Argument(metavar="RECORDS", help="The records file of a run.")]


def command(
    frames: options.Frames,
    records: Records,
    readers: options.Readers = None,
    document: options.Document = None,
    shard: options.Shard = None,
    expect: options.Expect = None,
    junit: options.Junit = None,
    html: options.Html = None,
    detail: options.Detail = False,
    as_json: options.Json = False,
) -> int:
    """Print the verdicts from kept records. It needs no key or service, and makes no call.

    \b
    Example:
      gadfly report examples/embedded records.jsonl --html report.html
    """
    suite = load_suite(frames, readers, shard, document)
    gate, titled = Gate(suite, expect, junit), suite.frames
    options.writable(html, "--html", records, *gate.files)
    options.writable(junit, "--junit", records, html, *gate.files)
    tallies = [Tally(one.frame) for one in titled]
    count_records(records, tallies)
    reports = verdicts.reports_of(titled, tallies)
    verdicts.write_page(reports, suite.gone, html)
    if as_json:
        for report in reports:
            terminal.show_json(report.as_dict())
    elif reports:
        verdicts.show_verdicts(reports, detail, sys.stdout)
    return gate.conclude(reports, sys.stderr if as_json else sys.stdout, detail)
