"""What `gadfly.toml`, the flags and a program's arguments all build."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from gadfly_core._support.members import as_list
from gadfly_core.documents.drafting import Anchors, Drafter
from gadfly_core.documents.places import Place
from gadfly_core.errors import UsageError
from gadfly_core.frame import Frame
from gadfly_core.project import keys as project_keys
from gadfly_core.project.definition import Definition
from gadfly_core.project.keys import ANSWERERS, File
from gadfly_core.types import Battery, Budget

if TYPE_CHECKING:
    from gadfly_core.execution.in_process import InProcess
    from gadfly_core.gate.lock import Gating
    from gadfly_core.gate.result import CheckResult
    from gadfly_core.search.covering.result import CoverResult
    from gadfly_core.search.result import SweepResult
    from gadfly_core.search.trimming.result import TrimResult

LOCK_NAME = "gadfly.lock"
Calls = Budget | int | Literal["auto"]


class Project(Definition):
    """A document, its cases, and who answers them.

    The keys are those of `gadfly.toml`, and their paths start from `folder`. `file` is the
    project file that they came from, if any.
    """

    @property
    def lock_path(self) -> Path:
        return self.folder / LOCK_NAME

    @property
    def wants_lock(self) -> bool:
        """Whether it has no lock yet, and is its project file's but for naming who answers."""
        if self.file is None or self.lock_path.exists():
            return False
        filed = project_keys.read_keys(self.file)
        added = self.keys.keys() - filed.keys()
        return filed.items() <= self.keys.items() and added <= {*ANSWERERS, "battery", "grader"}

    def gating(
        self, lock: File | None = None, update: bool = False, shard: str = "1/1"
    ) -> "Gating":
        """What a check is to do, with the lock read."""
        from gadfly_core.gate.lock import Gating

        return Gating.of(Path(lock or self.lock_path), update, shard, self.keys.get("effect"))

    def draft(self, anchors: Anchors | None = None) -> list[Frame]:
        """A checked frame for each of `anchors`, or for every span if there are none.

        An anchor is a line number, an id, words that only one span has, or a list of those.
        """
        return [make() for make in Drafter(self.frame()).frames(anchors).values()]

    def sweep(
        self, budget: Calls, *, exhaustive: bool = False, lock: File | None = None, **running: Any
    ) -> "SweepResult":
        """Find the lines that each case's answer rests on, and confirm them on fresh calls.

        `budget` may be a number of calls, or "auto" as for `--calls`. The other arguments are
        those of `executor`. A whole sweep writes `lock`, or else a project file's first one.
        """
        from gadfly_core.gate.locking import write_first_lock
        from gadfly_core.search.kept import KeptCalls
        from gadfly_core.search.sweeping import Sweep, estimate

        whole = self.frame()
        budget = estimate(whole, exhaustive).budget if budget == "auto" else budget
        with self.executor(budget, **running) as executor:
            result = Sweep(whole, executor, name=self.document.name, exhaustive=exhaustive).run()
            if lock or self.wants_lock:
                write_first_lock(
                    result, whole, executor, KeptCalls(), self.gating(lock, update=True)
                )
        replace(executor.account, stopped=result.stopped).warn()
        return result

    def check(
        self,
        budget: Budget | int | None = None,
        *,
        update: bool = False,
        lock: File | None = None,
        shard: str = "1/1",
        **running: Any,
    ) -> "CheckResult":
        """Hold every case to the lock, or `update` that. By default it takes the calls it needs.

        The other arguments are those of `executor`.
        """
        from gadfly_core.gate.checking import Checking

        gating = self.gating(lock, update, shard)
        with self.executor(sys.maxsize if budget is None else budget, **running) as executor:
            result = Checking(self.frame(), gating, executor).run()
        replace(executor.account, stopped=result.stopped).warn()
        return result

    def cover(
        self,
        budget: Calls,
        *,
        tries: int | None = None,
        after: "SweepResult | CoverResult | None" = None,
        **running: Any,
    ) -> "CoverResult":
        """Have a model write cases for the untested lines, and keep those that prove something.

        `after` is a result to go on from, whose calls are not made again. The other arguments are
        those of `executor`.
        """
        from gadfly_core.project.subject import paid_before, subject_of
        from gadfly_core.search.covering.waves import Covering, cover_estimate

        subject = subject_of(self, tries)
        budget = cover_estimate(subject).budget if budget == "auto" else budget
        with self.executor(budget, **running) as executor:
            result = Covering(subject, executor, paid_before(after)).run()
        replace(executor.account, stopped=result.stopped).warn()
        return result

    def trim(
        self,
        budget: Calls,
        *,
        untested: bool = False,
        keep: Place | Iterable[Place] = (),
        after: "SweepResult | CoverResult | TrimResult | None" = None,
        **running: Any,
    ) -> "TrimResult":
        """Cut the lines that are not needed, as far as every case holds. No file is written.

        `keep` names lines as `draft`'s anchors do. The other arguments are as for `cover`.
        """
        from gadfly_core.project.subject import cutting_of, paid_before
        from gadfly_core.search.trimming.shortening import Trimming, trim_estimate

        cutting, whole = cutting_of(self, untested, keep), self.frame()
        budget = trim_estimate(whole).budget if budget == "auto" else budget
        with self.executor(budget, **running) as executor:
            result = Trimming(whole, executor, paid_before(after), cutting).run()
        replace(executor.account, stopped=result.stopped).warn()
        return result

    def executor(self, budget: Budget | int, **running: Any) -> "InProcess":
        """One that makes the calls in this process. It takes `parallel`, `patience`, `cancelled`
        and `config`, as `run` does."""
        from gadfly_core.execution.in_process import InProcess

        own = as_list(self.keys.get("battery"))
        if any(isinstance(one, str) for one in own) or len(own) > 1:
            raise UsageError(
                "the library loads no battery by name", "Pass the object: battery=Reader()."
            )
        budget = Budget(budget) if isinstance(budget, int) else budget
        others = [
            one for one in map(self.keys.get, ("grader", "writer")) if isinstance(one, Battery)
        ]
        running.setdefault("parallel_if_unset", "auto")
        return InProcess(budget, *own, code=self.code, others=others, **running)
