"""What a trial changed, as a short diff of the body."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from gadfly_coord.render.layout import clipped
from gadfly_core._support.phrases import counted
from gadfly_core.frame import Frame, Span
from gadfly_core.interventions import Trial

# A control may cut a whole document, in each of a thousand frames.
_MOST_CHANGES = 8
_MOST_CHARACTERS = 1500
_CONTEXT = 140
_TOKEN = re.compile(r"\w+|\W")


class DiffLine(NamedTuple):
    kind: str  # "kept", "cut", "added", "edited" or "gap"
    name: str
    pieces: Sequence[tuple[str, str]]  # text, with "del", "ins" or "" for how it is marked


def diff(frame: Frame, trial: Trial) -> list[DiffLine]:
    """The changed spans between their neighbours, then one input that the trial changes."""
    if len(trial.draws) > 1:
        others = f"and {counted(len(trial.draws) - 1, 'other cut')}, in turn"
        return [*diff(frame, trial.draws[0]), DiffLine("gap", "", [(others, "")])]
    spans = list(trial.source)
    kinds: dict[int, str] = {}
    if trial.moved:
        ids = [span.id for span in spans]
        old, new = ids.index(trial.moved[0]), ids.index(trial.moved[1]) + 1
        spans.insert(new, spans[old])
        kinds = {old + (new <= old): "cut", new: "added"}
    elif trial.rename_body:
        pairs = enumerate(zip(spans, trial.spans, strict=True))
        kinds = {at: "edited" for at, (span, renamed) in pairs if span != renamed}
    elif cut := set(trial.removed):
        kinds = {at: "cut" for at, span in enumerate(spans) if span.id in cut}
    return [*_body(spans, kinds, trial), *islice(_inputs(frame, trial), 1)]


def _body(spans: Sequence[Span], kinds: Mapping[int, str], trial: Trial) -> Iterator[DiffLine]:
    changed = sorted(kinds)[:_MOST_CHANGES]
    near = {at + step for at in changed for step in (-1, 1)} - kinds.keys()
    last = None
    for at in sorted(at for at in near.union(changed) if 0 <= at < len(spans)):
        if last is not None and at > last + 1:
            yield DiffLine("gap", "", [(f"{counted(at - last - 1, 'line')} unchanged", "")])
        span, kind, last = spans[at], kinds.get(at, "kept"), at
        if kind == "edited" and trial.rename_body:
            yield DiffLine(kind, span.id, _edits(span.text, trial.rename_body))
        elif kind == "kept":
            yield DiffLine(kind, span.id, [(clipped(span.text, _CONTEXT), "")])
        else:
            text, more = _excerpt(span.text, 0)
            yield DiffLine(kind, span.id, [(text + more, "del" if kind == "cut" else "ins")])
    if rest := len(kinds) - len(changed):
        done = "renamed" if trial.rename_body else "cut"
        yield DiffLine("gap", "", [(f"and {counted(rest, 'more line')} {done}", "")])


def _inputs(frame: Frame, trial: Trial) -> Iterator[DiffLine]:
    if rename := trial.rename_input:
        for name, text in zip(frame.input_ids, frame.input_texts, strict=True):
            if rename(text) != text:
                yield DiffLine("edited", f"input {name}", _edits(text, rename))


def _excerpt(text: str, start: int) -> tuple[str, str]:
    """Whole words from `start`, and an ellipsis if more follow."""
    end = start + _MOST_CHARACTERS
    if len(text) <= end:
        return text[start:], ""
    return text[start:end].rsplit(" ", 1)[0], " …"


def _edits(text: str, rename: Callable[[str], str]) -> list[tuple[str, str]]:
    start = 0
    if len(text) > _MOST_CHARACTERS:
        pairs = enumerate(zip(text, rename(text), strict=False))
        first = next((at for at, (old, new) in pairs if old != new), len(text))
        if first > _CONTEXT:
            start = max(text.find(" ", first - _CONTEXT, first) + 1, first - _CONTEXT)
    excerpt, more = _excerpt(text, start)
    pieces = [("… " if start else "", ""), *_marked(excerpt, rename(excerpt)), (more, "")]
    return [piece for piece in pieces if piece[0]]


@lru_cache(maxsize=1024)  # frames over one document rename the same lines
def _marked(before: str, after: str) -> list[tuple[str, str]]:
    old, new, pieces = _TOKEN.findall(before), _TOKEN.findall(after), []
    for change, *ends in SequenceMatcher(None, old, new).get_opcodes():
        was, now = "".join(old[ends[0] : ends[1]]), "".join(new[ends[2] : ends[3]])
        pieces += [(was, "")] if change == "equal" else [(was, "del"), (now, "ins")]
    return pieces
