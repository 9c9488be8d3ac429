"""What a frame may say to the chat battery."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from gadfly_core.batteries.base import Options
from gadfly_core.batteries.http import Effort, LoopbackURL, Name, Temperature, Timeout
from gadfly_core.labellers.json_label import Output
from gadfly_core.providers import CAP_NAMES, as_sent

_FILLED_IN = ("model", "messages", "input", "system", "instructions", "tools", "stream", "n")
_CUTTING = (
    "truncation",
    "truncate",
    "shift",
    "truncate_prompt_tokens",
    "transforms",
    "context_management",
)


def _sendable(options: dict[str, Any]) -> dict[str, Any]:
    for name, value in options.items():
        if name in _FILLED_IN:
            raise ValueError(f"has `{name}`, which Gadfly fills in", "Remove it.")
        if name in _CUTTING and value and value != "disabled":
            raise ValueError(
                f"has `{name}`, which lets the server cut a prompt",
                "Remove it: a line that the model never read would look unused.",
            )
        if name in CAP_NAMES and not (type(value) is int and value > 0):
            raise ValueError(f"has a `{name}` that is not a count", "Write a whole number.")
    return as_sent(options)


class ChatOptions(Options):
    server: Name | None = None
    url: LoopbackURL | None = None
    model: Name | None = None
    options: Annotated[dict[str, Any], AfterValidator(_sendable)] = Field(default_factory=dict)
    timeout: Timeout | None = None
    temperature: Temperature | None = None
    reasoning: Effort | None = None
    bodyRole: Literal["user", "system"] = "user"
    output: Output | None = None

    @property
    def seconds(self) -> float:
        """For a call. A named server has as long as providers' clients give a model to think."""
        return self.timeout or (600 if self.server else 120)

    @property
    def cap_name(self) -> str | None:
        """The option with which the user caps a reply, if there is one."""
        return next((name for name in CAP_NAMES if name in self.options), None)

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if self.server and self.url:
            raise ValueError("has both `server` and `url`", "Keep one.")
        if self.server and not self.model:
            raise ValueError("has a `server` and no `model`", "Add the server's name for one.")
        if not (self.server or self.url):
            raise ValueError(
                "has neither `server` nor `url`",
                'Add such as "server": "groq", or "url": "http://127.0.0.1:11434", and a "model".',
            )
        return self
