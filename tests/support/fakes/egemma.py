"""eGemma's `/judge`, with its key, its field limits and its sliding rate limit."""

import json

from pydantic import Field

from tests.support.fakes.service import FastAPIFake, Response, Strict
from tests.support.frames import carrying


class Asked(Strict):
    instructions: str = Field(min_length=1, max_length=200_000)
    input: str = Field(min_length=1, max_length=200_000)
    answer_schema: dict = Field(alias="schema")
    max_tokens: int = Field(1024, ge=1, le=1024)
    temperature: float = Field(0.7, ge=0, le=2)
    reasoning: bool = False
    max_reasoning_tokens: int = Field(4096, ge=1, le=4096)


class FakeEGemma(FastAPIFake):
    """`over_limit` counts the calls that it turned away for their rate."""

    scoring_paths = ("/judge",)
    key = "egemma-key-0123456789abcdef"

    def __init__(self, calls=100_000, seconds=60):
        super().__init__()
        self.limit, self.over_limit = {"calls": calls, "seconds": seconds}, 0
        self.battery = {"kind": "egemma"}
        self._admitted = []

    @property
    def env(self):
        return {"EGEMMA_URL": self.url, "EGEMMA_API_KEY": self.key}

    def question(self, request):
        return {"judge": self.limit} if request.path == "/rate-limits" else None

    def score(self, request):
        self.authenticate(request)
        self._admit(request.arrived)
        asked = Asked(**request.json)
        if "max_reasoning_tokens" in asked.model_fields_set and not asked.reasoning:
            return Response(422, {"detail": "max_reasoning_tokens needs reasoning"})
        answer = {"label": carrying(asked.input)}
        thought = min(40, asked.max_reasoning_tokens) * asked.reasoning
        return {
            "answer": answer,
            "text": json.dumps(answer),
            "truncated": False,
            "valid": True,
            "violations": [],
            "reasoning": {"text": "Hmm.", "truncated": thought < 40} if thought else None,
            "usage": {
                "input_tokens": 52,
                "output_tokens": 7 + thought,
                "reasoning_tokens": thought,
            },
            "model": "google/gemma-x",
            "revision": "ab12",
        }

    def _admit(self, now):
        calls, seconds = self.limit["calls"], self.limit["seconds"]
        if len(self._admitted) >= calls and now - self._admitted[-calls] < seconds:
            self.over_limit += 1
            raise Response(429, {"detail": f"Rate limit exceeded. Try again in {seconds} seconds."})
        self._admitted.append(now)
