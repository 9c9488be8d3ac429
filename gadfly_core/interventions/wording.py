"""What a trial does, in words."""

from collections.abc import Sequence

from gadfly_core.interventions.trials import Trial

_FIXED = {
    "baseline": "reading the whole text",
    "repeat": "asking again",
    "presentation": "renaming words",
    "inversion": "turning the anchors' sense",
    "input-inversion": "turning the input's sense",
}


def action(trial: Trial) -> str:
    """Such as "cutting `refund-window`"."""
    if trial.moved:
        return "moving `{}` to after `{}`".format(*trial.moved)
    if len(trial.removed) == len(trial.source) > 1:
        return "cutting the whole text"
    return f"cutting {listed(trial.removed)}" if trial.removed else _FIXED[trial.kind]


def listed(names: Sequence[str], most: int = 6, mark: str = "`", last: str = "and") -> str:
    """Such as "`a`, `b` and `c`", with a count in place of a long tail."""
    shown = [f"{mark}{name}{mark}" for name in names[:most]]
    if len(names) > most:
        shown.append(f"{len(names) - most:,} more")
    return f" {last} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
