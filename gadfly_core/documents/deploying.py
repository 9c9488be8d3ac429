"""Putting a document, its cases and its tools together as the app does, or saying why not."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from enum import Enum
from functools import cached_property
from typing import Any

from gadfly_core._support.phrases import listed
from gadfly_core.documents.cases.model import NOTES, Case, CaseFormat
from gadfly_core.documents.placeholders import Placeholders, Slot
from gadfly_core.documents.spans import Document
from gadfly_core.documents.tools import Tools
from gadfly_core.errors import UsageError, brief, quoted, suggestion
from gadfly_core.frame.app import ANSWERS, PASSAGE
from gadfly_core.frame.body import FIXED, Body, Span
from gadfly_core.frame.messages import Message, content_text, transcript
from gadfly_core.interventions.rendering import document_for
from gadfly_core.interventions.templates import BRACES, FIELD, JINJA

_LITERAL = "If the document is no template, add --literal."
_SHORTEST_RULE = 20


class Sender(Enum):
    """Who makes the request: Gadfly for a model, the user's code, or a battery with `labels`."""

    MODEL, CODE, LABELS = range(3)


class Deployment:
    """One document with its cases. Making one refuses what could not be sent as the app does."""

    def __init__(
        self,
        document: Document,
        placeholders: Placeholders,
        cases: Sequence[Case],
        sender: Sender,
        column: str | None = None,
        tools: Tools | None = None,
    ) -> None:
        self._document, self._placeholders, self._sender = document, placeholders, sender
        self._tools, self._text_names = tools, {"text", column or "input"}
        self.cases = _without_copies(cases, document)
        self._views = [case.for_app() for case in self.cases]
        self._known = {name for view in self._views for name in view.variables} or {"text"}
        self._known |= {"passages"} if any(case.passages for case in cases) else set()
        # `{id}` is far more often part of an address than a slot for a case's id.
        fields = self._known - {"id"}
        self._style = placeholders.style(fields)
        if self._style == JINJA and placeholders.fault:
            if sender == Sender.MODEL:
                raise self._not_jinja(*placeholders.fault)
            self._style = BRACES  # nothing says that it is Jinja
        self._slots = placeholders.slots(self._style, fields)
        self._used = placeholders.used(self._style, fields)
        if sender == Sender.LABELS:
            self._refuse_template()
        elif sender == Sender.MODEL:
            self._check_filling()

    @cached_property
    def document(self) -> Document:
        """With what differs between cases fixed, and with the tools' and the passages' spans."""
        document = self._document
        if fixed := {span.id for one in self._slots if self._fixes(one) for span in self._at(one)}:
            spans = (replace(one, kind=FIXED) if one.id in fixed else one for one in document.spans)
            document = replace(document, body=Body(spans, document.end))
        described = self._tools.spans(document.grain) if self._tools else ()
        document = document.with_parts([*described, *self._passage_spans()])
        if not document.body.cuttable:
            raise UsageError(
                f"nothing in {document.name} can be cut: each line holds a tag or a case's values",
                "Put the rules on lines of their own, or use --grain sentence.",
            )
        return document

    @property
    def app(self) -> dict[str, Any]:
        """A frame's `app`, but for the judging."""
        keys: dict[str, Any] = {"tools": self._tools.as_json()} if self._tools else {}
        if self._sender == Sender.MODEL and self._style:
            keys |= {"template": self._style, "variables": sorted(self._used & self._known)}
            keys |= {"role": "user"} if self._uses_text else {}
        return keys

    def notes(self) -> Iterator[str]:
        """What in the cases or the template has no effect, or one that may not be meant."""
        if self._sender != Sender.CODE and (unused := self._unused_keys()):
            yield f"Nothing uses the cases' {listed(unused)}."
        if self._sender != Sender.MODEL:
            return
        if unfilled := self._placeholders.unfilled(self._style, self._known):
            yield f"No case fills {listed(unfilled)}, so the model reads it as written."
        text = self._document.text
        written = dict.fromkeys(text[slot.start : slot.end] for slot in self._slots)
        if self._style == JINJA and (mixed := list(filter(FIELD.fullmatch, written))):
            yield f"Cases fill {listed(mixed)} too. To keep it as text, use {{% raw %}}."

    def _unused_keys(self) -> list[str]:
        """The cases' keys that reach neither the model nor a check."""
        keys = dict.fromkeys(
            name
            for view in self._views
            for name, value in view.own_variables.items()
            if value != view.text or name not in self._text_names
        )
        if self._sender == Sender.LABELS:
            keys |= dict.fromkeys(key for one in self.cases for key in ANSWERS if key in one.keys)
        used = {*self._used, *NOTES, "about"}.union(*(case.in_checks for case in self.cases))
        return [key for key in keys if key not in used]

    @cached_property
    def _uses_text(self) -> bool:
        names = self._used & self._text_names
        return "text" in names or any(
            view.variables.get(name) == view.text for view in self._views for name in names
        )

    @cached_property
    def _constants(self) -> set[str]:
        """The variables that are alike in all cases, so that a line with one is a rule as any."""
        if len(self._views) < 2 and not any(view.messages for view in self._views):
            return set()  # one case, whose variables are all that it has
        first, *others = (view.variables for view in self._views)
        names = {name for name in self._used if name in first} - {"text", "passages"}
        names -= self._text_names if self._uses_text else set()
        return {name for name in names if all(one.get(name) == first[name] for one in others)}

    def _fixes(self, slot: Slot) -> bool:
        return not (slot.names and slot.names <= self._constants)

    def _not_jinja(self, fault: str | None, offset: int) -> UsageError:
        return UsageError(
            f"{self._place(offset)}: this is not Jinja ({fault})",
            "Put braces that are only text between {% raw %} and {% endraw %}.",
            _LITERAL,
        )

    def _refuse_template(self) -> None:
        for slot in self._slots:
            if slot.names & self._known:
                raise UsageError(
                    f"{self._place(slot.start)}: the cases could fill {self._written(slot)}",
                    "It is a template, so leave --labels out, and it is sent as your app sends it.",
                    _LITERAL,
                )
        self._slots, self._used = [], set()

    def _check_filling(self) -> None:
        app, text, sent = self.app, self._document.text, set()
        for case, view in zip(self.cases, self._views, strict=True):
            if self._uses_text and view.keys.get("messages"):
                raise UsageError(
                    f"{case.where}: is a conversation, and the document has a slot for one text",
                    "Give the case a `text`, or take the slot out of the document.",
                )
            try:
                filled = document_for(app, text, view, view.passages) if self._style else text
            except ValueError as error:
                raise self._unfilled(case, view.variables, str(error)) from None
            sent.add(hash(filled))
        if len(self.cases) > len(sent) == 1 and not any(view.messages for view in self._views):
            raise UsageError(
                f"{self.cases[0].where}: has no 'text', so every case would send the same request",
                f"Name the cases' words with --column: they have {quoted(self._unused_keys())}.",
            )

    def _unfilled(self, case: Case, variables: Mapping[str, Any], fault: str) -> UsageError:
        variables = {name: value for name, value in variables.items() if value is not None}
        missing = self._used - {*variables, "passages"} or self._used - self._known
        for slot in self._slots:
            if names := [name for name in slot.names & missing if repr(name) in fault]:
                return UsageError(
                    f"{self._place(slot.start)}: {self._written(slot)} cannot be filled: "
                    f"{case.where} has no {brief(names[0])}",
                    f"Give the case that variable. {suggestion(names[0], variables)}",
                    "" if names[0] in self._known else _LITERAL,
                )
        return UsageError(f"{case.where}: cannot fill {self._document.name}: {fault}", _LITERAL)

    def _passage_spans(self) -> Iterator[Span]:
        for case in self.cases:
            for place, text in enumerate(case.passages, 1):
                name = f"passage {place} {case.id}"
                yield Span(name, text, PASSAGE, place, part=PASSAGE, input=case.id)

    @cached_property
    def _offsets(self) -> tuple[list[int], list[int]]:
        """Where each span's text starts, and where it ends, in the document's."""
        starts, ends, at = [], [], 0
        for span in self._document.exact_spans:
            starts.append(at := at + len(span.before + span.open + (span.gap or "")))
            ends.append(at := at + len(span.text))
            at += len(span.close)
        return starts, ends

    def _at(self, slot: Slot) -> Sequence[Span]:
        starts, ends = self._offsets
        return self._document.spans[bisect_right(ends, slot.start) : bisect_left(starts, slot.end)]

    def _place(self, offset: int) -> str:
        starts, text = self._offsets[0], self._document.text
        span = self._document.spans[at := max(bisect_right(starts, offset) - 1, 0)]
        line = (
            span.line + text.count("\n", starts[at], offset) - text.count("\n", offset, starts[at])
        )
        return f"{span.file or self._document.name}, line {line}"

    def _written(self, slot: Slot) -> str:
        return brief(self._document.text[slot.start : slot.end])


