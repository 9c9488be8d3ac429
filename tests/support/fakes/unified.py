"""The unified model router: its token, data policy, endpoint pins and event stream."""

import json
import re
from typing import Literal

from pydantic import Field

from tests.support.fakes.service import Fake, Response, Strict
from tests.support.frames import carrying

MODEL = "anthropic/claude-sonnet-5-5"
TRAINING_MODELS = ("ultra-spark/", "openrouter/meta/muse-spark-1.3-contributor", "deepseek/shared")
_TAG = re.compile(r"[a-z0-9][a-z0-9._-]*(/[a-z0-9._-]+)*", re.IGNORECASE)


class Part(Strict):
    type: Literal["input_text"]
    text: str


class Turn(Strict):
    role: Literal["user"]
    content: list[Part]


class Format(Strict):
    type: Literal["json_schema"]
    name: str
    answer_schema: dict = Field(alias="schema")
    strict: Literal[True]


class Asked(Strict):
    model: str
    instructions: str
    input: list[Turn]
    text: dict[Literal["format"], Format]
    reasoning: dict[Literal["effort"], str] | None = None
    max_output_tokens: int = Field(ge=1)
    store: Literal[False]
    stream: Literal[True]


def stream(text="", ending="completed", headers=None, **response):
    """The text in two deltas, and then the ending if there is one."""
    events = [{"type": "response.output_text.delta", "delta": d} for d in (text[:5], text[5:]) if d]
    events += [{"type": f"response.{ending}", "response": response}] if ending else []
    lines = [
        f"event: {one['type']}\ndata: {json.dumps(one, ensure_ascii=False)}\n\n" for one in events
    ]
    body = "".join([": keep-alive\n\n", *lines, "data: [DONE]\n\n"]).encode()
    return Response(200, body, {"Content-Type": "text/event-stream"} | (headers or {}))


def _refusal(status, message, **more):
    return Response(status, {"error": {"message": message} | more})


class FakeRouter(Fake):
    scoring_paths = ("/v1/responses",)
    key = "0123456789abcdef" * 4

    def __init__(self):
        super().__init__()
        self.battery = {"kind": "unified", "model": MODEL}
        self.capabilities = {
            "dataPolicies": ["deny"],
            "endpointPins": True,
            "reports": ["provider"],
        }

    @property
    def env(self):
        return {"GADFLY_ROUTER_URL": self.url, "CODEX_ROUTER_TOKEN": self.key}

    def question(self, request):
        healthy = request.path == "/health" and self.capabilities is not None
        return {"ok": True, "capabilities": self.capabilities} if healthy else None

    def score(self, request):
        token, policy, pins, report = (
            request.headers[f"X-Codex-Router-{name}"]
            for name in ("Token", "Data-Policy", "Endpoints", "Report")
        )
        hosts = (self.name, self.name.replace("127.0.0.1", "localhost"))
        if "Origin" in request.headers or request.headers["Host"] not in hosts:
            return _refusal(403, "not from this machine")
        if token != self.key:
            return _refusal(401, "wrong token")
        tags = pins.split(",") if pins else []
        if policy not in (None, "deny") or len(tags) > 16 or not all(map(_TAG.fullmatch, tags)):
            return _refusal(400, "bad header")
        asked = Asked(**request.json)
        if policy and asked.model.startswith(TRAINING_MODELS):
            return _refusal(409, "its provider trains on inputs", code="data_policy")
        route, _, model = asked.model.partition("/")
        served = {"provider": "Anthropic" if route == "anthropic" else "unknown"} if report else {}
        served |= {"endpoint": tags[0]} if len(tags) == 1 else {}
        usage = {"input_tokens": 80, "output_tokens": 9, "input_tokens_details": {"cached": 0}}
        text = json.dumps({"label": carrying(asked.input[0].content[0].text)})
        return stream(text, **{"model": model, "usage": usage} | served | self.changes)
