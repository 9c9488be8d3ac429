"""What the embedded battery needs of a model, whatever its family."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from tokenizers import Tokenizer

from gadfly_core.batteries.embedded.files import TOKENIZER, Files
from gadfly_core.errors import quoted
from gadfly_core.providers.base import unfinished
from gadfly_core.types import Completion, Observation

Tokens = Sequence[int]
# A small model often loops, and would take minutes to fill a cap that suits a hosted one.
_LONGEST_REPLY = 1024


class Tokenized(NamedTuple):
    """A text's tokens, and the pieces of it that they fail to stand for."""

    tokens: tuple[int, ...]
    lost: tuple[str, ...] = ()


class Model(ABC):
    """A network and its tokenizer. `served` says exactly which.

    A prompt may have `window` tokens, and a reply is whole when it comes to the token `end`.
    `question` words a body, a case, an instruction and the answers as one message.
    """

    served: str
    window: int
    end: int
    question: Callable[[str, str, str, Iterable[str]], str]

    def __init__(self, files: Files) -> None:
        self._tokenizer = Tokenizer.from_file(str(files.path(TOKENIZER)))
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self.read_cached = lru_cache(maxsize=1 << 16)(self.read)

    @abstractmethod
    def read(self, text: str) -> Tokenized:
        """A piece of a prompt, or an answer."""

    @abstractmethod
    def prompt(self, messages: Sequence[Mapping[str, str]]) -> Tokenized:
        """A conversation as the model was tuned to read it, up to where its reply begins."""

    @abstractmethod
    def log_likelihoods(self, prompt: Tokens, answers: Sequence[Tokens]) -> list[float]:
        """The log-probability of each answer as the whole reply."""

    @abstractmethod
    def _write(self, prompt: Tokens, cap: int, sampling: Mapping[str, Any]) -> list[str]:
        """The reply's tokens, with its end if it came to one."""

    def refusal(self, prompt: Tokenized) -> Observation | None:
        """The failed call for a prompt that the model would cut or garble."""
        if not prompt.lost and len(prompt.tokens) <= self.window:
            return None
        fault = f"reads only {self.window} tokens"
        if prompt.lost:
            fault = f"cannot read {quoted(prompt.lost)}"
        usage = {"output_tokens": 0}
        return Observation(opening=f"the model {fault}", usage=usage, served=self.served)

    def reply(
        self, messages: Sequence[Mapping[str, str]], cap: int, sampling: Mapping[str, Any]
    ) -> Observation:
        """The model's next turn, in its own words."""
        prompt = self.prompt(messages)
        if refusal := self.refusal(prompt):
            return refusal
        written = list(map(int, self._write(prompt.tokens, min(cap, _LONGEST_REPLY), sampling)))
        usage = {"input_tokens": len(prompt.tokens), "output_tokens": len(written)}
        ending = "stop" if written and written[-1] == self.end else "length"
        reply = Completion(self._tokenizer.decode(written), (), ending, usage, self.served)
        if ending == "stop":
            return Observation(usage=usage, served=self.served, reply=reply)
        full = "the answer was cut at the most that the embedded model writes"
        fault = unfinished(reply, cap) if len(written) == cap else full
        return Observation(None, fault, reply.text, usage, self.served)


def spelled(tokens: Tokens) -> list[str]:
    """Tokens as a converted model names them."""
    return [str(token) for token in tokens]
