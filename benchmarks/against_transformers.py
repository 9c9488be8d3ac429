"""The embedded battery's probabilities beside those of transformers, on the same prompts.

With torch and transformers installed: python -m benchmarks.against_transformers
"""

from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from gadfly_core import plan
from gadfly_core.batteries.embedded import Embedded
from gadfly_core.batteries.embedded.loading import load as load_model
from gadfly_core.batteries.embedded.question import answers_for, inference_task
from gadfly_core.frame import load, parse
from gadfly_core.interventions import prompt

EXAMPLES = Path(__file__).parent.parent / "examples/embedded"
SWEEP = EXAMPLES.with_name("sweep")
# Far positions share their buckets, so only a long prompt reaches the last of them.
FILLER = {"id": "filler", "text": " ".join(f"Desk {n} closes at five." for n in range(55))}


def frames(model: str):
    for path in sorted(EXAMPLES.glob("*.json")):
        raw = load(path).raw | {"battery": {"kind": "embedded", "model": model}}
        yield parse(raw)
    yield parse(raw | {"body": {"spans": [*raw["body"]["spans"], FILLER]}})


def compare(name: str) -> str:
    tokenizer = AutoTokenizer.from_pretrained(name)
    network, battery = AutoModelForSeq2SeqLM.from_pretrained(name).eval(), Embedded()

    def log_likelihood(text: str, answer: str) -> torch.Tensor:
        asked = tokenizer(text, text_target=answer, return_tensors="pt")
        return -network(**asked).loss * asked["labels"].shape[1]

    gaps, same, longest = [], 0, 0
    for frame in frames(name):
        answers = answers_for(frame.labels, {})
        for trial in plan(frame):
            asked = prompt(frame, trial, frame.inputs[0])
            ours = battery.observe(frame, asked, 64)
            text = inference_task(asked.body, asked.input, frame.instruction, answers.values())
            theirs = torch.stack([log_likelihood(text, one) for one in answers.values()]).softmax(0)
            gaps.append((theirs - torch.tensor(list(ours.probabilities.values()))).abs().max())
            same += frame.labels[theirs.argmax()] == ours.label
            longest = max(longest, ours.usage["input_tokens"])
    return f"| {name} | {len(gaps)} | {longest} | {same} | {max(gaps):.6f} |"


def compare_replies(name: str) -> str:
    """How often the word that the 8-bit model wrote is also the likeliest in full precision."""
    tokenizer, model = AutoTokenizer.from_pretrained(name), load_model(name, None)
    network = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).eval()
    policy, cases = (SWEEP / "policy.md").read_text(), (SWEEP / "cases.csv").read_text()
    alike = []
    for row in cases.splitlines()[1:]:
        asked = f"Is this true? {row.partition(',')[2]}"
        messages = [{"role": "system", "content": policy}, {"role": "user", "content": asked}]
        prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]
        assert tuple(prompt) == model.prompt(messages).tokens
        seen = model.reply(messages, 32, {})
        written = model.read(seen.reply.text if seen.reply else seen.raw).tokens
        likeliest = network(torch.tensor([[*prompt, *written]])).logits[0].argmax(-1)
        alike += (likeliest[len(prompt) - 1 : -1] == torch.tensor(written)).tolist()
    return f"| {name} | {len(alike)} | {sum(alike)} |"


if __name__ == "__main__":
    print("| Model | Prompts | Longest, tokens | Same label | Widest gap in probability |")
    print("|---|---|---|---|---|")
    with torch.no_grad():
        for size in ("small", "base"):
            print(compare(f"google/flan-t5-{size}"), flush=True)
        print("\n| Model | Tokens written | Also the likeliest there |\n|---|---|---|")
        for name in ("HuggingFaceTB/SmolLM2-360M-Instruct", "ibm-granite/granite-4.0-350m"):
            print(compare_replies(name), flush=True)
