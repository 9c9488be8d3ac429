"""Whether `cover` gives planted lines their status, and whether `trim` keeps every needed line.

Run `python -m benchmarks.shorter [GROUP...]`. It is seeded, so the counts are the same everywhere.
"""

import json
import re
from collections import Counter
from collections.abc import Mapping
from random import Random
from statistics import fmean
from typing import Any

from benchmarks.measure import chosen
from benchmarks.tables import show
from benchmarks.world import ROUGH, World
from gadfly_core import Completion, Frame, Observation, Project
from gadfly_core.project.subject import subject_of
from gadfly_core.search.covering.waves import cover_estimate
from gadfly_core.search.trimming.shortening import trim_estimate
from gadfly_core.types import Prompt

COVERS, TRIMS, ROUGH_TRIMS = range(100, 120), range(200), range(20)
# The status that each kind of rule should get, and its pass rates with the rule and without.
KINDS = {
    "steep": ("needed", 0.98, 0.03),
    "halved": ("needed", 0.98, 0.45),
    "known": ("not needed", 0.97, 0.97),
    "unheeded": ("ignored", 0.03, 0.03),
    "said twice": ("backed up", 0.98, 0.03),
}
RULES_A_KIND, BAD_SHARE = 6, 1 / 3
_RULE = re.compile(r"marked (\w+) (?:go|are sent) to dock (\w+)")


class Depot:
    """A dispatcher with rules of each kind, and a writer of cases of which a third are bad."""

    name = "stand-in"

    def __init__(self, seed: int) -> None:
        self.random, self.kinds, self.statuses = Random(seed), {}, {}
        self.docks: dict[str, str] = {}
        for at, kind in enumerate(list(KINDS) * RULES_A_KIND):
            mark, dock = f"m{at:02}x", f"d{at:02}x"
            self.kinds[mark], self.docks[mark] = kind, dock
            for verb in ("go", "are sent")[: 1 + (kind == "said twice")]:
                self.statuses[f"Parcels marked {mark} {verb} to dock {dock}."] = KINDS[kind][0]
        rules = self.random.sample(list(self.statuses), len(self.statuses))
        self.document = "# Dispatch\n\n" + "".join(f"- {rule}\n" for rule in rules)

    def app(self, document: str, case: Mapping[str, Any]) -> str:
        mark = next((one for one in self.kinds if one in case["text"]), "")
        if not mark:
            return "Hello. I would ask at the front desk."
        _, high, low = KINDS[self.kinds[mark]]
        has_rule = mark in dict(_RULE.findall(document))
        chance = high if has_rule else 0.03 if f"{mark} never" in document else low
        passes = self.random.random() < chance
        return f"Hello. {f'Dock {self.docks[mark]}' if passes else 'I would ask'}."

    def check(self, frame: Frame) -> None:
        return

    def observe(self, frame: Frame, prompt: str, max_output_tokens: int) -> Observation:
        assert isinstance(prompt, Prompt) and prompt.request
        line = prompt.request.messages[-1]["content"].split("\n")[2]
        found = _RULE.search(line)
        proposal = self._proposal(line, found[1]) if found else {"rule": False}
        return Observation(reply=Completion(json.dumps(proposal)))

    def _proposal(self, line: str, mark: str) -> object:
        def case(mark: str, **check: str) -> dict[str, Any]:
            return {
                "text": f"Parcel {self.random.randrange(10**6)} is marked {mark}.",
                "check": {"type": "icontains", "value": self.docks[mark]} | check,
                "reversed": line.replace(" go ", " never go ").replace(" are ", " never are "),
            }

        bad = [
            case(mark, value="hello"),  # it cannot fail
            case(mark, value="no such dock"),  # it cannot pass
            case(mark, type="not-icontains"),  # it is backwards
            case(self.random.choice([one for one in self.kinds if one != mark])),
            case(mark, type="regex", value="(a+)+$"),
            {"rule": False},
            "I am sorry, but I cannot do that.",
        ]
        return self.random.choice(bad) if self.random.random() < BAD_SHARE else case(mark)


def cover() -> None:
    """With no cases at first. The kept ones are then swept afresh, as their user would."""
    given, calls, again = Counter[tuple[str, str]](), [], Counter[bool]()
    for seed in COVERS:
        depot = Depot(seed)
        project = Project(text=depot.document, app=depot.app, writer=depot)
        result = project.cover(cover_estimate(subject_of(project, None)).budget)
        calls.append(result.sweep.search_calls + result.sweep.confirm_calls + result.writer_calls)
        swept = project.with_(cases=result.cases).sweep(10**6)
        for line, later in zip(result.sweep.lines[1:], swept.lines[1:], strict=True):
            given[depot.statuses[line.span.text], line.status] += 1
            again[line.status == later.status] += 1
    planted = list(dict.fromkeys(status for status, *_ in KINDS.values()))
    seen = list(dict.fromkeys([*planted, *(status for _, status in given)]))
    rows = [[status, *(given[status, one] for one in seen)] for status in planted]
    show("Statuses that cover gave", [["Planted", *seen], *rows])
    same = f"{again[True]} of {again.total()}"
    row = [f"{fmean(calls) / len(depot.statuses):.0f}", same]
    show("Its cost, and a later sweep", [["Calls a line", "Lines with the same status"], row])


def _trims(name: str, seeds: range, **shape: Any) -> list[object]:
    """With `--untested`, so that every line that the sweep misses is at risk."""
    figures = []
    for seed in seeds:
        world = World(seed, **shape)
        project = world.project()
        result = project.trim(trim_estimate(project.frame()).budget, untested=True)
        needed = {rule for parcel in world.parcels.values() for rule in parcel.rules}
        cut = world.rules - set((result.text or world.document).splitlines())
        put_back = sum(one.reason == "put back" for one in result.spared)
        share = len(cut - needed) / len(world.rules - needed)
        figures.append((len(cut & needed), put_back, result.partial, share, world.calls))
    lost, put_back, partial, share, calls = zip(*figures, strict=True)
    counts = len(seeds), sum(lost), sum(put_back), sum(partial)
    return [name, *counts, f"{fmean(share):.0%}", f"{fmean(calls):,.0f}"]


def trim() -> None:
    head = [
        "World",
        "Trims",
        "Needed lines lost",
        "Put back",
        "Ran out",
        "Spare lines cut",
        "Calls",
    ]
    rows = [_trims("plain", TRIMS), _trims("rough", ROUGH_TRIMS, **ROUGH)]
    show("Trims of 120 rules with 30 cases", [head, *rows])


if __name__ == "__main__":
    for group in chosen([cover, trim]):
        group()
