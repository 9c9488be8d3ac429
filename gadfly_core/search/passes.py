"""One case's search for the smallest cuts that move its answer, as passes over one predicate.

Each pass says what is true once it has run. The same answers always give the same probes, which is
what lets a sweep resume.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from itertools import islice
from operator import or_
from random import Random
from typing import NamedTuple

from gadfly_core.labellers import FAIL, PASS
from gadfly_core.search.asking import NoAnswer, Step
from gadfly_core.search.comparing import CHANGED, HELD, PATIENCE, Comparison, compare
from gadfly_core.search.cuts import WHOLE, Cut, blocks, first, halves, members
from gadfly_core.search.finds import DIFFUSE, FRAGILE, SEARCHED, UNANSWERED, UNFINISHED, UNSTABLE
from gadfly_core.search.locating import STEEP_FALL, Locator, OtherUsual, TooWide, Unstable

WIDEST_FIND, MOST_FINDS = 6, 16
_FIRST_LEAD, _LEAD_WITH_NO_FIND, _FRESH_STARTS = 2, 4, 3
_WORTH_A_GUESS = 0.3
_BLOCKS, _SINGLES_AT_ONCE, _UNRELATED_CUTS = 8, 64, 6
# The chance beforehand that a cut takes no line that is needed.
_LIKELY_NONE, _UNLIKELY_NONE, _SURELY_SOME = 0.9, 0.2, 0.05


class Fragile(Exception):
    """Cuts of lines that have nothing to do with the case upset it."""


class Brief(NamedTuple):
    """How to search a case. `claim` is the spans that it is `about`.

    It `is_wary` if confirming frames have too few shams to show a fragile case by themselves.
    It `must_pass` if its check came from its own reply, since failing is then no usual answer.
    """

    claim: Cut
    is_exhaustive: bool
    is_wary: bool
    must_pass: bool


class Search:
    """`finds` has each smallest cut so far, with the fall that it seems to cause.

    `comparisons` has the cuts that were tested in full.
    """

    def __init__(self, locator: Locator, brief: Brief) -> None:
        self.locator, self.answers, self.pool = locator, locator.answers, locator.prior.pool
        self.claim = brief.claim & self.pool
        self.answers.records |= {cut: [] for cut in (self.pool, self.claim) if cut}
        self.finds: dict[Cut, float] = {}
        self.comparisons: dict[Cut, Comparison] = {}
        self.status = UNFINISHED
        self._brief = brief
        self._trouble: str | None = None
        self._is_suspect = self._is_sturdy = False

    @property
    def found(self) -> Cut:
        return reduce(or_, self.finds, WHOLE)

    def run(self) -> Step[None]:
        return self._concluding(self._all_passes)

    def revisit(self, cut: Cut) -> Step[None]:
        """Look again inside a cut that takes no find, in case it moves the answer."""

        def passes() -> Step[None]:
            yield from self._exhaust(cut, _LIKELY_NONE)
            yield from self._sturdiness_if_odd()

        return self._concluding(passes)

    def doubt(self, shams: Sequence[Cut]) -> Step[None]:
        """Ask again about unrelated cuts that lost the answer once: was it chance?"""

        def passes() -> Step[None]:
            yield from self.locator.settle(1)
            if upsetting := (yield from self._upsetting((yield from self._missed(shams, 1)))):
                self._is_sturdy = False
                yield from self._sturdiness(upsetting)

        return self._concluding(passes)

    def reconsider(self, refuted: Mapping[Cut, list[str]]) -> Step[None]:
        """Drop finds that these fresh answers did not bear out, and search again knowing them."""
        for cut, labels in refuted.items():
            self.answers.labels[cut] += labels
            self.finds.pop(cut, None)
        if not self.finds:
            self.locator.behaviour = None
        self._is_suspect = True
        return self._concluding(self._all_passes)

    def compare(self, cut: Cut, patience: int = PATIENCE) -> Step[Comparison]:
        rates, usual = self.locator.rates, self.locator.usual
        self.comparisons[cut] = yield from compare(self.answers, usual, cut, rates, patience)
        return self.comparisons[cut]

    def give_up(self, status: str) -> None:
        """The case gets no line."""
        self.status, self.finds, self.comparisons = status, {}, {}
        if status == UNSTABLE:
            self.locator.forget_usual()

    def _concluding(self, passes: Callable[[], Step[None]]) -> Step[None]:
        self.status = UNFINISHED
        for _ in range(_FRESH_STARTS):
            try:
                yield from passes()
                self.status = self._trouble or SEARCHED
                if self.status == DIFFUSE and self.locator.rates:
                    self._drop_vague_finds()
            except NoAnswer:
                self.status = self._trouble = UNANSWERED
            except (Unstable, Fragile) as error:
                self.give_up(UNSTABLE if isinstance(error, Unstable) else FRAGILE)
            except OtherUsual:
                self.locator.forget_usual()
                self.finds, self.comparisons, self._trouble = {}, {}, None
                passes = self._all_passes
                continue
            return
        self.give_up(UNSTABLE)

    def _drop_vague_finds(self) -> None:
        """Where rates wander, a slight fall or a group is mostly noise, and dear to test."""
        finds = self.finds.items()
        self.finds = {
            cut: fall for cut, fall in finds if fall >= STEEP_FALL and cut.bit_count() < 2
        }

    def _all_passes(self) -> Step[None]:
        yield from self._usual()
        yield from self._claimed()
        yield from self._guessed()
        yield from self._everything()
        yield from self._other_partners()
        if self._brief.is_exhaustive or not (self.finds or self._trouble):
            yield from self._exceptions()
        yield from self._sturdiness_if_odd()
        if self._trouble:
            yield from self._blocks()
        if self._brief.is_exhaustive:
            yield from self._singles()

    def _usual(self) -> Step[None]:
        """The case seems to have a usual answer. Later calls may yet show otherwise."""
        yield from self.locator.settle(_LEAD_WITH_NO_FIND if self._brief.must_pass else 1)
        if self.locator.usual == PASS:  # most cases pass, so one pass is enough to begin with
            return
        if self._brief.must_pass:
            raise Unstable
        self.locator.forget_usual()
        yield from self.locator.settle(_FIRST_LEAD)
        if self.locator.usual == FAIL:  # such a case seldom has a find
            yield from self.locator.settle(_LEAD_WITH_NO_FIND)

    def _claimed(self) -> Step[None]:
        """The lines that the case is about are a find, or have been compared in full."""
        if self.claim:
            yield from self._exhaust_or_compare(self.claim)

    def _guessed(self) -> Step[None]:
        """Each line that the hints point to strongly has been cut alone."""
        prior = self.locator.prior
        for place in sorted(prior.pointed, key=prior, reverse=True):
            if prior(place) < _WORTH_A_GUESS:
                break
            yield from self._exhaust(1 << place & ~self.claim, 1 - 0.8 * prior(place))

    def _everything(self) -> Step[None]:
        """The answer seems to hold with all but the finds cut. With no find, that is tested."""
        yield from self._exhaust_or_compare(self.pool)
        if not self.finds and (tested := self.comparisons.get(self.pool)):
            self._trouble = DIFFUSE if tested.outcome == CHANGED else self._trouble

    def _other_partners(self) -> Step[None]:
        """Where one span of a find is enough, it is so with all else cut too."""
        done: set[Cut] = set()
        while (
            find := next((one for one in self.finds if one not in done), 0)
        ) and not self._trouble:
            done.add(find)
            for kept in members(find):
                if (others := find ^ 1 << kept) and find in self.finds:
                    yield from self._exhaust(self.pool, along=others)

    def _exceptions(self) -> Step[None]:
        """Each span has been cut while each other was kept, as it takes to show an exception."""
        before, cuts = len(self.finds), [half & ~self.found for half in halves(self.pool)]
        for cut in (yield from self._missed(cuts, 1)):
            if not self._trouble:
                yield from self._exhaust(cut, _LIKELY_NONE)
        self._is_suspect |= len(self.finds) > before

    def _sturdiness_if_odd(self) -> Step[None]:
        has_many = self.found.bit_count() > (1 if self._brief.is_wary else 2)
        is_harmed = self.finds and self.locator.usual == FAIL  # which is rare, and gets a line cut
        if has_many or is_harmed or self._is_suspect or self._trouble == DIFFUSE:
            yield from self._sturdiness()

    def _sturdiness(self, upsetting: Sequence[Cut] = ()) -> Step[None]:
        """Lines that wider cuts have shown to be spare have been cut alone, and did no harm."""
        if self._is_sturdy:
            return
        self._is_sturdy, upsetting = True, list(upsetting)
        places = members(self.pool)
        Random(0).shuffle(places)  # alike for all cases, for the prompt cache
        spare = self.locator.spare & ~reduce(or_, upsetting, self.found)
        cuts = list(islice((1 << at for at in places if spare >> at & 1), 2 * _UNRELATED_CUTS))
        for start in (0, _UNRELATED_CUTS):
            if len(upsetting) < 2 and (upsetting or not start):
                missed = yield from self._missed(cuts[start : start + _UNRELATED_CUTS], 1)
                upsetting += yield from self._upsetting(missed)
        if len(upsetting) > 1:
            raise Fragile
        for cut in upsetting:  # one alone is more likely a line that was missed
            yield from self._exhaust(cut, _UNLIKELY_NONE)

    def _blocks(self) -> Step[None]:
        """Where wide cuts told nothing, each eighth of the document has been cut."""
        for block in blocks(self.pool, _BLOCKS):
            yield from self._exhaust(block, _LIKELY_NONE)

    def _singles(self) -> Step[None]:
        """Each span has been cut alone."""
        places = members(self.pool & ~self.found)
        for start in range(0, len(places), _SINGLES_AT_ONCE):
            cuts = [1 << at for at in places[start : start + _SINGLES_AT_ONCE]]
            for cut in (yield from self._missed(cuts, 2 if self.locator.rates else 1)):
                yield from self._exhaust(cut, _LIKELY_NONE)

    def _missed(self, cuts: Sequence[Cut], calls: int) -> Step[list[Cut]]:
        """Ask these cuts together. Gives those that lost the usual answer at least once."""
        labels, usual = self.answers.labels, self.locator.usual
        if wanted := {cut: calls for cut in cuts if cut and not labels[cut]}:
            yield from self.answers.ask(wanted)
        return [cut for cut in cuts if cut and self.answers.commonest(cut, but=usual)]

    def _upsetting(self, cuts: Sequence[Cut]) -> Step[list[Cut]]:
        """Up to two of these cuts that move the answer."""
        moving: list[Cut] = []
        for cut in cuts:
            if len(moving) < 2 and (yield from self.locator.moves(cut, _LIKELY_NONE)):
                moving.append(cut)
        return moving

    def _exhaust_or_compare(self, wide: Cut) -> Step[None]:
        """A slight fall can pass for none in a few calls, so a comparison has the last word."""
        yield from self._exhaust(wide)
        for patience in (1, PATIENCE):
            if self.finds or self._trouble or not wide:
                return
            yield from self.locator.settle(_LEAD_WITH_NO_FIND)
            if (yield from self.compare(wide, patience)).outcome == HELD:
                return
            yield from self._exhaust(wide)

    def _exhaust(self, wide: Cut, no_line: float | None = None, along: Cut = WHOLE) -> Step[None]:
        """Take finds out of a wide cut, until what is left of it no longer moves the answer."""
        try:
            while pool := wide & ~self.found:
                usually = 1 - self.locator.prior.another if self.finds else _UNLIKELY_NONE
                find, fall = yield from self._narrow(along, pool, no_line or usually)
                if not find or find in self.finds:
                    break
                if len(self.finds) >= MOST_FINDS and not self._brief.is_exhaustive:
                    raise TooWide
                self.finds = {one: own for one, own in self.finds.items() if find & ~one}
                self.finds[find], no_line = fall, None
        except NoAnswer:
            self._trouble = UNANSWERED
        except TooWide:
            self._trouble = self._trouble or DIFFUSE

    def _narrow(self, along: Cut, pool: Cut, no_line: float) -> Step[tuple[Cut, float]]:
        """A cut within these two that moves the answer and has no span to spare, if any does."""
        if not (located := (yield from self.locator.locate(along, pool, no_line))):
            return WHOLE, 0
        cut = along | 1 << located.place
        while located.backed_up:
            pool &= ~first(located.place + 1)
            if cut.bit_count() >= WIDEST_FIND:
                raise TooWide
            if (cut | self.found).bit_count() > 1:
                yield from self._sturdiness()
            if not (partner := (yield from self.locator.locate(cut, pool, _SURELY_SOME))):
                break  # so the fall was slight, and fresh calls will tell if it is real
            cut, located = cut | 1 << partner.place, partner
        if along or cut.bit_count() > 2:
            cut = yield from self._without_riders(cut)
        return cut, located.fall

    def _without_riders(self, cut: Cut) -> Step[Cut]:
        """Each part of the cut was judged to hold, perhaps by luck, so each is asked afresh."""
        for place in reversed(members(cut)):
            rest = cut ^ 1 << place
            if self.locator.rates and rest:
                yield from self.answers.ask({rest: 2})
            if rest and (yield from self.locator.moves(rest, 0.7)):
                cut = rest
        return cut
