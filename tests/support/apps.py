"""Apps and checks for `--app` and `--python-check`. Tests copy this file to their folder."""

import asyncio
import os
import subprocess
import time


def reply(document, case):
    print("thinking aloud")
    with open("calls.log", "a") as log:
        print(os.getpid(), file=log)
    text = case.pop("text")  # a careless app changes what it is given
    return f"Store credit only. ({text})" if "30 days" in document else "Refund issued."


async def reply_later(document, case):
    await asyncio.sleep(0)
    if "30 days" in document:
        return {"role": "assistant", "content": [{"type": "text", "text": "Store credit only."}]}
    call = {"id": "c1", "type": "function", "function": {"name": "refund", "arguments": "{}"}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def reply_slowly(document, case):
    time.sleep(0.005)
    return reply(document, case)


def reply_anew(document, case):
    """No two replies are alike, so a reply that was bought twice shows."""
    return f"{reply_slowly(document, case)} {os.urandom(8).hex()}"


def raises(document, case):
    raise KeyError("order")


def gives_nothing(document, case):
    return None


def goes_on_and_on(document, case):
    return "\0" * 200_000


def hangs_on_one_case(document, case):
    if case["id"] == "case-1" and "30 days" not in document:
        time.sleep(600)
    return reply(document, case)


def crashes_with_a_child(document, case):
    subprocess.Popen(["sleep", "600"], start_new_session=True)
    os._exit(3)


def offers_credit(reply, case):
    with open("checks.log", "a") as log:
        print(case["id"], file=log)
    return {"pass": "credit" in reply, "reason": f"{len(reply.tool_calls)} tools"}


def cannot_decide(reply, case):
    raise ValueError("no opinion")
