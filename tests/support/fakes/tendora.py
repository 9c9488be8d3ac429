"""Tendora's engine: it answers only for a check that it has saved."""

from tests.support.fakes.service import Fake, Response, Strict
from tests.support.frames import carrying

CASE, QUESTION = "The shop is open.", "Is a refund due?"


class Check(Strict):
    question: str
    case: str = ""


class Asked(Check):
    statements: list[str]
    scope: str = ""
    offline: bool = False
    basis: Check | None = None


class FakeTendora(Fake):
    scoring_paths = ("/ask",)

    def __init__(self):
        super().__init__()
        self.battery = {"kind": "tendora", "url": self.url}
        self.saved = {(CASE, QUESTION)}

    @property
    def frame(self):
        labels = ["grant", "open", "conditional", "ambiguous", "conflict", "another answer"]
        return {
            "battery": self.battery,
            "inputs": [{"id": "due", "text": f"Case: {CASE}\nQuestion: {QUESTION}"}],
            "observe": {"labels": labels, "instruction": "Ask the saved check again."},
            "allowed": {"ablation": ["open"]},
        }

    def invalid(self, error):
        return Response(422, {"error": str(error)})

    def score(self, request):
        asked = Asked(**request.json)
        check = asked.basis or asked
        if (check.case, check.question) not in self.saved:
            return Response(409, {"error": "No saved check\nasks that question."})
        if any("\n" in statement for statement in asked.statements):
            return Response(422, {"error": "A statement is one line."})
        supported = carrying("\n".join(asked.statements)) == "grant"
        return {
            "status": "supported" if supported else "open",
            "answers": [{"text": "grant", "conditional": False}] * supported,
            "statements": asked.statements,
            "served": {
                "tendora": "0.3.0",
                "revision": "0123456789abcdef0123",
                "packs": "sha256:9f",
            },
            "saved": False,
        }
