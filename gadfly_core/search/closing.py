"""The last check of a sweep: each case, with all that no case rests on cut together."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import reduce
from operator import or_

from gadfly_core.frame import Span
from gadfly_core.search.asking import NoAnswer, Step
from gadfly_core.search.comparing import CHANGED, HELD, NOT_KNOWN, Comparison
from gadfly_core.search.confirming import Confirmation
from gadfly_core.search.cuts import WHOLE, Cut, spans_of
from gadfly_core.search.finds import FRAGILE, SEARCHED, Closing
from gadfly_core.search.passes import Search
from gadfly_core.search.rounds import Rounds


def close(
    searches: Mapping[int, Search], rounds: Rounds, confirmation: Confirmation
) -> tuple[bool, Closing | None]:
    """Whether the check was not cut short, and what it showed.

    A case that it moves is searched again, and what that finds changes the cut for all. So it
    begins with a glance, whose calls are all that is lost when that happens.
    """

    def each(step: Callable[[Search, Cut], Step[None]]) -> bool:
        unused = _unused(searches)
        steady = (one for one in searches.items() if one[1].locator.usual)
        tasks = ((at, step(one, unused & one.pool)) for at, one in steady if one.status != FRAGILE)
        return rounds.run(tasks, 1) and confirmation.run(searches)

    if not all(map(each, (_glance, _test_and_follow_up, _test))):
        return False, None
    if not (_unused(searches) and any(one.locator.usual for one in searches.values())):
        return True, None
    return True, _shown(searches, rounds, confirmation)


def _unused(searches: Mapping[int, Search]) -> Cut:
    pools, found = (one.pool for one in searches.values()), (one.found for one in searches.values())
    return reduce(or_, pools, WHOLE) & ~reduce(or_, found, WHOLE)


def _glance(search: Search, cut: Cut) -> Step[None]:
    if search.status == SEARCHED and search.finds:
        yield from search.revisit(cut)


def _test(search: Search, cut: Cut) -> Step[None]:
    with suppress(NoAnswer):
        yield from search.compare(cut) if cut else ()


def _test_and_follow_up(search: Search, cut: Cut) -> Step[None]:
    yield from _test(search, cut)
    if search.status == SEARCHED and (seen := search.comparisons.get(cut)):
        effect = search.locator.rates.effect if search.locator.rates else 1
        if seen.outcome != HELD and seen.before.share - seen.after.share >= effect:
            yield from search.revisit(cut)


def _shown(searches: Mapping[int, Search], rounds: Rounds, confirmation: Confirmation) -> Closing:
    whole, unused = rounds.base, _unused(searches)
    comparisons, changed, confirmed, kept = {}, {}, set[Span](), dict[Span, None]()
    for case, search in searches.items():
        name, cut = whole.input_ids[case], unused & search.pool
        comparisons[name] = search.comparisons.get(cut, Comparison(NOT_KNOWN if cut else HELD))
        if comparisons[name].outcome == CHANGED:
            changed[name] = search.answers.commonest(cut, but=search.locator.usual) or ""
        for find in confirmation.finds(case, search):
            kept |= dict.fromkeys(find.spans)
            confirmed.update(find.spans if find.confirmed else ())
    unconfirmed = tuple(span for span in kept if span not in confirmed)
    return Closing(spans_of(whole, unused), comparisons, changed, unconfirmed)
