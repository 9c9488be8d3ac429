"""What noise does to a gate: as `plan --agreement` foresees it, and as a run showed it."""

from collections.abc import Iterator
from math import floor
from typing import Any

from gadfly_core._support import limits
from gadfly_core._support.phrases import counted
from gadfly_core.verdict.chances import TARGET, Chances, Flakiness, two_thirds


def chances_lines(chances: Chances) -> Iterator[str]:
    yield ""
    yield f"If the reader gives its usual answer in {chances.agreement * 100:g}% of calls:"
    trials, chance = counted(chances.trials, "trial"), _percent(chances.of_every_level())
    yield f"  The chance that all {trials} reach their level is {chance}."
    if chances.any_stable:
        yield "  Under `stable`, every call of baseline and repeat must agree: more calls hurt."
    if (least := chances.smallest()) is None:
        yield f"  No quorum up to {limits.QUORUM:,} makes it {TARGET:.0%}. Use a steadier reader."
        return
    yield (
        f"  The smallest quorum that makes it {TARGET:.0%} is {least.quorum},"
        f" of which {least.agree} must agree."
    )
    if (strict := chances.smallest(two_thirds)) and strict != least:
        yield f"  If two thirds must agree, it takes {strict}."


def flakiness_lines(flaky: Flakiness, how: str) -> Iterator[str]:
    """`how` leads up to the flags that mend it."""
    yield f"The reader is noisy: {flaky.noise:.1%} of its answers were not its usual one."
    failing = "nearly all" if flaky.failing > TARGET else f"about {flaky.failing:.0%} of"
    yield f"At this quorum, that alone could fail the gate in {failing} runs."
    if flaky.remedy:
        flags = " ".join(remedy_flags(flaky))
        yield f"{how} {flags}, which makes that about {1 - TARGET:.0%} or less."
    else:
        yield "A higher quorum will not mend that. Use a steadier reader, or ask fewer to agree."


def remedy_flags(flaky: Flakiness | None) -> list[str]:
    return ["--quorum", str(flaky.remedy.quorum), "--settle"] if flaky and flaky.remedy else []


def chances_dict(chances: Chances) -> dict[str, Any]:
    least, strict = chances.smallest(), chances.smallest(two_thirds)
    return {
        "share": chances.agreement,
        "trials": chances.trials,
        "chance": chances.of_every_level(),
        "smallest": least and least._asdict(),
        "smallest_at_two_thirds": strict and strict._asdict(),
    }


def _percent(chance: float) -> str:
    """Rounded down where rounding up would claim the target, or certainty."""
    return f"{chance:.0%}" if chance < 0.98 else f"{floor(chance * 1000) / 10:g}%"
