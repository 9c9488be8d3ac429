"""Which span of an old text each span of a new one is, in time that grows only with the texts."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from gadfly_core.documents.spans import after_marker

_LEAST_LIKENESS = 0.4
_REACH = 20  # how far within a rewritten stretch an edited span is looked for


def match(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """For each place in `new` that is not an addition, its place in `old`."""
    pairs = _Pairs(list(map(_words, old)), list(map(_words, new)))
    pairs.by_text(unique_only=True)
    pairs.by_neighbours()
    pairs.by_text(unique_only=False)
    pairs.by_place()
    return pairs.origins


def _words(text: str) -> tuple[str, ...]:
    """Wrapping a span again, or renumbering its list, leaves it the same span."""
    return tuple(text[after_marker(text) :].split())


class _Pairs:
    def __init__(self, old: list[tuple[str, ...]], new: list[tuple[str, ...]]) -> None:
        self._old, self._new = old, new
        self.origins: dict[int, int] = {}
        self._fates: dict[int, int] = {}

    def by_text(self, unique_only: bool) -> None:
        places: dict[tuple[str, ...], tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, spans, paired in ((0, self._old, self._fates), (1, self._new, self.origins)):
            for at, words in enumerate(spans):
                if at not in paired:
                    places[words][side].append(at)
        for olds, news in places.values():
            if not unique_only or len(olds) == len(news) == 1:
                for before, after in zip(olds, news, strict=False):
                    self._pair(before, after)

    def by_neighbours(self) -> None:
        """A repeated line is told from its twins by what stands next to it."""
        ends = [(-1, -1), (len(self._old), len(self._new))]
        for step in (1, -1):
            for start, other in [*self._fates.items(), *ends]:
                before, after = start + step, other + step
                while self._are_free(before, after) and self._old[before] == self._new[after]:
                    self._pair(before, after)
                    before, after = before + step, after + step

    def by_place(self) -> None:
        """Pair what is left between the same neighbours: by likeness, or as one for one."""
        for olds in self._unpaired_stretches():
            above = self._fates.get(olds[0] - 1, -1)
            below = self._fates.get(olds[-1] + 1, len(self._new))
            news = self._free_run(olds[0], above, 1) or self._free_run(olds[0], below, -1)[::-1]
            if len(olds) == len(news) == 1:
                self._pair(olds[0], news[0])
                continue
            likely = [
                (-likeness, before, after)
                for rank, before in enumerate(olds)
                for after in news[max(rank - _REACH, 0) : rank + _REACH]
                if (likeness := _likeness(self._old[before], self._new[after])) >= _LEAST_LIKENESS
            ]
            for _, before, after in sorted(likely):
                if self._are_free(before, after):
                    self._pair(before, after)

    def _unpaired_stretches(self) -> list[list[int]]:
        runs = groupby(range(len(self._old)), key=self._fates.__contains__)
        return [list(run) for is_paired, run in runs if not is_paired]

    def _free_run(self, before: int, neighbour: int, step: int) -> list[int]:
        run = [neighbour]
        while self._are_free(before, run[-1] + step):
            run.append(run[-1] + step)
        return run[1:]

    def _are_free(self, before: int, after: int) -> bool:
        inside = 0 <= before < len(self._old) and 0 <= after < len(self._new)
        return inside and before not in self._fates and after not in self.origins

    def _pair(self, before: int, after: int) -> None:
        self._fates[before], self.origins[after] = after, before


def _likeness(before: Sequence[str], after: Sequence[str]) -> float:
    """The share of their words that two spans have in common."""
    ours, theirs = ({word.strip(".,;:").lower() for word in words} for words in (before, after))
    return 2 * len(ours & theirs) / max(len(ours) + len(theirs), 1)
