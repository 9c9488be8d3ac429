"""What a check is, and what passes between a labeller and the schedule that answers it."""

from collections.abc import Callable
from typing import ClassVar, Literal, NamedTuple

from gadfly_core.frame.app import AppCase
from gadfly_core.types import Completion, Request

PASS, FAIL = "pass", "fail"


class Label(NamedTuple):
    """What a reply came to: a `label`, or an `opening` that says why there is none."""

    label: str | None = None
    opening: str | None = None
    reason: str = ""


class Question(NamedTuple):
    """What a labeller must be told first, by the grader or by a function of the user's."""

    to: Literal["grader", "python"]
    request: Request


class Result(NamedTuple):
    """Whether a check holds. `seen` says what the reply does, so it suits the `not-` form too."""

    holds: bool
    seen: str


class Context(NamedTuple):
    """The case that a reply is to, and the way to get a question answered."""

    case: AppCase
    ask: Callable[[Question], Completion]


class UnreadableGrade(Exception):
    """An answer that says neither pass nor fail. The call then counts as failed."""


class Check:
    """One thing that a reply must do: a dataclass whose fields are the keys beside its `type`.

    It refuses a bad field with `ValueError(fault, remedy)`.
    """

    asks: ClassVar[str] = ""  # whom its questions go to

    def evaluate(self, reply: Completion, context: Context) -> Result:
        raise NotImplementedError


def require(condition: object, remedy: str) -> None:
    if not condition:
        raise ValueError("a check's value cannot be used", remedy)
