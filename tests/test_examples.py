"""Each example gives the verdict that examples/README.md says it does."""

import json
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gadfly_coord.render.page.sentences import ROLES
from gadfly_core import plan
from gadfly_core.frame import load
from gadfly_core.verdict.rules import CATEGORIES

EXAMPLES = Path(__file__).parent.parent / "examples"
FOLDERS = ("embedded", "local-json", "own-battery")
FRAMES = sorted(path for folder in FOLDERS for path in (EXAMPLES / folder).glob("*.json"))
_ROW = r"^\| `(\S+\.json)` \| `([a-z ]+)` \|"
PROMISED = dict(re.findall(_ROW, (EXAMPLES / "README.md").read_text(), re.MULTILINE))


def assert_as_promised(shell, folder, *flags):
    shutil.copytree(EXAMPLES / folder, shell.folder, dirs_exist_ok=True)
    done = shell("run", ".", "--calls", "auto", "--json", *flags)
    assert (done.status, done.json["openings"]) == (0, {}), done.err
    found = {f"{folder}/{one['frame']}.json": one["category"] for one in done.json["frames"]}
    assert found == {name: says for name, says in PROMISED.items() if name.startswith(folder)}


@pytest.fixture
def evaluator_url():
    command = [sys.executable, EXAMPLES / "evaluator.py", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as evaluator:
        try:
            yield evaluator.stdout.readline().split()[-1]
        finally:
            evaluator.terminate()


def test_between_them_they_show_every_category_and_every_trial():
    assert sorted(PROMISED) == [f"{path.parent.name}/{path.name}" for path in FRAMES]
    assert set(PROMISED.values()) == set(CATEGORIES)
    assert {trial.kind for path in FRAMES for trial in plan(load(path))} == set(ROLES)


def test_the_embedded_model_gives_these_answers(shell):
    assert_as_promised(shell, "embedded")


def test_the_evaluator_serves_its_frames(shell, evaluator_url):
    reader = json.dumps({"kind": "local-json", "url": evaluator_url})
    assert_as_promised(shell, "local-json", "--reader", reader)


def test_the_frames_name_the_evaluators_own_port():
    port = runpy.run_path(EXAMPLES / "evaluator.py")["PORT"]
    urls = {load(path).battery["url"] for path in (EXAMPLES / "local-json").glob("*.json")}
    assert urls == {f"http://127.0.0.1:{port}/judge"}


def test_the_class_serves_its_frame(shell):
    assert_as_promised(shell, "own-battery", "--battery", "overlap:Overlap")
