"""An input's `case`, as an app, a template, a check and a grader each see it."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from gadfly_core.frame.messages import Message, transcript
from gadfly_core.frame.model import Frame

PASSAGE = "passage"  # the `part` and the `kind` of a case's own spans
MODEL_WRITTEN = "model_written"  # of a case from `cover`: who it is `by`, and its line `reversed`
ANSWERS = ("assert", "about", "expected", MODEL_WRITTEN)  # keys that an app is never shown
# A frame sorts keys, and a template may print them in order. So objects are kept as JSON text.
ORDERED = "$json"
NOT_VARIABLES = (*ANSWERS, "messages", "vars", "passages", ORDERED)


@dataclass(frozen=True)
class AppCase:
    """One input of a frame. With no `messages` among its `keys`, its text is the one message.

    An empty list of them means that it has no text, only variables.
    """

    id: str
    text: str
    keys: Mapping[str, Any]
    passages: Sequence[str] = ()

    @staticmethod
    def of(frame: Frame, case: int) -> "AppCase":
        """Made once for a frame and all its probes."""
        made, name = frame.base.derived(_app_cases), frame.input_ids[case]
        if name not in made:
            keys = dict(frame.cases[case])
            keys |= json.loads(keys.pop(ORDERED, "{}"))
            passages = [span.text for span in frame.body.kept((), PASSAGE, name)]
            made[name] = AppCase(name, frame.input_texts[case], keys, passages)
        return made[name]

    @property
    def messages(self) -> Sequence[Message]:
        found: Sequence[Message] | None = self.keys.get("messages")
        return [{"role": "user", "content": self.text}] if found is None else found

    @cached_property
    def own_variables(self) -> dict[str, Any]:
        """Its other keys, and those under `vars`."""
        own = {key: value for key, value in self.keys.items() if key not in NOT_VARIABLES}
        return own | dict(self.keys.get("vars", {}))

    @cached_property
    def variables(self) -> dict[str, Any]:
        """What a template may use, but for the passages."""
        text = {} if "messages" in self.keys else {"text": self.text}
        return {"id": self.id} | text | self.own_variables

    def for_app(self, passages: Sequence[str]) -> dict[str, Any]:
        """As a user's function gets it, with the passages that a trial keeps."""
        kept = {key: self.keys[key] for key in ("vars", "messages") if self.keys.get(key)}
        return self.variables | kept | ({"passages": list(passages)} if self.passages else {})

    def with_answers(self) -> dict[str, Any]:
        """As a `python` check gets it."""
        expected = self.keys.get("expected", ())
        answer = {"expected": expected[0] if len(expected) == 1 else expected} if expected else {}
        return self.for_app(self.passages) | answer

    def described(self) -> str:
        """As a grader reads it."""
        others = {key: value for key, value in self.own_variables.items() if value != self.text}
        return "\n\n".join(filter(None, [variables_text(others), transcript(self.messages)]))

    def reworded(self, reword: Callable[[str], str]) -> "AppCase":
        """With its text, its messages and its variables passed through a trial's renaming."""

        def texts_in(members: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
            texts = (name for name in names if isinstance(members.get(name), str))
            return {**members, **{name: reword(members[name]) for name in texts}}

        keys = texts_in(self.keys, self.own_variables)
        if "vars" in keys:
            keys["vars"] = texts_in(keys["vars"], keys["vars"])
        if "messages" in keys:
            keys["messages"] = [texts_in(message, ["content"]) for message in keys["messages"]]
        return replace(self, text=reword(self.text), keys=keys)


def _app_cases(frame: Frame) -> dict[str, AppCase]:
    return {}


def variables_text(variables: Mapping[str, Any]) -> str:
    return "\n".join(
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in variables.items()
    )
