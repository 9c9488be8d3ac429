"""Asking a model-written case with its line reversed, to show that its check can fail."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from gadfly_core.documents.spans import readable_ids
from gadfly_core.frame import Body, Frame
from gadfly_core.frame.app import MODEL_WRITTEN
from gadfly_core.labellers import PASS
from gadfly_core.search.asking import NoAnswer, Probe, Step
from gadfly_core.search.comparing import HELD, Comparison, compare
from gadfly_core.search.cuts import cut_of, members
from gadfly_core.search.passes import Search
from gadfly_core.search.rewording import REWORDED, reworded
from gadfly_core.search.rounds import Rounds


def reverse(searches: Mapping[int, Search], rounds: Rounds) -> tuple[bool, dict[int, Comparison]]:
    """Whether it was not cut short, and the comparison for each that passes without its line."""
    comparisons: dict[int, Comparison] = {}

    def asking(case: int) -> Step[None]:
        step = compare(searches[case].answers, PASS, REWORDED, searches[case].locator.rates)
        with suppress(NoAnswer):
            comparisons[case] = yield from reworded(step, probes[case])

    def has_held(search: Search) -> bool:
        seen = search.comparisons.get(search.claim) if search.claim else None
        return seen is not None and seen.outcome == HELD and search.locator.usual == PASS

    about = {case: members(one.claim) for case, one in searches.items() if has_held(one)}
    probes = reversals(rounds.base, about)
    return rounds.run(((case, asking(case)) for case in probes), 1), comparisons


def reversals(whole: Frame, about: Mapping[int, Sequence[int]]) -> dict[int, Probe]:
    """For each of these cases that has a reversed line, the probe that sends it for its own.

    One frame serves them all. Each reversed line stands behind its own, and a cut picks one.
    """
    texts = {case: whole.cases[case].get(MODEL_WRITTEN, {}).get("reversed") for case in about}
    cases = [case for case, text in texts.items() if text]
    if not cases:
        return {}
    ids = dict(zip(cases, readable_ids(["reversed"] * len(cases), whole.body.places), strict=True))
    runs = [[span] for span in whole.spans]
    for case in cases:
        last = (run := runs[about[case][0]])[-1]
        added = replace(last, id=ids[case], text=texts[case], before="", open="")
        run[-1:] = replace(last, close=""), replace(added, gap=last.gap or "")
    frame = whole.with_(body=Body((span for run in runs for span in run), whole.body.end))
    places = frame.body.places
    every = cut_of(places[name] for name in ids.values())

    def probe(case: int) -> Probe:
        own = cut_of(places[whole.spans[at].id] for at in about[case])
        return Probe(own | every ^ 1 << places[ids[case]], 0, frame)

    return {case: probe(case) for case in cases}
