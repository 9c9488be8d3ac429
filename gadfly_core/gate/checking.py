"""A check: every case of a project held to its lock, which it may then renew."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import msgspec

from gadfly_core._support.phrases import counted, listed
from gadfly_core.execution.executor import Executor
from gadfly_core.frame import Frame
from gadfly_core.gate.assessing import assessed
from gadfly_core.gate.differences import model_changed
from gadfly_core.gate.edits import Edits
from gadfly_core.gate.expectation import Counts
from gadfly_core.gate.guarding import Guard
from gadfly_core.gate.lock import Gating, Lock, LockedCase, Resting, case_mark, model_name
from gadfly_core.gate.locking import is_failing, locked_cases, measured, resting_of
from gadfly_core.gate.result import Answer, CaseCheck, CheckResult
from gadfly_core.gate.telling import Status
from gadfly_core.labellers.usual import has_check, lacking_checks, usual_of
from gadfly_core.report import models_of
from gadfly_core.search.asking import NoAnswer, Step
from gadfly_core.search.finds import CaseResult
from gadfly_core.search.kept import Kept
from gadfly_core.search.rounds import Rounds
from gadfly_core.search.sweeping import Sweep
from gadfly_core.search.telling import Trouble, troubles_of, words_not_compared
from gadfly_core.verdict.drift import Drift, DriftTest

_TYPICAL_CALLS = 14
_UNCHECKED = "it has no check, and the lock has no answer to hold it to"
_FIRST = "there was no lock"
_TO_SEARCH = (
    Status.CHANGED,
    Status.NEW,
    Status.FAILS_CHECKS,
    Status.NOW_PASSES,
    Status.RESTS_ON_NONE,
)


class Checking:
    """One check of `whole`, the project's frame. `stage` says how far it has got."""

    def __init__(
        self, whole: Frame, gating: Gating, executor: Executor, kept: Kept | None = None
    ) -> None:
        lock, part = gating.lock or Lock.of(whole, [], {}, gating.effect), gating.part
        self._test = DriftTest(len(whole.cases), gating.effect)
        self._given, self._lock, self._path, self._update = whole, lock, gating.path, gating.update
        self._executor, self._kept, self._edits = executor, kept or Kept(), Edits(lock, whole)
        self._names = _names_in(lock, whole)
        named = ((at, lock.cases[name]) for at, name in self._names.items())
        self._locked = {at: entry for at, entry in named if _binds(entry, whole, at)}
        self._whole = _with_usual(whole, self._locked)
        executor.check([self._whole])
        self._rounds = Rounds(self._whole, executor, self._kept.probes)
        by_id = sorted(range(len(whole.cases)), key=whole.input_ids.__getitem__)
        self._cases = sorted(by_id[part[0] - 1 :: part[1]])
        self._guards = dict(self._guarded())
        self._searched: dict[str, CaseResult] = {}
        self._stopped: str | None = None
        self.stage = "asking each case"

    def run(self) -> CheckResult:
        self._ask((at, guard.hold()) for at, guard in self._guards.items())
        if lost := [at for at, guard in self._guards.items() if guard.rests is False]:
            self.stage = "seeking the lines that cases now rest on"
            swept = Sweep(self._whole, self._executor, self._kept, only=lost).run()
            self._searched = {case.id: case for case in swept.cases}
            self._stopped = self._stopped or swept.stopped
        if self._update:
            return self._renewed(self._result())
        self.stage = "seeking the edit to blame"
        # A budget that ends here takes nothing from the verdict.
        self._rounds.run(((at, guard.blame()) for at, guard in self._guards.items()), 1)
        return self._result()

    def _guarded(self) -> Iterator[tuple[int, Guard]]:
        """A new case is asked only if it has checks to pass, and a lock to join."""
        whole, lacking = self._whole, set(lacking_checks(self._whole))
        for at in self._cases:
            locked = self._locked.get(at)
            if locked or (self._lock.cases and whole.app is not None and at not in lacking):
                yield at, Guard(whole, whole.input_ids[at], locked, self._edits, self._test)

    def _ask(self, tasks: Iterable[tuple[int, Step[None]]]) -> None:
        if not self._rounds.run(tasks, _TYPICAL_CALLS):
            self._stopped = self._stopped or self._rounds.halted or self._rounds.shortfall

    @property
    def _models(self) -> list[str]:
        return models_of(self._kept.probes.served | self._kept.frames.served)

    def _result(self) -> CheckResult:
        cases = [*map(self._case, self._cases), *self._missing()]
        if len(models := self._models) > 1:
            said = f"the answers came from {listed(models, mark='')}"
            cases = [replace(case, status=Status.MIXED_MODELS, detail=said) for case in cases]
        cases.sort(key=lambda case: (not case.status.fails, case.status.is_unscored))
        made, openings = self._executor.account.made, self._executor.account.openings
        troubles = troubles_of((), self._stopped, made, dict(openings.most_common()), models)
        return CheckResult(
            str(self._path),
            self._whole,
            tuple(cases),
            made,
            models,
            tuple(self._changes()),
            (*troubles, *words_not_compared(map(usual_of, self._whole.cases))),
            self._stopped,
            self._test.fall if self._whole.quorum > 1 else None,
        )

    def _case(self, at: int) -> CaseCheck:
        name, text = self._whole.input_ids[at], self._whole.input_texts[at]
        if at not in self._guards:
            return CaseCheck(name, text, Status.NEW, _UNCHECKED if self._lock.cases else _FIRST)
        return assessed(self._whole, self._guards[at], text, self._searched.get(name))

    def _missing(self) -> Iterator[CaseCheck]:
        present = set(self._names.values())
        for name, locked in self._lock.cases.items():
            if name not in present:
                before = Answer(locked.answer, locked.rate.rate)
                detail = "the lock has this case, and the project no longer does"
                yield CaseCheck(name, "", Status.MISSING, detail, before)

    def _changes(self) -> Iterator[str]:
        lock, edits, name = self._lock, self._edits, self._path.name
        if not lock.cases:
            return
        if (asked := model_name(self._whole)) != lock.model:
            yield f"The model asked is {asked}, where {name} has {lock.model}."
        yield from model_changed(self._models, lock.served, name)
        if not edits.is_same:
            new = counted(len(edits.new), "new or edited line")
            yield f"Since the lock, the document has {new}, and {edits.lost:,} gone or edited."
        elif any(one.drift is Drift.CHANGED or one.rests is False for one in self._guards.values()):
            yield "No line of the document has changed since the lock."

    def _renewed(self, result: CheckResult) -> CheckResult:
        if any(case.status.is_unscored for case in result.cases):
            return result
        self.stage = "renewing the lock"
        names, entries = self._whole.input_ids, dict[str, LockedCase]()
        stale = {at for at in self._cases if self._case(at).status in _TO_SEARCH}
        self._ask((at, self._keeping(at, entries)) for at in self._cases if at not in stale)
        if stale and not self._stopped:
            swept = Sweep(self._given, self._executor, self._kept, only=stale).run()
            if not swept.stopped:
                entries |= locked_cases(swept, self._given, self._rounds, self._test)
            self._stopped = swept.stopped or self._rounds.halted
        result = replace(self._result(), cases=result.cases)
        if left := [name for name in names if name not in entries or len(self._models) > 1]:
            return _unlocked(result, left)
        lock = Lock.of(self._whole, self._models, entries, self._test.fall)
        if is_new := lock != self._lock:
            lock.write(self._path)
        anew = {names[at]: entries[names[at]] for at in stale}
        cases = (self._as_locked(case, anew.get(case.id)) for case in result.cases)
        return replace(result, cases=tuple(cases), written=is_new)

    def _as_locked(self, case: CaseCheck, entry: LockedCase | None) -> CaseCheck:
        """Say what was accepted, above all of a case that no later check will fail."""
        if entry is None or case.status is Status.MISSING:  # another case may have its id
            return case
        how = "with the lines that it rests on" if entry.rests_on else "with no line"
        how = "as failing, and so unguarded" if is_failing(self._whole, entry.answer) else how
        before = "" if case.status is Status.NEW else f"{case.detail}; "
        return replace(case, detail=f"{before}it is now locked {how}")

    def _keeping(self, at: int, entries: dict[str, LockedCase]) -> Step[None]:
        """Its entry, with its lines as they are now. Another model or effect needs a fresh rate."""
        guard, locked, lock = self._guards[at], self._locked[at], self._lock
        rests_on = tuple(
            Resting.on(spans, resting.without)
            for resting, own in guard.lines.items()
            if (spans := [span for one in own for span in one.now])
        )
        if searched := self._searched.get(guard.name):
            rests_on = resting_of(searched)
        keys: dict[str, object] = {"rests_on": rests_on, "asked": case_mark(self._given, at)}
        with suppress(NoAnswer):
            is_other = (lock.model, list(lock.served)) != (model_name(self._whole), self._models)
            if is_other or self._test.fall < lock.effect:
                _, rate = yield from measured(self._whole, self._test, guard.answers, locked.answer)
                keys["rate"] = Counts(*rate)
            entries[guard.name] = msgspec.structs.replace(locked, **keys)


