"""What differs from an expectation, in words. Users' text is in them as it was written."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from gadfly_core._support.phrases import listed
from gadfly_core.gate.comparing import FrameComparison, InputComparison, Status, is_met, spread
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


def model_change(checked: Sequence[FrameComparison], expectation: Expectation) -> list[str]:
    models = {name for one in checked if one.report for name in one.report.models}
    return model_changed(models, expectation.models, expectation.source)


def model_changed(now: Collection[str], kept: Collection[str], source: str) -> list[str]:
    """Another model may meet an expectation, which is how a change of model is tried."""
    if not (kept and (new := set(now).difference(kept))):
        return []
    names, then = (listed(sorted(one), mark="") for one in (new, kept))
    return [f"The model has changed: {names} answered, where {source} has {then}."]


def conclusion(checked: Sequence[FrameComparison], source: str) -> str:
    """Such as "Expectation not met (expected.jsonl). Inputs: 37 met, 3 changed."."""
    counts = Counter(outcome.status for one in checked for outcome in one.outcomes)
    inputs = f"Inputs: {spread(counts)}." if checked else "There is no frame to check."
    return f"Expectation {'met' if is_met(checked) else 'not met'} ({source}). {inputs}"
