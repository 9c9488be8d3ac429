"""Choosing a frame's `standing`, and reading it."""

from collections.abc import Iterable, Mapping
from math import ceil
from typing import Any

from gadfly_core._support import limits
from gadfly_core.errors import UsageError
from gadfly_core.types import require_count
from gadfly_core.verdict.levels import Standing
from gadfly_core.verdict.quorum import Quorum, two_thirds
from gadfly_core.verdict.rates import Rates

CONFIDENCE, EFFECT = 0.99, 0.3
LEAST_EFFECT, MOST_EFFECT = 0.05, 0.9


def standing_of(written: Mapping[str, Any], kinds: Iterable[str] = ()) -> Standing:
    """From a frame's `standing`, and the kinds of its trials."""
    return Quorum(**written) if "quorum" in written else Rates(**written, kinds=tuple(kinds))


def standing_for(
    quorum: int | None = None,
    agree: int | None = None,
    effect: float | None = None,
    is_steady: bool = False,
) -> dict[str, Any]:
    """A frame's `standing` from the user's options: rates, unless the model never varies."""
    if quorum is None and agree is None and (effect is not None or not is_steady):
        return _rates(EFFECT if effect is None else effect)
    if effect is not None:
        raise UsageError("an effect and a quorum are two ways to judge", "Give one of them.")
    quorum = (1 if is_steady else 7) if quorum is None else quorum
    require_count("the quorum", quorum, least=1)
    agree = two_thirds(quorum)["agree"] if agree is None else agree
    require_count("agree", agree, least=1)
    if agree > quorum:
        raise UsageError(
            f"{agree} answers cannot agree in a quorum of {quorum}",
            "Raise the quorum, or ask fewer to agree.",
        )
    return {"quorum": quorum, "agree": agree}


def _rates(effect: float) -> dict[str, Any]:
    if not (isinstance(effect, float) and LEAST_EFFECT <= effect <= MOST_EFFECT):
        raise UsageError(
            f"the effect is {effect!r}",
            f"Give a share from {LEAST_EFFECT} to {MOST_EFFECT}: 0.2 is a fall from 90% to 70%.",
        )
    # The calls that it takes to rule a change out grow as the inverse square of its size.
    most = min(ceil(round(13.5 / effect**2, 6)), limits.QUORUM)
    return {"confidence": CONFIDENCE, "effect": effect, "most": most}


RATES = _rates(EFFECT)
