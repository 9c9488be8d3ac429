"""`plan`."""

import json
from pathlib import Path
from typing import Any

from gadfly_coord import options
from gadfly_coord.console import terminal
from gadfly_coord.console.flags import flag
from gadfly_coord.console.terminal import safe, safe_lines
from gadfly_coord.planning import Plan, plan_of
from gadfly_coord.render.plan_text import plan_lines
from gadfly_coord.verdicts import suite_of
from gadfly_core.gate.suite import Suite
from gadfly_core.interventions import prompt
from gadfly_core.interventions.rendering import request_as_dict
from gadfly_core.schedule import RunOptions
from gadfly_core.verdict import unreachable
from gadfly_core.verdict.tally import Tally


def command(
    *,
    frames: list[Path] = options.FRAMES,
    show: str | None = flag("--show TRIAL", "Print this trial's exact prompts."),
    changes: options.SuiteOptions,
    config: Path | None = options.CONFIG,
    as_json: bool = options.JSON,
) -> None:
    """Show each trial, the calls needed, their cost and time, and any category out of reach.

    It needs no key or service, and makes no call.

    \b
    Example:
      gadfly plan examples/embedded/refund.json --show ablation
    """
    suite = suite_of(frames, changes)
    if show is not None:
        RunOptions(only=[show]).check(suite.tallies)
        _show_prompts(suite, show, as_json)
        return
    plan = plan_of(suite.tallies, config)
    terminal.say_lines(plan.notices)
    if as_json:
        for one, tally in zip(suite.frames, suite.tallies, strict=True):
            reader = {"reader": one.reader} if one.reader else {}
            terminal.show_json(_as_dict(tally, plan) | reader)
    else:
        terminal.show_lines(plan_lines(suite, plan))


def _as_dict(tally: Tally, plan: Plan) -> dict[str, Any]:
    return {
        "frame": tally.frame.name,
        "hash": tally.frame.hash,
        "calls": tally.planned,
        "trials": [{"id": one.id, "kind": one.kind, "body": one.body_hash} for one in tally.trials],
        "unreachable": unreachable(tally.frame),
        "suite": {
            "calls": plan.calls,
            "calls_without_sharing": plan.unshared,
            **plan.ahead.as_dict(),
        },
    }


def _show_prompts(suite: Suite, name: str, as_json: bool) -> None:
    for one, tally in zip(suite.frames, suite.tallies, strict=True):
        for trial in (trial for trial in tally.trials if trial.id == name):
            for case in one.frame.inputs:
                text = prompt(one.frame, trial, case)
                request = text.request and request_as_dict(text.request)
                if as_json:
                    where = {"frame": one.frame.name, "input": case["id"], "trial": name}
                    sent = {"request": request} if request else {"prompt": text}
                    terminal.show_json(where | sent)
                else:
                    shown = json.dumps(request, ensure_ascii=False, indent=2) if request else text
                    heading = safe(f"==> {one.title}, {case['id']}, {name} <==")
                    terminal.show(f"{heading}\n{safe_lines(shown)}\n\n")
