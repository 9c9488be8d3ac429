"""Shams: spans that look like the anchors but should not matter, cut in their place."""

from bisect import bisect_left
from collections import defaultdict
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

    generator = Random(int(options.get("seed", frame.hash[:16]), 16))
    # Frames with one seed pool the same spans, which a provider's prompt cache then holds.
    is_pooled, spans = options.get("pooled"), frame.spans
    candidates = defaultdict(list)
    for span in generator.sample(spans, len(spans)) if is_pooled else spans:
        if span.id not in barred and span.input in inputs:
            candidates[span.kind].append(span)
    anchors = [span for span in spans if span.id in anchor_ids]
    if is_pooled:
        free = {kind: (span.id for span in own) for kind, own in candidates.items()}
        turns = (free.get(kinds.get(span.id, span.kind), ()) for span in anchors)
        return list(islice(zip(*turns, strict=False), count))

    pools = {kind: _Pool(own) for kind, own in candidates.items()}
    wanted = [(pools.get(kinds.get(span.id, span.kind)), len(span.text)) for span in anchors]
    draws: list[tuple[str, ...]] = []
    for _ in range(count):
        draw = []
        for pool, length in wanted:
            if pool is None or not pool.lengths:
                return draws
            draw.append(pool.take_nearest(length, generator))
        draws.append(tuple(draw))
    return draws


class _Pool:
    """The spans of one kind that are still free, by length."""

    def __init__(self, spans: list[Span]) -> None:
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
