"""The values that pass between the stages, and the interface that a battery implements."""

from __future__ import annotations

import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

from gadfly_core.errors import UsageError

if TYPE_CHECKING:
    from gadfly_core.frame import Frame

SEPARATOR = "\n\n---\n\n"
# Defaults: the cap for one call, and the seconds to wait for a service that stopped answering.
OUTPUT_TOKENS, PATIENCE = 64, 120.0
# The cap where a model writes a whole reply, and may think first. Then a call's most seconds.
REPLY_TOKENS, CALL_TIMEOUT = 8192, 600.0
# Bytes up to which no server cuts a prompt, and the cap of a recount: the least every wire takes.
RECOUNT_FROM, RECOUNT_TOKENS = 1_024, 16


@dataclass(frozen=True, eq=False)
class Request:
    """What an app sends its model: `messages` in OpenAI's chat form, and `tools`.

    A tool has a `name`, a `description` and `parameters`. A user's function or command makes its
    own request, so it is given the cut `document` and the `case`.
    """

    messages: Sequence[Mapping[str, Any]] = ()
    tools: Sequence[Mapping[str, Any]] = ()
    document: str | None = None
    case: Mapping[str, Any] | None = None

    @classmethod
    def from_json(cls, text: str) -> Request:
        request = cls(*json.loads(text))
        vars(request)["json"] = text  # so that it is not written again
        return request

    @cached_property
    def json(self) -> str:
        """Keys keep their order, since a model reads a tool's parameters in that order."""
        parts = self.messages, self.tools, self.document, self.case
        return json.dumps(parts, ensure_ascii=False, separators=(",", ":"))

    @cached_property
    def hash(self) -> str:
        return sha256(self.json.encode(errors="surrogatepass")).hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Request) and other.json == self.json

    def __hash__(self) -> int:
        return hash(self.json)


class ToolCall(NamedTuple):
    """A tool that a model called. `arguments` is JSON text, as it was written."""

    name: str
    arguments: str
    id: str = ""


@dataclass(frozen=True)
class Completion:
    """A model's reply. Its `thought` is never recorded.

    `ending` is `stop` for a whole one, `length` for one cut at its cap, or else why it ended.
    """

    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    ending: str = "stop"
    usage: dict[str, int] = field(default_factory=dict)
    served: str = ""
    thought: str = ""


class Prompt(str):
    """The text that a battery reads. It knows its two parts, since either may hold `---`.

    Where an app is tested as it is deployed, `request` is what to send in its place.
    """

    body: str
    input: str
    request: Request | None

    def __new__(cls, body: str, input: str, request: Request | None = None) -> Prompt:
        prompt = str.__new__(cls, f"{body}{SEPARATOR}{input}")
        prompt.body, prompt.input, prompt.request = body, input, request
        return prompt

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return self.body, self.input


def prompt_parts(prompt: str) -> tuple[str, str]:
    """The body and the input. A bare string is split at its last separator."""
    if isinstance(prompt, Prompt):
        return prompt.body, prompt.input
    body, _, case = prompt.rpartition(SEPARATOR)
    return body, case


@dataclass
class Observation:
    """One reading of one prompt: a `label`, or an `opening` that says why there is none.

    The answer to a prompt's `request` is a `reply` in place of a label, and is labelled afterwards.
    """

    label: str | None = None
    opening: str | None = None
    raw: str = ""
    usage: dict[str, int] = field(default_factory=dict)
    served: str = ""
    probabilities: dict[str, float] | None = None
    reply: Completion | None = None


# A job is a number, a frame's hash, a body, an input's text, and any request as JSON.
# Nothing in it names a trial.
Job = tuple[int, str, str, str, str | None]
# A job's number and what was observed, or None if the job is handed back unscored.
Answer = tuple[int, Observation | None]


@runtime_checkable
class Battery(Protocol):
    """A scorer. It is given prompts and is never told which trial they belong to.

    `name` equals the frame's `battery.kind`. Set `concurrent = True` on a class whose
    `observe` is safe to call from several threads.
    """

    name: str

    def check(self, frame: Frame) -> None:
        """Raise ValueError if this battery cannot serve the frame."""

    def observe(self, frame: Frame, prompt: str, max_output_tokens: int) -> Observation:
        """Score one prompt within the cap on output tokens."""


@dataclass(frozen=True)
class Price:
    """Dollars for a million tokens. The cache's reads and writes are by default as `input`."""

    input: float
    output: float = 0
    cached: float | None = None
    cache_write: float | None = None


@dataclass(frozen=True)
class Service:
    """Where a frame's calls go: a `HOST:PORT`, or the kind of a battery that runs in the process.

    Calls to one `name` share a worker and its pace. Failures hold those to one `model` only.
    `notice` is said before a run, as when prompts leave the machine. A `metered` service charges
    for tokens: at `price` if the settings give one, or else at the list price of its `provider`.
    One that `recounts` may be sent a long prompt twice, to see that it reads the whole.
    """

    name: str
    model: str = ""
    notice: str = ""
    metered: bool = False
    price: Price | None = None
    provider: str = ""
    recounts: bool = False

    @classmethod
    def from_row(cls, row: Sequence[Any]) -> Service:
        """The reverse of `dataclasses.astuple`."""
        name, model, notice, metered, price, *rest = row
        return cls(name, model, notice, metered, price and Price(*price), *rest)


@dataclass(frozen=True)
class Budget:
    """Hard limits on a run: its calls, its output tokens in all and in each call, and its cost.

    With no cap for each call, one is chosen that suits the frame.
    """

    calls: int = sys.maxsize
    tokens: int | None = None
    output_tokens_per_call: int | None = None
    dollars: float | None = None

    def __post_init__(self) -> None:
        require_count("Budget.calls", self.calls, least=0)
        if self.output_tokens_per_call is not None:
            require_count("Budget.output_tokens_per_call", self.output_tokens_per_call, least=1)
        if self.tokens is not None:
            require_count("Budget.tokens", self.tokens, least=0)
        dollars = self.dollars
        if dollars is not None and not (type(dollars) in (int, float) and 0 <= dollars < 1e12):
            raise UsageError(f"Budget.dollars is {dollars!r}", "Give a number, 0 or more.")


def require_count(name: str, value: object, *, least: int) -> None:
    if type(value) is not int or value < least:
        raise UsageError(f"{name} is {value!r}", f"Give a whole number, {least} or more.")
