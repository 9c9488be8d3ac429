"""Batteries for `--battery`, most of them badly behaved. Tests copy this file to their folder."""

import ctypes
import os
import subprocess
import sys
import time
from pathlib import Path

from gadfly_core import Observation


def note(name, text=""):
    with open(name, "a") as file:
        file.write(f"{text}\n")


def await_file(name):
    while not Path(name).exists():
        time.sleep(0.005)


class Reader:
    name = "reader"

    def check(self, frame):
        pass

    def observe(self, frame, prompt, max_output_tokens):
        note("calls.log", os.getpid())
        self.before(prompt)
        label = "grant" if "30 days" in prompt and "12 days" in prompt else "unclear"
        return Observation(label, usage={"output_tokens": 2})

    def before(self, prompt):
        pass


class Other(Reader):
    name = "other"


class CountsChecks(Reader):
    def check(self, frame):
        note("checks.log", frame.hash)


class Slow(Reader):
    def before(self, prompt):
        time.sleep(0.004)


class Waits(Reader):
    """From the sixth call on, until the file `go` exists."""

    def before(self, prompt):
        if len(Path("calls.log").read_text().split()) > 5:
            await_file("go")


class CrashesOnOneInput(Reader):
    def before(self, prompt):
        if "buyer 1 " in prompt:
            os._exit(9)


class AlwaysCrashes(Reader):
    def before(self, prompt):
        os.abort()


class HangsOnce(Reader):
    def before(self, prompt):
        if not Path("hung").exists():
            note("hung")
            time.sleep(600)


class HangsOnceOnAThread(HangsOnce):
    concurrent = True


class StartsOnlyOnce(Reader):
    def __init__(self):
        if Path("calls.log").exists():
            raise RuntimeError("the licence is in use")

    def before(self, prompt):
        os._exit(1)


class DiesOnLoading(Reader):
    def __init__(self):
        os._exit(5)


class Refuses(Reader):
    def check(self, frame):
        raise ValueError("it needs a rubric")


class Raises(Reader):
    def before(self, prompt):
        raise KeyError("\x1b[31mred")


class Prints(Reader):
    def __init__(self):
        print("x" * 5_000_000, end="")
        os.write(1, b"y" * 5_000_000)


class HasChildren(Reader):
    def __init__(self):
        for own_session in (False, True):
            subprocess.Popen(["sleep", "600"], start_new_session=own_session)


class HasChildrenAndWaits(HasChildren, Waits):
    pass


class LoadsForever(HasChildren):
    def __init__(self):
        super().__init__()
        note("loading")
        await_file("never")


class HoldsTheInterpreter(Reader):
    def before(self, prompt):
        ctypes.PyDLL(None).sleep(600)
        ctypes.PyDLL(None).sleep(600)


class ImportsNamesakes(Reader):
    def check(self, frame):
        import coordinator
        import workers

        print(workers.OWNER, coordinator.OWNER, file=sys.stderr)
