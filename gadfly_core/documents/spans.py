"""A document as spans: pieces that can be cut, each with a readable id and its line numbers."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice, pairwise, repeat
from os import PathLike

from gadfly_core._support import limits
from gadfly_core.documents.outline import SourceLine, outline
from gadfly_core.documents.text import with_newlines
from gadfly_core.errors import UsageError, brief, suggestion

GRAINS = ("line", "sentence", "paragraph", "section")
PASSAGE = "passage"
_ID_WORDS, _ID_CHARACTERS = 5, 40
_WORD = re.compile(r"[^\W_]+")
_MARKER = re.compile(r"\s*(?:[-*+>]\s+|#+\s+|\d{1,9}[.)]\s+)*")
_SENTENCE_END = re.compile(
    r"""(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\b[DM]r)(?<!\bMs)(?<!\bMrs)(?<!\bNo)(?<!\b[A-Z])"""
    r"""[.!?]["')\]*_\u201d\u2019]*[ \t]+(?=[^\sa-z])|[\u3002\uff01\uff1f](?=\S)"""
)
_CLOSED = re.compile(r"""[.!?:\u3002\uff01\uff1f]["')\]*_\u201d\u2019]*\s*$""")
_PROSE = ("text", "item", "quote")

Passages = str | Sequence[str] | Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Passage:
    """A span and its place. `text` includes the blank lines after it. Lines count from 1."""

    id: str
    text: str
    kind: str
    line: int

    @property
    def shown(self) -> str:
        """The text without the blank lines around it."""
        return self.text[self.text.rfind("\n", 0, _indent(self.text)) + 1 :].rstrip()

    @property
    def last_line(self) -> int:
        return self.line + self.shown.count("\n")


@dataclass(frozen=True)
class Document:
    """Its passages' texts, joined by line breaks, are the document."""

    grain: str
    passages: tuple[Passage, ...]


def document_of(source: Passages, grain: str = "line") -> Document:
    """A text is split at the grain. A list of passages, or a mapping by id, is taken as it is.

    Each of those has its place in the list, from 1, as its `line`.
    """
    if isinstance(source, str):
        return split(source, grain)
    if isinstance(source, PathLike):
        raise UsageError(f"the passages are a path, {source}", "Give its text: `path.read_text()`.")
    texts = list(source.values() if isinstance(source, Mapping) else source)
    for at, text in enumerate(texts):
        if not (isinstance(text, str) and text.strip()):
            raise UsageError(f"passages[{at}] is {brief(text)}", "Give each passage as text.")
    ids = source if isinstance(source, Mapping) else readable_ids(texts)
    return _checked(PASSAGE, map(Passage, ids, texts, repeat(PASSAGE), count(1)))


def split(text: str, grain: str = "line") -> Document:
    """The spans of a Markdown or plain text. Only `sentence` adds line breaks, between two."""
    if grain not in GRAINS:
        raise UsageError(f"{brief(grain)} is not a grain", suggestion(str(grain), GRAINS))
    texts = with_newlines(text).split("\n")
    if grain in ("line", "sentence") and len(texts) > 10 * limits.SPANS:
        raise _too_many()
    lines = outline(texts)
    starts = lines[:1] + [line for before, line in pairwise(lines) if _starts(grain, before, line)]
    bounds = [0, *(line.at for line in starts[1:]), len(texts)]
    pieces: list[tuple[str, str, int]] = []
    for first, (start, end) in zip(starts, pairwise(bounds), strict=False):
        whole = "\n".join(texts[start:end])
        if grain == "sentence" and first.kind in _PROSE:
            pieces += _sentences(whole, first.kind, start + 1)
        else:
            pieces.append((whole, "section" if grain == "section" else first.kind, first.at + 1))
    ids = readable_ids(piece[0] for piece in pieces)
    return _checked(grain, (Passage(name, *piece) for name, piece in zip(ids, pieces, strict=True)))


def first_lines(texts: Iterable[str], grain: str) -> Iterator[int]:
    """Where each of these spans starts. A sentence that ends in a space shares its line."""
    line = 1
    for text in texts:
        yield line + text.count("\n", 0, _indent(text))
        line += text.count("\n") + (grain != "sentence" or text[-1] not in " \t")


def readable_ids(texts: Iterable[str], taken: Iterable[str] = ()) -> Iterator[str]:
    """Each text's first words, such as `refunds-are-granted-within-30`. Repeats get a number."""
    used, repeats = set(taken), Counter[str]()
    for text in texts:
        start = after_marker(text)
        # A section is named by its heading alone.
        end = text.find("\n", start) if "#" in text[:start] else -1
        words = islice(_WORD.finditer(text, start, len(text) if end < 0 else end), _ID_WORDS)
        stem = "-".join(word[0] for word in words).lower()[:_ID_CHARACTERS].rstrip("-") or "span"
        name = stem
        while name in used:
            repeats[stem] += 1
            name = f"{stem}-{repeats[stem] + 1}"
        used.add(name)
        yield name


def _starts(grain: str, before: SourceLine, line: SourceLine) -> bool:
    if grain == "section":
        return line.kind == "heading" and not line.joined
    if grain == "line" or line.joined:
        return not line.joined
    apart = line.at > before.at + 1
    if grain == "paragraph":
        return apart or "heading" in (before.kind, line.kind)
    is_wrapped = before.kind == line.kind == "text" and not _CLOSED.search(before.text[-20:])
    return apart or not is_wrapped


def _sentences(text: str, kind: str, line: int) -> Iterator[tuple[str, str, int]]:
    ends = [found.end() for found in _SENTENCE_END.finditer(text, after_marker(text))]
    for start, end in pairwise([0, *ends, len(text)]):
        sentence = text[start:end]
        yield sentence, kind, line + sentence.count("\n", 0, _indent(sentence))
        line += sentence.count("\n")


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def after_marker(text: str) -> int:
    """Where the words start, behind any bullet, number or heading mark."""
    found = _MARKER.match(text)
    return found.end() if found else 0


def _checked(grain: str, passages: Iterable[Passage]) -> Document:
    document = Document(grain, tuple(islice(passages, limits.SPANS + 1)))
    if not document.passages:
        raise UsageError("the document is empty", "Give the text that the reader decides by.")
    if len(document.passages) > limits.SPANS:
        raise _too_many()
    return document


def _too_many() -> UsageError:
    return UsageError(
        f"the document is over the limit of {limits.SPANS:,} spans",
        "Use a coarser grain, such as paragraph or section.",
    )
