"""One frame's calls to a chat model: what is sent, and what each reply amounts to."""

import re
import time
from dataclasses import replace
from functools import partial
from math import inf
from typing import Any

from gadfly_core._support.members import count_at, member
from gadfly_core.batteries.chat.context import Measure
from gadfly_core.batteries.chat.model import ServedModel
from gadfly_core.batteries.chat.options import ChatOptions
from gadfly_core.batteries.http import bearing, encode
from gadfly_core.calls.questions import fetch
from gadfly_core.calls.statuses import complaint, refusal
from gadfly_core.calls.wire import Busy, HTTPReply, Later, Outcome, Rejected, json_object, unscored
from gadfly_core.frame import Frame
from gadfly_core.interventions.prompts import sent_bytes
from gadfly_core.labellers.json_label import JsonLabel, Labelled
from gadfly_core.providers import merged
from gadfly_core.providers.base import Fields, Provider, parts_of, text_of, unfinished
from gadfly_core.providers.keys import KeyGuard
from gadfly_core.providers.known import REPLAY_HEADERS
from gadfly_core.types import RECOUNT_TOKENS, Completion, Observation, Request, prompt_parts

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
        endpoint = bearing(model.key, model.address_of(self._deployed), options.seconds)
        headers = {**model.server.known.headers, **self._deployed.headers(), **endpoint.headers}
        self.endpoint = replace(endpoint, headers=headers)

    def request(self, prompt: str) -> bytes | Observation:
        provider, request = self._asked(prompt)
        caching: Fields = {}
        mark = {} if any("cache" in name for name in provider.options) else provider.cache_mark()
        if mark and (marked := self._model.cache.marked(request, mark)):
            request, caching = marked, provider.marks_only()
        try:
            return self._keys.passed(encode(self._body(provider, request) | caching))
        except ValueError as error:
            return unscored(f"the conversation cannot be put in this model's form: {error}")

    def read(self, reply: HTTPReply) -> Outcome | Later:
        document = json_object(reply.body)
        if not reply.succeeded:
            return self._refused(reply, document)
        if document is None:
            return Observation(opening="the reply is not a JSON object", raw=reply.text)
        if error := document.get("error") or member(document, "choices", 0, "error"):
            # A gateway may have sent its 200 before the model behind it failed.
            if (status := count_at(error, "code") or 0) in range(400, 600):
                failed = replace(reply, status=status, body=encode({"error": error}))
                return self._refused(failed, {"error": error})
            opening = f"the server reported an error: {complaint({'error': error})}"
            return Observation(opening=opening, raw=reply.text)
        provider, request = self._asked(reply.prompt)
        seen, watch = self._observed(provider, reply, document), self._model.watch
        self._model.cache.answered(request, seen.usage)
        if seen.opening or not watch:
            return seen
        read, case = seen.usage.get("input_tokens", 0), prompt_parts(reply.prompt)[1]
        may_be_cut = watch.may_be_cut(read)
        texts = (text_of(message.get("content")) for message in request.messages)
        words = sum(len(text.split()) for text in texts) if may_be_cut else 0
        prompt = Measure(sent_bytes(self._frame, reply.prompt), words, read)

        def unless(cut: str | None) -> Observation:
            return replace(seen, label=None, reply=None, opening=cut) if cut else seen

        if watch.is_in_doubt(prompt, provider.cap):
            recount = partial(self._recount, provider, request, seen.usage)
            return lambda: unless(watch.cut(prompt, recount))
        return unless(watch.unmoved(case, prompt) if may_be_cut and case else None)

    def _observed(
        self, provider: Provider, reply: HTTPReply, document: dict[str, Any]
    ) -> Observation:
        model = self._model
        model.local.answered(document)
        completion = provider.completion(document)
        usage, served = completion.usage, model.local.identified(completion.served)
        label, opening = None, model.watch and model.watch.overflow(usage)
        opening = opening or unfinished(completion, provider.cap, self._cap_setting)
        if any(reply.header(name) == "HIT" for name in REPLAY_HEADERS):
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

    def _asked(self, prompt: str) -> tuple[Provider, Request]:
        if request := getattr(prompt, "request", None):
            return self._deployed, request
        system, user = f"{self._frame.instruction}\n\n{self._labeller.wanted}", str(prompt)
        if self._options.bodyRole == "system":
            body, user = prompt_parts(prompt)
            system = f"{body}\n\n{system}" if body else system
        turns = {"system": system, "user": user}
        if not self._model.has_system_role:
            turns = {"user": f"{system}\n\n{user}"}
        return self._labelled, Request([{"role": r, "content": text} for r, text in turns.items()])

    def _body(self, provider: Provider, request: Request) -> Fields:
        switches = {**self._model.server.known.switches, **self._model.local.switches(provider)}
        body = merged(switches, provider.body(request))
        if "plugins" in switches and isinstance(own := provider.options.get("plugins"), list):
            body["plugins"] = [*own, *switches["plugins"]]
        return body

    def _recount(
        self, provider: Provider, request: Request, usage: dict[str, int], added: int
    ) -> float | None:
        """The server's count of the request with tokens added. The call is added to `usage`."""
        first, *rest = request.messages  # the case stays as it is, where it has its own turn
        parts = [*parts_of(first["content"]), *parts_of(" the" * added)]
        first = {**first, "content": text_of(parts) if isinstance(first["content"], str) else parts}
        brief = replace(provider, cap=min(provider.cap, RECOUNT_TOKENS))
        body = self._body(brief, replace(request, messages=[first, *rest]))
        body.pop("thinking", None)  # its budget would be over that cap
        usage["recounts"] = 1
        for pause in _RECOUNT_PAUSES:
            time.sleep(pause)
            reply = fetch(self.endpoint.address, self.endpoint.timeout, self.endpoint.headers, body)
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

    def _refused(self, reply: HTTPReply, document: object) -> Outcome:
        said, local = complaint(document), self._model.local
        if _is_too_long(reply, document):
            overflow = local.overflow(count_at(document, "error", "n_ctx"))
            if self._model.server.known.seller:
                overflow = "the prompt is too long for the model"
            seen = unscored(f"{overflow} (HTTP {reply.status}: {said})", reply.text)
            # llama-server drops all its calls with a 500 when they fill its context between them.
            crowded = reply.status == 500 and local.is_llama_cpp
            return Rejected(seen, may_pass=crowded, retries=_CROWDED_RETRIES if crowded else 0)
        is_ours = self._asked(reply.prompt)[0] is self._labelled
        if is_ours and reply.status in (400, 500) and _NO_SYSTEM_ROLE.search(said):
            self._model.has_system_role = False
            return Busy(0, unscored(f"HTTP {reply.status}: {said}", reply.text), retries=1)
        return refusal(reply, again=True)


def _is_too_long(reply: HTTPReply, document: object) -> bool:
    said = f"{complaint(document)} {member(document, 'error', 'code')}"
    return reply.status in (400, 413, 500) and bool(_TOO_LONG.search(said))
