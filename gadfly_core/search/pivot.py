"""Binary search on answers that may be wrong.

It keeps a chance for each place, and always asks at the point that halves the chances (Horstein's
method). With no noise that is plain halving. With noise, a wrong answer costs a few more.
"""

from dataclasses import dataclass

_SURE = 0.9  # enough, since the caller tests the result
_MOST_ASKS_A_BIT = 8


@dataclass
class _Run:
    """Places that no answer has told apart, up to but without `end`, and the chance of each."""

    start: int
    end: int
    each: float


class Pivot:
    """Which of `size` places is the pivot, given whether it lies before one split or another."""

    def __init__(self, size: int) -> None:
        self._runs = [_Run(0, size, 1 / size)]
        self._size = size
        self._asks_left = _MOST_ASKS_A_BIT * size.bit_length()

    @property
    def likeliest(self) -> int:
        return max(self._runs, key=lambda run: run.each).start

    def next_split(self) -> int | None:
        """None once there is no more to ask."""
        if not self._asks_left or any(run.each >= _SURE for run in self._runs):
            return None
        short = 0.5
        for run in self._runs:
            if (chance := run.each * (run.end - run.start)) >= short:
                break
            short -= chance
        return min(max(run.start + round(short / run.each), 1), self._size - 1)

    def learn(self, split: int, is_before: bool, error_rate: float) -> None:
        runs = []
        for run in self._runs:
            for start, end in ((run.start, min(run.end, split)), (max(run.start, split), run.end)):
                fit = 1 - error_rate if (start < split) == is_before else error_rate
                if start < end and fit:
                    runs.append(_Run(start, end, run.each * fit))
        total = sum(run.each * (run.end - run.start) for run in runs)
        self._runs = [_Run(run.start, run.end, run.each / total) for run in runs]
        self._asks_left -= 1
