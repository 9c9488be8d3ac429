"""The embedded battery answers an app's own request in free text."""

import pytest

from gadfly_core.batteries import never_varies
from gadfly_core.batteries.embedded import Embedded
from gadfly_core.batteries.embedded.loading import load
from gadfly_core.errors import BatteryError
from gadfly_core.types import Prompt, Request
from tests.support.frames import make_frame

CHAT, T5 = "HuggingFaceTB/SmolLM2-135M-Instruct", "google/flan-t5-small"
FACTS, QUESTION = "The manager of the shop is Priya.", "Who is the manager of the shop?"
each_family = pytest.mark.parametrize("model", [CHAT, T5])


@pytest.fixture(scope="module")
def battery():
    return Embedded()


def frame_for(model, **options):
    return make_frame(battery={"kind": "embedded", "model": model, "options": options})


def ask(battery, model, *turns, system=FACTS, cap=24, tools=(), **options):
    turns = turns or [{"role": "user", "content": QUESTION}]
    request = Request([{"role": "system", "content": system}, *turns], tools)
    return battery.observe(frame_for(model, **options), Prompt("", "", request), cap)


@each_family
def test_it_answers_from_its_prompt_and_the_same_each_time(battery, model):
    seen = ask(battery, model)
    assert "Priya" in seen.reply.text and "<" not in seen.reply.text and seen.label is None
    assert seen.served.startswith(f"{model}@") and 0 < seen.usage["output_tokens"] <= 24
    assert ask(battery, model) == seen
    assert "Omar" in ask(battery, model, system=FACTS.replace("Priya", "Omar")).reply.text


@each_family
def test_a_reply_is_whole_only_if_it_ends_within_the_cap(battery, model):
    needed = ask(battery, model).usage["output_tokens"]
    assert ask(battery, model, cap=needed).reply
    cut = ask(battery, model, cap=needed - 1)
    assert cut.reply is None and "--output-tokens" in cut.opening
    assert cut.usage["output_tokens"] == needed - 1


@each_family
def test_a_prompt_over_the_window_is_a_failed_call(battery, model):
    seen = ask(battery, model, system="The desk closes at five. " * 2000)
    assert seen.reply is None and "reads only" in seen.opening


@each_family
def test_with_a_temperature_replies_vary(battery, model):
    replies = [ask(battery, model, cap=4, temperature=50) for _ in range(3)]
    assert len({seen.reply.text if seen.reply else seen.raw for seen in replies}) > 1
    assert never_varies(frame_for(model).battery)
    assert not never_varies(frame_for(model, temperature=0.5).battery)


def test_a_chat_model_reads_a_conversation_through_its_template(battery):
    turns = [
        {"role": "user", "content": [{"type": "text", "text": "My name is Ines."}]},
        {"role": "assistant", "content": "Hello!"},
        {"role": "user", "content": "What is my name?"},
    ]
    seen = ask(battery, CHAT, *turns, system="Be brief.", cap=40)
    assert "Ines" in seen.reply.text


@pytest.mark.parametrize(
    ("turn", "fault"),
    [
        ({"role": "tool", "content": "7", "tool_call_id": "a"}, "tool calls"),
        ({"role": "user", "content": [{"type": "image_url", "image_url": {}}]}, "'image_url'"),
    ],
)
def test_what_a_template_would_drop_is_a_failed_call(battery, turn, fault):
    seen = ask(battery, CHAT, turn)
    assert seen.reply is None and fault in seen.opening


def test_a_chat_model_scores_labels_as_transformers_does(battery):
    """The figures are from transformers 5.27.1 in full precision, which 8 bits move a little."""
    labels = [FACTS, FACTS.replace("Priya", "Maria")]
    model = load(CHAT, None)
    asked = model.question(FACTS, QUESTION, "Answer by the text.", labels)
    prompt = model.prompt([{"role": "user", "content": asked}]).tokens
    scores = model.log_likelihoods(prompt, [model.read(label).tokens for label in labels])
    assert scores == pytest.approx([-1.569, -1.326], abs=0.5)

    observe = {"labels": labels, "instruction": "Answer by the text."}
    frame = frame_for(CHAT).with_(observe=observe, allowed={"ablation": labels[1:]})
    assert battery.observe(frame, Prompt(FACTS, QUESTION), 8).label == labels[scores[1] > scores[0]]


@pytest.mark.parametrize(
    ("options", "fault"), [({"temperature": 1}, "likeliest label"), ({"seed": 1}, "options.seed")]
)
def test_options_that_it_would_ignore_are_refused(battery, options, fault):
    with pytest.raises(BatteryError, match=fault):
        battery.inspect(frame_for(CHAT, **options))
