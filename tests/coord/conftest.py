"""An executor of each kind, for the tests that hold both to one contract."""

import shutil
import sys

import pytest

from gadfly_coord.options import PoolOptions
from gadfly_coord.pool import open_pool
from gadfly_core.execution.in_process import InProcess
from tests.support import apps, batteries


@pytest.fixture(params=["in process", "pool"])
def executor_of(request, tmp_path, monkeypatch):
    """Takes a budget, the name of a class in batteries.py, a `Code`, and the calls at once."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    for module in (apps, batteries):
        shutil.copy(module.__file__, tmp_path)

    def in_process(budget, own=None, code=None, parallel=None):
        return InProcess(budget, own and getattr(batteries, own)(), code=code, parallel=parallel)

    def pool(budget, own=None, code=None, parallel=None):
        flags = {"call_timeout": code.timeout} if code else {}
        flags["parallel"] = parallel and str(parallel)
        return open_pool(PoolOptions(batteries=own and [f"batteries:{own}"], **flags), budget, code)

    yield pool if request.param == "pool" else in_process
    sys.modules.pop("apps", None)
