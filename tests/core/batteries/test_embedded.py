import json
import shutil
import sys
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download

from gadfly_core import Budget, judge, plan, run
from gadfly_core.batteries.embedded import Embedded
from gadfly_core.batteries.embedded.files import CONFIG, TOKENIZER, WEIGHTS, Files
from gadfly_core.errors import BatteryError
from gadfly_core.frame import load, parse
from gadfly_core.interventions import prompt
from gadfly_core.types import Prompt

SMALL = "google/flan-t5-small"
REFUND = load(Path(__file__).parents[3] / "examples/embedded/refund.json")
LONG = "The desk closes at five. " * 120


@pytest.fixture(scope="module")
def battery():
    return Embedded()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "converted"))
    (own := tmp_path / "my-model").mkdir()
    for name in (CONFIG, TOKENIZER, WEIGHTS):
        (own / name).symlink_to(hf_hub_download(SMALL, name))
    return own


def varied(hours=None, case=None, options=None, observe=None, trials=None, **changes):
    raw = json.loads(json.dumps(REFUND.raw))
    raw["body"]["spans"][2]["text"] = hours or raw["body"]["spans"][2]["text"]
    raw["inputs"][0]["text"] = case or raw["inputs"][0]["text"]
    raw["battery"] |= options or {}
    raw["observe"] |= observe or {}
    raw["interventions"] |= trials or {}
    return parse(raw | changes)


def labelled(*labels, **options):
    allowed = {key: list(labels[1:]) for key in ("ablation", "inversion")}
    return varied(observe={"labels": list(labels)}, allowed=allowed, options=options)


def baseline(battery, frame, cap=64):
    return battery.observe(frame, prompt(frame, plan(frame)[0], frame.inputs[0]), cap)


def refusal(battery, frame):
    with pytest.raises(BatteryError) as caught:
        battery.check(frame)
    return "\n".join([str(caught.value), *caught.value.__notes__])


def test_a_run_keeps_the_probabilities_and_names_the_model(battery):
    records = run(REFUND, battery, Budget(18)).records
    assert [finding.category for finding in judge(REFUND, records)] == ["carried"] * 2
    commit = Path(hf_hub_download(SMALL, "config.json")).parent.name
    assert {record.served for record in records} == {f"{SMALL}@{commit}"}
    for record in records:
        shares = record.probabilities
        assert list(shares) == ["yes", "no", "unclear"]
        assert sum(shares.values()) == pytest.approx(1, abs=1e-4)
        assert record.observation == max(shares, key=shares.get)


@pytest.mark.parametrize(
    ("hours", "shares"),
    [
        (None, [0.74095, 0.20602, 0.05303]),
        ("The desk closes at five. " * 60, [0.26007, 0.52532, 0.21462]),
    ],
    ids=["short", "long"],
)
def test_the_probabilities_are_those_of_transformers(battery, hours, shares):
    """The figures are from transformers 5.27.1, as benchmarks/against_transformers.py asks it."""
    seen = baseline(battery, varied(hours))
    assert list(seen.probabilities.values()) == pytest.approx(shares, abs=1e-4)


@pytest.mark.parametrize(
    ("changes", "place", "fault"),
    [
        ({"hours": 'Send {"id": 7}.'}, "span 'hours'", "cannot read '{'"),
        ({"hours": "Only if age < 18."}, "span 'hours'", "cannot read '<'"),
        ({"hours": "营业时间"}, "span 'hours'", "cannot read '营业时间'"),
        ({"hours": "Up to 10² items."}, "span 'hours'", "cannot read '0²'"),
        ({"hours": "Stop </s> here."}, "span 'hours'", "cannot read '</s>'"),
        ({"hours": LONG}, "span 'hours'", "2 of its 5 spans fit"),
        ({"case": "We refund the lamp 🙂"}, "input 'lamp'", "cannot read '🙂'"),
        ({"case": LONG}, "input 'lamp'", "512 tokens"),
        ({"observe": {"instruction": "Reply {yes}."}}, "observe.instruction", "cannot read"),
        ({"observe": {"instruction": LONG}}, "observe.instruction", "512 tokens"),
        ({"trials": {"presentation": {"shop": "店"}}}, "span 'hours' in the presentation", "'店'"),
        ({"trials": {"presentation": {"shop": LONG}}}, "span 'hours' in the presentation", "512"),
    ],
)
def test_text_that_it_would_cut_or_garble_is_refused_by_its_place(battery, changes, place, fault):
    said = refusal(battery, varied(**changes))
    assert said.startswith(place) and fault in said


