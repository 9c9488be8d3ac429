"""Runs each page's `sh` and `python` blocks, in order, beside a copy of the examples.

A block with `title="NAME"` is written to that file instead. A page's `python` blocks are one
program. A `text output` block must match what the block before it printed.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from gadfly_coord.console.refusals import SECTIONS
from tests.support.commands import BIN

CHECKOUT = Path(__file__).parent.parent
PAGES = [CHECKOUT / "README.md", CHECKOUT / "examples/README.md", *CHECKOUT.glob("docs/*.md")]
each_page = pytest.mark.parametrize(
    "page", sorted(PAGES), ids=lambda p: str(p.relative_to(CHECKOUT))
)


def parsed(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def anchors_in(page):
    tokens = parsed(page)
    titles = (tokens[at + 1].content for at, one in enumerate(tokens) if one.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def execute(shell, *command):
    env = shell.env | {"PATH": f"{BIN}:{shell.env['PATH']}"}
    done = shell(*command[1:], program=command[0], env=env, stderr=subprocess.STDOUT)
    assert done.status == 0, f"{command[-1]}\n{done.out}"
    return done.out


@each_page
def test_its_commands_and_code_work(shell, page):
    shutil.copytree(CHECKOUT / "examples", shell.folder / "examples")
    program = printed = ""
    for block in (one for one in parsed(page) if one.type == "fence"):
        if title := re.search(r'title="(.+)"', block.info):
            (path := shell.folder / title[1]).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(block.content)
        elif block.info == "sh":
            printed = execute(shell, shutil.which("bash"), "-eo", "pipefail", "-c", block.content)
        elif block.info == "python":
            program += block.content
        elif block.info == "text output":
            for part in block.content.split("...\n"):
                assert " ".join(part.split()) in " ".join(printed.split()), printed
    if program:
        execute(shell, sys.executable, "-c", program)


@each_page
def test_its_links_lead_somewhere(page):
    inline = (child for one in parsed(page) for child in one.children or ())
    targets = filter(None, (one.attrGet("href") or one.attrGet("src") for one in inline))
    for path, _, anchor in (one.partition("#") for one in targets if "://" not in one):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors_in(target)


def test_each_refusal_has_its_section():
    assert set(SECTIONS.values()) <= anchors_in(CHECKOUT / "docs/troubleshooting.md")
