"""The one predicate of the search: which span of these, if any, does this case's answer rest on?"""

from array import array
from collections import Counter
from functools import reduce
from operator import or_
from typing import NamedTuple

from gadfly_core.search.asking import Answers, Step
from gadfly_core.search.cuts import WHOLE, Cut, first, members
from gadfly_core.search.hints import Prior
from gadfly_core.search.noise import Noise
from gadfly_core.search.posterior import NO_LINE, PlaceCut, Posterior
from gadfly_core.verdict.rates import Rates
from gadfly_core.verdict.standing import EFFECT
from gadfly_core.verdict.statistics import Rate

# Enough, since each find is then tested. A hint that comes true at once needs less than a search.
_SURE, _SURE_OF_A_HINT = 0.96, 0.85
_LIKELY = 0.6
_MAYBE_TORN, _SURELY_TORN, _CALLS_TO_BE_TORN = 0.15, 0.9, 8
# The most calls for all of a case's searching, at the default effect. Only a case that is steady on
# the whole document can show a slight fall, which takes the longer to place.
_CALLS_A_BIT, _CALLS_A_BIT_IF_STEADY, _STEADY_RATE = 18, 40, 0.93
_CALLS_FOR_ONE_CUT = 40
STEEP_FALL = 0.6
_PATIENT_ROUNDS, _ROUNDS_TO_DOUBLE, _MOST_BITS = 18, 8, 1.6
_LEAST_BITS = 0.36  # keeps a round small when single calls tell little


class Unstable(Exception):
    """The answer on the whole document will not settle."""


class OtherUsual(Exception):
    """More calls have shown that the first ones on the whole document were not typical."""


class TooWide(Exception):
    """The answer moves, but no few spans account for it."""


class Located(NamedTuple):
    """A span's place. It is `backed_up` if the answer moves only when later spans go too."""

    place: int
    backed_up: bool
    fall: float


