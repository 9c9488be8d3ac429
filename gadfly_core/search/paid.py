"""What `cover` and `trim` have paid for so far, so that they can go on from it."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial

from gadfly_core.errors import UsageError
from gadfly_core.execution.executor import Executor
from gadfly_core.frame import Frame
from gadfly_core.labellers.usual import usual_of
from gadfly_core.records import Record
from gadfly_core.report import models_of
from gadfly_core.search.kept import Kept, KeptCalls
from gadfly_core.search.result import SweepResult
from gadfly_core.search.resuming import require_same
from gadfly_core.search.sweeping import Sweep

# The first two are a sweep's. The shorter text's calls are apart, so that they are always fresh.
SEARCH, CONFIRM, WRITER, SHORTER = POOLS = "search", "records", "writer", "shorter"
Records = Mapping[str, Iterable[Record]]


class Paid:
    """`records` has every record by its pool, the `earlier` ones first. New ones go to `write`.

    `swept` is a finished sweep of the project, if there is one to start from.
    """

    def __init__(
        self,
        earlier: Records | None = None,
        write: Callable[[str, list[Record]], object] | None = None,
        swept: SweepResult | None = None,
    ) -> None:
        self.records = {pool: list((earlier or {}).get(pool, ())) for pool in POOLS}
        self.swept, self._write = swept, write
        self.kept = Kept(self._calls(SEARCH), self._calls(CONFIRM))
        self.shorter = self._calls(SHORTER)

    def again(self) -> "Paid":
        """For another run, which asks anew only what this one did not."""
        return Paid(self.records, swept=self.swept)

    def keep(self, pool: str, lines: list[Record]) -> None:
        if self._write:
            self._write(pool, lines)
        self.records[pool] += lines

    def require_of(self, whole: Frame) -> None:
        """Refuse records of another document or model, before anything is written."""
        for line in self.records[SEARCH][:1]:
            require_same(whole, line)

    def sweep(self, whole: Frame, executor: Executor, name: str) -> SweepResult:
        if not (swept := self.swept):
            return Sweep(whole, executor, self.kept, name=name).run()
        is_whole = not swept.partial and len(swept.cases) == len(whole.cases)
        if not (is_whole and _unlearned(swept.whole) == _unlearned(whole)):
            raise UsageError(
                "the sweep to start from is unfinished, or is of another project",
                "It must have had this document, these cases and this model. Leave out `after`.",
            )
        return swept

    def totalled(self, result: SweepResult, stopped: str | None) -> SweepResult:
        """The result, with all of these calls in place of its own."""
        pools = probes, frames, shorter = self.kept.probes, self.kept.frames, self.shorter
        given = self.swept or SweepResult(result.name, result.whole, ())
        openings = sum((one.openings for one in pools), Counter(given.openings))
        served = models_of(probes.served | frames.served | shorter.served)
        return replace(
            result,
            search_calls=given.search_calls + probes.calls,
            confirm_calls=given.confirm_calls + frames.calls + shorter.calls,
            grader_calls=given.grader_calls + len(probes.grades | frames.grades | shorter.grades),
            stopped=stopped,
            openings=dict(openings.most_common()),
            models=sorted({*given.models, *served}),
        )

    def _calls(self, pool: str) -> KeptCalls:
        return KeptCalls(self.records[pool], partial(self.keep, pool))


def _unlearned(whole: Frame) -> object:
    """All of a frame but the checks that a sweep learns from usual replies."""
    head = whole.head
    for case in (one.setdefault("case", {}) for one in head["inputs"]):
        if usual_of(case) or not case.get("assert"):
            case.pop("assert", None)
    return head, whole.body.canonical
