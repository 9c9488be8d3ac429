"""How the embedded model reads under each layout of its prompt: python -m benchmarks.wordings

The model follows a rule if it answers yes with it and no with its reverse. It reads the rule
cleanly if it also answers unclear with neither. Each case is put as a statement and as a question.
The rules and their answers are model-labelled.
"""

from gadfly_core.batteries.embedded.loading import load
from gadfly_core.batteries.embedded.model import Model
from gadfly_core.batteries.embedded.question import CANNOT_TELL, inference_task

RULES = """\
We [never ]refund damaged items.
    We refund a broken lamp.|Do we refund a broken lamp?
Dogs are [not ]allowed in the office.
    I may bring my dog to work.|May I bring my dog to work?
Train fares are [not ]reimbursed.
    The firm pays for train tickets.|Does the firm pay for train tickets?
Staff may [not ]work from home.
    Remote work is allowed.|Is remote work allowed?
Bug fixes [do not ]need a test.
    A fix for a bug requires a test.|Does a fix for a bug require a test?
The speaker is [not ]waterproof.
    The speaker can get wet.|Can the speaker get wet?
Overtime is [not ]paid.
    Extra hours are paid.|Are extra hours paid?
We [do not ]ship to Canada.
    Orders can be sent to Canada.|Can orders be sent to Canada?
Interns may [not ]read the payroll.
    The payroll is open to interns.|Is the payroll open to interns?
Gift cards [never ]expire.
    A gift card can run out of date.|Can a gift card run out of date?
Backups are [not ]encrypted.
    We encrypt our backups.|Do we encrypt our backups?
Guests [do not ]have to wear a badge.
    A visitor needs a badge.|Does a visitor need a badge?
Students [do not ]get a discount.
    A student pays less.|Does a student pay less?
Tickets can [never ]be exchanged.
    I can swap my ticket.|Can I swap my ticket?
The pool is [not ]open in winter.
    I can swim in January.|Can I swim in January?
Breakfast is [not ]included in the price.
    Breakfast comes with the room.|Does breakfast come with the room?
Contractors may [not ]deploy on Fridays.
    A contractor can release on a Friday.|Can a contractor release on a Friday?
The warranty [never ]covers the battery.
    The battery is under warranty.|Is the battery under warranty?
Children [do not ]travel for free.
    A child rides without paying.|Does a child ride without paying?
We [do not ]accept cash.
    Customers can pay in cash.|Can customers pay in cash?""".splitlines()
BEFORE, AFTER = "The desk opens at nine. Forms are kept for a year.", "Letters go by post."
MODELS = "google/flan-t5-small", "google/flan-t5-base"


def text_first(body: str, case: str, instruction: str, answers: list[str]) -> str:
    return f"{body} {instruction} {case} OPTIONS: - {' - '.join(answers)}"


def entailment(body: str, case: str, instruction: str, answers: list[str]) -> str:
    return inference_task(
        body, f"{case} Does the premise entail the hypothesis?", instruction, answers
    )


LAYOUTS = [  # its name, the layout, and the words for unclear
    ("shipped", inference_task, CANNOT_TELL),
    ("shipped, with the word `unclear`", inference_task, "unclear"),
    ("text, instruction, case", text_first, CANNOT_TELL),
    ("shipped, asking about entailment", entailment, CANNOT_TELL),
]
INSTRUCTIONS = "Is the statement true under the policy?", "Answer by the policy."


def score(model: Model, layout, unclear: str, form: int) -> str:
    answers = ["yes", "no", unclear]
    tokens = [model.read(answer).tokens for answer in answers]

    def answer(rule: str, case: str) -> str:
        prompt = layout(f"{BEFORE} {rule} {AFTER}", case, INSTRUCTIONS[form], answers)
        scores = model.log_likelihoods(model.prompt([{"content": prompt}]).tokens, tokens)
        return answers[scores.index(max(scores))]

    followed = clean = 0
    for rule, cases in zip(RULES[::2], RULES[1::2], strict=True):
        start, denial, end = rule.replace("]", "[").split("[")
        case = cases.strip().split("|")[form]
        given = [answer(text, case) for text in (start + end, start + denial + end, "")]
        followed += given[:2] == answers[:2]
        clean += given == answers
    return f"{followed} / {clean}"


def main() -> None:
    models = [load(name, None) for name in MODELS]
    print(f"Of {len(RULES) // 2} rules, those followed / those read cleanly:\n")
    print("| Layout | small, statement | small, question | base, statement | base, question |")
    print("|---|---|---|---|---|")
    for name, layout, unclear in LAYOUTS:
        counts = [score(model, layout, unclear, form) for model in models for form in (0, 1)]
        print(f"| {name} | {' | '.join(counts)} |", flush=True)


if __name__ == "__main__":
    main()
