"""What has become of a lock's lines, and what else in the document is new."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from gadfly_core.documents.following import Fate, Followed, follow
from gadfly_core.frame import Frame, Span
from gadfly_core.gate.lock import Lock, line_mark


class Edits:
    """`new` has the spans that were added or edited, and `lost` counts those no longer there."""

    def __init__(self, lock: Lock, whole: Frame) -> None:
        before, now = lock.document.split(), [line_mark(span.text) for span in whole.spans]
        old, common = set(before), set(before).intersection(now)
        self.new = [span for span, mark in zip(whole.spans, now, strict=True) if mark not in old]
        self.lost = (Counter(before) - Counter(now)).total()
        self.is_same = before == now
        self._by_mark: dict[str, list[Span]] = defaultdict(list)
        for span, mark in zip(whole.spans, now, strict=True):
            self._by_mark[mark].append(span)
        pairs = [
            set(pairwise(["", *filter(common.__contains__, one), ""])) for one in (before, now)
        ]
        parted = pairs[1] - pairs[0]
        # A line that moved has two new neighbours. Those that it left or joined have one.
        self._moved = {first for first, _ in parted} & {second for _, second in parted}
        texts = {text for one in lock.cases.values() for own in one.rests_on for text in own.lines}
        missing = sorted(text for text in texts if line_mark(text) not in self._by_mark)
        # All at once, so that a deleted line is not taken for the rewording of one much like it.
        self._edited = _followed(missing, _sent(self.new, ""))

    def follow(self, lines: Iterable[str], case: str) -> list[Followed]:
        """Where each of a case's lines is now. Only new text can be an old line, reworded."""
        found = {text: self._unedited(text, case) for text in lines}
        missing = [text for text, one in found.items() if one is None]
        passages = _followed(missing, [span for span in self.new if span.input == case])
        for text in missing:
            own = passages[text]
            found[text] = own if own.now else self._edited.get(text, own)
        return list(filter(None, found.values()))

    def new_for(self, case: str) -> list[Span]:
        return _sent(self.new, case)

    def _unedited(self, text: str, case: str) -> Followed | None:
        if not (twins := _sent(self._by_mark.get(mark := line_mark(text), ()), case)):
            return None
        fate = Fate.MOVED if mark in self._moved else Fate.SAME
        fate = fate if any(span.text == text for span in twins) else Fate.WRAPPED
        return Followed(Span("", text), fate, tuple(twins), is_edited=False)


def _followed(texts: Sequence[str], new: Sequence[Span]) -> dict[str, Followed]:
    old = [Span("", text) for text in texts]
    return {one.was.text: one for one in follow(old, new, is_whole=False)} if old else {}


def _sent(spans: Sequence[Span], case: str) -> list[Span]:
    return [span for span in spans if span.input in ("", case)]
