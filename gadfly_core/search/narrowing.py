"""One case's search for the smallest cuts that move its answer."""

from gadfly_core.search.asking import Asker, NoAnswer, Step
from gadfly_core.search.cuts import WHOLE, Cut, blocks, first, halves, members
from gadfly_core.search.pivot import Pivot
from gadfly_core.search.result import DIFFUSE, SEARCHED, UNANSWERED, UNFINISHED, UNSTABLE

WIDEST_FIND, MOST_FINDS = 6, 16
_ATTEMPTS = 3
_BLOCKS = 8
_SINGLES_AT_ONCE = 64
_SUSPECT_NOISE = 0.15


class _TooWide(Exception):
    """The answer moves, but no few spans account for it."""


class _Unstable(Exception):
    """The answer on the whole text will not settle."""


class Search:
    """`finds` has each smallest cut so far, with the answer that it gave.

    `guess` is the spans that earlier cases rest on. The same answers always give the same probes,
    which is what lets a sweep resume.
    """

    def __init__(self, asker: Asker, spans: int, guess: Cut, exhaustive: bool) -> None:
        self.asker = asker
        self.finds: dict[Cut, str] = {}
        self.found: Cut = 0
        self.status = UNFINISHED
        self._spans, self._guess, self._exhaustive = spans, guess, exhaustive
        self._trouble: str | None = None
        self._rechecked = False

    def run(self) -> Step[None]:
        return self._concluding(self._explore())

    def revisit(self, unused: Cut) -> Step[None]:
        """Cutting all that no case rests on shows an exception to another case's rule."""
        return self._concluding(self._exhaust(unused))

    def _concluding(self, step: Step[None]) -> Step[None]:
        try:
            yield from step
            self.status = self._trouble or SEARCHED
        except NoAnswer:
            self.status = UNANSWERED
        except _Unstable:
            self.status, self.asker.baseline, self.finds, self.found = UNSTABLE, "", {}, 0

    def _explore(self) -> Step[None]:
        self.asker.baseline = (yield from self.asker.settle()) or ""
        if not self.asker.baseline:
            raise _Unstable
        everything = first(self._spans)
        yield from self._exhaust(self._guess)
        yield from self._exhaust(everything)
        yield from self._other_partners(everything)
        if self._trouble:  # wide cuts tell nothing here, and narrower ones still may
            for block in blocks(self._spans, _BLOCKS):
                yield from self._exhaust(block)
        elif self._exhaustive or not self.finds:
            yield from self._exceptions()
        if self._exhaustive:
            yield from self._singles()

    def _other_partners(self, everything: Cut) -> Step[None]:
        """Where one span of a find is enough, it may be so only along with some other span."""
        done = 0
        while done < len(self.finds) and not self._trouble:
            find, done = list(self.finds)[done], done + 1
            for kept in members(find):
                if others := find ^ 1 << kept:
                    yield from self._exhaust(everything, others)

    def _exceptions(self) -> Step[None]:
        """An exception shows only in a cut that takes it and leaves its rule."""
        for seed in range(min(self.asker.lead, 2)):
            for half in halves(self._spans, seed):
                if not self._trouble:
                    yield from self._exhaust(half, hasty=True)

    def _singles(self) -> Step[None]:
        for start in range(0, self._spans, _SINGLES_AT_ONCE):
            batch = range(start, min(start + _SINGLES_AT_ONCE, self._spans))
            for cut in (yield from self.asker.seems_to_move([1 << at for at in batch])):
                yield from self._exhaust(cut)

    def _exhaust(self, wide: Cut, along: Cut = WHOLE, hasty: bool = False) -> Step[None]:
        """Take finds out of a wide cut, until what is left of it no longer moves the answer."""
        asker = self.asker
        try:
            while wide & ~self.found:
                cut = wide & ~self.found | along
                if (hasty and not (yield from asker.glance(cut))) or not (
                    yield from asker.moves(cut)
                ):
                    break
                yield from self._recheck_if_noisy()
                if len(self.finds) >= MOST_FINDS and not self._exhaustive:
                    raise _TooWide
                if (find := (yield from self._narrow(cut))) in self.finds:
                    break
                self.finds[find] = asker.answer(find)
                self.found |= find
        except NoAnswer:
            self._trouble = UNANSWERED
        except _TooWide:
            self._trouble = self._trouble or DIFFUSE
        yield from self._recheck_if_noisy()

    def _recheck_if_noisy(self) -> Step[None]:
        """A reader that tosses a coin can pass the first test of its baseline by luck."""
        if self.asker.error_rate > _SUSPECT_NOISE and not self._rechecked:
            self._rechecked = True
            if (yield from self.asker.settle(strictness=2)) != self.asker.baseline:
                raise _Unstable

    def _narrow(self, pool: Cut) -> Step[Cut]:
        """From a cut that moves the answer, a part that does too and has no span to spare.

        Cutting what is `needed` along with the whole `pool` always moves it.
        """
        needed, moves = WHOLE, self.asker.moves
        while not (yield from moves(needed)):
            if needed.bit_count() == WIDEST_FIND:
                raise _TooWide
            for _ in range(_ATTEMPTS):
                at = yield from self._pivot(needed, pool)
                more, rest = needed | 1 << at, pool & first(at)
                if (yield from moves(more)) or (yield from moves(more | rest)):
                    break
            else:
                raise NoAnswer
            needed, pool = more, rest
        return (yield from self._without_riders(needed))

    def _pivot(self, needed: Cut, pool: Cut) -> Step[int]:
        """Cutting the pool's spans from the top, the one at which the answer moves."""
        places = members(pool)
        if not places:
            raise NoAnswer
        pivot = Pivot(len(places))
        while (split := pivot.next_split()) is not None:
            moved = yield from self.asker.glance(needed | pool & first(places[split]))
            pivot.learn(split, moved, self.asker.error_rate)
        return places[pivot.likeliest]

    def _without_riders(self, cut: Cut) -> Step[Cut]:
        for at in members(cut):
            if (yield from self.asker.moves(cut ^ 1 << at)):
                return (yield from self._without_riders(cut ^ 1 << at))
        return cut
