"""What passes between a labeller and the schedule that has its questions answered."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, Protocol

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


class Labeller(Protocol):
    """Turns the replies to one case into labels. It makes no call, and knows of no trial."""

    @property
    def grades(self) -> int:
        """The most questions that one reply can put to the grader."""

    @property
    def functions(self) -> list[str]:
        """The `module:function` of each `python` check."""

    def label(self, reply: Completion, answers: Mapping[Question, Completion]) -> Label | Question:
        """Given a question, add its answer to `answers` and ask again."""
