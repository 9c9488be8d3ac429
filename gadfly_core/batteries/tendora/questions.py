"""A frame's inputs and spans, as the questions and statements that the engine takes."""

import re

from gadfly_core.errors import BatteryError, brief
from gadfly_core.frame import Frame
from gadfly_core.interventions import plan

_FORM = re.compile(r"(?:Case: (?P<case>[^\r\n]*)\n)?Question: (?P<question>[^\r\n]*)")
_WRITE_THE_FORM = "Write a line `Question: ...`, after a line `Case: ...` if the check has one."


def asked(text: str) -> dict[str, str] | None:
    """An input's `question` and any `case`, or None if it is not in that form."""
    if not (match := _FORM.fullmatch(text)):
        return None
    parts = {name: words for name, words in match.groupdict().items() if words is not None}
    return parts if all(map(str.strip, parts.values())) else None


def require_one_line_statements(frame: Frame) -> None:
    for trial in plan(frame):
        if trial.kind == "baseline" or trial.rename_body:
            for span in trial.spans:
                if "\n" in span.text or "\r" in span.text:
                    raise BatteryError(
                        f"the span {brief(span.id)} holds a line break in the trial {trial.id}",
                        "The engine takes one statement a line. Give each a span of its own.",
                    )


def bases(frame: Frame) -> dict[str, str]:
    """For each new question that a rename makes, the declared input that it was made from.

    The engine has a saved check only for a declared input, so it must be told which to use.
    """
    declared = dict(zip(frame.input_texts, frame.input_ids, strict=True))
    for text, name in declared.items():
        if not asked(text):
            raise BatteryError(f"the input {brief(name)} is not a question", _WRITE_THE_FORM)
    sources: dict[str, str] = {}
    for trial in (trial for trial in plan(frame) if trial.rename_input):
        for text, name in declared.items():
            if (renamed := trial.input_text(text)) in declared:
                continue
            if not asked(renamed):
                raise BatteryError(
                    f"the trial {trial.id} turns the input {brief(name)} into no question",
                    "Rename neither `Case` nor `Question`, and put in no line break.",
                )
            if (source := sources.setdefault(renamed, text)) != text:
                raise BatteryError(
                    f"the inputs {brief(declared[source])} and {brief(name)} "
                    f"both turn into {brief(renamed)}",
                    "Change the rename, so that each question comes from one saved check.",
                )
    return sources
