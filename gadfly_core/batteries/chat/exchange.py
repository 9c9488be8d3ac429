"""One frame's calls to a chat model: what is sent, and what each reply amounts to."""

import re
import time
from dataclasses import replace
from functools import partial
from math import inf
from typing import Any

from gadfly_core._support.members import count_at, member
from gadfly_core.batteries.chat.context import ContextWatch, Measure
from gadfly_core.batteries.chat.model import ServedModel
from gadfly_core.batteries.chat.options import ChatOptions
from gadfly_core.batteries.http import bearing, encode
from gadfly_core.calls.questions import fetch
from gadfly_core.calls.statuses import complaint, json_reader, refusal
from gadfly_core.calls.wire import (
    Busy,
    HTTPReply,
    Later,
    Outcome,
    Rejected,
    Wire,
    json_object,
    unscored,
)
from gadfly_core.frame import Frame
from gadfly_core.interventions.prompts import sent_bytes
from gadfly_core.labellers.json_label import JsonLabel, Labelled
from gadfly_core.providers import merged
from gadfly_core.providers.base import Fields, Provider, parts_of, text_of, unfinished
from gadfly_core.providers.keys import KeyGuard
from gadfly_core.providers.known import REPLAY_HEADERS
from gadfly_core.types import RECOUNT_TOKENS, Completion, Observation, Prompt, Request, prompt_parts

_CROWDED_RETRIES = 4
_RECOUNT_PAUSES = (0, 1, 2, 4, 8, 16, 32)
_TOO_LONG = re.compile(r"context[ _](length|size|window)|prompt is too long", re.IGNORECASE)
_NO_SYSTEM_ROLE = re.compile(r"system (role|message)|roles must alternate", re.IGNORECASE)


