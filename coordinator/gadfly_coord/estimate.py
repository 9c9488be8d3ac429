"""What `sweep` says when it is given no budget."""

from pathlib import Path

from gadfly_coord.console import terminal
from gadfly_coord.console.spend import spend, spend_lines
from gadfly_coord.console.terminal import safe
from gadfly_coord.forecast import CHARACTERS_A_TOKEN
from gadfly_core._support.phrases import counted
from gadfly_core.execution.routing import Router
from gadfly_core.frame import Frame
from gadfly_core.search.sweeping import estimate


def show_estimate(frame: Frame, exhaustive: bool, config: Path | None, as_json: bool) -> None:
    passages, cases = frame.spans, frame.input_ids
    service = Router(config).service(frame)
    search, confirm, budget, _ = estimate(frame, exhaustive)
    prompt = sum(len(one.text) for one in passages) + sum(map(len, frame.input_texts)) // len(cases)
    tokens = {service: (search + confirm) * prompt // CHARACTERS_A_TOKEN} if service.metered else {}
    if service.notice:
        terminal.say(safe(service.notice))
    if as_json:
        calls = {"search": search, "confirm": confirm, "budget": budget}
        sizes = {"spans": len(passages), "cases": len(cases)}
        terminal.show_json({"estimate": calls, **sizes, "spend": spend(tokens)})
        return
    lines = [
        f"{counted(len(passages), 'span')} and {counted(len(cases), 'case')}, "
        f"read by {frame.battery_kind}. No call was made.",
        f"If each case rests on one span, the sweep takes about {search + confirm:,} calls: "
        f"{search:,} to search, {confirm:,} to confirm.",
        *spend_lines(tokens, "Estimate"),
        f"To start it, add --calls {budget}, which leaves room for three spans a case.",
    ]
    terminal.show("\n".join(lines))
