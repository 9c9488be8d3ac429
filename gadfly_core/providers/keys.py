"""Keeping the user's keys out of prompts."""

import json
import os

from gadfly_core.calls.keys import TELLING_CHARACTERS
from gadfly_core.calls.wire import unscored
from gadfly_core.errors import BatteryError
from gadfly_core.frame import Frame
from gadfly_core.providers.known import NAMED
from gadfly_core.settings import Settings
from gadfly_core.types import Observation


class KeyGuard:
    """Knows each key that the settings name, and each in a provider's usual variable.

    A short key, such as `ollama`, is a stand-in that may be a word of any document.
    """

    def __init__(self, settings: Settings) -> None:
        variables = (known.key_variable for known in NAMED.values() if known.key_variable)
        keys = {name: os.environ.get(name, "").strip() for name in variables}
        self._owners = {
            _as_json(key): owner
            for owner, key in (keys | settings.readable_keys()).items()
            if len(key) >= TELLING_CHARACTERS
        }

    def check(self, frame: Frame) -> None:
        """Refuse a frame that holds a key. Cutting or moving its lines cannot make one."""
        if not self._owners:
            return
        parts = {name: json.dumps(part) for name, part in frame.head.items()}
        for name, text in (parts | {"body": frame.body.canonical}).items():
            if owner := self._owner(text):
                place = {"body": "the document", "inputs": "a case"}.get(name, f"`{name}`")
                raise BatteryError(
                    f"{place} holds the key of {owner}, and a key is never sent in a prompt",
                    "Take it out.",
                )

    def passed(self, request: bytes) -> bytes | Observation:
        """The JSON of a request, or the opening that takes its place."""
        if self._owners and (owner := self._owner(request.decode())):
            return unscored(f"the prompt holds the key of {owner}, so it was not sent")
        return request

    def _owner(self, json_text: str) -> str | None:
        return next((owner for key, owner in self._owners.items() if key in json_text), None)


def _as_json(key: str) -> str:
    return json.dumps(key)[1:-1]
