"""The conformance cases, read in place from the folder that GADFLY_CONFORMANCE names."""

import json
import os
from pathlib import Path

import pytest

FOLDER = os.environ.get("GADFLY_CONFORMANCE")
CASES = sorted(path.parent for path in Path(FOLDER).glob("*/frame.json")) if FOLDER else []
assert CASES or not FOLDER, f"GADFLY_CONFORMANCE names {FOLDER}, which holds no case"

needs_cases = pytest.mark.skipif(not FOLDER, reason="GADFLY_CONFORMANCE is not set")


def expected_in(case):
    return json.loads((case / "expected.json").read_bytes())
