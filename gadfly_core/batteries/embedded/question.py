"""The words that ask a model for a label. `benchmarks/wordings.py` compares some."""

from collections.abc import Iterable, Mapping, Sequence

from gadfly_core.errors import BatteryError, brief, suggestion

CANNOT_TELL = "it is not possible to tell"


def inference_task(body: str, case: str, instruction: str, answers: Iterable[str]) -> str:
    """One prompt, laid out like the inference tasks that FLAN-T5 was tuned on."""
    options = " ".join(f"- {answer}" for answer in answers)
    return f"{instruction} Premise: {body} Hypothesis: {case} OPTIONS: {options}"


def chat_task(body: str, case: str, instruction: str, answers: Iterable[str]) -> str:
    return f"{body}\n\n{instruction}\n\n{case}\n\nAnswer with only one of: {', '.join(answers)}"


def answers_for(labels: Sequence[str], given: Mapping[str, str]) -> dict[str, str]:
    """By label, the words that the model is offered and scored on."""
    answers = {label: label for label in labels}
    for label in given:
        if label not in answers:
            raise BatteryError(
                f"battery.answers: {brief(label)} is not a label", suggestion(label, labels)
            )
    answers.update(given)
    # Beside yes and no the model knows this phrase. Beside other words it would always choose it.
    if sorted(answer.lower() for answer in answers.values()) == ["no", "unclear", "yes"]:
        for label in labels:
            if label not in given and label.lower() == "unclear":
                answers[label] = CANNOT_TELL
    return answers
