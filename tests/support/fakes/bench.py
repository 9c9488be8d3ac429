"""Starting fakes, with the environment and settings that lead the batteries to them."""

from contextlib import ExitStack
from functools import partial

from gadfly_core import Prompt, settings
from gadfly_core.batteries import shipped
from tests.support.fakes.chat import FakeLlamaServer
from tests.support.fakes.egemma import FakeEGemma
from tests.support.fakes.hosted import FakeMessages, FakeResponses
from tests.support.fakes.judges import FakeDecisions, FakeJev
from tests.support.fakes.local_json import FakeEvaluator
from tests.support.fakes.tendora import FakeTendora
from tests.support.fakes.unified import FakeRouter
from tests.support.frames import SPANS, make_frame

WITH_KEYS = {
    "chat": partial(FakeLlamaServer, key="chat-key-0123456789abcdef"),
    "responses": FakeResponses,
    "messages": FakeMessages,
    "egemma": FakeEGemma,
    "unified": FakeRouter,
    "jev": FakeJev,
    "openai": FakeDecisions,
}
SERVICES = {"local-json": FakeEvaluator, "tendora": FakeTendora} | WITH_KEYS
BODY = "\n".join(SPANS.values())
_VARIABLES = (
    *("EGEMMA_URL", "EGEMMA_API_KEY", "EGEMMA_API_KEY_FILE", "WORKBENCH_API_KEY"),
    *("GADFLY_ROUTER_URL", "CODEX_ROUTER_TOKEN"),
)


class Bench(ExitStack):
    """Call it with a fake to start that. `env` is what the fakes have added to the environment."""

    def __init__(self, monkeypatch, home):
        super().__init__()
        self._monkeypatch, self.env = monkeypatch, {}
        monkeypatch.setenv("HOME", str(home))
        for variable in _VARIABLES:
            monkeypatch.delenv(variable, raising=False)

    def __call__(self, fake):
        self.enter_context(fake)
        self.env |= fake.env
        for variable, value in fake.env.items():
            self._monkeypatch.setenv(variable, value)
        add_settings(fake.settings)
        return fake


def add_settings(text):
    (path := settings.default_path()).parent.mkdir(exist_ok=True)
    with path.open("a") as file:
        file.write(text)


def frame_for(fake, changes=None, **options):
    """A frame that the fake reads, with `changes` to it and `options` for its battery."""
    battery = {key: value for key, value in (fake.battery | options).items() if value is not None}
    return make_frame(**fake.frame | {"battery": battery} | (changes or {}))


def battery_for(frame):
    return shipped(frame.battery_kind)()


def observe(fake, changes=None, *, body=BODY, cap=64, **options):
    """One call, by a new battery."""
    frame = frame_for(fake, changes, **options)
    return battery_for(frame).observe(frame, Prompt(body, frame.input_texts[0]), cap)
