"""Seeing a reply through its case's checks, which may take answers from a grader or a function."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import replace

from gadfly_core._support import limits
from gadfly_core._support.hashing import digest
from gadfly_core.labellers import Label, Question, labeller_for
from gadfly_core.records import Grades, Record, reply_of
from gadfly_core.schedule.errands import GRADER, Errand, helpers_of
from gadfly_core.schedule.frame_calls import Cell
from gadfly_core.schedule.ledger import Ledger
from gadfly_core.types import Completion, Observation


@dataclass(eq=False)
class _Reply:
    """One that has no label yet. `owed` is the grader's calls that are set aside for it."""

    cell: Cell
    record: Record
    owed: int
    answers: dict[Question, Completion] = field(default_factory=dict)
    keys: list[str] = field(default_factory=list)


class Labelling:
    """The replies that await an answer. One question is asked once, however many await it.

    `send` takes an errand. `store` takes a reply's record: pending before each errand, then final.
    """

    def __init__(
        self,
        ledger: Ledger,
        grades: Grades,
        send: Callable[[Errand], None],
        store: Callable[[Cell, Record], None],
    ) -> None:
        self._ledger, self._grades, self._send, self._store = ledger, grades, send, store
        self._waiting: dict[str, list[_Reply]] = {}

    def label(self, cell: Cell, record: Record, is_stored: bool = False) -> None:
        reply = _Reply(cell, record, grades_for(cell))
        self._ledger.set_aside += reply.owed
        self._advance(reply, is_stored)

    def _advance(self, reply: _Reply, is_stored: bool) -> None:
        frame = reply.cell[0].frame
        while isinstance(step := self._next_step(reply), Question):
            helper = helpers_of(frame)[step.to].frame
            key = digest([helper.hash, step.request.hash])[:32]
            if known := self._grades.get(key):
                self._take(reply, step, key, known)
                continue
            if not is_stored:
                self._store(reply.cell, self._record(reply, Label(), pending=True))
            if key not in self._waiting:
                self._send(Errand(step.to, helper, step.request, partial(self._heard, step, key)))
            self._waiting.setdefault(key, []).append(reply)
            return
        self._finish(reply, step)

    def _next_step(self, reply: _Reply) -> Label | Question:
        (work, case, _), said = reply.cell, reply_of(reply.record)
        assert said is not None
        try:
            return labeller_for(work.frame, case).label(said, reply.answers)
        except Exception as error:  # whatever a model writes, the reply that was paid for is kept
            return Label(opening=f"a check raised {type(error).__name__} on the reply")

    def _heard(self, question: Question, key: str, seen: Observation) -> None:
        who = "the grader" if question.to == GRADER else "a python check"
        for reply in self._waiting.pop(key):
            if seen.reply is None:
                self._finish(reply, Label(opening=f"{who} failed: {seen.opening}"))
            else:
                self._grades[key] = answer = Completion(seen.reply.text, served=seen.served)
                self._take(reply, question, key, answer)
                self._advance(reply, is_stored=False)

    def _take(self, reply: _Reply, question: Question, key: str, answer: Completion) -> None:
        reply.answers[question] = answer
        reply.keys.append(key)
        if question.to == GRADER:
            reply.owed -= 1
            self._ledger.set_aside -= 1

    def _finish(self, reply: _Reply, label: Label) -> None:
        self._ledger.set_aside -= reply.owed
        if label.opening and isinstance(self._next_step(reply), Label) and reply.keys:
            # The last answer could not be read, so it is no grade: another try may give one.
            self._grades.pop(reply.keys.pop(), None)
        self._store(reply.cell, self._record(reply, label, pending=False))

    def _record(self, reply: _Reply, label: Label, pending: bool) -> Record:
        # A function may be edited between runs, so only a grader's answers are kept for later.
        pairs = zip(reply.keys, reply.answers.items(), strict=False)
        graded = {key: answer for key, (question, answer) in pairs if question.to == GRADER}
        texts = {key: answer.text for key, answer in graded.items()}
        grade = {
            "reason": label.reason[: limits.REASON_CHARACTERS],
            "by": next((answer.served for answer in graded.values()), ""),
            "answers": texts if sum(map(len, texts.values())) <= limits.GRADE_CHARACTERS else {},
        }
        return replace(
            reply.record,
            observation=label.label,
            opening=label.opening,
            grade={key: value for key, value in grade.items() if value} or None,
            pending=pending,
        )


def grades_for(cell: Cell) -> int:
    """The most calls to the grader that one reply in this cell can take."""
    if (frame := cell[0].frame).app is None:
        return 0
    grader = helpers_of(frame).get(GRADER)
    return grader.questions.get(frame.input_ids[cell[1]], 0) if grader else 0