class Locator:
    """Asks one case about cuts. Each round aims to learn `bits`: more takes fewer rounds.

    `behaviour` has the chances of the case's behaviours, once a line is found.
    """

    def __init__(self, prior: Prior, noise: Noise, rates: Rates | None, bits: float) -> None:
        self.answers, self.prior, self.rates = Answers(), prior, rates
        self.usual = ""
        self.behaviour: list[float] | None = None
        self._behaviours, self._chances, self._bits = noise.behaviours, noise.chances(), bits
        self._held: dict[Cut, None] = {}
        self._spans = prior.pool.bit_count() or 1
        self._scale = (EFFECT / min(rates.effect, EFFECT)) ** 2 if rates else 1
        self._spent = 0

    @property
    def spare(self) -> Cut:
        """The spans that have been cut without moving the answer."""
        return reduce(or_, self._held, WHOLE)

    def settle(self, lead: int) -> Step[None]:
        """Ask on the whole document until an answer is this far ahead, or none is likely to be."""
        labels, lead = self.answers.labels[WHOLE], lead if self.rates else 1
        while (short := lead - _lead(labels)) > 0 and len(labels) < 3 * lead:
            yield from self.answers.ask({WHOLE: short})
        if self.usual and labels.count(self.usual) < labels.count(self.answers.commonest() or ""):
            raise OtherUsual
        self.usual = self.usual or self.answers.commonest() or ""
        self._require_usual(self._posterior(WHOLE, array("i"), 1))

    def forget_usual(self) -> None:
        self.usual, self.behaviour, self._held = "", None, {}

    def moves(self, cut: Cut, no_line: float) -> Step[bool]:
        """Whether the cut as a whole seems to move the answer."""
        return bool((yield from self._locate(WHOLE, cut, array("i", members(cut)[:1]), no_line)))

    def locate(self, along: Cut, pool: Cut, no_line: float) -> Step[Located | None]:
        """With `along` cut throughout, the last span of the pool that the answer needs.

        `no_line` is the chance beforehand that there is none. The answer holds with `along` cut.
        """
        return self._locate(along, pool, array("i", members(pool)), no_line)

    def _locate(
        self, along: Cut, pool: Cut, places: "array[int]", no_line: float
    ) -> Step[Located | None]:
        cuts, labels = _Cuts(along, pool, places, self._spans), self.answers.labels
        posterior = self._posterior(along | pool, places, no_line)
        counted: Counter[PlaceCut | None] = Counter({None: len(labels[WHOLE])})
        spent = 0
        calls = Counter[PlaceCut | None]([PlaceCut(0)])
        while calls and self._may_go_on(posterior, spent, len(places) == 1):
            # Answers that an earlier pass got come first, and may be enough.
            if all(len(labels[cuts.of(one)]) == counted[one] for one in calls):
                spent += calls.total()
                yield from self.answers.ask({cuts.of(one): calls[one] for one in calls})
            for one in calls:
                new = labels[cuts.of(one)][counted[one] :]
                posterior.learn(one, Rate.among(new, self.usual), cuts.share(one))
                counted[one] += len(new)
            self._require_usual(posterior)
            calls = self._next_calls(posterior, cuts)
        best, chance = posterior.likeliest()
        # A clear find pays for itself, so that a case may rest on many lines.
        if calls or best == NO_LINE or posterior.fall < STEEP_FALL:
            self._spent += spent
        if calls and len(places) > 1 and (chance < _LIKELY or not spent):
            raise TooWide
        self._held |= {cuts.of(one): None for one in counted if one and not best.is_hit_by(one)}
        if best == NO_LINE:
            return None
        self.behaviour = posterior.behaviour_chances
        return Located(places[best.start], best.backed_up, posterior.fall)

    def _may_go_on(self, posterior: Posterior, spent: int, is_one_cut: bool) -> bool:
        if is_one_cut:
            return spent < self._scale * _CALLS_FOR_ONE_CUT
        a_bit = _CALLS_A_BIT_IF_STEADY if posterior.whole > _STEADY_RATE else _CALLS_A_BIT
        most = self._scale * a_bit * (self._spans.bit_length() + 1)
        return spent + (self._spent if self.rates else 0) < most

    def _posterior(self, asking: Cut, places: "array[int]", no_line: float) -> Posterior:
        """It starts from the cuts that held, which show the case's rate, less the one in doubt."""
        posterior = Posterior(map(self.prior, places), self._behaviours, self._chances, no_line)
        for cut in (WHOLE, *(cut for cut in self._held if cut != asking)):
            posterior.learn(None, self.answers.rate(cut, self.usual), cut.bit_count() / self._spans)
        return posterior

    def _require_usual(self, posterior: Posterior) -> None:
        rate, torn = self.answers.rate(WHOLE, self.usual), posterior.torn
        if torn > _SURELY_TORN and rate.of >= _CALLS_TO_BE_TORN and rate.share > 0.25:
            raise Unstable
        if self.answers.rate(WHOLE, self.answers.commonest()).usual > rate.usual + 1:
            raise OtherUsual

    def _next_calls(self, posterior: Posterior, cuts: "_Cuts") -> Counter[PlaceCut | None]:
        """None once it is sure, and has seen the likeliest span cut alone."""
        best, chance = posterior.likeliest()
        may_be_torn = posterior.torn > _MAYBE_TORN
        is_hint = (
            best != NO_LINE and cuts.pool.bit_count() == 1 and self.prior(cuts.places[0]) > 0.5
        )
        if chance > (_SURE_OF_A_HINT if is_hint else _SURE) and not may_be_torn:
            is_done = best == NO_LINE or posterior.was_cut_alone(best.start)
            return Counter(() if is_done else [PlaceCut(best.start, alone=True)])

        def most_telling(holding: float) -> tuple[float, PlaceCut]:
            questions = posterior.questions(holding)
            told = [posterior.information(one, cuts.share(one)) for one in questions]
            return max(told), questions[told.index(max(told))]

        told, question = most_telling(1 / 2)
        # A long search holds up all the others, so it trades calls for rounds.
        haste = 1 + max(self.answers.rounds - _PATIENT_ROUNDS, 0) / _ROUNDS_TO_DOUBLE
        bits = max(self._bits, min(self._bits * haste, _MOST_BITS))
        count = max(round(bits / max(posterior.clarity, _LEAST_BITS)), 1) if self.rates else 1
        calls: Counter[PlaceCut | None] = Counter({question: count})
        if bits > 1 and count > 1 and chance < 0.4:
            thirds = most_telling(1 / 3)[1], most_telling(2 / 3)[1]
            calls = Counter(thirds[at % 2] for at in range(count))
        if may_be_torn or posterior.information(None, 0) > told > 0:
            calls[None] = count if may_be_torn else 1
        return calls


def _lead(labels: list[str]) -> int:
    first, second, *_ = [*sorted(Counter(labels).values(), reverse=True), 0, 0]
    return first - second


class _Cuts(NamedTuple):
    """The cut that each question stands for."""

    along: Cut
    pool: Cut
    places: "array[int]"
    spans: int

    def of(self, question: PlaceCut | None) -> Cut:
        if question is None:
            return WHOLE
        place = self.places[question.place]
        return self.along | (1 << place if question.alone else self.pool & ~first(place))

    def share(self, question: PlaceCut | None) -> float:
        return self.of(question).bit_count() / self.spans
