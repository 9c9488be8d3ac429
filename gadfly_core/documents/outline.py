"""What each line of a text is part of, read as Markdown."""

import textwrap
from dataclasses import dataclass

_KINDS = {
    "blockquote_open": "quote",
    "list_item_open": "item",
    "heading_open": "heading",
    "table_open": "row",
    "fence": "code",
    "code_block": "code",
    "hr": "divider",
}


@dataclass(slots=True)
class SourceLine:
    """`at` counts from 0. A `joined` line goes on with the list item or block above it."""

    at: int
    text: str
    kind: str = "text"
    joined: bool = False


def outline(texts: list[str]) -> list[SourceLine]:
    """The lines that are not blank."""
    from markdown_it import MarkdownIt

    # Prompts often wrap their rules in tags, which must not hide the lists inside.
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    parser.disable(["inline", "reference"])
    lines = [SourceLine(at, text) for at, text in enumerate(texts)]
    for token in parser.parse(textwrap.dedent("\n".join(texts))):
        if token.map and (kind := _KINDS.get(token.type)):
            _mark(lines[token.map[0] : token.map[1]], kind)
    return [line for line in lines if line.text.strip()]


def _mark(block: list[SourceLine], kind: str) -> None:
    """Outer blocks come first, so a nested item takes its lines from its parent."""
    first, *rest = block
    if kind == "item":
        first.kind, first.joined = kind, False
        for line in rest:
            if line.text.strip() and _margin(line.text) <= _margin(first.text):
                break  # Markdown would run it on, but in a prompt it is the next rule
            line.kind, line.joined = kind, True
        return
    if first.kind == "item" and kind != "row":
        return
    for line in block:
        line.kind, line.joined = kind, kind == "code" and line is not first
    if kind == "heading" and rest:  # underlined: only the last line of text is the heading
        for line in block[:-2]:
            line.kind = "text"
        block[-1].joined = True
    elif kind == "row":
        first.kind, rest[0].joined = "table-head", True


def _margin(text: str) -> int:
    return len(text) - len(text.lstrip(" \t>"))