class Exchange:
    """A prompt with a `request` is sent as that, and any other in Gadfly's own question."""

    def __init__(
        self, frame: Frame, options: ChatOptions, model: ServedModel, cap: int, keys: KeyGuard
    ) -> None:
        self._frame, self._options, self._model, self._keys = frame, options, model, keys
        self._labeller = JsonLabel(frame, options.output)
        self._deployed = model.provider(options, cap, None)
        is_own_cap = options.cap_name and options.options[options.cap_name] <= cap
        self._cap_setting = f"the option {options.cap_name}" if is_own_cap else "--output-tokens"
        self._labelled = replace(self._deployed, schema=self._labeller.schema)
        provider = self._deployed
        is_left_to_user = any("cache" in name for name in provider.options)
        self._cache_mark = {} if is_left_to_user else provider.cache_mark()
        headers = {**model.server.known.headers, **provider.headers()}
        self._endpoint = bearing(model.key, model.address_of(provider), options.seconds, headers)

    def wire(self) -> Wire:
        read = json_reader(self._read, self._refused)
        return Wire(self._endpoint, self._post, read, varies=bool(self._cache_mark))

    def body(self, prompt: str) -> Fields:
        """Raises ValueError for a conversation that the wire cannot carry."""
        provider, request = self._provider(prompt), self._request(prompt)
        if self._cache_mark and (marked := self._model.cache.marked(request, self._cache_mark)):
            return self._with_switches(provider, marked) | provider.marks_only()
        return self._with_switches(provider, request)

    def _post(self, prompt: str) -> bytes | Observation:
        try:
            return self._keys.passed(encode(self.body(prompt)))
        except ValueError as error:
            return unscored(f"the conversation cannot be put in this model's form: {error}")

    def _read(self, document: dict[str, Any], reply: HTTPReply) -> Outcome | Later:
        if error := document.get("error") or member(document, "choices", 0, "error"):
            # A gateway may have sent its 200 before the model behind it failed.
            if (status := count_at(error, "code") or 0) in range(400, 600):
                return self._refused(replace(reply, status=status, body=encode({"error": error})))
            opening = f"the server reported an error: {complaint({'error': error})}"
            return Observation(opening=opening, raw=reply.text)
        seen, watch = self._observed(document, reply), self._model.watch
        if self._cache_mark:
            self._model.cache.answered(self._request(reply.prompt), seen.usage)
        return self._unless_cut(seen, reply.prompt, watch) if watch and not seen.opening else seen

    def _unless_cut(self, seen: Observation, prompt: str, watch: ContextWatch) -> Outcome | Later:
        def unless(cut: str | None) -> Observation:
            return replace(seen, label=None, reply=None, opening=cut) if cut else seen

        read = seen.usage.get("input_tokens", 0)
        words = _words_in(self._request(prompt)) if watch.may_be_cut(read) else 0
        measure = Measure(sent_bytes(self._frame, prompt), words, read)
        if watch.is_in_doubt(measure, self._deployed.cap):
            return lambda: unless(watch.cut(measure, partial(self._recount, prompt, seen.usage)))
        return unless(watch.plain_cut(prompt_parts(prompt)[1], measure)) if words else seen

    def _observed(self, document: dict[str, Any], reply: HTTPReply) -> Observation:
        model, provider = self._model, self._provider(reply.prompt)
        model.local.answered(document)
        completion = provider.completion(document)
        usage, served = completion.usage, model.local.identified(completion.served)
        label, opening = None, model.watch and model.watch.overflow(usage)
        opening = opening or unfinished(completion, provider.cap, self._cap_setting)
        if b"HIT" in reply.head and "HIT" in map(reply.header, REPLAY_HEADERS):
            opening = "the gateway replayed an earlier answer: turn its response cache off"
        if not opening and provider is self._deployed:
            whole = Completion(completion.text, completion.tool_calls)
            return Observation(usage=usage, served=served, reply=whole)
        if not opening:
            label, opening = self._label(completion, document)
        return Observation(label, opening, completion.text or reply.text, usage, served)

    def _label(self, completion: Completion, document: dict[str, Any]) -> Labelled:
        if completion.text.strip() or not completion.thought:
            return self._labeller.read_chat(completion.text)
        # LM Studio holds a thinking model's thought to the schema, and leaves the content empty.
        found = self._labeller.read_text(completion.thought, any_case=True)
        if found[0] and member(document, "choices", 0, "message", "content") == "":
            return found
        return None, 'the model gave a thought and no answer: set battery.reasoning to "none"'

    def _provider(self, prompt: str) -> Provider:
        return self._deployed if getattr(prompt, "request", None) else self._labelled

    def _request(self, prompt: str) -> Request:
        if isinstance(prompt, Prompt) and prompt.request:
            return prompt.request
        system, user = f"{self._frame.instruction}\n\n{self._labeller.wanted}", str(prompt)
        if self._options.bodyRole == "system":
            body, user = prompt_parts(prompt)
            system = f"{body}\n\n{system}" if body else system
        turns = {"system": system, "user": user}
        if not self._model.has_system_role:
            turns = {"user": f"{system}\n\n{user}"}
        return Request([{"role": role, "content": text} for role, text in turns.items()])

    def _with_switches(self, provider: Provider, request: Request) -> Fields:
        switches = {**self._model.server.known.switches, **self._model.local.switches(provider)}
        body = merged(switches, provider.body(request))
        if "plugins" in switches and isinstance(own := provider.options.get("plugins"), list):
            body["plugins"] = [*own, *switches["plugins"]]
        return body

    def _recount(self, prompt: str, usage: dict[str, int], added: int) -> float | None:
        """The server's count of the request with tokens added. The call is added to `usage`."""
        provider, request, endpoint = self._provider(prompt), self._request(prompt), self._endpoint
        first, *rest = request.messages  # the case stays as it is, where it has its own turn
        parts = [*parts_of(first["content"]), *parts_of(" the" * added)]
        first = {**first, "content": text_of(parts) if isinstance(first["content"], str) else parts}
        brief = replace(provider, cap=min(provider.cap, RECOUNT_TOKENS))
        body = self._with_switches(brief, replace(request, messages=[first, *rest]))
        body.pop("thinking", None)  # its budget would be over that cap
        usage["recounts"] = 1
        for pause in _RECOUNT_PAUSES:
            time.sleep(pause)
            reply = fetch(endpoint.address, endpoint.timeout, endpoint.headers, body)
            if reply is None:
                break
            document = json_object(reply.body)
            if reply.succeeded:
                counts = provider.completion(document).usage
                usage["input_tokens"] += counts.get("input_tokens", 0)
                usage["uncapped_output_tokens"] = counts.get("output_tokens", brief.cap)
                return counts.get("input_tokens")
            if _is_too_long(reply, document):
                return inf
            if reply.status != 429 and reply.status < 500:
                break
        return None

    def _refused(self, reply: HTTPReply) -> Outcome:
        document = json_object(reply.body)
        said, local = complaint(document), self._model.local
        if _is_too_long(reply, document):
            overflow = local.overflow(count_at(document, "error", "n_ctx"))
            if self._model.server.known.seller:
                overflow = "the prompt is too long for the model"
            seen = unscored(f"{overflow} (HTTP {reply.status}: {said})", reply.text)
            # llama-server drops all its calls with a 500 when they fill its context between them.
            crowded = reply.status == 500 and local.is_llama_cpp
            return Rejected(seen, may_pass=crowded, retries=_CROWDED_RETRIES if crowded else 0)
        is_ours = self._provider(reply.prompt) is self._labelled
        if is_ours and reply.status in (400, 500) and _NO_SYSTEM_ROLE.search(said):
            self._model.has_system_role = False
            return Busy(0, unscored(f"HTTP {reply.status}: {said}", reply.text), retries=1)
        return refusal(reply, again=True)


def _words_in(request: Request) -> int:
    return sum(len(text_of(message.get("content")).split()) for message in request.messages)


def _is_too_long(reply: HTTPReply, document: object) -> bool:
    said = f"{complaint(document)} {member(document, 'error', 'code')}"
    return reply.status in (400, 413, 500) and bool(_TOO_LONG.search(said))
