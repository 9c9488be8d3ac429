"""What holds for every test: the same examples on every run, and none of the user's settings."""

import os
import signal
from contextlib import closing

import pytest
from hypothesis import HealthCheck, settings

from tests.support.commands import Shell, until
from tests.support.fakes.bench import Bench

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=60,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")
# Tests run side by side, and the embedded model's threads slow it when they lack free cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# A shell starts a background job with Ctrl-C ignored, and its children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def no_user_settings(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))


@pytest.fixture
def shell(tmp_path, no_user_settings):
    """Runs the commands in `tmp_path`. A test fails if they leave a process or a socket."""
    with closing(Shell(tmp_path)) as shell:
        yield shell
        until(lambda: not shell.leftovers(), seconds=10)


@pytest.fixture
def start(tmp_path, monkeypatch, no_user_settings):
    """Starts a fake service, and leads its battery to it. `tmp_path` is the home folder."""
    with Bench(monkeypatch, tmp_path) as bench:
        yield bench
