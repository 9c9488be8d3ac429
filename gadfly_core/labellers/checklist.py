"""A case's checks, as the labeller of its replies."""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass, fields
from typing import Any, NamedTuple

from gadfly_core.errors import FrameError, brief, quoted, suggestion
from gadfly_core.frame import Frame
from gadfly_core.frame.app import AppCase
from gadfly_core.labellers.base import FAIL, PASS, Check, Context, Label, Question, UnreadableGrade
from gadfly_core.labellers.checks import CHECKS, WholeWords
from gadfly_core.labellers.python import Python
from gadfly_core.labellers.usual import MEANING, USUAL, Usual, UsualMeaning
from gadfly_core.types import Completion

_CHEAPEST_FIRST = ("", "python", "grader")


class ListedCheck(NamedTuple):
    """A check under its `type`, which may be its `not-` form."""

    type: str
    check: Check


def entry_of(written: Mapping[str, Any]) -> ListedCheck:
    """From such as `{"type": "contains", "value": "x"}`. Raises `ValueError(fault, remedy)`."""
    keys = dict(written)
    name = str(keys.pop("type", "")).removeprefix("not-")
    kind: Any = CHECKS.get(name)
    if name == USUAL:
        kind = UsualMeaning if keys.get("outcome") == MEANING else Usual
    if kind is None:
        raise ValueError(
            f"there is no check of the type {brief(written.get('type'))}",
            f"The types are {quoted(CHECKS, len(CHECKS))}. Each has a `not-` form.",
        )
    known = {one.name: one.default is one.default_factory is MISSING for one in fields(kind)}
    for key in keys.keys() - known.keys():
        raise ValueError(f"a {name} check has no {brief(key)}", suggestion(str(key), known))
    for key in (key for key, is_needed in known.items() if is_needed and key not in keys):
        raise ValueError(f"a {name} check needs a `{key}`", "Add it.")
    return ListedCheck(written["type"], kind(**keys))


def _entries_of(case: Mapping[str, Any]) -> list[ListedCheck]:
    """A case's checks, with the cheapest first."""
    entries = [ListedCheck("expected", WholeWords(case["expected"]))] if "expected" in case else []
    entries += map(entry_of, case.get("assert", ()))
    return sorted(entries, key=lambda entry: _CHEAPEST_FIRST.index(entry.check.asks))


class _Unanswered(Exception):
    pass


@dataclass(frozen=True)
class Checklist:
    """Passes a reply if all its checks hold. Once one fails, no dearer one is tried.

    It makes no call, and knows of no trial.
    """

    case: AppCase
    entries: Sequence[ListedCheck]

    @staticmethod
    def of(frame: Frame, case: int) -> "Checklist":
        """Made once for a frame and all its probes."""
        made, name = frame.base.derived(_checklists), frame.input_ids[case]
        if name not in made:
            try:
                made[name] = Checklist(AppCase.of(frame, case), _entries_of(frame.cases[case]))
            except ValueError as error:
                fault, *remedy = error.args
                raise FrameError(f"the case {brief(name)}: {fault}", *remedy) from None
        return made[name]

    @property
    def grades(self) -> int:
        """The most questions that one reply can put to the grader."""
        return sum(entry.check.asks == "grader" for entry in self.entries)

    @property
    def functions(self) -> list[str]:
        """The `module:function` of each `python` check."""
        return [entry.check.value for entry in self.entries if isinstance(entry.check, Python)]

    def label(self, reply: Completion, answers: Mapping[Question, Completion]) -> Label | Question:
        """Given a question, add its answer to `answers` and ask again."""

        def ask(question: Question) -> Completion:
            if question not in answers:
                raise _Unanswered(question)
            return answers[question]

        context, reason = Context(self.case, ask), ""
        for entry in self.entries:
            try:
                holds, seen = entry.check.evaluate(reply, context)
            except _Unanswered as unanswered:
                question: Question = unanswered.args[0]
                return question
            except UnreadableGrade as error:
                return Label(opening="the grade could not be read", reason=str(error)[:1000])
            if holds == entry.type.startswith("not-"):
                return Label(FAIL, reason=f"{entry.type}: {seen}")
            reason = f"{entry.type}: {seen}" if entry.check.asks else reason
        return Label(PASS, reason=reason)


def _checklists(frame: Frame) -> dict[str, Checklist]:
    return {}
