"""Where a thought ends in prose: at which line ends, and at which marks within a line."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple
from unicodedata import east_asian_width

_STOPS = ".!?…。\uff01\uff1f\uff0e\u0964\u0965\u061f\u06d4\u0589\u1362\u1367\u104b\u17d4"
_CLOSERS = "\"')]*_\u201d\u2019»」』\uff09"
_COMMAS = (",", "\uff0c", "、", "\u060c", "(", "&", "—")
_COLONS = (":", "\uff1a")
_FIELD = re.compile(r"[*_\"]*\w[\w -]{0,24}[*_\"]*:(?:[*_]*\s|$)")
_DANGLING = re.compile(r"\b(?:an?|the|of|to|and|or|nor|with|from|by|for|than|that|your|its)$")
_NEVER_LAST = re.compile(r"\b(?:e\.g|i\.e|vs|cf|approx|[DM]rs?|Ms)\.$")
_OPENERS = re.compile(
    r"(?:You|Your|We|The|This|It|If|When|Never|Always|Do|Don't|Be|Use|Keep|Only|Please|Answer"
    r"|Reply|Respond|Avoid|Ask|Write)\b(?! [A-Z])"
)
# Each character is a word in the scripts that put no space between words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(
    rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])+"
)
# The narrowest that text is taken to be wrapped, with and without other signs of it.
_NARROW, _USUAL = 24, 56

_INNER_STOP = re.compile(rf"[{_STOPS}][^\w{_STOPS}]*+\w|[\u0370-\u03ff];")
_SOME_END = re.compile(rf"[{_STOPS}](?![A-Za-z0-9/])|:$")
_MID_SENTENCE = '([`"\u201c'
_STOP_THEN_MORE = re.compile(r"[.!?] [^.!?]*\w$")
_PAIRED = re.compile(
    r"(\*\*|__)(?=\S)(?:(?!\1).){1,300}\1|\[[^\[\]]{1,300}\]\([^()\s]*\)"
    r"|\([^()]{1,300}[.!?]\)(?= [A-Z])(?<!etc\.\))"
)
_NUMBER = re.compile(r"(?<=[.!?:] )(\d{1,2})[.)](?= [^\Wa-z\d])")
_FIRM_AT_THE_END = re.compile(rf"\b(?:Inc|Ltd|Corp|Co)(?=\. {_OPENERS.pattern})")
_WORD_BEFORE = re.compile(r"(\w+)\.$")
_PARTICLE = re.compile("[とっをがはのもにでやな]")
# Common in rules, and missing from the splitter's lists.
_ABBREVIATIONS = {"approx", "incl", "excl", "esp", "gem", "ggf", "inkl", "zzgl", "evtl"}
_LONGEST_UNKNOWN_ABBREVIATION = 4
# The splitter needs a language only for abbreviations and a few marks, so a rough vote will do.
_LANGUAGES = re.compile(
    r"(?P<ru>[\u0400-\u04ff]+)|(?P<el>[\u0370-\u03ff]+)|(?P<hy>[\u0530-\u058f]+)"
    r"|(?P<my>[\u1000-\u109f]+)|\b(?:(?P<en>the|and|you|to|of|is|are|if|not)"
    r"|(?P<de>der|die|das|und|nicht|ist|sind|wir|für|zum|bis|mit|eine?)"
    r"|(?P<fr>les|des|est|pas|vous|pour|une|dans)|(?P<es>los|las|el|por|una|con)"
    r"|(?P<it>il|gli|che|non|della|sono)|(?P<pt>não|uma|você|são|com)"
    r"|(?P<nl>het|een|niet|van|zijn)|(?P<pl>nie|się|jest|oraz))\b",
    re.IGNORECASE,
)


class TextLine(NamedTuple):
    """A line's words, and the width of the indent or bullet before them."""

    words: str
    margin: int

    @property
    def width(self) -> int:
        return self.margin + _columns(self.words)


def words_of(text: str) -> list[str]:
    """Without letter case, marks or wrapping."""
    return _WORD.findall(text.casefold())


def ends_sentence(words: str) -> bool:
    return words.rstrip(_CLOSERS).endswith(tuple(_STOPS))


def is_unfinished(line: TextLine) -> bool:
    """Whether it could be the start of a wrapped sentence."""
    return not _is_closed(line) and line.width >= _NARROW


