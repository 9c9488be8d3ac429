"""What a finding says of one changed answer. test_verdict_properties.py has the brute force."""

import pytest

from tests.support.reports import CARRIED, COOLED, report_of

BARELY = ["unclear"] * 4 + ["grant"]


def finding(answers, **changes):
    return report_of(answers, **changes).findings[0]


def test_a_level_with_no_answer_to_spare_is_fragile_and_keeps_its_category():
    firm, fragile = finding(CARRIED), finding(CARRIED | {"ablation": BARELY})
    assert (firm.category, firm.fragile) == ("carried", False)
    assert (fragile.category, fragile.fragile) == ("carried", True)
    assert fragile.evidence[-1] == "One changed answer, as in ablation, would change this category."
    assert "One changed" not in "".join(firm.evidence)


@pytest.mark.parametrize(("agreeing", "fragile"), [(3, True), (2, False)])
def test_an_unresolved_finding_is_fragile_one_answer_short(agreeing, fragile):
    ablation = ["unclear"] * agreeing + ["grant", "deny", "grant"][: 5 - agreeing]
    found = finding(CARRIED | {"ablation": ablation})
    assert (found.category, found.fragile) == ("unresolved", fragile)


def test_a_trial_that_no_rule_reads_makes_nothing_fragile():
    trials = {"ablation": True, "eachAnchor": True, "control": ["link"]}
    found = finding(
        COOLED | {"ablation-post": BARELY}, anchors=["window", "post"], interventions=trials
    )
    assert (found.category, found.fragile) == ("cooled", False)


def test_a_call_skipped_as_needless_makes_nothing_fragile():
    found = finding(CARRIED | {"ablation": ["unclear"] * 4})
    assert (found.category, found.fragile) == ("carried", False)


def test_under_stable_any_changed_baseline_answer_counts():
    found = finding(CARRIED, standing={"quorum": 5, "agree": 3, "stable": True})
    assert (found.category, found.fragile) == ("carried", True)