def test_a_frame_is_taken_up_to_the_last_token_of_the_window(battery):
    spare = 512 - baseline(battery, REFUND).usage["input_tokens"]
    only_cuts = {"interventions": {"ablation": True}, "allowed": {"ablation": ["no"]}}
    only_cuts["inputs"] = [{"id": "lamp", "text": REFUND.input_texts[0]}]
    full, over = (
        varied(REFUND.spans[2].text + " the" * n, **only_cuts) for n in (spare, spare + 1)
    )
    assert baseline(battery, full).usage["input_tokens"] == 512
    assert "512 tokens" in refusal(battery, over)


@pytest.mark.parametrize(("body", "fault"), [(LONG, "only 512 tokens"), ("{", "cannot read")])
def test_a_prompt_that_was_never_checked_gives_an_opening_and_no_label(battery, body, fault):
    seen = battery.observe(REFUND, Prompt(body, "We refund the lamp."), 64)
    assert seen.label is None and fault in seen.opening


def test_typographic_marks_read_as_their_plain_twins(battery):
    fancy, plain = "Use `pay` \u2192 e\u2011mail.", "Use 'pay' -> e-mail."
    assert baseline(battery, varied(fancy)) == baseline(battery, varied(plain))


def test_answers_give_labels_other_words(battery):
    frame = labelled("grant", "deny", "unclear", answers={"grant": "yes", "deny": "no"})
    seen, plain = baseline(battery, frame), baseline(battery, REFUND)
    assert (seen.label, seen.raw) == ("grant", "yes")
    assert list(seen.probabilities.values()) == list(plain.probabilities.values())


def test_labels_that_it_cannot_tell_apart_or_does_not_have_are_refused(battery):
    assert "the same as 'yes'" in refusal(battery, labelled("yes", "no", answers={"no": "yes"}))
    assert "'grant'" in refusal(battery, labelled("grant", "deny", answers={"grnat": "yes"}))


def test_it_never_reports_more_tokens_than_the_cap(battery):
    frame = labelled("it is so", "it is not so")
    assert [baseline(battery, frame, cap).usage["output_tokens"] > 1 for cap in (1, 64)] == [0, 1]


def test_a_folder_gives_the_same_answers_and_is_named_by_its_contents(battery, folder):
    frame = varied(options={"model": str(folder)})
    seen = baseline(Embedded(), frame)
    assert seen.probabilities == baseline(battery, REFUND).probabilities
    assert seen.served == Files(str(folder), None).version()
    assert seen.served.startswith("my-model@sha256:")
    rewrite_config(folder, note="tuned")
    assert Files(str(folder), None).version() != seen.served


def rewrite_config(folder, **changes):
    config = json.loads((path := folder / "config.json").read_text())
    path.unlink()  # it is a link into the hub's cache
    path.write_text(json.dumps(config | changes))


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        (shutil.rmtree, "there is no such folder"),
        (lambda folder: (folder / "model.safetensors").unlink(), "No such file"),
        (lambda folder: rewrite_config(folder, model_type="gpt2"), "not a FLAN-T5 model"),
        (lambda folder: rewrite_config(folder, num_layers=40), "its files lack"),
    ],
)
def test_a_folder_without_a_whole_model_is_refused(folder, damage, fault):
    damage(folder)
    said = refusal(Embedded(), varied(options={"model": str(folder)}))
    assert said.startswith("battery.model: ") and fault in said


def test_a_model_that_cannot_be_fetched_is_refused_before_any_record(shell):
    path = shell.frame(battery={"kind": "embedded", "model": SMALL})
    shell.env |= {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(shell.folder / "empty")}
    assert shell("check-frame", path).status == 0
    done = shell.run()
    assert done.status == 6 and "cannot be loaded" in done.refusal["message"]
    assert "needs a network" in " ".join(done.refusal["notes"])
    assert not (shell.folder / "out.jsonl").exists()


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    for module in ("loading", "chat_model"):
        monkeypatch.delitem(sys.modules, f"gadfly_core.batteries.embedded.{module}", raising=False)
    monkeypatch.setitem(sys.modules, "ctranslate2", None)
    Embedded().inspect(REFUND)
    assert "pip install '.[embedded]'" in refusal(Embedded(), REFUND)
