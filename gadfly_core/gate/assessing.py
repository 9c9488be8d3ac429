"""From what a guard saw of a case to how the case stands, and why."""

from dataclasses import replace

from gadfly_core.documents.following import Fate
from gadfly_core.frame import Frame
from gadfly_core.gate.guarding import Guard
from gadfly_core.gate.lines import nearest
from gadfly_core.gate.lock import LockedCase
from gadfly_core.gate.locking import reply_in
from gadfly_core.gate.result import Answer, CaseCheck, Edit, where
from gadfly_core.gate.telling import Status
from gadfly_core.labellers import FAIL, PASS
from gadfly_core.search.cuts import WHOLE
from gadfly_core.search.finds import UNANSWERED, UNFINISHED, CaseResult, samples_of
from gadfly_core.verdict.drift import Drift

NEW_LINE = "new"
_MOST_SUSPECTS = 5
_NOT_ASKED = Status.INCOMPLETE, "calls that it needs were not made"
_NO_LABEL = Status.NO_AGREED_ANSWER, "its calls failed"


def assessed(whole: Frame, guard: Guard, text: str, searched: CaseResult | None) -> CaseCheck:
    """`searched` is what a new search found, if the case no longer rested on its old lines."""
    status, detail = _standing(whole, guard, searched)
    locked, edited = guard.locked, [one for one in guard.followed if one.fate is not Fate.SAME]
    found = [find.spans for find in searched.confirmed] if searched else []
    lines = found if guard.rests is False else [one.now for one in guard.followed]
    case = CaseCheck(
        guard.name,
        text,
        status,
        detail,
        before=Answer(locked.answer, locked.rate.rate, locked.reply) if locked else None,
        now=_answer(whole, guard),
        lines=tuple(dict.fromkeys(span for spans in lines for span in spans)),
        edits=tuple(Edit(one.fate, one.was.text, one.now) for one in edited),
    )
    return _blamed(case, guard) if status in (Status.CHANGED, Status.RESTS_ON_NONE) else case


def _standing(whole: Frame, guard: Guard, searched: CaseResult | None) -> tuple[Status, str]:
    if guard.is_unanswered or not guard.is_ended:
        return _NO_LABEL if guard.is_unanswered else _NOT_ASKED
    if not (locked := guard.locked):
        passes = f"it passed {guard.answers.rate(WHOLE, PASS)} times"
        return Status.FAILS_CHECKS if guard.usual == FAIL else Status.NEW, passes
    counts = _counts(whole, guard, locked)
    if guard.is_failing:
        return Status.NOW_PASSES if guard.drift is Drift.CHANGED else Status.KNOWN_TO_FAIL, counts
    if guard.drift is Drift.CHANGED:
        return Status.CHANGED, counts
    if guard.rests is False:
        return _by_the_search(searched, locked, counts)
    if guard.drift is Drift.OPEN:
        return Status.NOT_SHOWN, counts
    return Status.MET, counts


def _by_the_search(found: CaseResult | None, locked: LockedCase, counts: str) -> tuple[Status, str]:
    if found is None or found.status == UNFINISHED or any(not x.frame for x in found.finds):
        return _NOT_ASKED
    if found.baseline == locked.answer and found.confirmed:
        places = ", ".join(where(span) for find in found.confirmed for span in find.spans)
        return Status.RESTS_ELSEWHERE, f"it now rests on {places}"
    if found.status == UNANSWERED:
        return _NO_LABEL
    return Status.RESTS_ON_NONE, f"{counts}, but no line is found that it needs"


def _counts(whole: Frame, guard: Guard, locked: LockedCase) -> str:
    """Such as "it passed 3 of 14 times, against 20 of 20 in the lock"."""
    now, before = guard.rate(), locked.rate.rate
    other = guard.answers.commonest(but=locked.answer)
    if whole.app is None:
        if now.of == before.of == 1:
            return f"it answered {other or locked.answer}, and the lock has {locked.answer}"
        did, rest = f"answered {locked.answer}", f"; the rest were mostly {other}" * bool(other)
    else:
        did, rest = "gave its usual outcome" if locked.usual else "passed", ""
        did = "failed" if locked.answer == FAIL else did
    return f"it {did} {now} times, against {before} in the lock{rest}"


def _answer(whole: Frame, guard: Guard) -> Answer | None:
    """Its reply is one that shows the change, if there is one."""
    if not (label := guard.answers.commonest()):
        return None
    shown = label
    if guard.locked and guard.drift is Drift.CHANGED:
        shown = guard.answers.commonest(but=guard.locked.answer) or label
    samples = samples_of(guard.answers.shown, shown)
    return Answer(label, guard.rate(), reply_in(whole, samples, shown), samples[0])


def _blamed(case: CaseCheck, guard: Guard) -> CaseCheck:
    """A line whose cutting restores the answer; else its own lines' edits; else any new text."""
    own = tuple(edit for edit in case.edits if edit.how in (Fate.GONE, Fate.REWORDED))
    if culprit := guard.culprit:
        edit = next((one for one in own if culprit in one.spans), Edit(NEW_LINE, "", (culprit,)))
        return replace(case, blame=(edit,), is_blame_tested=True)
    topic = " ".join([case.text, *(one.was.text for one in guard.followed)])
    likeliest = nearest(guard.suspects, topic, _MOST_SUSPECTS)
    suspects = tuple(Edit(NEW_LINE, "", (span,)) for span in likeliest)
    # A line that was rewritten past knowing is gone, and the nearest new one may have its place.
    successor = suspects[:1] if all(edit.how == Fate.GONE for edit in own) else ()
    return replace(case, blame=own + successor if own else suspects)
