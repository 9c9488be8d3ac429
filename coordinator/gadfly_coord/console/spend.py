"""What calls cost, for the services that charge by the input token."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from gadfly_coord.console.terminal import safe
from gadfly_core.types import Service


def spend(input_tokens: Mapping[Service, int]) -> list[dict[str, Any]]:
    """For each service and model. `dollars` is None with no price, or no count of tokens."""
    return [
        {
            "service": service.name,
            "model": service.model,
            "input_tokens": tokens,
            "dollars": None
            if service.price is None or not tokens
            else tokens * service.price.input / 1e6,
        }
        for service, tokens in input_tokens.items()
    ]


def spend_lines(input_tokens: Mapping[Service, int], heading: str) -> list[str]:
    return [
        f"{heading} at {safe(one['service'])}, {safe(one['model'])}: "
        f"{one['input_tokens']:,} input tokens, {_money(one['dollars'])}."
        for one in spend(input_tokens)
    ]


def _money(dollars: float | None) -> str:
    if dollars is None:
        return "unpriced"
    if dollars >= 0.1 or not dollars:
        return f"${dollars:,.2f}"
    return f"${Decimal(f'{dollars:.2g}'):f}"  # two figures, however small
