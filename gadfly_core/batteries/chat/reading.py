"""What a chat server's reply amounts to: a label only if all was read and all was said."""

import re

from gadfly_core._support.members import count_at
from gadfly_core.batteries.chat.dialects import Completion
from gadfly_core.batteries.chat.server import LocalServer
from gadfly_core.calls.statuses import complaint, refusal
from gadfly_core.calls.wire import ERROR_BYTES, Busy, Outcome, Reply, json_object, unscored
from gadfly_core.errors import brief
from gadfly_core.labellers.json_label import AnswerForm
from gadfly_core.types import Observation

_THOUGHT_START, _THOUGHT_END = "<think>", "</think>"
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_TOO_LONG = re.compile(r"context[ _](length|size|window)", re.IGNORECASE)
_USUAL_CONTEXTS = frozenset(2**power for power in range(11, 21))


def observed(
    completion: Completion, reply: Reply, server: LocalServer, form: AnswerForm, cap: int
) -> Observation:
    label, opening = None, _fault(completion, server, cap)
    if not opening:
        label, opening = form.read_text(_answer_in(completion.text), any_case=True)
    raw = completion.text or reply.text
    return Observation(label, opening, raw, completion.usage, completion.served)


def refused(reply: Reply, server: LocalServer) -> Outcome:
    document = json_object(reply.body[:ERROR_BYTES])
    if reply.status in (400, 500) and _TOO_LONG.search(complaint(document)):
        opening = _overflow(count_at(document, "error", "n_ctx") or server.context(), server)
        seen = unscored(opening, reply.text)
        # llama-server drops all its calls with a 500 when they fill its context between them.
        return Busy(0, seen) if reply.status == 500 and server.is_llama_cpp else seen
    return refusal(reply)


def _fault(completion: Completion, server: LocalServer, cap: int) -> str | None:
    if completion.error:
        return f"the server reported an error: {complaint({'error': completion.error})}"
    read = completion.usage.get("input_tokens", 0)
    if context := server.context():
        # A server makes room by dropping the start of the prompt, even in mid-answer.
        if read + completion.usage.get("output_tokens", 0) >= context:
            return _overflow(context, server)
    elif read in _USUAL_CONTEXTS and not server.is_llama_cpp:
        # The mark of an Ollama behind a proxy that hides its context size.
        return _overflow(read, server)
    if completion.ending == "length":
        thought = completion.has_thought or completion.text.lstrip().startswith(_THOUGHT_START)
        if thought:
            return (
                f"thinking used up the cap of {cap:,} tokens: "
                'raise --output-tokens, or set battery.reasoning to "none"'
            )
        return f"the answer was cut at the cap of {cap:,} tokens: raise --output-tokens"
    if completion.ending != "stop":
        return f"the answer did not end with `stop`, but with {brief(completion.ending)}"
    return None


def _overflow(context: int | None, server: LocalServer) -> str:
    size = f" of {context} tokens" if context else ""
    setting = "the server's context size"
    if server.is_ollama or server.is_llama_cpp:
        setting = "OLLAMA_CONTEXT_LENGTH" if server.is_ollama else "llama-server's --ctx-size"
    return f"the prompt and its answer do not fit the context{size}: raise {setting}"


def _answer_in(content: str) -> str:
    """The content less a finished thought before it, and a code fence around it."""
    text = content.strip()
    # Some templates open the thought in the prompt, so only its end shows.
    if json_object(text) is None:
        text = text.rpartition(_THOUGHT_END)[2].strip()
    fenced = _FENCED.fullmatch(text)
    return fenced[1] if fenced else text
