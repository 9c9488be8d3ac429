"""Which new spans hold the words of each old one: surest signs first, guesses last."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

WordRow = tuple[str, ...]

_LIKE_IN_PLACE, _LIKE_ELSEWHERE = 0.4, 0.65
_MOSTLY = 0.75
_FEWEST_WORDS = 3  # fewer could be anywhere by chance
_REACH = 20  # how many spans are tried for one: in a rewritten stretch, or among those with a word
_RAREST_WORDS = 40


def match(old: Sequence[WordRow], new: Sequence[WordRow], is_whole: bool = True) -> list[list[int]]:
    """For each of `old`, its places in `new`. Only if it `is_whole` do its neighbours tell."""
    pairs = Pairing(old, new)
    if is_whole:
        pairs.by_text_in_place()
    else:
        pairs.by_text(unique_only=False)
    pairs.by_running_text()
    stretches = list(pairs.rewritten_stretches()) if is_whole else []
    pairs.by_likeness(stretches)
    pairs.by_place(stretches)
    return [sorted(pairs.fates.get(at, ())) for at in range(len(old))]


class Pairing:
    """`fates` has the new places of each old span that is found so far."""

    def __init__(self, old: Sequence[WordRow], new: Sequence[WordRow]) -> None:
        self._old, self._new = old, new
        self.fates: dict[int, list[int]] = {}
        self._origins: dict[int, list[int]] = {}

    def by_text_in_place(self) -> None:
        self.by_text(unique_only=True)
        self._by_neighbours()
        self.by_text(unique_only=False)

    def by_text(self, unique_only: bool) -> None:
        twins: dict[WordRow, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for before in self._free_old():
            twins[self._old[before]][0].append(before)
        for after in self._free_new():
            twins[self._new[after]][1].append(after)
        for olds, news in twins.values():
            if not unique_only or len(olds) == len(news) == 1:
                for before, after in zip(olds, news, strict=False):
                    self.pair(before, after)

    def _by_neighbours(self) -> None:
        """A repeated line is told from its twins by what stands next to it."""
        ends = [(-1, [-1]), (len(self._old), [len(self._new)])]
        for step in (1, -1):
            for start, (other,) in [*self.fates.items(), *ends]:
                before, after = start + step, other + step
                while self.are_free(before, after) and self._old[before] == self._new[after]:
                    self.pair(before, after)
                    before, after = before + step, after + step

    def by_running_text(self) -> None:
        """The same words in a row, wherever spans now start and end: split, joined or wrapped."""
        owners = [at for at in self._free_new() for _ in self._new[at]]
        words = tuple(word for at in self._free_new() for word in self._new[at])
        starts = defaultdict(list)
        for at, pair in enumerate(pairwise(words)):
            starts[pair].append(at)
        taken, following = bytearray(len(words)), 0
        for before in self._free_old():
            own = self._old[before]
            options = [(starts.get(pair, []), at) for at, pair in enumerate(pairwise(own))]
            found, offset = min(options, key=lambda one: len(one[0]), default=([], 0))
            anywhere = [at - offset for at in found[:_REACH]] if len(own) >= _FEWEST_WORDS else []
            # Even one word is known where it goes on from the span above.
            goes_on = before - 1 in self.fates and following < len(owners)
            is_near = goes_on and owners[following] <= self.fates[before - 1][-1] + 1
            near = [following] if is_near else []
            for start in (*near, *anywhere):
                end = start + len(own)
                if words[start:end] == own and not any(taken[start:end]):
                    taken[start:end], following = b"\1" * len(own), end
                    for after in dict.fromkeys(owners[start:end]):
                        self.pair(before, after)
                    break

    def rewritten_stretches(self) -> Iterator[tuple[list[int], list[int]]]:
        """Old spans in a row that are not found yet, and the new ones between their neighbours."""
        for is_paired, run in groupby(range(len(self._old)), key=self.fates.__contains__):
            if not is_paired:
                olds = list(run)
                above = self.fates.get(olds[0] - 1, [-1])[-1]
                below = self.fates.get(olds[-1] + 1, [len(self._new)])[0]
                news = self._free_run(olds[0], above, 1) or self._free_run(olds[0], below, -1)[::-1]
                yield olds, news

    def by_likeness(self, stretches: Sequence[tuple[list[int], list[int]]]) -> None:
        """The likest pairs first. A span that is mostly the rest of another's words joins it."""
        least = dict.fromkeys(self._sharing_words(), _LIKE_ELSEWHERE)
        for olds, news in stretches:
            for rank, before in enumerate(olds):
                nearby = news[max(rank - _REACH, 0) : rank + _REACH]
                least |= {(before, after): _LIKE_IN_PLACE for after in nearby}
        ours = {before: set(self._old[before]) for before, _ in least}
        theirs = {after: set(self._new[after]) for _, after in least}
        ranked = [
            (_likeness(ours[before], theirs[after]), before, after) for before, after in least
        ]
        for likeness, before, after in sorted(ranked, key=lambda one: (-one[0], *one[1:])):
            old, new = self._old[before], self._new[after]
            if self.are_free(before, after):
                fits = likeness >= least[before, after] or _is_in(old, new) or _is_in(new, old)
            elif after not in self._origins:
                fits = _is_rest_of(after, self._new, ours[before], self.fates[before])
            elif before not in self.fates:
                fits = _is_rest_of(before, self._old, theirs[after], self._origins[after])
            else:
                fits = False
            if fits:
                self.pair(before, after)

    def by_place(self, stretches: Sequence[tuple[list[int], list[int]]]) -> None:
        """One span in the place of one other is the same rule, whatever its words."""
        for olds, news in stretches:
            if len(olds) == len(news) == 1 and self.are_free(*olds, *news):
                self.pair(*olds, *news)

    def _sharing_words(self) -> Iterator[tuple[int, int]]:
        """For each old span that is left, the new ones that have most of its rarer words."""
        having = defaultdict(list)
        for after, words in enumerate(self._new):
            origins = self._origins.get(after)
            if not origins or sum(len(self._old[at]) for at in origins) < len(words):
                for word in set(words):
                    having[word].append(after)
        for before in self._free_old():
            lists = (having[word] for word in dict.fromkeys(self._old[before]) if word in having)
            rarest = sorted(lists, key=len)[:_RAREST_WORDS]
            votes = Counter(after for one in rarest for after in one[:_REACH])
            yield from ((before, after) for after, _ in votes.most_common(_REACH))

    def _free_old(self) -> list[int]:
        return [at for at, words in enumerate(self._old) if words and at not in self.fates]

    def _free_new(self) -> list[int]:
        return [at for at in range(len(self._new)) if at not in self._origins]

    def _free_run(self, before: int, neighbour: int, step: int) -> list[int]:
        run = [neighbour]
        while self.are_free(before, run[-1] + step):
            run.append(run[-1] + step)
        return run[1:]

    def are_free(self, before: int, after: int) -> bool:
        inside = 0 <= before < len(self._old) and 0 <= after < len(self._new)
        return inside and before not in self.fates and after not in self._origins

    def pair(self, before: int, after: int) -> None:
        self.fates.setdefault(before, []).append(after)
        self._origins.setdefault(after, []).append(before)


def _likeness(ours: set[str], theirs: set[str]) -> float:
    """The share of their words that two spans have in common."""
    return 2 * len(ours & theirs) / max(len(ours) + len(theirs), 1)


def _is_in(part: WordRow, whole: WordRow) -> bool:
    """Whether most of `part` is in `whole`, in its order."""
    if not _FEWEST_WORDS <= len(part) < len(whole):
        return False
    pairs = set(pairwise(part))
    return len(pairs.intersection(pairwise(whole))) >= _MOSTLY * len(pairs)


def _is_rest_of(at: int, spans: Sequence[WordRow], whole: set[str], parts: list[int]) -> bool:
    """Whether the span `at` is one more part of `whole`, beside the `parts` that are known."""
    words = set(spans[at])
    if len(shared := words & whole) < _MOSTLY * len(words) or len(words) < 2:
        return False
    is_near = min(abs(at - part) for part in parts) <= _REACH
    return is_near and bool(shared.difference(*(spans[part] for part in parts)))
