"""Shams: spans that look like the anchors but should not matter, cut in their place."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from random import Random
from typing import Any

from gadfly_core.frame import Frame, Span


def sham_options(frame: Frame) -> dict[str, Any]:
    """`interventions.sham`, as an object."""
    sham = frame.interventions.get("sham", False)
    return sham if isinstance(sham, dict) else {"draws": int(sham)}


def shams_declared(frame: Frame) -> int:
    """How many sham trials the plan should have."""
    options = sham_options(frame)
    return 1 if options.get("pooled") else int(options["draws"])


def variant_of(frame: Frame, **keys: Any) -> Frame:
    """`frame.with_(**keys)`, but ties between shams fall as they do in `frame`.

    Else a verdict could change with a reader's name. A seed is added only where that matters.
    """
    changed = frame.with_(**keys)
    options = sham_options(changed)
    if not options["draws"] or "seed" in options:
        return changed
    sham = options | {"seed": frame.hash[:16]}
    seeded = changed.with_(interventions=changed.interventions | {"sham": sham})
    is_alike = sham_draws(seeded, options["draws"]) == sham_draws(changed, options["draws"])
    return changed if is_alike else seeded


def sham_draws(frame: Frame, count: int) -> list[tuple[str, ...]]:
    """Up to `count` draws, each with one span id for each anchor, and no span drawn twice.

    The sham's seed, or else the frame's hash, chooses between spans that fit equally well.
    Pooled draws are many, so they are taken at random, whatever their length.
    """
    if not count:
        return []
    options, anchor_ids, inputs = sham_options(frame), set(frame.anchors), {"", *frame.input_ids}
    kinds = options.get("kind", {})
    barred = anchor_ids.union(frame.cut_by("bypass"), frame.cut_by("cumulative"))
    barred.update(options.get("except", ()))

    seed, spans = int(options.get("seed", frame.hash[:16]), 16), frame.spans
    anchors = [spans[at] for at in sorted(map(frame.body.places.__getitem__, anchor_ids))]
    like = [kinds.get(span.id, span.kind) for span in anchors]

    def free(kind: str, order: Iterable[int]) -> Iterator[Span]:
        alike = (spans[at] for at in order if spans[at].kind == kind)
        return (span for span in alike if span.id not in barred and span.input in inputs)

    if options.get("pooled"):
        # Frames with one seed pool the same spans, which a provider's prompt cache then holds.
        shuffled = {kind: free(kind, _shuffled(seed, len(spans))) for kind in like}
        turns = zip(*map(shuffled.__getitem__, like), strict=False)
        return [tuple(span.id for span in turn) for turn in islice(turns, count)]

    generator = Random(seed)
    pools = {kind: _Pool(free(kind, range(len(spans)))) for kind in set(like)}
    wanted = [(pools[kind], len(span.text)) for kind, span in zip(like, anchors, strict=True)]
    draws: list[tuple[str, ...]] = []
    for _ in range(count):
        draw = []
        for pool, length in wanted:
            if not pool.lengths:
                return draws
            draw.append(pool.take_nearest(length, generator))
        draws.append(tuple(draw))
    return draws


@lru_cache(maxsize=4)
def _shuffled(seed: int, size: int) -> list[int]:
    return Random(seed).sample(range(size), size)


class _Pool:
    """The spans of one kind that are still free, by length."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self._ids: dict[int, list[str]] = defaultdict(list)
        for span in spans:
            self._ids[len(span.text)].append(span.id)
        self.lengths = sorted(self._ids)

    def take_nearest(self, length: int, generator: Random) -> str:
        at = bisect_left(self.lengths, length)
        neighbours = self.lengths[max(at - 1, 0) : at + 1]
        gap = min(abs(other - length) for other in neighbours)
        nearest = [other for other in neighbours if abs(other - length) == gap]
        ties = sum(len(self._ids[other]) for other in nearest)
        winner = 0
        if ties > 1:
            random = generator.random
            numbers = [random() for _ in range(ties)]
            winner = numbers.index(min(numbers))
        chosen = nearest[0]
        if winner >= len(self._ids[chosen]):
            winner -= len(self._ids[chosen])
            chosen = nearest[1]
        if len(self._ids[chosen]) == 1:
            self.lengths.remove(chosen)
        return self._ids[chosen].pop(winner)