def case_format(placeholders: Placeholders, sender: Sender, **keys: Any) -> CaseFormat:
    """How to read the cases of this document. They need a text unless something else can ask."""
    variables = placeholders.possible if sender != Sender.LABELS else set()
    return CaseFormat(
        variables=variables,
        printed=placeholders.printed if sender == Sender.MODEL else (),
        needs_text=sender != Sender.CODE and not variables - {"passages"},
        judged=sender != Sender.LABELS,
        **keys,
    )


def _without_copies(cases: Sequence[Case], document: Document) -> list[Case]:
    """A logged conversation starts with the prompt. Sent again uncut, it would hide every cut."""
    if not any(case.keys.get("messages") for case in cases):
        return list(cases)
    words, by_start = document.text.split(), defaultdict(list)
    for span in document.spans:
        if span.kind != FIXED and len(span.text) >= _SHORTEST_RULE:
            by_start[span.text[:_SHORTEST_RULE]].append(span.text)

    def is_copy(message: Message, where: str) -> bool:
        text = content_text(message) if message["role"] in ("system", "developer") else ""
        if text and text.split() == words:
            return True
        for at in range(len(text)):
            for rule in by_start.get(text[at : at + _SHORTEST_RULE], ()):
                if text.startswith(rule, at):
                    raise UsageError(
                        f"{where}: its system message repeats the document's {brief(rule)}",
                        "That would hide a cut. Remove the message: the document is sent.",
                    )
        return False

    def without(case: Case) -> Case:
        given = case.keys.get("messages", [])
        messages = [one for one in given if not is_copy(one, case.where)]
        if messages == given:
            return case
        return replace(case, text=transcript(messages), keys={**case.keys, "messages": messages})

    return list(map(without, cases))
