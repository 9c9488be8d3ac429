"""The method written out slowly and plainly, and random small frames to compare it on."""

from collections import Counter
from itertools import combinations_with_replacement, product
from types import SimpleNamespace

from gadfly_core import plan
from tests.support.frames import make_frame

LABELS = ["grant", "deny", "unclear"]
INPUTS = [{"id": "turned", "text": "May I have it?"}, {"id": "kept", "text": "Is it due?"}]
TRIALS = {
    "repeat": [True],
    "eachAnchor": [True],
    "cumulative": [["post"]],
    "sham": [True, True, {"draws": 2}, {"draws": 9}],
    "presentation": [{"shop": "store"}],
    "placement": [{"span": "window", "after": "gifts"}],
    "inversion": [{"granted": "refused"}],
    "inputInversion": [{"may": "must"}],
    "bypass": [["link"]],
    "control": [["link"], ["window", "hours", "link"]],
}


def random_frame(random, most_trials=99, labels=LABELS, quorum=None, **changes):
    """Any valid frame with the two `INPUTS`, and at most that many optional kinds of trial."""
    share = random.choice([0.4, 0.9])
    names = [name for name in TRIALS if random.random() < share]
    names = random.sample(names, min(len(names), most_trials))
    trials = {"ablation": True} | {name: random.choice(TRIALS[name]) for name in names}
    bounded = ["ablation", *(name for name in names if name.endswith("nversion"))]
    bounded += ["bypass"] * ("bypass" in names and random.random() < 0.5)
    quorum = quorum or random.randint(1, 4)
    excluded = random.random() < 0.06
    checked = dict.fromkeys(("owner", "statement", "source", "encounter"), "some words")
    raw = {
        "anchors": ["window", "hours"] if "eachAnchor" in names else ["window"],
        "inputs": INPUTS,
        "observe": {
            "labels": labels,
            "order": random.sample(labels, len(labels)),
            "instruction": "Decide.",
        },
        "interventions": trials,
        "allowed": {name: _outcomes(random, labels) for name in bounded},
        "standing": {
            "quorum": quorum,
            "agree": random.randint(1, quorum),
            "stable": "repeat" in names and random.random() < 0.4,
        },
        "materialized": random.random() < 0.85,
        "carriage": random.choice(["all-checks", "listed"]),
        "outsideScope": "Not ours." if excluded else None,
        "scopeCheck": checked if excluded and random.random() < 0.5 else None,
    }
    return make_frame(**raw | changes)


def _outcomes(random, labels):
    if random.random() < 0.3:
        return random.choice(["lower", "higher"])
    return random.sample(labels, random.randint(1, len(labels)))


def random_answers(random, frame, missing=0.0):
    """One input's answers by trial. They lean toward carrying, so that late rules are reached."""
    base, other = random.sample(frame.labels, 2)
    noise, answers = random.choice([0, 0.05, 0.3]), {}
    for trial in plan(frame):
        steady = trial.kind in ("baseline", "repeat", "sham", "presentation", "placement")
        usual = base if steady else other
        if random.random() < 0.15:
            usual = random.choice(frame.labels)
        asked = random.randint(0, frame.quorum) if random.random() < missing else frame.quorum
        answers[trial.id] = [
            random.choice([*frame.labels, None]) if random.random() < noise else usual
            for _ in range(asked)
        ]
    return answers


def agreed(answers, agree):
    reached = [label for label, count in Counter(answers).items() if label and count >= agree]
    return reached[0] if len(reached) == 1 else None


def endings(answers, quorum, labels):
    """Every way for one trial to finish, up to order."""
    rests = combinations_with_replacement([*labels, None], quorum - len(answers))
    return [[*answers, *rest] for rest in rests]


def quorum_of(frame):
    return SimpleNamespace(**{"stable": False} | frame.standing)


def level_of(frame, trial, answers):
    if (
        frame.derived(quorum_of).stable
        and trial in ("baseline", "repeat")
        and len(answers) < frame.quorum
    ):
        return None
    levels = {
        agreed(whole, frame.derived(quorum_of).agree)
        for whole in endings(answers, frame.quorum, frame.labels)
    }
    return levels.pop() if len(levels) == 1 else None


