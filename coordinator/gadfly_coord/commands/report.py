"""`report`."""

import sys
from pathlib import Path

from gadfly_coord import options, verdicts
from gadfly_coord.console import terminal
from gadfly_coord.console.flags import argument
from gadfly_coord.render.summary import swapped_between
from gadfly_coord.store.kept import count_records
from gadfly_core.errors import UsageError
from gadfly_core.report import Report


def command(
    changes: options.SuiteOptions,
    output: options.VerdictOptions,
    # As two arguments, a lone path would be taken for the records, and the frames called missing.
    paths: list[Path] = argument(
        "FRAMES... RECORDS", "Frame files or folders, then their records."
    ),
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
    suite = verdicts.suite_of(frames, changes, output.expect is not None)
    outputs = verdicts.Outputs(suite, output, records)
    count_records(records, suite)

    def show(reports: list[Report], _: object) -> None:
        if output.as_json:
            between = swapped_between(reports)
            for report in reports:
                shown = report.as_dict()
                shown["cautions"][:0] = between.get(report, ())
                terminal.show_json(shown)
        else:
            verdicts.show_verdicts(reports, output.detail, sys.stdout)

    return outputs.give(show, sys.stdout)
