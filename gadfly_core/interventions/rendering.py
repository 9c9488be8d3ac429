"""The app's own request, for one trial of one case. Nothing is added to it."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from gadfly_core.errors import FrameError, brief
from gadfly_core.frame import Frame
from gadfly_core.frame.app import PASSAGE, AppCase
from gadfly_core.interventions.templates import KeptPassages, filled
from gadfly_core.interventions.trials import Trial
from gadfly_core.types import Request

OWN_CODE = ("app", "command")  # the kinds of battery that make their own request


def render(frame: Frame, trial: Trial, case_index: int) -> Request:
    app, case = frame.app or {}, AppCase.of(frame, case_index)
    if trial.rename_input:
        case = case.reworded(trial.rename_input)
    passages = [span.text for span in trial.kept(PASSAGE, case.id)] if case.passages else []
    if frame.battery_kind in OWN_CODE:
        return Request(document=trial.text, case=case.for_app(passages))
    try:
        document = document_for(app, trial.text, case, passages)
    except ValueError as error:
        raise FrameError(
            f"the case {brief(case.id)} cannot fill the document: {error}",
            "Give it that variable, or give the kind `fixed` to lines that others depend on.",
        ) from None
    tools = _tools(app["tools"], trial) if "tools" in app else ()
    if app.get("role") == "user" or not case.messages:
        return Request([{"role": "user", "content": document}], tools)
    system = [{"role": "system", "content": document}] if document.strip() else []
    return Request([*system, *case.messages], tools)


def request_as_dict(request: Request) -> dict[str, Any]:
    """As people know it: in OpenAI's form, or as an app is given it."""
    if request.case is not None:
        return {"document": request.document, "case": request.case}
    tools = [{"type": "function", "function": tool} for tool in request.tools]
    return {"messages": request.messages} | ({"tools": tools} if tools else {})


def document_for(app: Mapping[str, Any], text: str, case: AppCase, passages: Sequence[str]) -> str:
    """The text, filled for the case. Passages that have no slot in it follow it."""
    known = app.get("variables", ())
    if style := app.get("template"):
        text = filled(text, style, case.variables | {"passages": KeptPassages(passages)}, known)
    return text if "passages" in known else _followed_by(text, passages)


def with_passages(frame: Frame, trial: Trial, case_index: int) -> str:
    """The trial's text, and then the passages that it keeps of the case's own."""
    passages = trial.kept(PASSAGE, frame.input_ids[case_index])
    return _followed_by(trial.text, [span.text for span in passages])


def _followed_by(text: str, passages: Sequence[str]) -> str:
    if not passages:
        return text
    return "\n\n".join([text.rstrip("\n"), *passages] if text.strip() else passages)


def _tools(written: str, trial: Trial) -> Sequence[Mapping[str, Any]]:
    """The tools, with what the trial leaves of each description."""
    from jsonpointer import JsonPointer

    tools: list[Any] = json.loads(written)
    body = trial.source
    changed = {body.spans[body.places[name]].part for name in trial.removed}
    for part in body.part_names if trial.moved or trial.rename_body else changed:
        if part.startswith("/"):
            holder, key = JsonPointer(part).to_last(tools)
            if (text := trial.text_of(part)).strip():
                holder[key] = text
            else:
                del holder[key]
    return tools
