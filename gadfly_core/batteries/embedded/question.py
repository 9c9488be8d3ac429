"""The words that the model reads. `docs/embedded.md` gives the trial that chose them."""

from collections.abc import Iterable, Mapping, Sequence

from gadfly_core.errors import BatteryError, brief, suggestion

CANNOT_TELL = "it is not possible to tell"

# Marks that FLAN-T5 has no token for, but that have a plainer twin.
_TWINS = {
    "'": "`\u201a\u2039\u203a",
    "-": "\u2010\u2011\u2012\u2015\u2212",
    "\u2022": "\u00b7\u2023\u25aa\u25cf\u25e6",
    "x": "\u00d7",
    "->": "\u2192",
    " section ": "\u00a7",
    "(c)": "\u00a9",
}
_PLAIN = {ord(mark): twin for twin, marks in _TWINS.items() for mark in marks}


def plain_punctuation(text: str) -> str:
    return text.translate(_PLAIN)


def question(body: str, case: str, instruction: str, answers: Iterable[str]) -> str:
    """One prompt, laid out like the inference tasks that FLAN-T5 was tuned on."""
    options = " ".join(f"- {answer}" for answer in answers)
    return f"{instruction} Premise: {body} Hypothesis: {case} OPTIONS: {options}"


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
