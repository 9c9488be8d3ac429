"""Reading what a confirming frame shows of one case's find."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from gadfly_core.frame import Frame
from gadfly_core.search.cuts import Cut, cut_of, spans_of
from gadfly_core.search.finds import Find, samples_of
from gadfly_core.search.kept import Recording
from gadfly_core.verdict import UNRESOLVED, Finding
from gadfly_core.verdict.statistics import Rate

NOT_TESTED = "The sweep stopped before this was tested."


@dataclass(frozen=True)
class FindTest:
    """The input at one place of a frame, whose answer the search took to be `usual`."""

    tally: Recording
    at: int
    finding: Finding
    usual: str

    @property
    def frame(self) -> Frame:
        return self.tally.frame

    @property
    def cut(self) -> Cut:
        return self._cut_of(self.frame.anchors)

    def labels(self, trial: str) -> list[str]:
        return [one.observation for one in self.tally.lines_of(self.at, trial) if one.observation]

    @property
    def is_spoiled(self) -> bool:
        """Whether failed calls left a trial undecided."""
        return any(one.openings and one.level is None for one in self.tally.votes(self.at))

    @property
    def is_refuted(self) -> bool:
        """Whether the answer stayed without the find, or was not the usual one with it."""
        levels = self.finding.levels
        is_done = not (self.is_spoiled or self.tally.wants_calls(self.at))
        return is_done and (levels["baseline"] != self.usual or levels["ablation"] == self.usual)

    @property
    def shows_fragile(self) -> bool:
        return self.tally.standing.is_sequential and self.finding.fragile

    @property
    def missed_shams(self) -> list[Cut]:
        """Each sham's cut that got another answer than the usual one."""
        return [
            self._cut_of(trial.for_run(run).removed)
            for place, trial in enumerate(self.tally.trials)
            if trial.kind == "sham"
            for run, label in enumerate(self.tally.answers(self.at, place))
            if label and label != self.usual
        ]

    @property
    def lone_anchor(self) -> Cut:
        """Of a pair, the one span that moves the answer by itself, if just one does."""
        names, steady = self.frame.anchors, (None, self.usual)
        alone = [one for one in names if self.finding.levels.get(f"ablation-{one}") not in steady]
        return self._cut_of(alone if len(names) == 2 and len(alone) == 1 else ())

    def find(self) -> Find:
        levels, frame, usual = self.finding.levels, self.frame, self.usual
        before, after = (self.tally.lines_of(self.at, one) for one in ("baseline", "ablation"))
        find = Find(
            spans_of(frame, self.cut),
            self.finding.category,
            usual,
            levels["ablation"],
            frame.name,
            before=Rate.among((line.observation for line in before), usual),
            after=Rate.among((line.observation for line in after), usual),
            replies_before=samples_of(before, usual),
            replies_after=samples_of(after, levels["ablation"]),
        )
        if self.tally.wants_calls(self.at) and not find.confirmed:
            return replace(find, note=NOT_TESTED)
        if not find.confirmed:
            return replace(find, note=" ".join(self.finding.evidence[:2]))
        if levels["baseline"] != usual:
            return unconfirmed(find, "The usual answer changed meanwhile.")
        if levels["ablation"] == usual:
            return unconfirmed(find, "Without it, the usual answer came more often.")
        if len(frame.anchors) == 2:  # cutting one alone is putting the other back
            restored = [levels[f"ablation-{name}"] == usual for name in reversed(frame.anchors)]
            return if_restored(find, restored, frame.standing.get("effect"))
        return find

    def _cut_of(self, ids: Iterable[str]) -> Cut:
        return cut_of(self.frame.body.places[name] for name in ids)


def unconfirmed(find: Find, note: str = NOT_TESTED) -> Find:
    return replace(find, category=UNRESOLVED, note=note)


def if_restored(find: Find, restored: Sequence[bool], ruled_out: float | None) -> Find:
    """`restored` says of each span whether putting it back alone gave the usual answer."""
    for span, is_restored in zip(find.spans, restored, strict=True):
        if not is_restored:
            which = f"{'passage' if span.input else 'line'} {span.line}"
            return unconfirmed(find, f"Putting back {which} alone did not restore the answer.")
    return replace(find, ruled_out=ruled_out)
