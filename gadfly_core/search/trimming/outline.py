"""The lines that give others their meaning: headings, lead-ins and the parents of items."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice, takewhile

from gadfly_core.frame import Span

_HEADING = "heading"


def supporting(spans: Sequence[Span], cut: Collection[str]) -> set[str]:
    """The ids of the cut spans that stand over one that stays.

    Without "Never do these:", the items under it would say the opposite, and no case need notice.
    """
    own = [span for span in spans if not span.part]
    staying: set[str] = set()
    for at in reversed(range(len(own))):
        if own[at].id in cut and any(
            one.id not in cut or one.id in staying for one in _under(own, at)
        ):
            staying.add(own[at].id)
    return staying


def _under(spans: Sequence[Span], at: int) -> Iterator[Span]:
    top, later = spans[at], map(spans.__getitem__, range(at + 1, len(spans)))
    if top.kind == _HEADING:
        return takewhile(lambda one: one.kind != _HEADING or _level(one) > _level(top), later)
    first = list(islice(later, 1))
    later = map(spans.__getitem__, range(at + 1, len(spans)))
    if not first or first[0].depth > top.depth:
        return takewhile(lambda one: one.depth > top.depth, later)
    if not top.text.rstrip("*_ ").endswith((":", "\uff1a")):
        return iter(())
    if first[0].kind == top.kind:
        return iter(first)
    return takewhile(lambda one: one.kind == first[0].kind or one.depth > top.depth, later)


def _level(heading: Span) -> int:
    """One that is not marked with # counts as the lowest."""
    text = heading.shown.lstrip()
    return len(text) - len(text.lstrip("#")) or 7
