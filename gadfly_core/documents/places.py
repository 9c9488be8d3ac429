"""How people name spans: by line, by id or by their words."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count, groupby, product
from string import ascii_lowercase

from gadfly_core.documents.spans import Document
from gadfly_core.errors import UsageError, brief, quoted
from gadfly_core.frame.body import Span

# A line's number, its name such as "12b" or "rules.md:12", a span's id, or words of only one span.
Place = int | str


def line_names(spans: Sequence[Span]) -> dict[str, str]:
    """By id: "12", or "12a" where spans share a line, or "rules.md:12" among several files."""
    has_files = len({span.file for span in spans if span.file}) > 1
    names = {}
    for (file, line, *_), group in groupby(spans, lambda one: (one.file, one.line, one.input)):
        sharing, name = list(group), f"{file}:{line}" if has_files and file else str(line)
        for span, letter in zip(sharing, _letters() if sharing[1:] else [""], strict=False):
            names[span.id] = name + letter
    return names


def locate(document: Document, places: Place | Iterable[Place]) -> list[Span]:
    """The spans that these places name, in the document's order."""
    places = [places] if isinstance(places, Place) else list(places)
    found = {span.id for place in places for span in _spans_at(document.spans, place)}
    return [span for span in document.spans if span.id in found]


def _letters() -> Iterator[str]:
    return ("".join(word) for size in count(1) for word in product(ascii_lowercase, repeat=size))


def _spans_at(spans: Sequence[Span], place: Place) -> list[Span]:
    if isinstance(place, int):
        return _on_line([span for span in spans if not span.part], place)
    file, _, line = place.rpartition(":")
    if line.isdecimal() and (own := [span for span in spans if file and span.file == file]):
        return _on_line(own, int(line))
    names, words = line_names(spans), _folded(place)
    found = [span for span in spans if place in (span.id, names[span.id])]
    found = found or [span for span in spans if words in _folded(span.shown)]
    if len(found) != 1:
        where = f"lines {quoted(names[span.id] for span in found)}" if found else "no line"
        raise UsageError(
            f"{brief(place)} is in " + where.replace("'", ""),
            "Give its line number, or words that no other line has.",
        )
    return found


def _on_line(spans: Sequence[Span], line: int) -> list[Span]:
    found = [span for span in spans if span.line == line]
    found = found or [span for span in spans if span.line < line <= span.last_line]
    if len(files := sorted({span.file for span in found})) > 1:
        raise UsageError(f"line {line} is in {quoted(files)}", f"Write it as {files[0]}:{line}.")
    if not found:
        first, last = min(span.line for span in spans), max(span.last_line for span in spans)
        outside = f"is not among lines {first:,} to {last:,}"
        fault = "is blank, or only structure" if first <= line <= last else outside
        raise UsageError(f"line {line} {fault}", "Name a line that has text.")
    return found


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
