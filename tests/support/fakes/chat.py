"""Chat servers, each with its own way of meeting a long prompt. A word is a token."""

import json
from typing import Literal

from pydantic import Field

from tests.support.fakes.service import Fake, Response, Strict
from tests.support.frames import carrying

MODEL = "small"
ANSWER_TOKENS = 8


class Message(Strict):
    role: Literal["system", "user"]
    content: str


class NamedSchema(Strict):
    name: str
    strict: bool
    answer_schema: dict = Field(alias="schema")


class Format(Strict):
    type: Literal["json_schema"]
    json_schema: NamedSchema


class Asked(Strict):
    model: str = ""
    messages: list[Message] = Field(min_length=1)
    response_format: Format
    max_tokens: int = Field(ge=1)
    temperature: float = 1
    reasoning_effort: str = ""


class AskedOfLlama(Asked):
    n_cache_reuse: int = 256
    chat_template_kwargs: dict | None = None


class AskedOfOllama(Strict):
    model: str
    messages: list[Message]
    format: dict
    options: dict
    stream: Literal[False]
    think: bool | Literal["low", "medium", "high"] = True
    truncate: bool = True
    shift: bool = True


def words_of(asked):
    return " ".join(message.content for message in asked.messages).split()


def completion(content, finish_reason="stop", **message):
    """`changes` that make a server say this."""
    message |= {"role": "assistant", "content": content}
    return {"choices": [{"index": 0, "finish_reason": finish_reason, "message": message}]}


class FakeChat(Fake):
    """Speaks the common part of the API, refuses any other field, and says nothing of itself."""

    scoring_paths = ("/v1/chat/completions",)
    asked_shape, fingerprint = Asked, None

    def __init__(self, context=8192, key=None):
        super().__init__()
        self.context, self.key = context, key

    @property
    def battery(self):
        return {"kind": "chat", "url": self.url, "model": MODEL}

    @property
    def env(self):
        return {"CHAT_KEY": self.key} if self.key else {}

    @property
    def settings(self):
        return f'[services."{self.name}"]\nkey_env = "CHAT_KEY"\n' if self.key else ""

    def score(self, request):
        if not self.bears_key(request):
            return Response(401, {"error": {"message": "Invalid API Key"}})
        asked = self.asked_shape(**request.json)
        words = self.fitted(words_of(asked))
        return completion(json.dumps({"label": carrying(" ".join(words))})) | {
            "model": asked.model,
            "system_fingerprint": self.fingerprint,
            "usage": {"prompt_tokens": len(words), "completion_tokens": ANSWER_TOKENS},
        }

    def fitted(self, words):
        """Cut as Ollama cuts: all but the first four tokens and the tail."""
        return words if len(words) <= self.context else words[:4] + words[4 - self.context :]


class FakeLlamaServer(FakeChat):
    """It is loading for its first `loading` requests. `has_props` is False behind a proxy."""

    asked_shape, fingerprint = AskedOfLlama, "b1-abc"
    loading, has_props = 0, True

    def serve(self, request):
        if not self.loading:
            return super().serve(request)
        self.loading -= 1
        return Response(503, {"error": {"message": "Loading model", "type": "unavailable_error"}})

    def question(self, request):
        if request.path == "/props" and self.has_props and self.bears_key(request):
            return {"default_generation_settings": {"n_ctx": self.context}, "total_slots": 1}
        return None

    def score(self, request):
        reply = super().score(request)
        return reply if isinstance(reply, Response) else reply | {"timings": {"cache_n": 0}}

    def fitted(self, words):
        if len(words) >= self.context:
            message = f"request ({len(words)} tokens) exceeds the available context size"
            error = {"message": message, "type": "exceed_context_size_error", "n_ctx": self.context}
            raise Response(400, {"error": error})
        return words


class FakeVLLM(FakeChat):
    def question(self, request):
        listed = [{"id": "other", "max_model_len": 9}, {"id": MODEL, "max_model_len": self.context}]
        return {"data": listed} if request.path == "/v1/models" else None

    def fitted(self, words):
        if len(words) >= self.context:
            message = "This model's maximum context length is exceeded."
            raise Response(400, {"object": "error", "message": message})
        return words


class FakeLMStudio(FakeChat):
    def question(self, request):
        if request.path != "/api/v1/models":
            return {"error": "Unexpected endpoint or method. Returning 200 anyway"}
        instances = [{"id": MODEL, "config": {"context_length": self.context}}]
        return {"models": [{"key": MODEL, "loaded_instances": instances if self.calls else []}]}


class FakeOllama(FakeChat):
    """`own_api` is False behind a proxy. `heeds_truncate` is False in older versions."""

    scoring_paths = ("/v1/chat/completions", "/api/chat")
    fingerprint = "fp_ollama"
    own_api = heeds_truncate = True
    listing = ()
    model, digest = MODEL, "0123456789abcdef" * 4

    def is_scoring(self, request):
        return super().is_scoring(request) and bool(request.json["messages"])

    def question(self, request):
        name = self.model if ":" in self.model else f"{self.model}:latest"
        listed = [{"name": name, "digest": self.digest, **dict(self.listing)}]
        if request.path == "/api/chat" and self.own_api and request.json["model"] == self.model:
            return {"done": True, "done_reason": "load"}
        loaded = [one | {"context_length": self.context} for one in listed if self.calls]
        answers = {"version": {"version": "0.24.0"}, "tags": {"models": listed}}
        return (answers | {"ps": {"models": loaded}}).get(request.path.removeprefix("/api/"))

    def score(self, request):
        if request.path != "/api/chat":
            return super().score(request)
        asked = AskedOfOllama(**request.json)
        if len(words_of(asked)) > self.context and self.heeds_truncate and not asked.truncate:
            return Response(400, {"error": "the input length exceeds the context length"})
        words = self.fitted(words_of(asked))
        return {
            "model": asked.model,
            "message": {"content": json.dumps({"label": carrying(" ".join(words))})},
            "done_reason": "stop",
            "prompt_eval_count": len(words),
            "eval_count": ANSWER_TOKENS,
        }
