"""An app that hangs in this process costs its own calls, and no more."""

import signal
import threading
from contextlib import suppress

import pytest

from gadfly_core import Project, UsageError
from gadfly_core.verdict.tally import Tally

CASES = [{"id": name, "text": name, "expected": "yes"} for name in ("stuck", "fine")]


@pytest.fixture
def hang():
    """Waits until the test is over. Meanwhile the alarm is not pytest-timeout's."""
    over, theirs = threading.Event(), signal.signal(signal.SIGALRM, signal.SIG_DFL)
    yield lambda: over.wait(60)
    over.set()
    assert signal.signal(signal.SIGALRM, theirs) is signal.SIG_DFL


@pytest.mark.parametrize("concurrent", [False, True])
def test_a_call_past_the_timeout_has_failed(hang, concurrent):
    threads, hung = set(), []

    def app(document, case):
        threads.add(threading.current_thread())
        if case["text"] == "stuck" and not hung:
            hung.append(case)
            with suppress(Exception):
                hang()
        return "yes"

    app.concurrent = concurrent
    project = Project(text="- Say yes.\n- Be brief.\n", cases=CASES, app=app)
    with project.executor(50, call_timeout=0.5) as executor:
        account = executor.run([Tally(project.draft()[0])])
    assert account.openings == {"it hung: a call passed call_timeout of 0.5 s": 1}
    assert account.made > 1
    assert (threads == {threading.current_thread()}) != concurrent


def test_a_timeout_is_a_positive_number():
    with pytest.raises(UsageError, match="call_timeout is 0"):
        Project(text="- Say yes.\n", cases=CASES, app=lambda *_: "yes").sweep(9, call_timeout=0)
