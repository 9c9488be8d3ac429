"""Runs a page's `sh` and `python` blocks in order, as its reader would.

A block with `title="NAME"` is written to that file instead. A page's `python` blocks are one
program. A `text output` block must match what the block before it printed.
"""

import re
import shutil
import subprocess
import sys

from markdown_it import MarkdownIt

from tests.support.commands import BIN


def parsed(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def run_blocks(shell, page):
    """Gives what each `sh` block printed. Every block must exit 0."""
    program, printed = "", []
    for block in (one for one in parsed(page) if one.type == "fence"):
        if title := re.search(r'title="(.+)"', block.info):
            (path := shell.folder / title[1]).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(block.content)
        elif block.info == "sh":
            printed.append(run_script(shell, block.content))
        elif block.info == "python":
            program += block.content
        elif block.info == "text output":
            for part in block.content.split("...\n"):
                assert " ".join(part.split()) in " ".join(printed[-1].split()), printed[-1]
    if program:
        _execute(shell, sys.executable, "-c", program)
    return printed


def run_script(shell, script):
    return _execute(shell, shutil.which("bash"), "-eo", "pipefail", "-c", script)


def _execute(shell, *command):
    env = shell.env | {"PATH": f"{BIN}:{shell.env['PATH']}", "COLUMNS": "100"}
    done = shell(*command[1:], program=command[0], env=env, stderr=subprocess.STDOUT)
    assert done.status == 0, f"{command[-1]}\n{done.out}"
    return done.out
