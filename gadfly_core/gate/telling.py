"""What `check` and `--expect` both give: a status for each case, and one text."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import ClassVar, NamedTuple

from gadfly_core._support.phrases import counted
from gadfly_core.errors import one_line

FEW = 20
_CHARACTERS = 300


class Status(StrEnum):
    MET = "met"
    CHANGED = "changed"
    NO_AGREED_ANSWER = "no agreed answer"
    ANCHOR_GONE = "anchor gone"
    MISSING = "missing"
    INCOMPLETE = "incomplete"
    MIXED_MODELS = "mixed models"
    RESTS_ON_NONE = "rests on no line"
    FAILS_CHECKS = "fails its checks"
    NEW = "new"
    RESTS_ELSEWHERE = "rests on other lines"
    NOT_SHOWN = "lower, perhaps by chance"
    KNOWN_TO_FAIL = "known to fail"
    NOW_PASSES = "now passes"

    @property
    def is_unscored(self) -> bool:
        return self in (Status.NO_AGREED_ANSWER, Status.INCOMPLETE, Status.MIXED_MODELS)

    @property
    def fails(self) -> bool:
        return self.is_unscored or self in _FAILURES


_FAILURES = (
    Status.CHANGED,
    Status.ANCHOR_GONE,
    Status.MISSING,
    Status.RESTS_ON_NONE,
    Status.FAILS_CHECKS,
)


class Story(NamedTuple):
    """What is told of one case or frame. Those that got no answer all have much the same."""

    heading: str
    lines: Sequence[str]
    is_unanswered: bool


class GateResult(ABC):
    """The result of a gate, which prints as text. Users' text stays text in each form."""

    _unit: ClassVar[str]

    @property
    @abstractmethod
    def statuses(self) -> list[Status]: ...

    @property
    @abstractmethod
    def headline(self) -> str: ...

    @abstractmethod
    def _stories(self, detail: bool) -> list[Story]: ...

    @abstractmethod
    def _notes(self, detail: bool) -> list[str]: ...

    def _warnings(self) -> list[str]:
        return []

    @property
    def advice(self) -> list[str]:
        return []

    @property
    def passed(self) -> bool:
        """Having nothing to check is no pass."""
        return bool(self.statuses) and not any(status.fails for status in self.statuses)

    @property
    def counts(self) -> str:
        """Such as "37 met, 3 changed"."""
        counts = Counter(self.statuses)
        return ", ".join(f"{counts[status]:,} {status}" for status in Status if status in counts)

    def __str__(self) -> str:
        return self.text()

    def text(self, detail: bool = False) -> str:
        """The end of a log has the conclusion. Without `detail`, a long list is cut short."""
        stories, rest = self._shown(detail)
        told = [[one.heading, *(f"  {line}" for line in one.lines)] for one in stories]
        parts = [self._warnings(), *told, rest, self._notes(detail), [*self.advice, self.headline]]
        return "\n\n".join("\n".join(map(_printable, part)) for part in parts if part)

    def markdown(self) -> str:
        """For a job's summary or a pull request."""
        stories, rest = self._shown(detail=False)
        parts = [f"## Gadfly check: {'passed' if self.passed else 'failed'}"]
        parts += [_fenced([self.headline]), _fenced(self._warnings())]
        for one in stories:
            ticks = _ticks(one.heading, 1)
            parts += [f"### {ticks} {_printable(one.heading)} {ticks}", _fenced(one.lines)]
        parts += [*rest, _fenced(self._notes(detail=False)), *self.advice]
        return "\n\n".join(filter(None, parts)) + "\n"

    def _shown(self, detail: bool) -> tuple[list[Story], list[str]]:
        """The stories to tell, and a line that counts the rest."""
        stories = self._stories(detail)
        answered = [one for one in stories if not one.is_unanswered]
        unanswered = [one for one in stories if one.is_unanswered]
        shown = stories if detail else [*answered[:FEW], *unanswered[:1]]
        rest = counted(len(stories) - len(shown), f"more {self._unit}")
        return shown, [f"and {rest} (`--detail`, `--junit FILE`)"] * (len(shown) < len(stories))

    def __repr__(self) -> str:
        return self.text()


def short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _CHARACTERS else f"{line[: _CHARACTERS - 3]}..."


def _printable(line: str) -> str:
    return "".join(char if one_line(char) else ascii(char)[1:-1] for char in line)


def _fenced(lines: Iterable[str]) -> str:
    text = "\n".join(map(_printable, lines))
    return text and f"{_ticks(text, 3)}text\n{text}\n{_ticks(text, 3)}"


def _ticks(text: str, least: int) -> str:
    """More than the text has in a row, so that it cannot end its own quoting."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