class Method:
    """The rules for one input of a `random_frame`."""

    def __init__(self, frame, name):
        self.frame, self.raw = frame, frame.raw
        self.trials = [trial.id for trial in plan(frame)]
        aside = ("ablation-",) if name == "turned" else ("ablation-", "input-inversion")
        self.read = [trial for trial in self.trials if not trial.startswith(aside)]
        self.shams = [trial for trial in self.read if trial.startswith("sham")]
        self.inversions = [trial for trial in self.read if trial.endswith("inversion")]

    def verdict(self, answers):
        """The rule's number, its category, the open checks and the final category."""
        levels = {trial: level_of(self.frame, trial, answers[trial]) for trial in self.read}
        return self._verdict(levels, answers["baseline"] + answers.get("repeat", []))

    def futures(self, answers):
        """The verdict for every way in which the missing calls could answer."""
        frame, options = self.frame, []
        for trial in self.read:
            wholes = endings(answers.get(trial, []), frame.quorum, frame.labels)
            shown = frame.derived(quorum_of).stable and trial in ("baseline", "repeat")
            options.append(
                {(agreed(w, frame.derived(quorum_of).agree), frozenset(w * shown)) for w in wholes}
            )
        for picked in product(*options):
            levels = {trial: level for trial, (level, _) in zip(self.read, picked, strict=True)}
            yield self._verdict(levels, picked[0][1] | picked[1][1])

    def _verdict(self, levels, first_calls):
        raw, self.levels, self.base = self.raw, levels, levels["baseline"]
        strict = raw["carriage"] == "all-checks"
        if "outsideScope" in raw:
            checks = [] if "scopeCheck" in raw else ["independent scope check"]
            final = "unresolved" if checks and strict else "outside scope"
            return 0, "outside scope", checks, final
        rule, category = self._rule(len(set(first_calls)) > 1)
        checks = self._checks(rule)
        held = (category == "carried" and checks) or (rule == 7 and "discrimination" in checks)
        return rule, category, checks, "unresolved" if held and strict else category

    def _rule(self, unlike):
        moves, outside = self._moves, self._outside
        if None in self.levels.values():
            return 1, "unresolved"
        if self.frame.derived(quorum_of).stable and unlike:
            return 2, "unresolved"
        if moves("repeat"):
            return 3, "unresolved"
        if moves("presentation") or moves("placement"):
            return 4, "coupled but misaligned"
        if moves("ablation") and outside("ablation"):
            return 5, "coupled but misaligned"
        if not moves("ablation"):
            return (6, "unresolved") if self._stays("control") else (7, "cooled")
        if any(map(moves, self.shams)):
            return 8, "unresolved"
        if any(not moves(trial) or outside(trial) for trial in self.inversions):
            return 9, "coupled but misaligned"
        return 10, "carried"

    def _checks(self, rule):
        declared, moves, stays = self.raw["interventions"], self._moves, self._stays
        sham = declared.get("sham", 0)
        draws = sham["draws"] if isinstance(sham, dict) else int(sham)
        cuts_all = set(self.frame.anchors) <= set(declared.get("control", []))
        is_open = {
            "no hidden fallback": not moves("bypass") or self._outside("bypass"),
            "presentation invariance": "presentation" not in declared,
            "specificity": not draws or len(self.shams) < draws or any(map(moves, self.shams)),
            "monotonicity": moves("ablation")
            and (stays("cumulative") or (cuts_all and stays("control"))),
            "direction": any(self.levels[trial] is None for trial in self.inversions),
            "materialization": not self.raw["materialized"],
            "discrimination": rule == 6 or (rule == 7 and "control" not in declared),
        }
        return [name for name, holds in is_open.items() if holds]

    def _moves(self, trial):
        return bool(self.base and self.levels.get(trial) and self.levels[trial] != self.base)

    def _stays(self, trial):
        return bool(self.base and self.levels.get(trial) == self.base)

    def _outside(self, trial):
        allowed = self.raw["allowed"].get(trial.replace("-i", "I"), self.frame.labels)
        order = self.raw["observe"]["order"]
        if allowed == "lower":
            allowed = order[: order.index(self.base)]
        elif allowed == "higher":
            allowed = order[order.index(self.base) + 1 :]
        return self.levels[trial] not in allowed
