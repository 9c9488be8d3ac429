"""Reading the router's event stream. Many of its failures come with status 200."""

from gadfly_core._support.members import member, served_at, text_at
from gadfly_core.calls.statuses import complaint, quote, refusal
from gadfly_core.calls.wire import HTTPReply, Outcome, Rejected, Unavailable, json_object
from gadfly_core.labellers.json_label import JsonLabel
from gadfly_core.providers.base import Provider, served_via, unfinished
from gadfly_core.types import Observation

_ENDINGS = ("response.completed", "response.incomplete", "response.failed", "error")
_PROVIDER_FAULTS = ("rate_limit_exceeded", "server_error")
_POLICY_STATUS = 409
_POLICY_DIAGNOSTIC = "openrouter-data-policy"


def read_stream(reply: HTTPReply, provider: Provider, labeller: JsonLabel) -> Outcome:
    if not reply.succeeded:
        outcome = refusal(reply)
        if reply.status == _POLICY_STATUS and isinstance(outcome, Rejected):
            return Unavailable(outcome.opening, may_return=False, scored=False)
        return outcome
    text, ending = _text_and_ending(reply.body)
    response, diagnostic = member(ending, "response"), reply.header("X-Codex-Router-Diagnostic")
    completion = provider.completion(response)
    text, opening = text or completion.text, _fault(ending, diagnostic)
    if member(ending, "type") == "response.incomplete":
        opening = opening or unfinished(completion, provider.cap)
    if not opening and text.startswith("[router note]"):
        opening = f"the model gave no answer: {quote(text)}"
    label, opening = (None, opening) if opening else labeller.read_text(text)
    by = served_at(response, "provider")
    by = served_at(response, "endpoint") if by in ("", "unknown") else by
    served = served_via(completion.served, by)
    seen = Observation(label, opening, text or reply.text, completion.usage, served)
    if diagnostic == _POLICY_DIAGNOSTIC:
        return Unavailable(seen, may_return=False, scored=False)
    if opening and text_at(response, "error", "code") in _PROVIDER_FAULTS:
        return Unavailable(seen, may_return=True, scored=True)
    return seen


def _text_and_ending(stream: bytes) -> tuple[str, object]:
    """The answer so far, and the event that ended the response, if one did."""
    pieces = []
    for line in stream.splitlines():
        event = json_object(line[5:]) if line.startswith(b"data:") else None
        if (kind := text_at(event, "type")) == "response.output_text.delta":
            pieces.append(text_at(event, "delta"))
        elif kind in _ENDINGS:
            return "".join(pieces), event
    return "".join(pieces), None


def _fault(ending: object, diagnostic: str | None) -> str | None:
    kind, response = text_at(ending, "type"), member(ending, "response")
    if diagnostic is not None:
        return f"the router answered in the model's place: {quote(diagnostic)}"
    if kind in ("response.failed", "error"):
        code = quote(text_at(response, "error", "code")) or "no code given"
        return f"the response failed ({code}): {complaint(response or ending)}".removesuffix(": ")
    return None if kind else "the stream ended before the response did"
