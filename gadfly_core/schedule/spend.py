"""What calls cost, at the services that charge for tokens."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache
from typing import Any

from gadfly_core.errors import UsageError
from gadfly_core.frame import Frame
from gadfly_core.types import Observation, Price, Service

# No tokenizer makes more tokens than there are bytes. A provider adds these around a request, to
# mark its turns and to explain its tools or its schema.
_FRAMING_TOKENS = 1_000
_FREE_KINDS = ("embedded", "python-check")
_COUNTS = ("input_tokens", "cached_tokens", "cache_write_tokens", "output_tokens")


def price_of(service: Service, input_tokens: int = 0) -> Price | None:
    """The settings' price, or else the list price now. A very long prompt may have its own."""
    if service.price or not (listed := _listing(service.provider, service.model)):
        return service.price
    prices = listed.get_prices(datetime.now(UTC))
    names = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok")
    full, output, *caching = (_at_length(getattr(prices, name), input_tokens) for name in names)
    return None if full is None or output is None else Price(full, output, *caching)


def require_price(frame: Frame, service: Service) -> None:
    """Refuse a limit in dollars on calls whose cost cannot be known."""
    if frame.battery_kind in _FREE_KINDS or price_of(service):
        return
    name, remedy = frame.battery_kind, "Limit the calls instead, with --calls."
    if server := frame.battery.get("server"):
        name = f"{server}/{service.model}"
        table = f'[prices."{name}"] with `input` and `output`, in dollars for a million tokens'
        remedy += f" Or add to your settings {table}: 0 if it is free."
    raise UsageError(f"the spend cannot be limited, since {name} has no price", remedy)


def cost(price: Price, usage: Mapping[str, int]) -> float:
    """In dollars. The tokens that a cache read or wrote are among the `input_tokens`."""
    whole, read, written, output = (max(usage.get(name, 0), 0) for name in _COUNTS)
    return (
        max(whole - read - written, 0) * price.input
        + read * (price.input if price.cached is None else price.cached)
        + written * (price.input if price.cache_write is None else price.cache_write)
        + (output + max(usage.get("uncapped_output_tokens", 0), 0)) * price.output
    ) / 1e6


def most_cost(service: Service, request_bytes: int, cap: int) -> float:
    """The most that one call could cost: a token for each byte, and a reply of its whole cap."""
    tokens = request_bytes + _FRAMING_TOKENS
    if not (price := price_of(service, tokens)):
        return 0
    return (tokens * max(price.input, price.cache_write or 0) + cap * price.output) / 1e6


class Spend:
    """The tokens and dollars of some calls, for each model.

    `unreported` is the most that the calls could have cost whose service gave no count.
    """

    def __init__(self) -> None:
        self.totals: dict[Service, Counter[str]] = defaultdict(Counter)

    def count(self, service: Service, usage: Mapping[str, int], calls: int = 1) -> float:
        """Add calls that each used this much, and give their cost."""
        price = price_of(service, usage.get("input_tokens", 0))
        dollars = calls * cost(price, usage) if price else 0
        counts: Any = {name: calls * usage.get(name, 0) for name in _COUNTS} | {"dollars": dollars}
        self.totals[service].update(counts)
        return dollars

    def charge(self, service: Service, seen: Observation, most: float) -> float:
        """Add one call, and give what to take from a budget: `most`, if its cost is not known."""
        usage = seen.usage
        counted = self.count(service, usage)
        was_not_read = seen.opening and usage == {"output_tokens": 0}
        if was_not_read or (usage.get("input_tokens", 0) > 0 and "output_tokens" in usage):
            return counted
        unreported: Any = {"unreported": max(most - counted, 0)}
        self.totals[service].update(unreported)
        return max(most, counted)

    def update(self, later: "Spend") -> None:
        for service, total in later.totals.items():
            self.totals[service].update(total)

    def rows(self) -> list[dict[str, Any]]:
        """As JSON has them. `dollars` is None with no price, or no count of tokens."""
        return [
            {
                "service": service.name,
                "model": service.model,
                **{name: total[name] for name in _COUNTS},
                "dollars": _tidy(total["dollars"])
                if price_of(service) and (total["input_tokens"] or not total["unreported"])
                else None,
                "unreported_dollars": _tidy(total["unreported"]),
            }
            for service, total in self.totals.items()
        ]


def _tidy(dollars: float) -> float:
    return float(f"{dollars:.12g}")


@cache
def _listing(provider: str, model: str) -> Any:
    if not provider:
        return None
    # The table that came with the package. Nothing here starts its updates from the network.
    from genai_prices import Usage, calc_price

    try:
        return calc_price(Usage(), model, provider_id=provider).model
    except LookupError:
        return None


def _at_length(price: Any, input_tokens: int) -> float | None:
    if not hasattr(price, "tiers"):
        return None if price is None else float(price)
    reached = [tier.price for tier in price.tiers if input_tokens > tier.start]
    return float([price.base, *reached][-1])
