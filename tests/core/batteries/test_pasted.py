"""The snippets in docs/batteries.md and docs/settings.md, with only their addresses changed."""

import json
import re
from pathlib import Path

from gadfly_core import settings
from gadfly_core.batteries import SHIPPED
from tests.support.fakes.chat import FakeLlamaServer, FakeOllama
from tests.support.fakes.egemma import FakeEGemma
from tests.support.fakes.judges import FakeDecisions, FakeJev
from tests.support.fakes.local_json import FakeEvaluator
from tests.support.fakes.tendora import FakeTendora
from tests.support.fakes.unified import FakeRouter

DOCS = Path(__file__).parents[3] / "docs"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.S | re.M)


def test_every_snippet_gives_a_verdict(shell, start):
    fakes = {
        "http://127.0.0.1:11434": (ollama := start(FakeOllama())),
        "http://127.0.0.1:8080": (llama := start(FakeLlamaServer(key="llama-key"))),
        "http://127.0.0.1:8765": start(FakeEvaluator()),
        "http://127.0.0.1:8791": start(FakeTendora()),
        "https://api.typesafe.ai": (jev := start(FakeJev())),
        "https://api.openai.com": (openai := start(FakeDecisions())),
    }
    others = start(FakeEGemma()), start(FakeRouter())
    ollama.model = "llama3.2"
    keys = {"LLAMA_API_KEY": llama.key, "TYPESAFE_API_KEY": jev.key, "OPENAI_API_KEY": openai.key}
    shell.env |= start.env | keys

    def redirected(text):
        """An address that has no fake fails the test, and is never called."""
        return re.sub(r"https?://[\w.:-]+", lambda url: fakes[url[0]].url, text)

    tables = "\n".join(blocks("settings.md", "toml")).replace('"127.0.0.1:8080"', f'"{llama.name}"')
    settings.default_path().write_text(redirected(tables))
    snippets = [json.loads(f"{{{redirected(one)}}}") for one in blocks("batteries.md", "json")]
    for n, snippet in enumerate(snippets):
        shell.frame(f"snippet-{n}", standing={"quorum": 1, "agree": 1}, **snippet)
    done = shell.run()
    assert done.status == 0, done.err
    assert done.categories == ["carried"] * len(snippets)
    assert {one["battery"]["kind"] for one in snippets} == SHIPPED.keys() - {"embedded"}
    assert all(len(fake.calls) == 7 for fake in (*fakes.values(), *others))
