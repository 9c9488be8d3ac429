"""Looking ahead: what the rules could still say, whatever the missing calls answer.

The rules themselves are run on every reading that they can tell apart. A reading in which a
trial has no level is left out, since it is always `unresolved`.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from gadfly_core.errors import UsageError, brief
from gadfly_core.frame import Frame
from gadfly_core.verdict import rules
from gadfly_core.verdict.levels import Votes, slots
from gadfly_core.verdict.shifts import Shift, Shifts, Terms, TrialLayout, answers_given

_Choices = frozenset[tuple[str, frozenset[Shift]]]


class _Ending(NamedTuple):
    rule: rules.Rule
    held_back_by: frozenset[str]


class _Branching(Shifts):
    """A reading that picks a shift when a rule first asks for it, and queues the others."""

    def __init__(
        self, terms: Terms, choices: Mapping[str, frozenset[Shift]], queue: list[dict[str, Shift]]
    ) -> None:
        super().__init__(terms)
        self._choices, self._queue = choices, queue
        self.update(queue.pop())

    def __missing__(self, kind: str) -> Shift:
        first, *others = self._choices.get(kind, [Shift.ABSENT])
        self._queue += [{**self, kind: other} for other in others]
        self[kind] = first
        return first


@lru_cache(maxsize=4096)
def _endings(terms: Terms, choices: _Choices) -> frozenset[_Ending]:
    by_kind, endings = dict(choices), set()
    queue: list[dict[str, Shift]] = [{}]
    while queue:
        reading = _Branching(terms, by_kind, queue)
        rule = rules.first_rule(reading)
        endings.add(_Ending(rule, frozenset(rules.held_back_by(reading, rule))))
    return frozenset(endings)


def _all_endings(layout: TrialLayout, votes: Sequence[Votes], inverted: bool) -> set[_Ending]:
    distinct = {frozenset()} if layout.terms.excluded else set(_choices(layout, votes, inverted))
    return {ending for choices in distinct for ending in _endings(layout.terms, choices)}


def _choices(layout: TrialLayout, votes: Sequence[Votes], inverted: bool) -> Iterator[_Choices]:
    """For each level that the baseline could take, the shifts open to each kind of trial."""
    alike = {(layout.trials[at].kind, votes[at]) for at in layout.read_trials(inverted)}
    levels = [(kind, layout.standing.possible_levels(one, layout.labels)) for kind, one in alike]
    if not all(labels for _, labels in levels):
        return
    reach = [(kind, set(labels), _witnesses(layout, kind, labels)) for kind, labels in levels]
    given = answers_given(votes[:2]) if layout.stable else set()
    for base in layout.standing.possible_levels(votes[0], layout.labels):
        if given - {base}:
            continue
        shifts: dict[str, frozenset[Shift]] = {}
        for kind, labels, witnesses in reach:
            own = {layout.shift(kind, base, label) for label in labels & {base} | witnesses}
            own -= set() if kind == "baseline" or layout.standing.can_stay else {Shift.STAYS}
            if kind in shifts:  # shams stay only if all do
                own = (own & shifts[kind]) | ((own | shifts[kind]) - {Shift.STAYS})
            shifts[kind] = frozenset(own)
        if all(shifts.values()):
            yield frozenset(shifts.items())


def _witnesses(layout: TrialLayout, kind: str, labels: Sequence[str]) -> set[str]:
    """A few of the labels that between them make every move that any of them could."""
    if isinstance(layout.allowed.get(kind), str) and len(labels) > 1:
        return {pick(labels, key=layout.rank.__getitem__) for pick in (min, max)}
    inside = (label for label in labels if layout.allows(kind, None, label))
    outside = (label for label in labels if not layout.allows(kind, None, label))
    return {*islice(inside, 2), *islice(outside, 2)}


@lru_cache(maxsize=4096)
def unneeded_trials(
    layout: TrialLayout, votes: tuple[Votes, ...], inverted: bool
) -> frozenset[str]:
    endings = _all_endings(layout, votes, inverted)
    if any(rule.category != rules.UNRESOLVED and not held for rule, held in endings):
        return frozenset()
    reads_anchors = any(rule.name in rules.READS_ABLATION for rule, _ in endings)
    return frozenset(
        trial.id
        for trial, one in zip(layout.trials, votes, strict=True)
        if one.missing and not (reads_anchors and trial.kind == "each-anchor")
    )


def unneeded(
    frame: Frame, x: Mapping[str, str] | str, samples: Mapping[str, Sequence[str | None]]
) -> frozenset[str]:
    """The unfinished trials of input `x`, if no answers to them could resolve it.

    `x` is an input or its id, and `samples` has each trial's observations so far. A trial that
    cuts one anchor alone stays needed while a rule might still read the ablation.
    """
    if isinstance(x, str) and x not in frame.input_ids:
        raise UsageError(f"{brief(x)} is not an input of this frame")
    text = frame.input_texts[frame.input_ids.index(x)] if isinstance(x, str) else x["text"]
    layout = frame.derived(TrialLayout)
    answers = [
        answer
        for trial in layout.trials
        for answer in slots(samples.get(trial.id, ())[: frame.quorum], frame.quorum)
    ]
    return unneeded_trials(layout, layout.votes(answers), layout.turns(text))


def unreachable(frame: Frame) -> dict[str, list[str]]:
    """The categories that no answers could give, each with the checks that are always in the way.

    It considers `carried` and `cooled`, or `outside scope` if the frame declares that.
    """
    layout = frame.derived(TrialLayout)
    unasked = layout.votes([None] * (len(layout.trials) * frame.quorum))
    wanted = [rules.OUTSIDE_SCOPE] if layout.terms.excluded else [rules.CARRIED, rules.COOLED]
    barred: dict[str, set[str]] = {}
    for inverted in set(map(layout.turns, frame.input_texts)):
        endings = _all_endings(layout, unasked, inverted)
        for category in wanted:
            near = [held for rule, held in endings if rule.category == category]
            if all(near):
                always = frozenset.intersection(*near) if near else ()
                barred.setdefault(category, set()).update(always)
    return {
        category: [name for name in rules.REMEDIES if name in barred[category]]
        for category in wanted
        if category in barred
    }
