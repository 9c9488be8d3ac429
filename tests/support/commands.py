"""Running the installed commands in a scratch folder, and seeing what they leave behind."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.support.frames import write_frame

BIN = Path(sys.executable).parent


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.005)
    return value


@dataclass
class Ended:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def refusal(self):
        return json.loads(self.err.splitlines()[-1])

    @property
    def categories(self):
        return [one["category"] for one in self.json["frames"]]


class Started(subprocess.Popen):
    """Its output goes to files, so it can be read at any time and never blocks."""

    def __init__(self, command, folder, **options):
        self._out, self._err = (Path(tempfile.mkstemp(".log", dir=folder)[1]) for _ in "12")
        with self._out.open("ab") as out, self._err.open("ab") as err:
            streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err}
            super().__init__(command, cwd=folder, start_new_session=True, **streams | options)

    @property
    def said(self):
        return self._err.read_text(errors="replace")

    @property
    def workers(self):
        with suppress(psutil.Error):
            children = psutil.Process(self.pid).children()
            return [one for one in children if "gadfly-worker" in " ".join(one.cmdline())]
        return []

    def end(self):
        return Ended(self.wait(120), self._out.read_text(), self.said)


class Shell:
    """Each process that it starts, at any depth, carries a mark in its environment."""

    def __init__(self, folder):
        self.folder = folder
        self.temp = Path(tempfile.mkdtemp(prefix="t-", dir="/tmp"))
        self.env = os.environ | {"TMPDIR": str(self.temp), "TEST_MARK": self.temp.name}
        for name in ("apps.py", "batteries.py"):
            shutil.copy(Path(__file__).with_name(name), folder)

    def start(self, *arguments, program="gadfly-coord", **options):
        command = [BIN / program, *map(str, arguments)]
        return Started(command, self.folder, **{"env": self.env} | options)

    def __call__(self, *arguments, **options):
        return self.start(*arguments, **options).end()

    def start_run(self, *flags, battery=None, out="out.jsonl", calls="auto", **options):
        """`run --json` on all the frames made so far."""
        flags += ("--battery", f"batteries:{battery}") if battery else ()
        return self.start("run", "frames", "--calls", calls, "-o", out, "--json", *flags, **options)

    def run(self, *flags, **options):
        return self.start_run(*flags, **options).end()

    def frame(self, name="refund", **changes):
        (self.folder / "frames").mkdir(exist_ok=True)
        return write_frame(self.folder / "frames" / f"{name}.json", name=name, **changes)

    def records(self, name="out.jsonl"):
        return [json.loads(line) for line in self.whole_lines(name)]

    def whole_lines(self, name):
        path = self.folder / name
        return path.read_bytes().split(b"\n")[:-1] if path.exists() else []

    @property
    def calls(self):
        """The process of each call to a battery in batteries.py."""
        return self.whole_lines("calls.log")

    def processes(self):
        found = psutil.process_iter(["environ"])
        return [
            one for one in found if self.temp.name == (one.info["environ"] or {}).get("TEST_MARK")
        ]

    def leftovers(self):
        return self.processes() + list(self.temp.iterdir())

    def close(self):
        for process in self.processes():
            with suppress(psutil.Error):
                process.kill()
        shutil.rmtree(self.temp)


def slots(records):
    return sorted((one["frame"], one["input"], one["trial"], one["run"]) for one in records)
