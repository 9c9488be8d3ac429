"""What every provider does, and what a reply that is not whole amounts to."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from gadfly_core.errors import brief
from gadfly_core.types import Completion, Request


@dataclass(frozen=True)
class Provider(ABC):
    """One wire, set up for one frame's calls. With a `schema`, the answer is held to it."""

    path: ClassVar[str]
    model: str | None
    cap: int
    schema: dict[str, Any] | None = None
    temperature: float | None = None
    reasoning: str | None = None

    @abstractmethod
    def body(self, request: Request) -> dict[str, object]: ...

    @abstractmethod
    def completion(self, reply: object) -> Completion: ...


def unfinished(completion: Completion, cap: int) -> str | None:
    """Why the reply is not a whole answer, if it is not."""
    if completion.ending == "stop":
        return None
    if completion.ending != "length":
        return f"the answer did not end with `stop`, but with {brief(completion.ending)}"
    if completion.thought or completion.text.lstrip().startswith("<think>"):
        remedy = 'raise --output-tokens, or set battery.reasoning to "none"'
        return f"thinking used up the cap of {cap:,} tokens: {remedy}"
    return f"the answer was cut at the cap of {cap:,} tokens: raise --output-tokens"
