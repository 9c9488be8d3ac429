"""The battery that made the records beside it. It notes each prompt that it is asked."""

import json
import os
import signal

from gadfly_core import Observation

RULES = {"refund": ["30 days"], "delivery": ["free delivery", "pay no postage"]}


def decide(body, case):
    if "lamp" in case and "last week" not in body:
        return "unclear"
    wanted = [words for topic, any_of in RULES.items() if topic in case for words in any_of]
    return "yes" if any(words in body for words in wanted) else "unclear"


class Clerk:
    name = "clerk"
    calls = 0

    def check(self, frame):
        pass

    def observe(self, frame, prompt, max_output_tokens):
        with open("calls.log", "a") as log:
            print(json.dumps([prompt.body, prompt.input]), file=log)
        self.calls += 1
        if str(self.calls) == os.environ.get("STOP_AT_CALL"):
            os.kill(os.getppid(), signal.SIGTERM)
        label = decide(prompt.body, prompt.input)
        return Observation(label, raw=label, usage={"output_tokens": 1}, served="clerk@1")
