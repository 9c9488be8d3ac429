"""The label, the record and the provenance that a reply of the engine gives."""

import json
from collections.abc import Collection
from typing import Any

from gadfly_core._support.members import member, text_at
from gadfly_core.calls.answers import RAW_CHARACTERS
from gadfly_core.calls.statuses import quote
from gadfly_core.calls.wire import unscored
from gadfly_core.errors import brief
from gadfly_core.labellers.json_label import Labelled
from gadfly_core.types import Observation

_LABEL_STATUSES = ("open", "conditional", "ambiguous", "conflict")
_LINE_CHARACTERS = RAW_CHARACTERS // 2
_STATUS_CHARACTERS = 100
_as_line = json.JSONEncoder(ensure_ascii=False).encode


def observed(reply: dict[str, Any], labels: Collection[str]) -> Observation:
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
