"""A user's code that ignores the document it is given shows no line to be needless."""

from gadfly_core import Project

PROMPT = "- Refunds take 30 days.\n- Delivery is free.\n"
CASES = [
    {"text": "A refund?", "expected": "30 days", "about": "Refunds"},
    {"text": "Delivery?", "expected": "free", "about": "Delivery"},
]


def test_nothing_is_trimmed_for_an_app_that_reads_its_own_copy():
    project = Project(text=PROMPT, cases=CASES, app=lambda document, case: PROMPT)
    result = project.trim(1_000)
    assert result.sweep.statuses == {"untested": 2}
    assert [one.kind for one in result.troubles] == ["unread"]
    assert not result.removed


def test_one_find_shows_that_the_document_is_read():
    project = Project(text=PROMPT, cases=CASES, app=lambda document, case: document + "It is free.")
    result = project.sweep(1_000)
    assert (result.statuses, result.troubles) == ({"needed": 1, "not needed": 1}, [])
