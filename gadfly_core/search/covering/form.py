"""The form of a project's cases, which a written one must have too."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from gadfly_core.documents.cases import Case, CaseFormat
from gadfly_core.documents.cases.model import NOTES
from gadfly_core.frame.app import ANSWERS, AppCase

Row = dict[str, Any]  # a case as a file has it
_NO_SAMPLE = AppCase("", "", {})


def asked_in(case: Row) -> Row:
    """The keys that make its request."""
    return {key: value for key, value in case.items() if key not in ("id", *ANSWERS)}


@dataclass(frozen=True)
class CaseForm:
    """A writer fills `variables`, and the text if there is one. The rest is as in `sample`.

    `tools` are the names that a check may use, or None if only the app knows them.
    """

    reading: CaseFormat = field(default_factory=CaseFormat)
    sample: AppCase = _NO_SAMPLE
    variables: tuple[str, ...] = ()
    copied: tuple[str, ...] = ()
    has_turns: bool = False
    has_grader: bool = False
    tools: Collection[str] | None = ()

    @staticmethod
    def of(cases: Sequence[Case], used: Collection[str] | None, **rest: Any) -> "CaseForm":
        """`used` are the variables that the document takes, or None if an app gets them all."""
        views = [case.for_app() for case in cases]
        sample = views[0] if views else _NO_SAMPLE
        own = {
            name: value
            for name, value in sample.own_variables.items()
            if (name not in NOTES if used is None else name in used)
        }

        def is_written(name: str) -> bool:
            varies = not views[1:] or any(one.own_variables.get(name) != own[name] for one in views)
            return isinstance(own[name], str) and own[name] != sample.text and varies

        variables = tuple(filter(is_written, own))
        copied = tuple(name for name in own if name not in variables)
        has_turns = any(one.keys.get("messages") for one in views)
        return CaseForm(
            sample=sample, variables=variables, copied=copied, has_turns=has_turns, **rest
        )

    @property
    def has_text(self) -> bool:
        return bool(self.sample.messages)

    def row(self, asked: str | list[Row], variables: Mapping[str, str], passage: str = "") -> Row:
        """The keys that say what is asked: a text or a conversation, and the variables."""
        sample, column = self.sample, self.reading.text_key
        copied = {name: sample.own_variables[name] for name in self.copied}
        own = {name: asked if one == sample.text else one for name, one in copied.items()}
        own |= variables
        nested = {name: own.pop(name) for name in sample.keys.get("vars", ()) if name in own}
        key = column or ("text" if isinstance(asked, str) else "messages")
        row: Row = {key: asked} if self.has_text and key not in nested else {}
        row |= own | ({"vars": nested} if nested else {})
        row |= {"passages": [passage]} if passage else {}
        # Every case must have the key that holds the expected answers, even if it has none.
        return row | ({self.reading.expected: ""} if self.reading.expected else {})
