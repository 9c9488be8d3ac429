"""What a trial does, in words."""

from gadfly_core._support.phrases import listed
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
    if len(trial.draws) > 1:
        return "cutting other lines in turn"
    if len(trial.removed) >= len(trial.source.cuttable) > 1:
        return "cutting the whole text"
    return f"cutting {listed(trial.removed)}" if trial.removed else _FIXED[trial.kind]
