"""What in a text must stay whole: code, templates' tags, comments and XML elements."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

TAG = re.compile(r"<(/?)([^\W\d][\w:.-]*+)(?:\s[^<>]{0,500})?>")
# Each stops at the next of its kind, so that one left open costs no second pass.
_MARKUP = re.compile(
    r"""
    (?=[`~{<])(?:
      (?P<fence>`{3,}+(?![^\n`]*+`)|~{3,}+(?![^\n~]*+~))
    | (?P<code>(?P<ticks>`++)[^`\n]++(?:\n[^`\n]++)?(?P=ticks))
    | (?P<whole>
        \{%(?:(?!\{%|%\}).)*+%\}
      | \{\{(?:(?!\{\{|\}\}|\n\s*\n).)*+\}\}
      | \{\#(?:(?!\{\#|\#\}|\n\s*\n).)*+\#\}
      | <!--(?:(?!<!--|-->).)*+-->
      )
    | `++ | ~++ |"""
    + f"(?P<tag>{TAG.pattern}))",
    re.VERBOSE | re.DOTALL,
)
_BEFORE_FENCE = re.compile(r"[ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]+)?")
_MORE_THAN_A_PHRASE = re.compile(
    r"^[ \t]*\n|\n[ \t]*(?:$|[\n<]|[-*+] )|[.!?]\s+\w|[。\uff01\uff1f]\w"
)
_STARTS_THOUGHT = re.compile(r"(?:^|[\n>.!?。])[ \t]*\Z")
_ENDS_THOUGHT = re.compile(r"[ \t]*(?:$|[\n<]|[A-Z])")
_LONGEST_PHRASE = 300


class Markup(NamedTuple):
    """`masked` is the text, offset for offset, with letters in place of all that must stay whole,
    and `\\0` in place of each tag that is structure. `fences` has each code block's start and end.
    """

    masked: str
    fences: dict[int, int]


def markup_of(text: str) -> Markup:
    masks: list[tuple[int, int, str]] = []
    fences: dict[int, int] = {}
    opened: dict[str, list[re.Match[str]]] = defaultdict(list)
    for found in _outside_fences(text, fences):
        if tag := found["tag"] and TAG.match(text, *found.span()):
            masks += _masks_for(tag, opened[tag[2]])
        elif found["code"] or found["whole"]:
            masks.append((*found.span(), "X"))
    masks += [(*tag.span(), "X") for tags in opened.values() for tag in tags]
    pieces, done = [], 0
    for start, end, filler in sorted(masks):
        if start >= done:
            pieces += [text[done:start], filler * (end - start)]
            done = end
    return Markup("".join([*pieces, text[done:]]), fences)


def _outside_fences(text: str, fences: dict[int, int]) -> Iterator[re.Match[str]]:
    at, never_closed = 0, set()
    while found := _MARKUP.search(text, at):
        at, fence = found.end(), found["fence"]
        if not fence:
            yield found
        elif fence not in never_closed and _BEFORE_FENCE.fullmatch(_line_before(found)):
            closing = re.compile(rf"^[ \t>]*{fence}{fence[0]}*(?=[ \t]*$)", re.MULTILINE)
            if closed := closing.search(text, at):
                at = fences[found.start()] = closed.end()
            else:
                never_closed.add(fence)


def _masks_for(tag: re.Match[str], opened: list[re.Match[str]]) -> list[tuple[int, int, str]]:
    """A tag that pairs with none, as in "reply in <answer> tags", is only a word."""
    if not (tag[1] or tag[0].endswith("/>")):
        opened.append(tag)
        return []
    if not (tag[1] and opened):
        return [(*tag.span(), "X")]
    opening = opened.pop()
    if _is_phrase(opening, tag):
        return [(opening.start(), tag.end(), "X")]
    return [(*opening.span(), "\0"), (*tag.span(), "\0")]


def _is_phrase(opening: re.Match[str], closing: re.Match[str]) -> bool:
    """Whether the element is part of a sentence, as in "do <b>not</b> refund"."""
    text, start, end = opening.string, opening.end(), closing.start()
    if end - start > _LONGEST_PHRASE or _MORE_THAN_A_PHRASE.search(text[start:end]):
        return False
    stands_alone = _STARTS_THOUGHT.search(_line_before(opening))
    return not (stands_alone and _ENDS_THOUGHT.match(text, closing.end()))


def _line_before(found: re.Match[str]) -> str:
    return found.string[max(found.start() - 100, 0) : found.start()].rpartition("\n")[2]
