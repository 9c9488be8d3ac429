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


class TemplateError(Exception):
    """Jinja that does not parse. Its arguments are the fault and its offset in the text."""


class Placeholders:
    """A document's placeholders. Which are meant depends on the variables that cases have."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def possible(self) -> set[str]:
        """Every name that might be a variable, for reading the cases."""
        fields = {match[1] for match in FIELD.finditer(self._text)}
        return fields | (self._jinja_names if self._tree else set())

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
        fields = any(match[1] in known for match in FIELD.finditer(self._text))
        if "{{" not in self._text and "{%" not in self._text:
            return BRACES if fields else None
        return FORMAT if fields and self._is_format(known) else JINJA

    def slots(self, style: str | None, known: Collection[str]) -> list[Slot]:
        """In order. Raises TemplateError."""
        if style == JINJA:
            self._parsed()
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

    def _parsed(self) -> Any:
        from jinja2 import TemplateSyntaxError, meta

        try:
            tree = templates.environment().parse(self._text)
            meta.find_undeclared_variables(tree)  # this also finds an unknown filter
        except TemplateSyntaxError as error:
            lines = self._text.split("\n")[: error.lineno]
            raise TemplateError(error.message, len("\n".join(lines))) from None
        except RecursionError:
            raise TemplateError("it is nested too deeply", 0) from None
        return tree

    @cached_property
    def _tree(self) -> Any:
        try:
            return self._parsed() if "{{" in self._text or "{%" in self._text else None
        except TemplateError:
            return None

    @cached_property
    def _jinja_names(self) -> set[str]:
        from jinja2 import meta

        return set(meta.find_undeclared_variables(self._tree)) if self._tree else set()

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
