"""Where a case's line is likely to be before any call, by its words and by earlier cases."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from operator import add

from gadfly_core.frame import Frame
from gadfly_core.frame.body import FIXED
from gadfly_core.search.cuts import Cut, cut_of

_HEADING = 0.2  # how likely one is to be needed, beside a rule
_COMMON = 0.25  # a word in a larger share of the lines says nothing
_STEM = 6
# How many finds each kind of hint is credited with, before there are any.
_ANYWHERE, _WORDS, _POPULAR, _PASSAGES = "anywhere", "words", "popular", "passages"
_FIRST_CREDIT = {_ANYWHERE: 1.0, _WORDS: 1.0, _POPULAR: 0.5, _PASSAGES: 2.0}


@dataclass(frozen=True)
class Prior:
    """The chance of each span in `pool`, which is all that one case's search may cut.

    `another` is the chance that a case which has a find has one more.
    """

    pool: Cut
    another: float
    _plain: list[float]
    _anywhere: float
    _hinted: Mapping[str, Mapping[int, float]]
    pointed: Mapping[int, float]

    def __call__(self, place: int) -> float:
        return self._anywhere * self._plain[place] + self.pointed.get(place, 0)

    def of(self, places: Sequence[int]) -> Iterator[float]:
        """As calling it for each, which would be slow in a long document."""
        plain = map(self._anywhere.__mul__, map(self._plain.__getitem__, places))
        return map(add, plain, map(self.pointed.get, places, repeat(0)))

    def credit(self, place: int) -> dict[str, float]:
        """Each hint's part in pointing to this span."""
        parts = {name: own.get(place, 0) / self(place) for name, own in self._hinted.items()}
        return parts | {_ANYWHERE: 1 - sum(parts.values())}


class Hints:
    """A hint counts for as much as it has been right, so a bad one soon costs nothing."""

    def __init__(self, whole: Frame) -> None:
        self._whole = whole
        self._places: dict[str, list[int]] = defaultdict(list)  # by owner: "" for all cases
        self._with_word: dict[tuple[str, str], list[int]] = defaultdict(list)
        for at, span in enumerate(whole.spans):
            if span.kind != FIXED:
                self._places[span.input].append(at)
                for word in _stems(span.text):
                    self._with_word[span.input, word].append(at)
        self._shared = cut_of(self._places[""])
        self._plain = [_HEADING if span.kind == "heading" else 1.0 for span in whole.spans]
        self._plain_total = sum(map(self._plain.__getitem__, self._places[""]))
        self._credit, self._popular = Counter(_FIRST_CREDIT), Counter[int]()
        self._finds, self._further_finds = 4, 0.6

    def prior(self, case: int) -> Prior:
        own = self._places[self._whole.input_ids[case]]
        hints: dict[str, Mapping[int, float]] = {
            _WORDS: self._by_words(case),
            _POPULAR: self._popular,
            _PASSAGES: dict.fromkeys(own, 1),
        }
        credit = {name: self._credit[name] for name in hints if hints[name]}
        total = sum(credit.values()) + self._credit[_ANYWHERE]
        hinted = {name: _scaled(hints[name], credit[name] / total) for name in credit}
        pointed = Counter[int]()
        for weights in hinted.values():
            pointed.update(weights)
        anywhere = self._credit[_ANYWHERE] / total / (self._plain_total + len(own) or 1)
        another = min(self._further_finds / self._finds, 0.8)
        return Prior(self._shared | cut_of(own), another, self._plain, anywhere, hinted, pointed)

    def learn(self, prior: Prior, finds: int, places: Iterable[int]) -> None:
        """Count what one case's search found."""
        self._finds += finds
        self._further_finds += max(finds - 1, 0)
        for place in places:
            self._credit.update(prior.credit(place))
            if not self._whole.spans[place].input:
                self._popular[place] += 1

    def _by_words(self, case: int) -> dict[int, float]:
        """Spans that share rare words with the case, or with what its checks look for."""
        whole, owners = self._whole, ("", self._whole.input_ids[case])
        checks = [one.get("value", "") for one in whole.cases[case].get("assert", ())]
        wanted = [whole.input_texts[case], whole.cases[case].get("expected", ""), *checks]
        spans, scores = (
            sum(len(self._places[one]) for one in owners),
            defaultdict[int, float](float),
        )
        for word in sorted(_stems(" ".join(map(str, wanted)))):
            places = [at for one in owners for at in self._with_word.get((one, word), ())]
            for at in places if len(places) <= max(_COMMON * spans, 1) < spans else ():
                scores[at] += math.log(spans / len(places))
        return {at: score**3 for at, score in scores.items()}


def _stems(text: str) -> set[str]:
    return {word[:_STEM] for word in re.findall(r"\w{4,}|\w*\d\w*", text.casefold())}


def _scaled(weights: Mapping[int, float], total: float) -> dict[int, float]:
    factor = total / sum(weights.values())
    return {at: weight * factor for at, weight in weights.items()}
