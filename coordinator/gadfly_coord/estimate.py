"""What `sweep` says when it is given no budget."""

from gadfly_coord.console import terminal
from gadfly_coord.console.spend import forecast_lines
from gadfly_coord.console.terminal import safe
from gadfly_coord.options import PoolOptions
from gadfly_core._support.phrases import counted
from gadfly_core.execution.forecast import Work, forecast
from gadfly_core.execution.routing import Router
from gadfly_core.frame import Frame
from gadfly_core.schedule.errands import with_helpers
from gadfly_core.search.sweeping import estimate

# A search asks about so many times in turn. More cases go in waves, which add to that.
_ROUNDS, _MOST_ROUNDS = 20, 50


def show_estimate(frame: Frame, exhaustive: bool, pool: PoolOptions, as_json: bool) -> None:
    spans, cases, router = len(frame.spans), len(frame.input_ids), Router(pool.config)
    search, confirm, budget, graded = estimate(frame, exhaustive)
    notices = dict.fromkeys(router.service(one).notice for one in with_helpers([frame]))
    for notice in filter(None, notices):
        terminal.say(safe(notice))
    ahead = forecast(
        [Work(frame, search + confirm, graded, is_uncut=True)],
        router,
        rounds=min(_ROUNDS + cases, _MOST_ROUNDS),
        parallel=pool.at_once(),
        rate=pool.rate_limit(),
    )
    if as_json:
        calls = {"search": search, "confirm": confirm, "budget": budget}
        calls |= {"grader": graded} if graded else {}
        terminal.show_json({"estimate": calls, "spans": spans, "cases": cases, **ahead.as_dict()})
        return
    parts = f"{search:,} to search, {confirm:,} to confirm" + f", {graded:,} to grade" * bool(
        graded
    )
    rows = ahead.spend.rows()
    is_priced = bool(rows) and all(row["dollars"] is not None for row in rows)
    lines = [
        f"{counted(spans, 'span')} and {counted(cases, 'case')}, "
        f"read by {safe(frame.battery.get('model') or frame.battery_kind)}. No call was made.",
        f"If each case rests on one span, the sweep takes about {ahead.calls:,} calls: {parts}.",
        *forecast_lines(ahead),
        f"To start it, add --calls {budget}, which leaves room for three spans a case"
        + (", or --spend DOLLARS." if is_priced else "."),
    ]
    terminal.show("\n".join(lines))
