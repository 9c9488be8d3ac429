"""The snippets in docs/batteries.md and docs/models.md, with only their addresses changed."""

import json
import re
from pathlib import Path

from gadfly_core import settings
from gadfly_core.batteries import SHIPPED
from tests.support.fakes.egemma import FakeEGemma
from tests.support.fakes.hosted import FakeCompletions
from tests.support.fakes.judges import FakeDecisions, FakeJev
from tests.support.fakes.local_json import FakeEvaluator
from tests.support.fakes.tendora import FakeTendora
from tests.support.fakes.unified import FakeRouter

DOCS = Path(__file__).parents[3] / "docs"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.S | re.M)


def test_every_snippet_gives_a_verdict(shell, start):
    fakes = {
        "https://llm.example.com": (work := start(FakeCompletions())),
        "http://127.0.0.1:8765": start(FakeEvaluator()),
        "http://127.0.0.1:8791": start(FakeTendora()),
        "https://api.typesafe.ai": (jev := start(FakeJev())),
    }
    others = start(FakeEGemma()), start(FakeRouter()), (openai := start(FakeDecisions()))
    work.models = ["big-1.5"]
    keys = {"WORK_KEY": work.key, "TYPESAFE_API_KEY": jev.key}
    shell.env |= start.env | keys

    def redirected(text):
        """An address that has no fake fails the test, and is never called."""
        return re.sub(r"https?://[\w.:-]+", lambda url: fakes[url[0]].url, text)

    tables = "\n".join(blocks("models.md", "toml") + blocks("batteries.md", "toml"))
    settings.default_path().write_text(redirected(tables) + openai.settings)
    snippets = [json.loads(f"{{{redirected(one)}}}") for one in blocks("batteries.md", "json")]
    for battery in (one["battery"] for one in snippets if "server" in one["battery"]):
        assert settings.load().servers[battery["server"]].url.is_loopback
    for n, snippet in enumerate(snippets):
        shell.frame(f"snippet-{n}", standing={"quorum": 1, "agree": 1}, **snippet)
    done = shell.run()
    assert done.status == 0, done.err
    assert done.categories == ["carried"] * len(snippets)
    assert {one["battery"]["kind"] for one in snippets} == SHIPPED.keys() - {"embedded"}
    assert all(len(fake.calls) == 7 for fake in (*fakes.values(), *others))
