"""Finding whether a document is a template, what it takes from the cases, and where."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property, lru_cache
from string import Formatter
from typing import Any, NamedTuple

from gadfly_core.interventions import templates
from gadfly_core.interventions.templates import BRACES, FIELD, FIELD_OR_BRACE, FORMAT, JINJA

_JINJA_TAG = re.compile(r"\{%|\{\{-?\s*[^\W\d]\w*\s*(?:[|.\[(]|-?\}\})")
_BARE, _DOUBLED = re.compile(r"(?<![/\w])\{([^\W\d]\w+)\}"), re.compile(r"\{\{\w*\}\}")


class Slot(NamedTuple):
    """A placeholder, at these offsets. With no `names` it is a tag that others depend on."""

    start: int
    end: int
    names: frozenset[str] = frozenset()


class Placeholders:
    """A document's placeholders. Which are meant depends on the variables that cases have.

    `possible` has every name that might be a variable, for reading the cases. If the text has
    Jinja's braces and does not parse, `fault` says why, and at which offset.
    """

    def __init__(self, text: str) -> None:
        self._text, self._has_tags = text, "{{" in text or "{%" in text
        self.fault: tuple[str | None, int] | None = None
        self._tree: Any
        self._tree, self._jinja_names = self._parsed() if self._has_tags else (None, set[str]())
        self._field_names = {match[1] for match in FIELD.finditer(text)}
        self.possible = self._field_names | self._jinja_names

    @cached_property
    def printed(self) -> set[str]:
        """The names that are only ever printed, and never looped over or tested."""
        if not self._tree:
            return self.possible
        from jinja2.nodes import Name, Output

        alone = {id(node) for output in self._tree.find_all(Output) for node in output.nodes}
        return self.possible - {
            one.name for one in self._tree.find_all(Name) if id(one) not in alone
        }

    def style(self, known: Collection[str]) -> str | None:
        fields = not self._field_names.isdisjoint(known)
        if not self._has_tags:
            return BRACES if fields else None
        return FORMAT if fields and self._is_format(known) else JINJA

    def slots(self, style: str | None, known: Collection[str]) -> list[Slot]:
        """In order."""
        if style == JINJA:
            return list(self._jinja_slots(known))
        pattern = FIELD_OR_BRACE if style == FORMAT else FIELD
        return list(_fields(pattern, self._text, 0, known))

    def used(self, style: str | None, known: Collection[str]) -> set[str]:
        """The variables that it takes from a case."""
        if style == JINJA:
            return self._jinja_names | (self.possible & set(known))
        return {name for slot in self.slots(style, known) for name in slot.names}

    def unfilled(self, style: str | None, known: Collection[str]) -> list[str]:
        """Such as `{question}`, where no case has that variable."""
        text = _DOUBLED.sub("", self._text) if style in (JINJA, FORMAT) else self._text
        return list(dict.fromkeys(one[0] for one in _BARE.finditer(text) if one[1] not in known))

    def _is_format(self, known: Collection[str]) -> bool:
        """True of such as `Answer {question} as {{"label": "..."}}`."""
        try:
            names = {name for _, name, _, _ in Formatter().parse(self._text) if name is not None}
        except ValueError:
            return False
        names = {re.split(r"[.[]", name)[0] for name in names}
        return names <= set(known) and not _JINJA_TAG.search(self._text)

    def _parsed(self) -> tuple[Any, set[str]]:
        """Jinja's tree, and the variables in it."""
        from jinja2 import TemplateSyntaxError, meta

        try:
            tree = templates.environment().parse(self._text)
            return tree, meta.find_undeclared_variables(tree)  # this also finds an unknown filter
        except TemplateSyntaxError as error:
            self.fault = error.message, len("\n".join(self._text.split("\n")[: error.lineno]))
        except RecursionError:
            self.fault = "it is nested too deeply", 0
        return None, set()

    def _jinja_slots(self, known: Collection[str]) -> Iterator[Slot]:
        at = start = 0
        is_raw = False
        for kind, value in templates.tokens(self._text):
            at = self._text.index(value, at)  # Jinja drops the spaces beside `{%-`
            end = at + len(value.rstrip() if kind.endswith(("_end", "_begin")) else value)
            if kind == "data" and not is_raw:
                yield from _fields(FIELD, value, at, known)
            elif kind.startswith("raw"):
                is_raw = kind == "raw_begin"
                yield Slot(at, end)
            elif kind.endswith("_begin"):
                start = at
            elif kind == "variable_end":
                yield Slot(start, end, _names_in(self._text[start:end]))
            elif kind.endswith("_end"):
                yield Slot(start, end)
            at += len(value)


def _fields(pattern: re.Pattern[str], text: str, at: int, known: Collection[str]) -> Iterator[Slot]:
    for match in pattern.finditer(text):
        if match[1] in known:
            yield Slot(at + match.start(), at + match.end(), frozenset([match[1]]))


@lru_cache(maxsize=1024)
def _names_in(tag: str) -> frozenset[str]:
    from jinja2.nodes import Name

    return frozenset(one.name for one in templates.environment().parse(tag).find_all(Name))
