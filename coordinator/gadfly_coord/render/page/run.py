"""The page of a run."""

from collections.abc import Sequence

from gadfly_coord.render import summary
from gadfly_coord.render.comparison import compare
from gadfly_coord.render.page.engine import fill
from gadfly_coord.render.page.sentences import headline
from gadfly_core.frame import Span
from gadfly_core.report import Report


class Places:
    """Where things are on the page. A text that many frames test is there only once."""

    def __init__(self, reports: Sequence[Report]) -> None:
        self.of = {report: f"frame-{number}" for number, report in enumerate(reports, 1)}
        firsts: dict[tuple[Span, ...], Report] = {}
        self.text_in = {report: firsts.setdefault(report.frame.spans, report) for report in reports}


def run_page(reports: Sequence[Report], cautions: Sequence[str] = ()) -> str:
    """`cautions` are shown first, before those of the reports."""
    comparison = compare(reports)
    return fill(
        "run.html",
        ["frame"],
        reports=reports,
        first_cautions=list(cautions),
        places=Places(reports),
        comparison=comparison,
        headline=comparison.headline if comparison else headline(reports),
        totals=summary.Totals(reports),
    )
