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
from gadfly_core.search.posterior import NO_CUT, NO_LINE, Posterior, Question, entropy
from gadfly_core.verdict.rates import Rates
from gadfly_core.verdict.standing import EFFECT
from gadfly_core.verdict.statistics import Rate

# Enough, since each find is then tested. A hint that comes true at once needs less than a search.
_SURE, _SURE_OF_A_HINT = 0.93, 0.85
_LIKELY = 0.6
# A prompt cache holds a cut that runs to the end. Any other must tell this many times as much.
_UNCACHED = 1.5
_WORTH_PROVING = 0.3
_OTHER_LEAD = 3
# To test a torn case's find takes hundreds of calls, so less doubt is allowed beside a find.
_MAYBE_TORN, _TORN_BESIDE_A_FIND = 0.15, 0.01
_SURELY_TORN, _CALLS_TO_BE_TORN = 0.9, 8
# The most calls for all of a case's searching, at the default effect. Only a case that is steady on
# the whole document can show a slight fall, which takes the longer to place.
_CALLS_A_BIT, _CALLS_A_BIT_IF_STEADY, _STEADY_RATE = 18, 40, 0.93
_CALLS_FOR_ONE_CUT = 40
STEEP_FALL = 0.6
_PATIENT_ROUNDS, _ROUNDS_TO_DOUBLE, _MOST_BITS = 15, 8, 1.6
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

    `behaviour` has the chances of the case's behaviours, once a line is found. Those beforehand
    are the `noise`'s.
    """

    def __init__(self, prior: Prior, noise: Noise, rates: Rates | None, bits: float) -> None:
        self.answers, self.prior, self.rates = Answers(), prior, rates
        self.usual = ""
        self.behaviour: list[float] | None = None
        self._noise, self._bits = noise, bits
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
        counted, spent = Counter({NO_CUT: len(labels[WHOLE])}), 0
        calls = Counter([Question(0, len(places))])
        while calls and self._may_go_on(posterior, spent):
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
        (best, chance), (whole, without) = posterior.likeliest(), posterior.rates
        # A clear find pays for itself, so that a case may rest on many lines.
        if calls or best == NO_LINE or whole - without < STEEP_FALL:
            self._spent += spent
        if calls and len(places) > 1 and (chance < _LIKELY or not spent):
            raise TooWide
        self._held |= {cuts.of(one): None for one in counted if one.end > one.start > best.start}
        if best == NO_LINE:
            return None
        self.behaviour = posterior.behaviour_chances
        return Located(places[best.start], best.backed_up, whole - without)

    def _may_go_on(self, posterior: Posterior, spent: int) -> bool:
        if posterior.size == 1:
            return spent < self._scale * _CALLS_FOR_ONE_CUT
        a_bit = _CALLS_A_BIT_IF_STEADY if posterior.rates[0] > _STEADY_RATE else _CALLS_A_BIT
        most = self._scale * a_bit * (self._spans.bit_length() + 1)
        return spent + (self._spent if self.rates else 0) < most

    def _posterior(self, asking: Cut, places: "array[int]", no_line: float) -> Posterior:
        """It starts from the cuts that held, which show the case's rate, less the one in doubt."""
        posterior = Posterior(self.prior.of(places), self._noise, no_line)
        for cut in (WHOLE, *(cut for cut in self._held if cut != asking)):
            posterior.learn(
                NO_CUT, self.answers.rate(cut, self.usual), cut.bit_count() / self._spans
            )
        return posterior

    def _require_usual(self, posterior: Posterior) -> None:
        rate = self.answers.rate(WHOLE, self.usual)
        is_torn = self._torn(posterior) > _SURELY_TORN
        if is_torn and rate.of >= _CALLS_TO_BE_TORN and rate.share > 0.25:
            raise Unstable
        if self.answers.rate(WHOLE, self.answers.commonest()).usual >= rate.usual + _OTHER_LEAD:
            raise OtherUsual

    def _torn(self, posterior: Posterior) -> float:
        """A line that was found shows that the answer is no mere toss of a coin."""
        return 0 if self.behaviour else posterior.torn

    def _next_calls(self, posterior: Posterior, cuts: "_Cuts") -> Counter[Question]:
        """None once it is sure."""
        best, chance = posterior.likeliest()
        is_hint = (
            best != NO_LINE and cuts.pool.bit_count() == 1 and self.prior(cuts.places[0]) > 0.5
        )
        is_sure = chance > (_SURE_OF_A_HINT if is_hint else _SURE)
        is_found = is_sure and best != NO_LINE and not is_hint
        may_be_torn = self._torn(posterior) > (_TORN_BESIDE_A_FIND if is_found else _MAYBE_TORN)
        if is_sure and not may_be_torn:
            return Counter()

        # If the best guess is right, this cut has to be asked in the end.
        proof = (0, posterior.size) if best == NO_LINE else (best.start, best.end)

        def worth(question: Question) -> tuple[float, Question]:
            told = posterior.information(question, cuts.share(question))
            is_cached = question.end == posterior.size or self.answers.labels.get(cuts.of(question))
            if question == proof and chance > _WORTH_PROVING:
                return told * _UNCACHED, question
            return told if is_cached else told / _UNCACHED, question

        def most_telling(holding: float) -> tuple[float, Question]:
            return max(map(worth, posterior.questions(holding)))

        told, question = most_telling(1 / 2)
        # A long search holds up all the others, so it trades calls for rounds.
        haste = 1 + max(self.answers.rounds - _PATIENT_ROUNDS, 0) / _ROUNDS_TO_DOUBLE
        bits = max(self._bits, min(self._bits * haste, _MOST_BITS))
        clarity = max(_clarity(*posterior.rates), _LEAST_BITS)
        count = max(round(bits / clarity), 1) if self.rates else 1
        calls = Counter({question: count})
        if bits > 1 and count > 1 and chance < 0.4:
            thirds = most_telling(1 / 3)[1], most_telling(2 / 3)[1]
            calls = Counter(thirds[at % 2] for at in range(count))
        if may_be_torn or posterior.information(NO_CUT, 0) > told > 0:
            calls[NO_CUT] = count if may_be_torn else 1
        return calls


def _clarity(whole: float, without: float) -> float:
    """The bits that one answer tells, of a question with even odds."""
    return entropy((whole + without) / 2) - (entropy(whole) + entropy(without)) / 2


def _lead(labels: list[str]) -> int:
    first, second, *_ = [*sorted(Counter(labels).values(), reverse=True), 0, 0]
    return first - second


class _Cuts(NamedTuple):
    """The cut that each question stands for."""

    along: Cut
    pool: Cut
    places: "array[int]"
    spans: int

    def of(self, question: Question) -> Cut:
        if question == NO_CUT:
            return WHOLE
        start, end = question
        pool = self.pool if end == len(self.places) else self.pool & first(self.places[end])
        return self.along | pool & ~first(self.places[start])

    def share(self, question: Question) -> float:
        return self.of(question).bit_count() / self.spans
