"""Each page's commands and code work, beside a copy of the examples, and its links lead on."""

import re
import shutil
from pathlib import Path

import pytest

from gadfly_coord.console.refusals import SECTIONS
from tests.support.blocks import parsed, run_blocks

CHECKOUT = Path(__file__).parent.parent
PAGES = [CHECKOUT / "README.md", CHECKOUT / "examples/README.md", *CHECKOUT.glob("docs/*.md")]
each_page = pytest.mark.parametrize(
    "page", sorted(PAGES), ids=lambda p: str(p.relative_to(CHECKOUT))
)


def anchors_in(page):
    tokens = parsed(page)
    titles = (tokens[at + 1].content for at, one in enumerate(tokens) if one.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@each_page
def test_its_commands_and_code_work(shell, page):
    shutil.copytree(CHECKOUT / "examples", shell.folder / "examples")
    run_blocks(shell, page)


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
