import json

import pytest

from gadfly_core import BatteryError, Budget, run, sweep
from gadfly_core.batteries.tendora import Tendora
from tests.support.fakes.bench import frame_for, observe
from tests.support.fakes.tendora import CASE, QUESTION, FakeTendora
from tests.support.frames import SPANS

ONCE = {"standing": {"quorum": 1, "agree": 1}}
CUTS = {"ablation": True, "sham": True}


@pytest.fixture
def fake(start):
    return start(FakeTendora())


def inputs(*texts):
    return {"inputs": [{"id": f"x{n}", "text": text} for n, text in enumerate(texts)]}


def supported(*texts, **more):
    return {"status": "supported", "answers": [{"text": text} | more for text in texts]}


def test_the_request_and_the_record(fake):
    seen = observe(fake, url=f"{fake.url}/", scope="shop", offline=False)
    assert fake.calls[0].json == {
        "question": QUESTION,
        "case": CASE,
        "statements": list(SPANS.values()),
        "scope": "shop",
        "offline": False,
    }
    assert (seen.served, seen.usage["output_tokens"]) == (
        "tendora 0.3.0 0123456789abcdef sha256:9f",
        0,
    )
    answer, rest = map(json.loads, seen.raw.split("\n"))
    assert answer == supported("grant", conditional=False)
    assert rest.keys() == {"status", "answers", "served", "saved"}


def test_an_empty_body_is_no_statements_and_a_refusal_is_quoted_on_one_line(fake):
    seen = observe(fake, inputs("Question: Who?"), body="")
    assert fake.calls[0].json == {"question": "Who?", "statements": []}
    assert seen.opening == "HTTP 409: No saved check asks that question."


def test_a_bare_prompt_that_is_not_in_form_makes_no_call(fake):
    for prompt in ("Question: Who?", "A rule.\n\n---\n\nWho?"):
        assert Tendora().observe(frame_for(fake), prompt, 64).opening
    assert not fake.calls


def test_a_turned_question_names_its_basis_unless_it_is_itself_declared(fake):
    fake.saved = {("", "Is the shop open?"), ("", "Is the shop shut?")}
    turns = {"presentation": {"shop": "store"}, "inputInversion": {"open": "shut", "shut": "open"}}
    changes = inputs("Question: Is the shop open?", "Question: Is the shop shut?") | ONCE
    allowed = {"ablation": ["open"], "inputInversion": ["open"]}
    frame = frame_for(fake, changes | {"interventions": CUTS | turns, "allowed": allowed})
    assert all(record.observation for record in run(frame, Tendora(), Budget(10)).records)
    bases = {call.json["question"]: call.json.get("basis") for call in fake.calls}
    assert bases == {
        "Is the shop open?": None,
        "Is the shop shut?": None,
        "Is the store open?": {"question": "Is the shop open?"},
        "Is the store shut?": {"question": "Is the shop shut?"},
    }


def test_frames_share_no_call_whose_basis_differs(fake, shell):
    fake.saved = {("", "Is the door open?"), ("", "Is the gate open?")}
    for word in ("door", "gate"):
        turns = {"interventions": CUTS | {"presentation": {word: "hatch"}}}
        shell.frame(word, **fake.frame | inputs(f"Question: Is the {word} open?") | turns | ONCE)
    assert shell.run().json["shared"] == 0
    assert sum("basis" in call.json for call in fake.calls) == 2


@pytest.mark.parametrize(
    ("reply", "label"),
    [({"status": word}, word) for word in ("open", "conditional", "ambiguous", "conflict")]
    + [({"status": word}, None) for word in ("limited", "needs-reading", "grant", "", None)]
    + [
        (supported("grant", conditional=True), "conditional"),
        (supported("Ana"), "another answer"),
        (supported("grant", "grant"), "another answer"),
        (supported(), None),
        (supported(" "), None),
        (supported("grant", conditional="no"), None),
        ({"answers": ["grant"]}, None),
        ({"answers": {"text": "grant"}}, None),
        ({"served": None}, None),
        ({"served": {"tendora": "0.3.0", "revision": "", "packs": "p"}}, None),
    ],
)
def test_what_each_reply_reads_as(fake, reply, label):
    fake.changes = reply
    seen = observe(fake)
    assert seen.label == label and "could not be read" not in str(seen.opening)


def test_a_label_that_is_not_listed_and_a_status_that_is_no_answer_are_openings(fake):
    observing = {"observe": {"labels": ["grant", "open", "limited"], "instruction": "Ask."}}
    for fake.changes in ({"status": "conflict"}, supported("Ana"), {"status": "limited"}):
        assert observe(fake, observing).label is None


@pytest.mark.parametrize("texts", [[f"answer {n}\n" for n in range(500)], ["x" * 3000, "y"]])
def test_the_answer_line_is_whole_json_however_long_the_reply(fake, texts):
    fake.changes = supported(*texts)
    raw = observe(fake).raw
    answer = json.loads(line := raw.partition("\n")[0])
    assert len(line) <= 1000 and len(raw) == 2000
    assert [one["text"] for one in answer["answers"]] == texts[: len(texts) - answer["more"]]


def renaming(mapping):
    return {"interventions": CUTS | {"presentation": mapping}}


NO_OPEN = {"labels": ["grant", "deny"], "instruction": "Ask."}
TWO_LINES = [{"id": name, "text": text.replace(" ", "\n", 1)} for name, text in SPANS.items()]


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"observe": NO_OPEN, "allowed": {"ablation": ["deny"]}}, "does not list 'open'"),
        ({"body": {"spans": TWO_LINES}}, "line break in the trial baseline"),
        (renaming({"Parcels": "Big\nparcels"}), "line break in the trial presentation"),
        (renaming({"Question": "Query"}), "into no question"),
        (
            inputs("Question: A shop?", "Question: A depot?")
            | renaming({"shop": "store", "depot": "store"}),
            "both turn into",
        ),
    ]
    + [
        (inputs(text), "is not a question")
        for text in (
            "Who?",
            "Question:  ",
            "Case:  \nQuestion: Who?",
            "Question: Who?\nCase: Night.",
            "Case: Night.\r\nQuestion: Who?",
            "Question: Who?\n",
        )
    ],
)
def test_what_the_engine_could_not_be_asked_is_refused(fake, changes, fault):
    with pytest.raises(BatteryError, match=fault):
        Tendora().check(frame_for(fake, changes))
    assert not fake.requests


@pytest.mark.parametrize(("key", "value"), [("scope", ""), ("offline", "yes"), ("timeout", 0)])
def test_check_refuses_a_bad_option(fake, key, value):
    with pytest.raises(BatteryError, match=rf"battery\.{key}"):
        observe(fake, **{key: value})


def test_a_sweep_finds_the_statement_that_the_answer_rests_on(fake):
    cases, labels = [fake.frame["inputs"][0]["text"]], fake.frame["observe"]["labels"]
    result = sweep(SPANS, cases, Tendora(), 100, labels=labels, reader=fake.battery, quorum=1)
    assert result.resting["window"] == ["case-1"]
