"""`--document`: frames rebuilt from their document as it is now."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from gadfly_coord.console.refusals import raise_together
from gadfly_coord.console.terminal import safe, say
from gadfly_coord.inputs import name_of, opened
from gadfly_core.documents.rebuild import rebuild
from gadfly_core.documents.text import read_document
from gadfly_core.errors import FrameError
from gadfly_core.gate.lines import Revision

if TYPE_CHECKING:
    from gadfly_coord.frames import SuiteFrame

_MOST_NOTICES = 20


def revised(frames: Sequence[SuiteFrame], document: Path) -> list[SuiteFrame]:
    """Says which lines were edited, and which anchors are gone. Those frames stay as they were."""
    name = name_of(document)
    with opened(document) as stream:
        text = read_document(stream, name)
    titled, errors = [], []
    edited: dict[str, None] = {}
    for one in frames:
        try:
            revision = Revision(name, rebuild(one.frame, text))
        except FrameError as error:
            errors.append(error)
            continue
        titled.append(replace(one, frame=revision.rebuilt.frame or one.frame, revision=revision))
        edited |= dict.fromkeys(revision.edited_lines)
    raise_together(errors)
    _say_some(list(edited), "edited")
    _say_some([line for one in titled for line in one.why_gone], "gone")
    return titled


def _say_some(notices: list[str], what: str) -> None:
    for notice in notices[:_MOST_NOTICES]:
        say(safe(notice))
    if len(notices) > _MOST_NOTICES:
        say(f"... and {len(notices) - _MOST_NOTICES:,} more {what}")
