"""A sweep's result in plain words, so that the terminal and the page say the same."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from gadfly_core._support.phrases import counted, listed, points
from gadfly_core.documents.places import line_names
from gadfly_core.frame import Frame, Span
from gadfly_core.labellers.usual import usual_tools
from gadfly_core.report import swapped
from gadfly_core.search.comparing import HELD, Comparison
from gadfly_core.search.finds import (
    DIFFUSE,
    FRAGILE,
    NO_HELP,
    SEARCHED,
    STATUS_MEANINGS,
    UNANSWERED,
    UNFINISHED,
    UNSTABLE,
    CaseResult,
    Closing,
    Find,
)
from gadfly_core.verdict.statistics import Rate

_NOISY, _CALLS_TO_TELL = 0.15, 20


class Trouble(NamedTuple):
    """`kind`: stopped, dead model, failed calls, models, noise, words, unconfirmed or a status."""

    kind: str
    text: str


class Sentence(NamedTuple):
    text: str
    is_warning: bool = False


def troubles_of(
    cases: Sequence[CaseResult],
    stopped: str | None,
    calls: int,
    openings: Mapping[str, int],
    models: list[str],
) -> Iterator[Trouble]:
    failed, reason = sum(openings.values()), next(iter(openings), "")
    if is_dead := failed >= calls > 0:
        yield Trouble("dead model", f"Every call failed, so nothing was learned: {reason}")
    if stopped:
        left = sum(case.status == UNFINISHED for case in cases)
        unfinished = f" The search of {counted(left, 'case')} is unfinished." if left else ""
        yield Trouble("stopped", f"Partial: {stopped}.{unfinished}")
    if is_dead:
        return
    if failed:
        yield Trouble("failed calls", f"{failed:,} of {calls:,} calls failed, most often: {reason}")
    yield from (Trouble("models", text) for text in swapped(models))
    asked = sum(case.rate.of for case in cases if case.baseline)
    strays = asked - sum(case.rate.usual for case in cases if case.baseline)
    if asked >= _CALLS_TO_TELL and strays > _NOISY * asked:
        said = (
            f"{strays:,} of {asked:,} answers on the whole document were not the case's usual one"
        )
        yield Trouble("noise", f"The model is noisy: {said}. Slight effects may be missed.")
    yield from words_not_compared(case.check for case in cases)
    for status in (UNSTABLE, FRAGILE, UNANSWERED, DIFFUSE):
        if ids := [case.id for case in cases if case.status == status]:
            which = f"{counted(len(ids), 'case')} ({listed(ids, 3, mark='')})"
            yield Trouble(status, f"For {which}, {STATUS_MEANINGS[status]}.")
    if count := sum(not find.confirmed for case in cases for find in case.finds):
        yield Trouble("unconfirmed", f"Fresh calls have not confirmed {counted(count, 'find')}.")


def words_not_compared(checks: Iterable[Mapping[str, Any] | None]) -> Iterator[Trouble]:
    """`checks` are those that cases got from their usual replies."""
    if count := sum(usual_tools(check) == [] for check in checks):
        said = f"For {counted(count, 'case')} with no check, the usual reply calls no tool"
        how = "Add checks, or set outcome to meaning."
        yield Trouble("words", f"{said}, and any words at all would count as the same. {how}")


class Teller:
    """Words for the sweep of one frame. `names` has what to call each span's line, by its id."""

    def __init__(self, whole: Frame) -> None:
        self.unit: str = whole.head["grain"]
        self.names = line_names(whole.spans)
        self._is_app = whole.app is not None
        self._owners = {span.input for span in whole.spans}

    def places(self, spans: Iterable[Span], last: str = "or") -> str:
        """Such as "line 3 or 12", or "line 3 or passage 2"."""
        names, before = [], ""
        for span in spans:
            word = "passage" if span.input or self.unit == "passage" else "line"
            word = "tools line" if span.part and not span.input and not span.file else word
            name = self.names[span.id]
            names.append(name if word == before or ":" in name else f"{word} {name}")
            before = word
        return listed(names, mark="", last=last)

    def case(self, case: CaseResult) -> list[Sentence]:
        said = [Sentence(self.find(case, find), not find.confirmed) for find in case.finds]
        if case.status != SEARCHED:
            shown = case.baseline and not case.finds and case.status != UNFINISHED
            lead = f"{self._usual(case)}{_times(case.rate)}. " if shown else ""
            if case.status == UNSTABLE:
                lead = f"Its commonest answer came {case.rate} times. "
            meaning = f"{case.status.capitalize()}: {STATUS_MEANINGS[case.status]}."
            said.append(Sentence(lead + meaning, True))
        elif not case.finds:
            said.append(Sentence(self._without_finds(case), case.outcome != NO_HELP))
        if case.claim and case.holds_without_its_line:
            about = f"It is about {self.places(case.about, 'and')}, and does not need it"
            said.append(Sentence(f"{about}{_held(case.claim)}."))
            said += [_reversed(case)] if case.is_written else []
        return said

    def find(self, case: CaseResult, find: Find) -> str:
        places = self.places(find.spans)
        if not find.confirmed:
            return f"Not confirmed: it seemed to rest on {places}. {find.note}"
        within = f", to within {points(find.ruled_out)}" if find.ruled_out else ""
        without = f"Any one is enough{within}. With none" if find.spans[1:] else "Without it"
        counts = f"{find.after} times, against {find.before}"
        if not self._is_app:
            said = f'"{find.answer}" rests on {places}. {without}, the answer is "{find.instead}"'
            return f'{said}: "{find.answer}" came {counts}.' if find.before.of > 1 else f"{said}."
        if case.is_failing:
            return f"Fails because of {places}. {without}, it failed {counts}."
        did = _calling("called", case) or ("gave its usual answer" if case.check else "passed")
        return f"Rests on {places}. {without}, it {did} {counts}."

    def closing(self, closing: Closing) -> Sentence:
        lines, passages = (sum(bool(one.input) == own for one in closing.unused) for own in (0, 1))
        sizes = (lines, self.unit), (passages, "passage")
        unused = " and ".join(counted(count, unit) for count, unit in sizes if count)
        whose = "answers" if self._is_app else "answers to Gadfly's own question"
        said = [
            f"With the {unused} that no case was found to rest on cut together, "
            f"{len(closing.held):,} of {len(closing.comparisons):,} {whose} held."
        ]
        if closing.ruled_out:
            said.append(f"For those, a fall of {points(closing.ruled_out)} is ruled out.")
        if changed := [f"{name} (to {label})" for name, label in closing.changed.items()]:
            said.append(f"Changed: {listed(changed, mark='')}.")
        if closing.not_known:
            said.append(f"Not known: {listed(closing.not_known, mark='')}.")
        if closing.unconfirmed:
            said.append(
                f"Left in, though not confirmed: {self.places(closing.unconfirmed, 'and')}."
            )
        if not self._is_app:
            said.append("Your app asks its own: to test that, leave out --labels.")
        return Sentence(" ".join(said), not closing.all_held)

    def _usual(self, case: CaseResult) -> str:
        if not self._is_app:
            return f'The answer is "{case.baseline}"'
        if case.is_failing:
            return "Fails"
        return _calling("Calls", case) or ("Gives its usual answer" if case.check else "Passes")

    def _without_finds(self, case: CaseResult) -> str:
        usual, unaided = self._usual(case), case.unaided
        if case.is_failing:
            about = f", though it is about {self.places(case.about, 'and')}" if case.about else ""
            return f"Fails{_times(case.rate)}{about}. No cut that was tried made it pass."
        source = "the document or its passages" if case.id in self._owners else "the document"
        if not unaided:
            return f"{usual}{_times(case.rate)}. It has no line or passage that may be cut."
        if unaided.outcome == HELD:
            is_checked = self._is_app and not case.check
            why = " That is from memory, or its check cannot fail." * is_checked
            return f"{usual} with no help from {source}{_held(unaided)}.{why}"
        cut = f", and {unaided.after} with all of {source} cut"
        return f"{usual}{_times(case.rate)}{cut}. That neither shows a change nor rules one out."


def _calling(verb: str, case: CaseResult) -> str:
    tools = usual_tools(case.check)
    return "" if tools is None else f"{verb} {listed(tools, mark='') or 'no tool'}"


def _reversed(case: CaseResult) -> Sentence:
    if not case.reversal:
        return Sentence("A model wrote it, and no reversed line shows that it can fail.", True)
    said = f"With the line reversed, it passed {case.reversal.after} times"
    if case.spares_its_line:
        return Sentence(f"{said}, so it does test the line.")
    return Sentence(f"{said}. It may not test the line, so this proves nothing.", True)


def _times(rate: Rate) -> str:
    return f" {rate} times" if rate.of > 1 else ""


def _held(comparison: Comparison) -> str:
    if not comparison.ruled_out:
        return ""
    return f": {comparison.after} times, which rules out a fall of {points(comparison.ruled_out)}"
