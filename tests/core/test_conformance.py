"""The original Gadfly's published cases give the same hashes, plans and categories here."""

import pytest

from gadfly_core import digest, judge, load, overall, plan
from gadfly_core.interventions import prompt
from tests.support.conformance import CASES, expected_in, needs_cases
from tests.support.frames import records_of

pytestmark = needs_cases


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_hashes_and_plan(case):
    frame, expected = load(case / "frame.json"), expected_in(case)
    assert frame.hash == expected["frame_hash"]
    planned = [
        {
            "id": trial.id,
            "body": trial.body_hash[:12],
            "prompts": {x["id"]: digest(prompt(frame, trial, x))[:12] for x in frame.inputs},
        }
        for trial in plan(frame)
    ]
    assert planned == expected["trials"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_categories(case):
    frame, expected = load(case / "frame.json"), expected_in(case)
    findings = judge(frame, records_of(frame, expected["answers"]))
    assert {finding.input: finding.category for finding in findings} == expected["categories"]
    assert expected["overall"] in (None, overall(findings).category)