def _names_in(lock: Lock, whole: Frame) -> dict[int, str]:
    """By a case's place, its name in the lock. Its content tells first, as ids may be positions."""
    marks = [case_mark(whole, at) for at in range(len(whole.cases))]
    free, names = dict(lock.cases), dict[int, str]()
    by_mark: dict[str, list[str]] = {}
    for at, name in enumerate(whole.input_ids):
        if name in free and free[name].asked == marks[at]:
            names[at] = name
            del free[name]
    for name, locked in free.items():
        by_mark.setdefault(locked.asked, []).append(name)
    for at, mark in enumerate(marks):
        if at not in names and by_mark.get(mark):
            del free[names.setdefault(at, by_mark[mark].pop(0))]
    return {at: name for at, name in enumerate(whole.input_ids) if name in free} | names


def _binds(locked: LockedCase, whole: Frame, at: int) -> bool:
    """An edited case with checks of its own is held to those, as a new one is."""
    if whole.app is None:
        return True
    if has_check(whole.cases[at]):
        return locked.asked == case_mark(whole, at)
    return locked.usual is not None and locked.usual.get("outcome") == whole.app.get("outcome")


def _with_usual(whole: Frame, locked: dict[int, LockedCase]) -> Frame:
    """The frame, with the check that the lock gave to each case that has none."""
    inputs = whole.inputs
    for at in (usual := [at for at, one in locked.items() if one.usual and whole.app is not None]):
        inputs[at]["case"] = {**whole.cases[at], "assert": [locked[at].usual]}
    return whole.with_(inputs=list(inputs)) if usual else whole


def _unlocked(result: CheckResult, names: Sequence[str]) -> CheckResult:
    """The lock stays as it was, since these cases could not be given an entry."""
    left, detail = set(names), "the calls to lock it were not all answered"
    cases = (
        replace(case, status=Status.INCOMPLETE, detail=detail) if case.id in left else case
        for case in result.cases
    )
    trouble = Trouble("not written", f"{result.lock} was not written.")
    return replace(result, cases=tuple(cases), troubles=(*result.troubles, trouble))
