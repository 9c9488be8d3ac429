"""`tendora`: a saved question, asked again of Tendora's engine against a trial's statements."""

import json
import re
from collections.abc import Collection, Mapping
from typing import Any

from gadfly_core._support.members import given, member, text_at
from gadfly_core.batteries.base import Options
from gadfly_core.batteries.http import HTTPBattery, LoopbackURL, Name, Timeout, encode
from gadfly_core.calls.answers import RAW_CHARACTERS
from gadfly_core.calls.statuses import json_reader, quote
from gadfly_core.calls.wire import Endpoint, Wire, unscored
from gadfly_core.errors import BatteryError, brief
from gadfly_core.frame import Frame
from gadfly_core.interventions import plan
from gadfly_core.labellers.json_label import Labelled
from gadfly_core.types import SEPARATOR, Observation, Service, prompt_parts

_FORM = re.compile(r"(?:Case: (?P<case>[^\r\n]*)\n)?Question: (?P<question>[^\r\n]*)")
_WRITE_THE_FORM = "Write a line `Question: ...`, after a line `Case: ...` if the check has one."
_LABEL_STATUSES = ("open", "conditional", "ambiguous", "conflict")
_LINE_CHARACTERS = RAW_CHARACTERS // 2
_STATUS_CHARACTERS = 100
_as_line = json.JSONEncoder(ensure_ascii=False).encode


class TendoraOptions(Options):
    url: LoopbackURL
    timeout: Timeout = 60
    scope: Name | None = None
    offline: bool | None = None


class Tendora(HTTPBattery[TendoraOptions]):
    """Posts the question, its case and the statements to the engine's `/ask`, which saves none."""

    name = "tendora"
    options_shape = TendoraOptions

    def inspect(self, frame: Frame) -> None:
        self.options(frame)
        if "open" not in frame.labels:
            raise BatteryError(
                "observe.labels: does not list 'open'",
                "Add it. It is the engine's answer when no statement settles the question.",
            )
        frame.derived(_require_one_line_statements)
        frame.derived(_bases)

    def service(self, frame: Frame) -> Service:
        return Service(self.options(frame).url.service)

    def request_extras(self, frame: Frame) -> Mapping[str, str]:
        return frame.derived(_bases)

    def wire(self, frame: Frame, max_output_tokens: int) -> Wire:
        options, basis_of = self.options(frame), frame.derived(_bases)

        def request(prompt: str) -> bytes | Observation:
            body, text = prompt_parts(prompt)
            if SEPARATOR not in prompt or not (question := _asked(text)):
                return unscored("the prompt is not statements, a `---` line and a question")
            rest = given(
                statements=body.split("\n") if body else [],
                scope=options.scope,
                offline=options.offline,
                basis=_asked(basis_of[text]) if text in basis_of else None,
            )
            return encode(question | rest)

        read = json_reader(lambda document, _: _observed(document, frame.labels))
        return Wire(Endpoint(options.url.joined("/ask"), options.timeout), request, read)


def _asked(text: str) -> dict[str, str] | None:
    """An input's `question` and any `case`, or None if it is not in that form."""
    if not (match := _FORM.fullmatch(text)):
        return None
    parts = {name: words for name, words in match.groupdict().items() if words is not None}
    return parts if all(map(str.strip, parts.values())) else None


def _require_one_line_statements(frame: Frame) -> None:
    for trial in plan(frame):
        if trial.kind == "baseline" or trial.rename_body:
            for span in trial.spans:
                if "\n" in span.text or "\r" in span.text:
                    raise BatteryError(
                        f"the span {brief(span.id)} holds a line break in the trial {trial.id}",
                        "The engine takes one statement a line. Give each a span of its own.",
                    )


def _bases(frame: Frame) -> dict[str, str]:
    """For each new question that a rename makes, the declared input that it was made from.

    The engine has a saved check only for a declared input, so it must be told which to use.
    """
    declared = dict(zip(frame.input_texts, frame.input_ids, strict=True))
    for text, name in declared.items():
        if not _asked(text):
            raise BatteryError(f"the input {brief(name)} is not a question", _WRITE_THE_FORM)
    sources: dict[str, str] = {}
    for trial in (trial for trial in plan(frame) if trial.rename_input):
        for text, name in declared.items():
            if (renamed := trial.input_text(text)) in declared:
                continue
            if not _asked(renamed):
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


def _observed(reply: dict[str, Any], labels: Collection[str]) -> Observation:
    """The label, the record and the provenance that a reply of the engine gives."""
    rest = _as_line({key: value for key, value in reply.items() if key != "statements"})
    if flaw := _flaw(reply):
        return unscored(f"the reply is not in the engine's form: {flaw}", rest)
    status, answers, by = reply["status"], reply.get("answers", []), reply["served"]
    label, opening = _reading(status, answers, labels)
    served = quote(f"tendora {by['tendora']} {by['revision'][:16]} {by['packs']}")
    raw = f"{_answer_line(status, answers)}\n{rest}"
    return Observation(label, opening, raw, {"output_tokens": 0}, served)


def _flaw(reply: dict[str, Any]) -> str | None:
    if not text_at(reply, "status").strip():
        return "it has no status"
    answers = reply.get("answers", [])
    if not (isinstance(answers, list) and all(map(_is_answer, answers))):
        return "its answers are not each a text and whether it is conditional"
    if not all(text_at(reply, "served", key) for key in ("tendora", "revision", "packs")):
        return "it does not say what served it"
    return None


def _is_answer(answer: Any) -> bool:
    has_words = bool(text_at(answer, "text").strip())
    return has_words and isinstance(answer.get("conditional", False), bool)


def _reading(status: str, answers: list[dict[str, Any]], labels: Collection[str]) -> Labelled:
    if status in _LABEL_STATUSES:
        label = status
    elif status != "supported":
        return None, f"the engine's status is {brief(status)}, which is no answer"
    elif not answers:
        return None, "the engine says `supported`, and gives no answer"
    elif any(member(answer, "conditional") for answer in answers):
        label = "conditional"
    elif len(answers) == 1 and answers[0]["text"] in labels:
        label = answers[0]["text"]
    else:
        label = "another answer"
    if label not in labels:
        return None, f"the engine's answer reads {label!r}, which is not one of the labels"
    return label, None


def _answer_line(status: str, answers: list[dict[str, Any]]) -> str:
    """Whole JSON however long the reply: the answers that fit, and the count of those left out."""

    def line(kept: int) -> str:
        shown = [
            {"text": answer["text"], "conditional": answer.get("conditional", False)}
            for answer in answers[:kept]
        ]
        more = {"more": len(answers) - kept} if kept < len(answers) else {}
        return _as_line({"status": status[:_STATUS_CHARACTERS], "answers": shown} | more)

    kept = 0
    while kept < len(answers) and len(line(kept + 1)) <= _LINE_CHARACTERS:
        kept += 1
    return line(kept)
