"""Where the spans of an old text are in the text as it is now."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from gadfly_core.documents.markup import TAG
from gadfly_core.documents.matching import WordRow, match
from gadfly_core.documents.outline import LINE_START
from gadfly_core.documents.prose import words_of
from gadfly_core.frame.body import Span

_AROUND = re.compile(
    rf"\A(?:\s*{TAG.pattern})+|(?:{TAG.pattern}|\n[-=_*| :]{{3,}})(?=\s*\Z)|(?<=\n)[ \t]*>[ >]*"
)


class Fate(StrEnum):
    SAME = "same"
    MOVED = "moved"
    WRAPPED = "wrapped again"
    REWORDED = "reworded"
    SPLIT = "split"
    JOINED = "joined"
    GONE = "gone"


class Followed(NamedTuple):
    """What became of the span `was`. `now` has the spans that hold its words.

    It `is_edited` if they differ by more than white space, bullets and where spans end.
    """

    was: Span
    fate: Fate
    now: tuple[Span, ...]
    is_edited: bool


def follow(old: Sequence[Span], new: Sequence[Span], *, is_whole: bool = True) -> list[Followed]:
    """For each old span, in time that grows only with the texts.

    Unless `old` `is_whole`, it is any few spans in any order, of which only the `text` is needed.
    With no neighbours to go by, one that is `REWORDED` may be another rule much like it: only calls
    can tell. One that has only moved is the `SAME` here.
    """
    before, after = [_bare(span) for span in old], [_bare(span) for span in new]
    places = match(list(map(_words, before)), list(map(_words, after)), is_whole)
    holders = Counter(place for own in places for place in own)
    held = Counter[int]()  # by new span, the length of the old ones that went into it
    for text, own in zip(before, places, strict=True):
        held.update(dict.fromkeys(own, len(text)))
    followed, dense = [], cache(_dense)
    for span, was, own in zip(old, before, places, strict=True):
        now, text = tuple(new[place] for place in own), "".join([after[place] for place in own])
        # What was one span may be several now, with tags between them.
        ours, theirs = (dense(TAG.sub("", one) if own[1:] else one) for one in (was, text))
        is_shared = any(holders[place] > 1 for place in own)
        is_part = ours != theirs and ours in theirs
        is_all_old = is_shared and len(theirs) <= sum(held[place] for place in own)
        is_edited = ours != theirs and not (is_part and is_all_old)
        if len(own) != 1:
            fate = Fate.SPLIT if own else Fate.GONE
        elif is_shared or is_part:
            fate = Fate.JOINED
        elif was != text:
            fate = Fate.REWORDED if is_edited else Fate.WRAPPED
        else:
            fate = Fate.SAME
        followed.append(Followed(span, fate, now, is_edited))
    return followed


def _bare(span: Span) -> str:
    """Without the bullet or tags around it, which a span has if it is a whole line as written."""
    text = _AROUND.sub("", span.text).strip() or span.text.strip()
    lead = LINE_START.match(text)
    return text[lead.end() if lead else 0 :]


def _dense(text: str) -> str:
    return "".join(text.split())


def _words(text: str) -> WordRow:
    return tuple(words_of(TAG.sub(" ", text)) or text.split())
