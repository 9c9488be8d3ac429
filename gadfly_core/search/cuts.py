"""Sets of spans to cut, held as the bits of a number."""

import math
from collections.abc import Iterable
from functools import lru_cache
from itertools import combinations, compress, count, pairwise
from random import Random

from gadfly_core.frame import Frame, Span

Cut = int
WHOLE: Cut = 0
_AS_FLAGS = bytes.maketrans(b"01", b"\0\1")


def flags(cut: Cut) -> bytes:
    """A byte for each span up to the last that is cut: 1 if it is, else 0."""
    return f"{cut:b}"[::-1].encode().translate(_AS_FLAGS)


def members(cut: Cut) -> list[int]:
    return list(compress(count(), flags(cut)))


def cut_of(places: Iterable[int]) -> Cut:
    return sum(1 << at for at in places)


def spans_of(frame: Frame, cut: Cut) -> tuple[Span, ...]:
    return tuple(compress(frame.spans, flags(cut)))


def first(spans: int) -> Cut:
    return (1 << spans) - 1


def blocks(pool: Cut, parts: int) -> list[Cut]:
    """The pool in runs of about equal length."""
    places = members(pool)
    edges = [len(places) * at // parts for at in range(parts + 1)]
    return [cut_of(places[start:end]) for start, end in pairwise(edges) if start < end]


@lru_cache(maxsize=4)
def halves(pool: Cut) -> list[Cut]:
    """Random half cuts such that, of any two spans, each is cut while the other is kept.

    Each span is cut by its own choice of half of them. No such choice contains another, and
    there are 252 ways to choose 5 of 10: ten cuts do for 200 spans, and sixteen for 10,000.
    """
    places = members(pool)
    size = next(size for size in count(2) if math.comb(size, size // 2) >= len(places))
    choices = Random(0).sample(list(combinations(range(size), size // 2)), len(places))
    return [cut_of(compress(places, (at in own for own in choices))) for at in range(size)]
