"""`report`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument

from gadfly_coord import options, verdicts
from gadfly_coord.console import terminal
from gadfly_coord.frames import load_suite
from gadfly_coord.gate import Gate
from gadfly_coord.store.kept import count_records
from gadfly_core.errors import UsageError
from gadfly_core.verdict.tally import Tally

# As two arguments, a lone path would be taken for the records, and the frames called missing.
Paths = Annotated[
    list[Path],
    Argument(metavar="FRAMES RECORDS", help="Frame files or folders, then a run's records file."),
]


def command(
    paths: Paths,
    readers: options.Readers = None,
    document: options.Document = None,
    quorum: options.Quorum = None,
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
    *frames, records = paths
    if not frames:
        raise UsageError(
            "`report` needs the frames, and then their records",
            "Give both, such as: report sweep/frames sweep/records.jsonl",
        )
    suite = load_suite(frames, readers, shard, document, quorum)
    gate, titled = Gate(suite, expect, junit), suite.frames
    options.writable(html, "--html", records, *gate.files)
    options.writable(junit, "--junit", records, html, *gate.files)
    tallies = [Tally(one.frame) for one in titled]
    count_records(records, tallies)
    reports = verdicts.reports_of(titled, tallies)
    checked = gate.check(reports)
    verdicts.write_page(reports, gate.cautions(checked), html)
    if as_json:
        for report in reports:
            terminal.show_json(report.as_dict())
    elif reports:
        verdicts.show_verdicts(reports, detail, sys.stdout)
    return gate.conclude(checked, sys.stderr if as_json else sys.stdout, detail)
