"""The three kinds of question, and the label that an answer gives, whichever wire it came by."""

from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from gadfly_core.batteries.base import Options
from gadfly_core.batteries.http import Name
from gadfly_core.errors import BatteryError, brief, quoted
from gadfly_core.frame import Frame

Kind = Literal["choice", "yes-no", "score"]
_MOST_LABELS = {"choice": 255, "yes-no": 2, "score": 10}


class JudgeOptions(Options):
    question: Kind = "choice"
    yes: Name | None = None
    threshold: Annotated[float, Field(gt=0, lt=1)] = 0.5
    server: Name | None = None
    model: Name | None = None


class JudgeAnswer(NamedTuple):
    """An answer in no provider's form, and not yet checked.

    `chances` are by option for a choice, by level from 0 for a score, and of `True` for yes-no.
    """

    kind: str
    chances: list[tuple[object, object]]
    choice: object = None


# A label or else an opening, and each label's probability if the answer gives them.
Decision = tuple[str | None, str | None, dict[str, float] | None]


@dataclass(frozen=True)
class JudgeQuestion:
    """`labels` are a choice's options, a score's levels from low to high, or yes and then no."""

    kind: Kind
    instruction: str
    labels: tuple[str, ...]
    threshold: float

    @classmethod
    def of(cls, frame: Frame, options: JudgeOptions) -> "JudgeQuestion":
        kind, labels = options.question, frame.labels
        if not 2 <= len(labels) <= (most := _MOST_LABELS[kind]):
            takes = "two" if most == 2 else f"2 to {most}"
            raise BatteryError(
                f"observe.labels: lists {len(labels)}, and a {kind} question takes {takes}",
                "Change the labels, or battery.question.",
            )
        if kind == "yes-no":
            if options.yes not in labels:
                raise BatteryError(
                    "battery.yes: must name the label that means yes",
                    f"Use one of {quoted(labels)}.",
                )
            labels = labels if labels[0] == options.yes else labels[::-1]
        elif stray := sorted(options.model_fields_set & {"yes", "threshold"}):
            raise BatteryError(
                f"battery.{stray[0]}: is only for a yes-no question",
                'Remove it, or add "question": "yes-no".',
            )
        if kind == "score":
            if frame.order is None:
                raise BatteryError(
                    "observe.order: is missing, and a score question needs it",
                    "List the labels there, from low to high.",
                )
            labels = frame.order
        return cls(kind, frame.instruction, labels, options.threshold)

    def read(self, answer: JudgeAnswer) -> Decision:
        if answer.kind == "refusal":
            return None, "the judge refused to answer", None
        if answer.kind != self.kind:
            return None, f"the reply holds no answer to the {self.kind} question", None
        if (chances := self._by_label(answer)) is None:
            return None, "the answer does not give each label one probability", None
        return self._against_threshold(chances) if self.kind == "yes-no" else _top(chances, answer)

    def _by_label(self, answer: JudgeAnswer) -> dict[str, float] | None:
        keys = {"choice": self.labels, "score": range(len(self.labels)), "yes-no": [True]}
        wanted: dict[object, str] = dict(zip(keys[self.kind], self.labels, strict=False))
        chances = {}
        for key, chance in answer.chances:
            if not (isinstance(key, str | int) and key in wanted):
                return None
            if not isinstance(chance, int | float) or type(chance) is bool or not 0 <= chance <= 1:
                return None
            chances[wanted.pop(key)] = float(chance)
        return None if wanted else chances

    def _against_threshold(self, chances: dict[str, float]) -> Decision:
        yes, no = self.labels
        both = chances | {no: round(1 - chances[yes], 12)}
        if chances[yes] == self.threshold:
            return None, "a tie: the probability of yes is exactly the threshold", both
        return yes if chances[yes] > self.threshold else no, None, both


def _top(chances: dict[str, float], answer: JudgeAnswer) -> Decision:
    """For a score too: the mean of two far levels would name one that nobody thought likely."""
    highest = max(chances.values())
    first, *equal = (label for label, chance in chances.items() if chance == highest)
    if equal:
        return None, f"a tie between {quoted([first, *equal])}", chances
    if answer.kind == "choice" and answer.choice != first:
        opening = f"the judge chose {brief(answer.choice)}, which is not its likeliest label"
        return None, opening, chances
    return first, None, chances
