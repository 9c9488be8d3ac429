"""A project as `cover` and `trim` take it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from gadfly_core.documents.cases import CaseFormat
from gadfly_core.documents.places import Place, locate
from gadfly_core.errors import UsageError, notes_of
from gadfly_core.frame import Frame
from gadfly_core.interventions.rendering import OWN_CODE
from gadfly_core.search.covering.form import CaseForm, Row
from gadfly_core.search.covering.result import CoverResult
from gadfly_core.search.covering.waves import TRIES, Subject
from gadfly_core.search.paid import Paid
from gadfly_core.search.result import SweepResult
from gadfly_core.search.trimming.result import TrimResult
from gadfly_core.search.trimming.shortening import Cutting
from gadfly_core.types import require_count

if TYPE_CHECKING:
    from gadfly_core.project.model import Project


def subject_of(project: Project, tries: int | None) -> Subject:
    require_count("the number of tries", tries := TRIES if tries is None else tries, least=1)
    _refuse_labels(project, "cover")
    whole = with_a_case(project).frame()
    if not (writer := project.writer):
        raise UsageError("there is no model to write the cases", "Give --writer SERVER/MODEL.")
    is_own_code = whole.battery_kind in OWN_CODE
    form = CaseForm.of(
        project.cases,
        None if is_own_code else (whole.app or {}).get("variables", ()),
        reading=_reading(project),
        has_grader=bool(project.grader),
        tools=project.tool_names or (None if is_own_code else ()),
    )

    def frame_with(rows: Sequence[Row]) -> Frame:
        return project.with_(cases=[*project.cases, *rows]).frame()

    def check(row: Row) -> object:
        return project.with_(cases=[row]).cases

    name = project.document.name
    return Subject(
        name, whole, bool(project.cases), form, writer, project.grader, tries, frame_with, check
    )


def with_a_case(project: Project) -> Project:
    """The project, with a stand-in case if it has none. That case is never asked."""
    if project.cases:
        return project
    row = CaseForm(_reading(project)).row("a message", {}) | {"assert": [{"type": "is-json"}]}
    standing_in = project.with_(cases=[row])
    try:
        _ = standing_in.cases
    except UsageError as error:
        remedy = "Give one case of your own with --inputs, to show how the template is filled."
        raise UsageError(str(error).replace("cases[0]", "a written case"), remedy) from None
    return standing_in


def cutting_of(project: Project, untested: bool, keep: Place | Iterable[Place]) -> Cutting:
    _refuse_labels(project, "trim")
    if all(span.part for span in project.document.spans):
        raise UsageError("there is no document to trim", "Name the prompt's file.")
    try:
        kept = locate(project.document, keep)
    except UsageError as error:
        raise UsageError(f"--keep: {error}", *notes_of(error)) from None
    return Cutting(project.document.name, untested, [span.id for span in kept])


def paid_before(earlier: SweepResult | CoverResult | TrimResult | None) -> Paid:
    if earlier is None or isinstance(earlier, SweepResult):
        return Paid(swept=earlier)
    return earlier.paid.again()


def _reading(project: Project) -> CaseFormat:
    return CaseFormat(project.keys.get("column"), project.keys.get("expected"))


def _refuse_labels(project: Project, command: str) -> None:
    if "labels" in project.keys:
        raise UsageError(
            f"{command} cannot use --labels, whose question is not the one that your app asks",
            "Leave the labels out, and name --model, --app or --command.",
        )
