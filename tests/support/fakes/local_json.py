"""An evaluator that takes exactly the four fields of the local-json request."""

import json

from pydantic import Field

from tests.support.fakes.service import Fake, Strict
from tests.support.frames import carrying


class Asked(Strict):
    instructions: str
    input: str
    answer_schema: dict = Field(alias="schema")
    max_tokens: int


class FakeEvaluator(Fake):
    scoring_paths = ("/judge",)

    @property
    def battery(self):
        return {"kind": "local-json", "url": f"{self.url}/judge"}

    def score(self, request):
        answer = {"label": carrying(Asked(**request.json).input)}
        usage = {"output_tokens": 6}
        return {"answer": answer, "text": json.dumps(answer), "usage": usage, "served": "rules@7"}