def wrapped(lines: Sequence[TextLine], is_item: bool) -> list[bool]:
    """For each break between a paragraph's lines, whether only the margin put it there."""
    width = max(line.width for line in lines)
    signs = list(_signs_of_wrapping(lines, width))
    is_wrapped = any(signs)
    is_prose = is_wrapped or is_item or any(_STOP_THEN_MORE.search(one.words) for one in lines[:-1])
    are_rules = len(lines) > 2 and all(line.words[0].isupper() for line in lines)
    breaks, sentence_ends = [], False
    for sign, (line, after) in reversed(list(zip(signs, pairwise(lines), strict=True))):
        sentence_ends = sentence_ends or bool(_SOME_END.search(after.words))
        start, fills = after.words[0], is_full(line, after, width)
        if _is_closed(line):
            fits = fills and (is_wrapped or (width >= _USUAL and start.islower()))
        elif _OPENERS.match(after.words) or _are_fields(line, after):
            fits = False
        elif start in _MID_SENTENCE:
            fits = fills or (" " in line.words and line.words[-1].islower())
        elif start.isupper():
            may_wrap = is_prose or (width >= _USUAL and not are_rules)
            fits = fills and line.width >= _NARROW and may_wrap
        else:
            fits = line.width >= (_NARROW if fills else _USUAL)
        breaks.append(sign or (fits and sentence_ends))
    return breaks[::-1]


def is_full(line: TextLine, after: TextLine, width: int) -> bool:
    """Whether the next word would not have fitted, give or take a hand's wrapping."""
    return line.width + 1 + _columns(after.words.split(maxsplit=1)[0]) > 0.9 * width


def _signs_of_wrapping(lines: Sequence[TextLine], width: int) -> Iterator[bool]:
    """For each break, whether it is plainly inside a sentence."""
    first = lines[0]  # of the thought. If it starts with a small letter, one says nothing later
    for line, after in pairwise(lines):
        if _NEVER_LAST.search(line.words[-8:]):
            yield True
        elif _is_closed(line) or _are_fields(line, after):
            first = after
            yield False
        elif line.words.endswith(_COMMAS):
            yield True
        elif after.words[0].islower() and not first.words[0].islower():
            is_title = line is first and (
                line.width < min(_NARROW, width / 2) or line.words.isupper()
            )
            first = after if is_title else first
            yield not is_title
        else:
            yield bool(_DANGLING.search(line.words[-6:])) and not _OPENERS.match(after.words)


def _is_closed(line: TextLine) -> bool:
    return line.words.rstrip(_CLOSERS).endswith((*_STOPS, *_COLONS))


def _are_fields(line: TextLine, after: TextLine) -> bool:
    return bool(_FIELD.match(line.words) and _FIELD.match(after.words))


def _columns(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (east_asian_width(c) in "WF") for c in text)


def sentences(text: str) -> Iterator[tuple[int, int]]:
    """Each sentence's start and end. White space between words, of any kind, is as one space."""
    if not _INNER_STOP.search(flat := " ".join(text.split())):
        yield 0, len(text)
        return
    start, flat = 0, _FIRM_AT_THE_END.sub(_as_one_word, flat)
    flat = _NUMBER.sub(lambda number: "X" * len(number[0]), flat) if is_numbered(flat) else flat
    for sentence in _sentences(_PAIRED.sub(_as_one_word, flat)):
        end, left = start, len(sentence) - sentence.count(" ")
        while left:  # as many characters as the sentence has, besides white space
            end, left = end + left, left - len("".join(text[end : end + left].split()))
        yield end - len(text[start:end].lstrip()), end
        start = end


def is_numbered(text: str) -> bool:
    """Whether it runs a list together, as in "1. Be kind. 2. Be brief. 3. Sign it."."""
    numbers = list(map(int, _NUMBER.findall(text)))
    return any(after == before + 1 for before, after in pairwise(numbers))


def _as_one_word(found: re.Match[str]) -> str:
    """Bold text, a link or an aside is never split, but may end a sentence."""
    length = len(found[0]) - found[0].count(" ")
    return "X" * (length - 1) + ("." if ends_sentence(found[0]) else "X")


def _sentences(flat: str) -> Iterator[str]:
    from sentencex import segment  # type: ignore[import-untyped]

    votes = Counter(found.lastgroup for found in _LANGUAGES.finditer(flat, 0, 2000))
    language = votes.most_common(1)[0][0] if votes else "en"
    sentence: list[str] = []
    for piece in segment(language, flat):
        if sentence and _is_boundary(sentence[0][0], sentence[-1], piece):
            yield "".join(sentence)
            sentence = []
        sentence.append(piece)
    yield "".join(sentence)


def _is_boundary(first_letter: str, before: str, after: str) -> bool:
    """Half a sentence is a worse span than two, so a doubtful end is none."""
    if not (any(map(str.isalpha, before)) and any(map(str.isalnum, after))):
        return False
    if not before.endswith(" "):
        return not (before[-1].isascii() or (before[-1] in _CLOSERS and _PARTICLE.match(after)))
    word = found[1] if (found := _WORD_BEFORE.search(before[-30:-1])) else ""
    goes_on = after[0].isdigit() or (after[0].islower() and not first_letter.islower())
    is_short = len(word) <= _LONGEST_UNKNOWN_ABBREVIATION
    return word.lower() not in _ABBREVIATIONS and not (goes_on and is_short)
