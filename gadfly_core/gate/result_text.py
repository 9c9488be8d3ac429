"""A check's result as plain text and as Markdown. Users' and models' text stays text in both."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from gadfly_core._support.phrases import counted
from gadfly_core.errors import one_line
from gadfly_core.gate.lines import short

if TYPE_CHECKING:
    from gadfly_core.gate.result import CaseCheck, CheckResult

_FEW = 20


def check_text(result: CheckResult, detail: bool = False) -> str:
    """Trouble, then the cases that fail, then notes. The end of a log has the conclusion."""
    shown, rest = _split(result.failed, detail)
    parts = [[trouble.text for trouble in result.troubles]]
    mark = "FAILED" if result.written is None else "Accepted"
    parts += [[f"{mark} {case.id}: {case.status}", *_indented(_story(case))] for case in shown]
    parts += [rest, list(_notes(result, detail)), [*result.advice, result.headline]]
    return "\n\n".join("\n".join(map(_printable, part)) for part in parts if part)


def check_markdown(result: CheckResult) -> str:
    """For a job's summary or a pull request."""
    shown, rest = _split(result.failed, detail=False)
    title = "lock renewed" if result.written is not None else "passed" if result else "failed"
    parts = [f"## Gadfly check: {title}", _fenced([result.headline])]
    parts += [_fenced(one.text for one in result.troubles)] if result.troubles else []
    for case in shown:
        parts += [f"### {_code(case.id)}: {case.status}", _fenced(_story(case))]
    parts += rest
    parts += [_fenced(notes)] if (notes := list(_notes(result, detail=False))) else []
    return "\n\n".join([*parts, *result.advice]) + "\n"


def _split(failed: Sequence[CaseCheck], detail: bool) -> tuple[Sequence[CaseCheck], list[str]]:
    """Cases that were not scored have one story between them, which the troubles tell."""
    unscored = [case for case in failed if case.status.is_unscored]
    scored = [case for case in failed if not case.status.is_unscored]
    shown = failed if detail else [*scored[:_FEW], *unscored[:1]]
    rest = len(failed) - len(shown)
    return shown, [f"and {counted(rest, 'more case')} (`--detail`, `--junit FILE`)"] * bool(rest)


def _story(case: CaseCheck) -> list[str]:
    asked = [f"Case: {short(case.text)}"] if case.text else []
    return [*asked, f"{case.detail[0].upper()}{case.detail[1:]}.", *case.evidence]


def _notes(result: CheckResult, detail: bool) -> Iterator[str]:
    notes = result.notes
    yield from result.changes
    yield from notes if detail else notes[:_FEW]
    if not detail and notes[_FEW:]:
        yield f"and {counted(len(notes) - _FEW, 'more note')} (--detail)"


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _printable(line: str) -> str:
    return line if one_line(line) else repr(line)


def _code(text: str) -> str:
    ticks = _ticks(text, 1)
    return f"{ticks} {_printable(text)} {ticks}"


def _fenced(lines: Iterable[str]) -> str:
    text = "\n".join(map(_printable, lines))
    return f"{_ticks(text, 3)}text\n{text}\n{_ticks(text, 3)}"


def _ticks(text: str, least: int) -> str:
    """More than the text has in a row, so that it cannot end its own quoting."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
