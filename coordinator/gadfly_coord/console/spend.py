"""What calls cost, or would cost, in words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from gadfly_core._support.phrases import counted, money

if TYPE_CHECKING:
    from gadfly_core.execution.forecast import Forecast
    from gadfly_core.schedule.spend import Spend


def account_lines(spend: Spend, openings: Mapping[str, int]) -> list[str]:
    """What the calls cost, and how many failed."""
    lines = _spend_lines(spend, "Spent")
    for reason, _ in Counter(openings).most_common(1):
        lines.append(f"{counted(sum(openings.values()), 'call')} failed, most often: {reason}")
    return lines


def _spend_lines(spend: Spend, heading: str) -> list[str]:
    return [
        f"{heading} at {row['service']}, {row['model']}: {_tokens(row)}, {_cost(row)}."
        for row in spend.rows()
    ]


def forecast_lines(ahead: Forecast) -> list[str]:
    lines = _spend_lines(ahead.spend, "Estimated spend")
    if lines and ahead.reply_tokens:
        length = f"That takes a reply as {ahead.reply_tokens} tokens."
        lines.append(f"{length} A model that thinks costs more, and a prompt cache saves.")
    together = f"{ahead.at_once} go at once" if ahead.at_once > 1 else "they go one at a time"
    pace = f"if a call takes {ahead.seconds_a_call:g} s and {together}"
    return [*lines, f"Estimated time: {_duration(ahead.seconds)}, {pace}."]


def _tokens(row: dict[str, Any]) -> str:
    cache = (row["cached_tokens"], "from the cache"), (row["cache_write_tokens"], "written to it")
    cached = ", ".join(f"{count:,} {what}" for count, what in cache if count)
    said = f"{row['input_tokens']:,} input tokens" + f" ({cached})" * bool(cached)
    return said + f", {row['output_tokens']:,} output" * bool(row["output_tokens"])


def _cost(row: dict[str, Any]) -> str:
    known, unknown = row["dollars"], row["unreported_dollars"]
    if not unknown:
        return "unpriced" if known is None else money(known)
    return f"{money(known or 0)}, and up to {money(unknown)} for calls that gave no count"


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:,.1f} h"
