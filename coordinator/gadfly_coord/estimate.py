"""What `sweep`, `cover` and `trim` say when they are given no budget."""

from gadfly_coord.console import terminal
from gadfly_coord.console.spend import forecast_lines
from gadfly_coord.options import PoolOptions
from gadfly_core._support.phrases import counted
from gadfly_core.execution.forecast import Forecast, Workload, forecast
from gadfly_core.execution.routing import Router
from gadfly_core.frame import Frame
from gadfly_core.project import Project
from gadfly_core.schedule.errands import with_helpers
from gadfly_core.search.covering.waves import Subject, cover_estimate
from gadfly_core.search.sweeping import estimate
from gadfly_core.search.trimming.shortening import trim_estimate
from gadfly_core.verdict.drift import DriftTest
from gadfly_core.verdict.statistics import Rate

# A search asks about so many times in turn. More cases go in waves, which add to that.
_ROUNDS, _MOST_ROUNDS, _COVER_OR_TRIM_ROUNDS = 20, 50, 100


def show_sweep_estimate(
    project: Project, exhaustive: bool, pool: PoolOptions, as_json: bool
) -> None:
    whole = project.frame()
    spans, cases, unit = len(whole.spans), len(whole.input_ids), whole.head["grain"]
    calls, lock = estimate(whole, exhaustive), _lock_calls(project, whole)
    answers = calls.search + calls.confirm
    graded = calls.grader * (answers + lock) // answers
    work = Workload(whole, answers + lock, graded, is_uncut=True)
    ahead = _forecast([work], pool, min(_ROUNDS + cases, _MOST_ROUNDS))
    passages = sum(bool(span.input) for span in whole.spans)
    cuttable = (len(whole.body.cuttable) - passages, unit), (passages, "passage")
    sizes = [counted(count, noun) for count, noun in cuttable if count]
    model = whole.battery.get("model") or whole.battery_kind
    parts = f"{calls.search:,} to search, {calls.confirm:,} to confirm"
    parts += f", {graded:,} to grade" * bool(graded)
    parts += f", {lock:,} to prepare later checks" * bool(lock)
    said = [
        f"{', '.join(sizes)} and {counted(cases, 'case')}, answered by {model}. No call was made.",
        f"If each case rests on one {unit}, the sweep takes about {ahead.calls:,} calls: {parts}.",
    ]
    if as_json:
        every = calls._asdict() | {"grader": graded, "lock": lock}
        counts = {name: count for name, count in every.items() if count}
        terminal.show_json({"estimate": counts, "spans": spans, "cases": cases, **ahead.as_dict()})
    else:
        _show(said, ahead, calls.budget, f"three {unit}s a case")


def show_cover_estimate(subject: Subject, pool: PoolOptions, as_json: bool) -> None:
    calls, whole = cover_estimate(subject), subject.whole
    work = [Workload(whole, calls.sweep, is_uncut=True)] if calls.sweep else []
    work += [Workload(whole.with_(battery=dict(subject.writer)), calls.writer, 0, is_uncut=True)]
    # A writer that may use rubrics uses them for some of its checks.
    graded, grader = (calls.testing // 2, {"grader": subject.grader}) if subject.grader else (0, {})
    tested = whole.with_(app={**(whole.app or {}), **grader})
    work += [Workload(tested, calls.testing, graded, is_uncut=True)]
    ahead, parts = _forecast(work, pool, _COVER_OR_TRIM_ROUNDS), calls._asdict()
    lines = counted(parts.pop("lines"), "line")
    _give(
        f"If all {lines} need cases, it takes about {ahead.calls:,} calls.", parts, ahead, as_json
    )


def show_trim_estimate(whole: Frame, pool: PoolOptions, as_json: bool) -> None:
    calls = trim_estimate(whole)
    work = Workload(whole, calls.sweep + calls.fresh, is_uncut=True)
    ahead = _forecast([work], pool, _COVER_OR_TRIM_ROUNDS)
    said = f"It takes about {ahead.calls:,} calls. Most are a sweep's, which --from can reuse."
    _give(said, calls._asdict(), ahead, as_json)


def _lock_calls(project: Project, whole: Frame) -> int:
    """For the first lock, if the answers are steady."""
    if whole.quorum == 1 or not project.wants_lock:
        return 0
    cases = len(whole.cases)
    return cases * DriftTest(cases, project.gating(update=True).effect).calls_to_keep(Rate(1, 1))


def _forecast(work: list[Workload], pool: PoolOptions, rounds: int) -> Forecast:
    """It also says where the prompts would go."""
    router, frames = Router(pool.config), with_helpers(one.frame for one in work)
    terminal.say_lines(filter(None, dict.fromkeys(router.service(one).notice for one in frames)))
    return forecast(work, router, rounds=rounds, parallel=pool.at_once(), rate=pool.rate_limit())


def _give(said: str, calls: dict[str, int], ahead: Forecast, as_json: bool) -> None:
    if as_json:
        terminal.show_json({"estimate": {**calls, "grader": ahead.graded}, **ahead.as_dict()})
    else:
        _show([f"No call was made. {said}"], ahead, calls["budget"], "bad luck")


def _show(said: list[str], ahead: Forecast, budget: int, room: str) -> None:
    rows = ahead.spend.rows()
    is_priced = bool(rows) and all(row["dollars"] is not None for row in rows)
    auto = f"--calls auto (at most {budget:,}, which leaves room for {room})"
    start = f"To start it, add {auto}{', or --spend DOLLARS' * is_priced}."
    terminal.show_lines([*said, *forecast_lines(ahead), start])
