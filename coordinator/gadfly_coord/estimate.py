"""What `sweep` says when it is given no budget."""

from collections.abc import Sequence

from gadfly_coord.console import terminal
from gadfly_coord.console.spend import forecast_lines
from gadfly_coord.console.terminal import safe
from gadfly_coord.options import PoolOptions
from gadfly_core._support.phrases import counted
from gadfly_core.execution.forecast import Forecast, Workload, forecast
from gadfly_core.execution.routing import Router
from gadfly_core.frame import Frame
from gadfly_core.schedule.errands import with_helpers
from gadfly_core.search.sweeping import estimate

# A search asks about so many times in turn. More cases go in waves, which add to that.
_ROUNDS, _MOST_ROUNDS = 20, 50


def show_estimate(frame: Frame, exhaustive: bool, pool: PoolOptions, as_json: bool) -> None:
    spans, cases = len(frame.spans), len(frame.input_ids)
    passages = sum(bool(span.input) for span in frame.spans)
    unit = frame.head["grain"]
    search, confirm, budget, graded = estimate(frame, exhaustive)
    work = Workload(frame, search + confirm, graded, is_uncut=True)
    ahead = forecast_for([work], pool, min(_ROUNDS + cases, _MOST_ROUNDS))
    if as_json:
        calls = {"search": search, "confirm": confirm, "budget": budget}
        calls |= {"grader": graded} if graded else {}
        terminal.show_json({"estimate": calls, "spans": spans, "cases": cases, **ahead.as_dict()})
        return
    parts = f"{search:,} to search, {confirm:,} to confirm" + f", {graded:,} to grade" * bool(
        graded
    )
    counts = (spans - passages, unit), (passages, "passage")
    sizes = ", ".join(counted(count, name) for count, name in counts if count)
    lines = [
        f"{sizes} and {counted(cases, 'case')}, "
        f"answered by {safe(frame.battery.get('model') or frame.battery_kind)}. No call was made.",
        f"If each case rests on one {unit}, the sweep takes about {ahead.calls:,} calls: {parts}.",
        *forecast_lines(ahead),
        ways_to_start(ahead, budget, f"three {unit}s a case"),
    ]
    terminal.show("\n".join(lines))


def forecast_for(work: Sequence[Workload], pool: PoolOptions, rounds: int) -> Forecast:
    """It also says where the prompts would go."""
    router, frames = Router(pool.config), with_helpers(one.frame for one in work)
    for notice in filter(None, dict.fromkeys(router.service(one).notice for one in frames)):
        terminal.say(safe(notice))
    return forecast(work, router, rounds=rounds, parallel=pool.at_once(), rate=pool.rate_limit())


def ways_to_start(ahead: Forecast, budget: int, room: str) -> str:
    rows = ahead.spend.rows()
    is_priced = bool(rows) and all(row["dollars"] is not None for row in rows)
    other = ", or --spend DOLLARS" * is_priced
    auto = f"--calls auto (at most {budget:,}, which leaves room for {room})"
    return f"To start it, add {auto}{other}."
