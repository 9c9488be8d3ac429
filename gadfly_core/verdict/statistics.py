"""Tests on rates that stay valid however often they are looked at.

Each gives *evidence*, an e-value: while the thing that it argues against is true, the chance that
the evidence ever reaches `1 / risk` is at most `risk` (Ville's inequality). So a caller may look
after every call, and stop when it likes. Calls are taken to be independent.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache
from math import exp, lgamma, log
from typing import NamedTuple

# How sure "no change" is. The confidence of a change is the user's to set.
RULED_OUT = 0.95
# Beta priors. They set how soon a test decides, and have no part in whether it is valid.
# A whole prompt mostly gives one answer, and a changed one may give anything.
_STEADY, _ANY = 0.1, 0.5
# Shares of the largest safe stake, each with its weight. The boldest suits a steady model,
# and the meekest a slight change in a noisy one.
_STAKES = ((0.95, 0.55), (0.65, 0.29), (0.35, 0.13), (0.1, 0.03))
_MOST_LOG = 700.0  # exp() overflows soon after


class Rate(NamedTuple):
    """How many calls gave the usual answer, of those that gave any."""

    usual: int = 0
    of: int = 0

    @classmethod
    def among(cls, labels: Iterable[str | None], usual: str | None) -> "Rate":
        """Failed calls, which have no label, are left out."""
        given = [label for label in labels if label]
        return cls(given.count(usual or ""), len(given))

    @property
    def share(self) -> float:
        return self.usual / self.of if self.of else 0.0

    def plus(self, other: "Rate") -> "Rate":
        return Rate(self.usual + other.usual, self.of + other.of)

    def __str__(self) -> str:
        return f"{self.usual:,} of {self.of:,}"


class Pairs(NamedTuple):
    """Calls to two prompts, matched in run order, by which of the two gave the usual answer."""

    first_only: int = 0
    second_only: int = 0
    alike: int = 0

    def plus(self, first: bool, second: bool) -> "Pairs":
        only = first > second, second > first
        return Pairs(self[0] + only[0], self[1] + only[1], self.alike + (first == second))

    def swapped(self) -> "Pairs":
        return Pairs(self.second_only, self.first_only, self.alike)


def shown(evidence: float, confidence: float) -> bool:
    """Whether the evidence is enough to claim the thing at this confidence."""
    return evidence * (1 - confidence) >= 1


@lru_cache(maxsize=65536)
def evidence_of_change(before: Rate, after: Rate) -> float:
    """Against two prompts having one rate. They may have been asked unequally, in any order."""
    both = before.plus(after)
    return _ratio(_mixed(before, _STEADY) + _mixed(after, _ANY), _likelihood(both, both.share))


def evidence_of_fall(before: Rate, after: Rate) -> float:
    """Against the second rate being as high as the first."""
    return evidence_of_change(before, after) if after.share < before.share else 0.0


@lru_cache(maxsize=65536)
def evidence_of_less_fall(pairs: Pairs, size: float) -> float:
    """Against the second rate being `size` or more below the first. `size` is within (-1, 1).

    It is the wealth of one who bets, pair after pair, that the fall is less.
    """
    wealth = 0.0
    for share, weight in _STAKES:
        stake = share / (1 - size)
        falls = zip(pairs, (1, -1, 0), strict=True)
        wealth += weight * _ratio(sum(n * log(1 + stake * (size - fall)) for n, fall in falls), 0)
    return wealth


@lru_cache(maxsize=65536)
def evidence_above(rate: Rate, floor: float) -> float:
    """Against one prompt's rate being `floor` or less. `floor` is within (0, 1)."""
    wealth = 0.0
    for share, weight in _STAKES:
        guess = floor + share * (1 - floor)
        wealth += weight * _ratio(_likelihood(rate, guess), _likelihood(rate, floor))
    return wealth


def evidence_below(rate: Rate, ceiling: float) -> float:
    """Against one prompt's rate being `ceiling` or more."""
    return evidence_above(Rate(rate.of - rate.usual, rate.of), 1 - ceiling)


def fall_ruled_out(pairs: Pairs, confidence: float = RULED_OUT) -> float:
    """The least fall, in hundredths, that these calls rule out. It is 1 if they rule out none."""
    return _least(lambda size: shown(evidence_of_less_fall(pairs, size), confidence))


@lru_cache(maxsize=4096)
def shortfall_ruled_out(rate: Rate, confidence: float = RULED_OUT) -> float:
    """As `fall_ruled_out`, from 100%. No prompt has a higher rate, so it holds against any."""
    return _least(lambda size: shown(evidence_above(rate, 1 - size), confidence))


@lru_cache(maxsize=4096)
def interval(rate: Rate, confidence: float = RULED_OUT) -> tuple[float, float]:
    """The lowest and highest that a prompt's true rate may be, in hundredths."""
    each_side = (1 + confidence) / 2
    highest = _least(lambda ceiling: shown(evidence_below(rate, ceiling), each_side))
    return round(1 - shortfall_ruled_out(rate, each_side), 2), highest


def _least(holds: Callable[[float], bool]) -> float:
    return next((step / 100 for step in range(1, 100) if holds(step / 100)), 1.0)


def _likelihood(rate: Rate, chance: float) -> float:
    """The log of the chance of these answers."""
    others = rate.of - rate.usual
    return (rate.usual and rate.usual * log(chance)) + (others and others * log(1 - chance))


def _mixed(rate: Rate, prior: float) -> float:
    """As `_likelihood`, averaged over every chance by a symmetric beta prior."""
    seen = lgamma(prior + rate.usual) + lgamma(prior + rate.of - rate.usual)
    return seen - lgamma(2 * prior + rate.of) - 2 * lgamma(prior) + lgamma(2 * prior)


def _ratio(log_above: float, log_below: float) -> float:
    return exp(min(log_above - log_below, _MOST_LOG))
