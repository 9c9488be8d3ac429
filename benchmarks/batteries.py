"""Each HTTP battery's rate, against nginx: python -m benchmarks.batteries"""

import json
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import gadfly_core as gadfly
from benchmarks.frames import frame, written
from benchmarks.measure import run
from benchmarks.services import instant
from benchmarks.tables import show
from benchmarks.wide import seconds_of
from gadfly_core import settings
from gadfly_core.batteries import shipped

INPUTS = 2_000
CALLS = 25 * INPUTS
_LABEL = json.dumps({"label": "grant"})
_CHANCES = {"grant": 0.8, "deny": 0.1, "unclear": 0.05, "open": 0.05}
_EVENTS = (
    {"type": "response.output_text.delta", "delta": _LABEL},
    {"type": "response.completed", "response": {"id": "$request_id", "model": "m"}},
)
_DOCUMENTS = {
    "/v1/chat/completions": {
        "choices": [{"message": {"content": _LABEL}, "finish_reason": "stop"}]
    },
    "/v1/systemone": {
        "answers": {"q": {"type": "choice", "choice": "grant", "probabilities": _CHANCES}}
    },
    "/ask": {
        "status": "open",
        "answers": [],
        "served": {"tendora": "1", "revision": "1", "packs": "1"},
    },
    "/health": {"capabilities": {"dataPolicies": ["deny"]}},
}
REPLIES = {
    path: json.dumps({"id": "$request_id", **document}) for path, document in _DOCUMENTS.items()
}
REPLIES["/v1/responses"] = "".join(f"data: {json.dumps(event)}\n\n" for event in _EVENTS)


def rates(folder: Path, url: str) -> Iterator[list[object]]:
    base = url.removesuffix("/judge")
    os.environ.update(
        EGEMMA_URL=base,
        EGEMMA_API_KEY="k" * 32,
        GADFLY_ROUTER_URL=base,
        CODEX_ROUTER_TOKEN="t" * 32,
    )
    (config := folder / "config.toml").write_text(f'[servers.s]\nprovider = "jev"\nurl = "{base}"')
    yield ["Battery", "`gadfly run`", 'The library, `parallel="auto"`']
    for kind, options in (
        ("local-json", {"url": url}),
        ("chat", {"url": base}),
        ("judge", {"server": "s"}),
        ("unified", {"model": "anthropic/m"}),
        ("tendora", {"url": base}),
        ("egemma", {}),
    ):
        raw = frame(kind, INPUTS, None, battery={"kind": kind, **options})
        raw["observe"]["labels"] = list(_CHANCES)
        raw["inputs"] = [case | {"text": f"Question: {case['text']}"} for case in raw["inputs"]]
        pooled = run(written(folder / kind, [raw]), "--config", config).seconds
        given = gadfly.situate(raw), shipped(kind)(settings.load(config)), gadfly.Budget(CALLS)
        alone = seconds_of(lambda given=given: gadfly.run(*given, parallel="auto"))[0]
        yield [f"`{kind}`", f"{CALLS / pooled:,.0f}", f"{CALLS / alone:,.0f}"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, instant(Path(name), REPLIES) as url:
        show(f"Calls a second, over {CALLS:,} calls", rates(Path(name), url))
