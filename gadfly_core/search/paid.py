"""What `cover` and `trim` have paid for so far, so that they can go on from it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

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
from gadfly_core.search.telling import Trouble

# The first two are a sweep's. The shorter text's calls are apart, so that they are always fresh.
SEARCH, CONFIRM, WRITER, SHORTER = POOLS = "search", "records", "writer", "shorter"
Records = Mapping[str, Iterable[Record]]


class Paid:
    """The records of each pool, the `earlier` ones first. New ones go to `write`.

    `swept` is a finished sweep of the project, if there is one to start from.
    """

    def __init__(
        self,
        earlier: Records | None = None,
        write: Callable[[str, list[Record]], object] = lambda pool, lines: None,
        swept: SweepResult | None = None,
    ) -> None:
        self._pools = {
            pool: KeptCalls((earlier or {}).get(pool, ()), partial(write, pool)) for pool in POOLS
        }
        probes, frames, self.writer, self.shorter = self._pools.values()
        self.kept, self.swept = Kept(probes, frames), swept

    def again(self) -> "Paid":
        """For another run, which asks anew only what this one did not."""
        return Paid({pool: own.lines for pool, own in self._pools.items()}, swept=self.swept)

    def require_of(self, whole: Frame) -> None:
        """Refuse records of another document or model, before anything is written."""
        for line in self.kept.probes.lines[:1]:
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


@dataclass(frozen=True)
class AfterSweep:
    """What a cover's result and a trim's have alike. `sweep` gives every line its status."""

    sweep: SweepResult
    paid: Paid = field(repr=False)

    @property
    def stopped(self) -> str | None:
        return self.sweep.stopped

    @property
    def partial(self) -> bool:
        return self.sweep.partial

    @cached_property
    def troubles(self) -> list[Trouble]:
        """What a reader must know before trusting the rest, the worst first."""
        return [*self.sweep.troubles, *self._own_troubles()]

    @property
    def headline(self) -> str:
        raise NotImplementedError

    def __str__(self) -> str:
        return "\n".join([*(one.text for one in self.troubles), self.headline])

    def as_dict(self) -> dict[str, Any]:
        return self.sweep.as_dict() | {"troubles": [one._asdict() for one in self.troubles]}

    def _own_troubles(self) -> Iterator[Trouble]:
        raise NotImplementedError


def _unlearned(whole: Frame) -> object:
    """All of a frame but the checks that a sweep learns from usual replies."""
    head = whole.head
    for case in (one.setdefault("case", {}) for one in head["inputs"]):
        if usual_of(case) or not case.get("assert"):
            case.pop("assert", None)
    return head, whole.body.canonical
