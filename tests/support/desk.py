"""A help desk with one rule of each status, and a writer of cases for it."""

import json
import re
from collections import defaultdict

from gadfly_core import Completion, Observation

STATUSES = {
    "Desk": "untested",
    "For keys, say lobby.": "needed",
    "For lunch, say noon.": "not needed",
    "For parking, say roof.": "ignored",
    "For post, say basement.": "backed up",
    "Again: for post, say basement.": "backed up",
}
PROMPT = "# Desk\n\n" + "".join(f"- {rule}\n" for rule in list(STATUSES)[1:])
_RULE = re.compile(r"or (\w+), say (\w+)")


def answer(document, text):
    """It knows when lunch is unless it is told otherwise, and never heeds the rule on parking."""
    known = {} if "lunch, never say" in document else {"lunch": "noon"}
    known |= dict(_RULE.findall(document)) | {"parking": "street"}
    return "Hello. " + next((known[topic] for topic in known if topic in text), "No idea.")


def app(document, case):
    return answer(document, case["text"])


def proposal(line, number=1, **changes):
    if not (rule := _RULE.search(line)):
        return {"rule": False}
    return {
        "text": f"Question {number} on {rule[1]}?",
        "check": {"type": "icontains", "value": rule[2]},
        "reversed": line.replace("say", "never say"),
    } | changes


def line_in(asked):
    """From what a writer is asked: the line, and the number of this try."""
    return asked.split("\n")[2], 1 + len(re.findall(r"^\d\. ", asked, re.MULTILINE))


def write(asked):
    return json.dumps(proposal(*line_in(asked)))


class Writer:
    """Its first tries at each line have the `changes`, or are those texts."""

    name = "writer"

    def __init__(self, *changes, every=None):
        self.changes, self.every, self.asked = changes, every or {}, defaultdict(list)

    def check(self, frame):
        return

    def observe(self, frame, prompt, max_output_tokens):
        line, number = line_in(prompt.request.messages[-1]["content"])
        self.asked[line].append(prompt.request)
        change = self.changes[number - 1] if number <= len(self.changes) else self.every
        text = change if isinstance(change, str) else json.dumps(proposal(line, number, **change))
        return Observation(reply=Completion(text))
