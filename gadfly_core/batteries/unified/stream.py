"""Reading the router's event stream. Many of its failures come with status 200."""

from gadfly_core._support.members import counts_in, list_at, member, served_at, text_at
from gadfly_core.calls.statuses import complaint, quote, refusal
from gadfly_core.calls.wire import Outcome, Reply, Unavailable, json_object
from gadfly_core.labellers.json_label import AnswerForm
from gadfly_core.types import Observation

_ENDINGS = ("response.completed", "response.incomplete", "response.failed", "error")
_PROVIDER_FAULTS = ("rate_limit_exceeded", "server_error")
_POLICY_STATUS = 409
_POLICY_DIAGNOSTIC = "openrouter-data-policy"


def read_stream(reply: Reply, form: AnswerForm) -> Outcome:
    if not reply.succeeded:
        outcome = refusal(reply)
        if reply.status == _POLICY_STATUS and isinstance(outcome, Observation):
            return Unavailable(outcome, may_return=False, scored=False)
        return outcome
    text, ending = _text_and_ending(reply.body)
    response, diagnostic = member(ending, "response"), reply.header("X-Codex-Router-Diagnostic")
    opening = _fault(text, ending, diagnostic)
    label, opening = (None, opening) if opening else form.read_text(text)
    usage = counts_in(member(response, "usage"))
    seen = Observation(label, opening, text or reply.text, usage, _served(response))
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
            return "".join(pieces) or _whole_text(event), event
    return "".join(pieces), None


def _whole_text(ending: object) -> str:
    return "".join(
        text_at(part, "text")
        for item in list_at(ending, "response", "output")
        for part in list_at(item, "content")
        if member(part, "type") == "output_text"
    )


def _fault(text: str, ending: object, diagnostic: str | None) -> str | None:
    kind, response = text_at(ending, "type"), member(ending, "response")
    if diagnostic is not None:
        return f"the router answered in the model's place: {quote(diagnostic)}"
    if not kind:
        return "the stream ended before the response did"
    if kind == "response.incomplete":
        reason = quote(text_at(response, "incomplete_details", "reason"))
        remedy = ": raise --output-tokens" if reason == "max_output_tokens" else ""
        return f"the response is incomplete ({reason or 'no reason given'}){remedy}"
    if kind != "response.completed":
        code = quote(text_at(response, "error", "code")) or "no code given"
        return f"the response failed ({code}): {complaint(response or ending)}".removesuffix(": ")
    if text.startswith("[router note]"):
        return f"the model gave no answer: {quote(text)}"
    return None


def _served(response: object) -> str:
    provider = served_at(response, "provider")
    by = served_at(response, "endpoint") if provider in ("", "unknown") else provider
    return " via ".join(filter(None, [text_at(response, "model"), by]))
