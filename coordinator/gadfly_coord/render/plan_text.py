"""A plan, for the terminal."""

from collections.abc import Iterator

from gadfly_coord.console.spend import forecast_lines
from gadfly_coord.planning import Plan
from gadfly_core._support.phrases import counted
from gadfly_core.gate.suite import Suite
from gadfly_core.interventions.actions import action
from gadfly_core.verdict import unreachable
from gadfly_core.verdict.rules import REMEDIES
from gadfly_core.verdict.tally import Tally


def plan_lines(suite: Suite, plan: Plan) -> Iterator[str]:
    for one, tally in zip(suite.frames, suite.tallies, strict=True):
        yield from _frame_lines(one.title, tally)
        yield ""
    frames, calls = counted(len(suite.frames), "frame"), counted(plan.calls, "call")
    if plan.least < plan.calls:
        likely = f"about {counted(plan.ahead.calls, 'call')} if the answers are clear"
        yield f"{frames}: {likely}, and {plan.calls:,} at most."
    elif plan.calls < plan.unshared:
        yield f"{frames}: {calls} with sharing, {plan.unshared:,} without (--no-share)."
    else:
        yield f"{frames}: {calls}{', with or without sharing' * (len(suite.frames) > 1)}."
    yield from forecast_lines(plan.ahead)


def _frame_lines(title: str, tally: Tally) -> Iterator[str]:
    frame, trials = tally.frame, tally.trials
    yield f"{title}  {frame.hash[:12]}  read by {frame.battery_kind}"
    size = f"  {counted(len(frame.input_ids), 'input')} x {counted(len(trials), 'trial')}"
    standing, most = tally.standing, tally.planned
    if standing.is_sequential:
        yield f"{size}, each {standing}"
        yield f"  {counted(tally.least, 'call')} if the answers are clear, {most:,} at most"
    else:
        yield f"{size} x quorum {frame.quorum} ({standing}) = {counted(most, 'call')}"
    widest = max(len(trial.id) for trial in trials)
    yield from (f"    {trial.id:<{widest}}  {action(trial)}" for trial in trials)
    for category, checks in unreachable(frame).items():
        yield f"  No answers could make it read {category}."
        yield from (f"    {check}: {REMEDIES[check]}" for check in checks)
