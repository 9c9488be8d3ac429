"""TypeSafe's System One and OpenAI's Decisions, over one reader."""

from typing import Annotated, Literal

from pydantic import Field

from tests.support.fakes.service import Fake, FastAPIFake, Response, Strict
from tests.support.frames import carrying

INPUT_TOKENS = 300


def _one_of(union):
    return Annotated[union, Field(discriminator="type")]


class FakeJudge(Fake):
    """Set `chances` to fix the probabilities, in the order of the options or levels."""

    chances = None

    def __init__(self, tls=None):
        super().__init__(tls)
        self.battery = {"kind": "judge", "server": self.provider}
        self.variable = f"{self.provider.upper()}_TEST_KEY"

    @property
    def env(self):
        return {self.variable: self.key}

    @property
    def settings(self):
        table = f'[servers.{self.provider}]\nprovider = "{self.provider}"\n'
        return f'{table}url = "{self.url}{self.base}"\nkey_env = "{self.variable}"\n'

    def weighed(self, prompt, options):
        favoured = options.index(label) if (label := carrying(prompt)) in options else 0
        rest = round(0.2 / (len(options) - 1), 2)
        return self.chances or [0.8 if at == favoured else rest for at in range(len(options))]

    def yes(self, prompt):
        return self.weighed(prompt, ["grant", "unclear"])[0]


def _mean(chances):
    return sum(level * chance for level, chance in enumerate(chances))


class Noul(Strict):
    type: Literal["noul"]
    instructions: str | None = None
    criteria: dict[Literal["true", "false"], str] | None = None


class JevChoice(Strict):
    type: Literal["choice"]
    instructions: str | None = None
    criteria: dict[str, str | None] = Field(min_length=1, max_length=255)


class JevScore(Strict):
    type: Literal["score"]
    instructions: str | None = None
    criteria: list[str] = Field(min_length=2, max_length=10)


class AskedOfJev(Strict):
    model: str
    state: str | dict | list
    questions: dict[str, _one_of(Noul | JevChoice | JevScore)] = Field(min_length=1)


class FakeJev(FakeJudge, FastAPIFake):
    provider, base, scoring_paths = "jev", "", ("/v1/systemone",)
    key = "ts-key-0123456789abcdef/+="

    def score(self, request):
        self.authenticate(request)
        asked = AskedOfJev(**request.json)
        return {
            "model": asked.model.replace("latest", "1.13.0"),
            "answers": {name: self._answer(asked.state, q) for name, q in asked.questions.items()},
            "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": 500},
        }

    def _answer(self, prompt, question):
        if question.type == "noul":
            return {"type": "noul", "noul": self.yes(prompt)}
        chances = self.weighed(prompt, options := list(question.criteria))
        answer = {"type": question.type, "confidence": max(chances)}
        if question.type == "choice":
            by_option = dict(zip(options, chances, strict=True))
            return answer | {"choice": max(options, key=by_option.get), "probabilities": by_option}
        levels = {"legend": dict(enumerate(options)), "probabilities": dict(enumerate(chances))}
        return answer | {"score": _mean(chances)} | levels


class Named(Strict):
    name: str | None = None
    instructions: str


class Predicate(Named):
    type: Literal["predicate"]


class Option(Strict):
    value: str | bool
    description: str = ""


class OpenAIChoice(Named):
    type: Literal["choice"]
    choices: list[Option] = Field(min_length=2, max_length=255)


class Level(Strict):
    label: str
    description: str = ""


class OpenAIScore(Named):
    type: Literal["score"]
    levels: list[Level] = Field(min_length=2, max_length=10)


class AskedOfOpenAI(Strict):
    model: Literal["gpt-6-luna"]
    input: str
    questions: list[_one_of(Predicate | OpenAIChoice | OpenAIScore)] = Field(
        min_length=1, max_length=400
    )


class FakeDecisions(FakeJudge):
    provider, base, scoring_paths = "openai", "/v1", ("/v1/decisions",)
    key = "sk-proj-0123456789abcdefghij"
    refuses = False

    def score(self, request):
        if not self.bears_key(request):
            return Response(401, {"error": {"message": "Wrong key.", "code": "invalid_api_key"}})
        asked = AskedOfOpenAI(**request.json)
        usage = {
            "input_tokens": INPUT_TOKENS,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": 0,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": INPUT_TOKENS,
        }
        answers = [self._answer(asked.input, q) | {"name": q.name} for q in asked.questions]
        return {"model": asked.model, "answers": answers, "usage": usage}

    def _answer(self, prompt, question):
        if self.refuses:
            return {"type": "refusal"}
        if question.type == "predicate":
            return {"type": "predicate", "probability": self.yes(prompt)}
        if question.type == "choice":
            chances = self.weighed(prompt, options := [one.value for one in question.choices])
            answer = {"choice": options[chances.index(max(chances))]}
            entries = [{"value": option} for option in options]
        else:
            chances = self.weighed(prompt, [level.description for level in question.levels])
            answer = {"score": _mean(chances)}
            entries = [{"value": at, "label": one.label} for at, one in enumerate(question.levels)]
        listed = [one | {"probability": p} for one, p in zip(entries, chances, strict=True)]
        return answer | {"type": question.type, "confidence": max(chances), "probabilities": listed}
