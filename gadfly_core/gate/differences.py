"""What differs from an expectation, in words. Users' text is in them as it was written."""

from collections import Counter
from collections.abc import Iterator, Sequence

from gadfly_core._support.phrases import listed
from gadfly_core.gate.comparing import FrameComparison, InputComparison, Status, is_met
from gadfly_core.gate.expectation import Expectation


def difference_lines(checked: FrameComparison, most: int) -> Iterator[str]:
    """The lines that a frame tests, then its inputs, with those that differ alike as one."""
    alike: dict[tuple[Status, str], list[InputComparison]] = {}
    for outcome in checked.outcomes:
        if outcome.status is not Status.MET:
            alike.setdefault((outcome.status, outcome.detail), []).append(outcome)
    if not alike:
        return
    yield f"FAILED {checked.title}" if checked.fails else checked.title
    if checked.fails:
        yield from (f"  {line}" for line in checked.lines)
    for (status, detail), outcomes in alike.items():
        yield f"  {status}: {listed([one.input for one in outcomes], most, mark='')}"
        yield f"    {detail}"
        if status.fails:
            first = outcomes[0]
            differ = any(one.evidence != first.evidence for one in outcomes)
            yield from [f"    For {first.input}:"] * differ
            yield from (f"    - {line}" for line in first.evidence)


def model_change(checked: Sequence[FrameComparison], expectation: Expectation) -> Iterator[str]:
    """Another model may meet an expectation, which is how a change of model is tried."""
    models = {name for one in checked if one.report for name in one.report.models}
    if expectation.models and (new := models - expectation.models):
        now, then = (listed(sorted(names), mark="") for names in (new, expectation.models))
        yield f"The model has changed: {now} answered, where {expectation.source} has {then}."


def conclusion(checked: Sequence[FrameComparison], source: str) -> str:
    """Such as "Expectation not met (expected.jsonl). Inputs: 37 met, 3 changed."."""
    counts = Counter(outcome.status for one in checked for outcome in one.outcomes)
    spread = ", ".join(f"{counts[status]:,} {status}" for status in Status if status in counts)
    inputs = f"Inputs: {spread}." if checked else "There is no frame to check."
    return f"Expectation {'met' if is_met(checked) else 'not met'} ({source}). {inputs}"
