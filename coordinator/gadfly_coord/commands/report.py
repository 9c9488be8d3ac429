"""`report`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument

from gadfly_coord import options, verdicts
from gadfly_coord.console import terminal
from gadfly_coord.store.kept import count_records
from gadfly_core.errors import UsageError
from gadfly_core.report import Report

# As two arguments, a lone path would be taken for the records, and the frames called missing.
Paths = Annotated[
    list[Path],
    Argument(
        metavar="FRAMES... RECORDS", help="Frame files or folders, then a run's records file."
    ),
]


def command(paths: Paths, changes: options.SuiteOptions, output: options.OutputOptions) -> int:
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
    suite = verdicts.suite_of(frames, changes, output.expect is not None)
    outputs = verdicts.Outputs(suite, output, records)
    count_records(records, suite)

    def show(reports: list[Report], _: object) -> None:
        if output.as_json:
            for report in reports:
                terminal.show_json(report.as_dict())
        else:
            verdicts.show_verdicts(reports, output.detail, sys.stdout)

    return outputs.give(show, sys.stdout)
