"""The fake judges, as their providers' own clients see them."""

import pytest

from tests.support.fakes.bench import BODY, observe
from tests.support.fakes.judges import FakeDecisions, FakeJev
from tests.support.frames import make_frame

LABELS = ["deny", "unclear", "grant"]
PROMPT = f"{BODY}\n\n---\n\n{make_frame().input_texts[0]}"


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


def sent_by_the_battery(fake):
    ordered = {"observe": {"labels": LABELS, "order": LABELS, "instruction": "Decide."}}
    two = {"observe": {"labels": LABELS[1:], "instruction": "Decide."}}
    observe(fake, two | {"allowed": {"ablation": ["unclear"]}}, question="yes-no", yes="grant")
    observe(fake, ordered, question="choice")
    observe(fake, ordered, question="score")
    return fake.calls[-3:]


def assert_alike(theirs, ours):
    for their, our in zip(theirs, ours, strict=True):
        assert (their.path, their.json) == (our.path, our.json)
        assert their.headers["Authorization"] == our.headers["Authorization"]


def test_typesafes_client_sends_what_the_battery_sends_and_reads_the_fake(start):
    import typesafe_sdk as sdk

    fake = start(FakeJev())
    questions = [
        sdk.Noul(instructions="Decide."),
        sdk.Choice(instructions="Decide.", criteria=dict.fromkeys(LABELS)),
        sdk.Score(instructions="Decide.", criteria=LABELS),
    ]
    with sdk.TypeSafeClient(api_key=fake.key, base_url=fake.url, model="jev-latest") as client:
        noul, choice, score = (client.system_one(PROMPT, {"q": q}).answers["q"] for q in questions)
        assert_alike(fake.calls[:], sent_by_the_battery(fake))
        assert (noul.noul, choice.choice, score.score) == (0.8, "grant", pytest.approx(1.7))
        with pytest.raises(sdk.TypeSafeUnprocessableEntityError):
            client.system_one(PROMPT, {"q": questions[0]}, extra_body={"temperature": 0})
        fake.key = "another"
        with pytest.raises(sdk.TypeSafeAuthenticationError):
            client.system_one(PROMPT, {"q": questions[0]})


def test_openais_client_sends_what_the_battery_sends_and_reads_the_fake(start):
    import openai

    fake = start(FakeDecisions())
    levels = [{"label": str(n), "description": label} for n, label in enumerate(LABELS, 1)]
    questions = [
        {"type": "predicate"},
        {"type": "choice", "choices": [{"value": label} for label in LABELS]},
        {"type": "score", "levels": levels},
    ]
    client = openai.OpenAI(
        api_key=fake.key, base_url=f"{fake.url}/v1", _strict_response_validation=True
    )

    def decide(question, model="gpt-6-luna"):
        asked = [question | {"name": "q", "instructions": "Decide."}]
        return client.decisions.create(model=model, input=PROMPT, questions=asked).answers[0]

    with client:
        yes, choice, score = map(decide, questions)
        assert_alike(fake.calls[:], sent_by_the_battery(fake))
        assert (yes.probability, choice.choice, score.score) == (0.8, "grant", pytest.approx(1.7))
        fake.refuses = True
        assert decide(questions[0]).type == "refusal"
        with pytest.raises(openai.BadRequestError):
            decide(questions[0], model="gpt-6")
        fake.key = "another"
        with pytest.raises(openai.AuthenticationError):
            decide(questions[0])
