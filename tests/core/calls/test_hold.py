"""When a model that keeps failing is tried again."""

from math import inf

import pytest

from gadfly_core import Observation
from gadfly_core.calls.hold import FAILURES_TO_HOLD, Hold
from gadfly_core.calls.wire import Unavailable

TIMEOUT = Unavailable(Observation(opening="timeout"), may_return=True, scored=True)


def probe_times(patience):
    hold, times = Hold(patience), []
    hold.answered(0)
    for _ in range(FAILURES_TO_HOLD):
        hold.failed(TIMEOUT, 0, was_probe=False)
    while not hold.given_up:
        times.append(hold.next_probe)
        hold.failed(TIMEOUT, times[-1], was_probe=True)
    return times


@pytest.mark.parametrize("patience", [0.5, 60, 8 * 3600])
def test_probes_that_cost_an_opening_are_ten_and_last_the_whole_patience(patience):
    times = probe_times(patience)
    assert len(times) == 10 and times[-1] == pytest.approx(patience)


@pytest.mark.parametrize("patience", [60, 8 * 3600, inf])
def test_a_short_outage_is_soon_over_however_long_the_patience(patience):
    assert any(10 < moment < 60 for moment in probe_times(patience))
