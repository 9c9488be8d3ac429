"""A made-up dispatcher whose answers rest on lines that we planted, so a result can be marked.

Its prompt is a list of routing rules. Each case is a parcel, and passes if the reply names the
right dock. The chance of that depends on which rules the prompt still has.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple

from gadfly_core import Project, SweepResult

_RULES_A_SECTION = 12
_CACHED_PRICE = 0.1
_UPSET = 0.4  # the share of cuts that upset a fragile case


class Kind(NamedTuple):
    """How many `cases` rest on how many `lines`, and their pass rates with and without."""

    cases: int
    lines: int
    high: float
    low: float


MIX = {
    "steep": Kind(13, 1, 0.98, 0.03),
    "halved": Kind(4, 1, 0.98, 0.45),
    "unsure": Kind(3, 1, 0.8, 0.05),
    "backed up": Kind(2, 2, 0.98, 0.03),  # either line will do
    "needs two": Kind(2, 2, 0.98, 0.03),
    "exception": Kind(1, 1, 0.98, 0.03),  # needed only while the rule that it overrides is there
    "from memory": Kind(3, 0, 0.97, 0.97),
    "failing": Kind(1, 0, 0.03, 0.03),
    "torn": Kind(1, 0, 0.5, 0.5),
}
# Like a small model: it does worse as any lines go, and some cases are upset by any cut.
ROUGH: dict[str, Any] = {"mix": MIX | {"fragile": Kind(3, 0, 0.95, 0.05)}, "fade": 0.2}


@dataclass
class Parcel:
    """A case. `rules` are the texts that it rests on, and `high` and `low` may be changed."""

    id: str
    kind: str
    mark: str
    dock: str
    rules: list[str]
    overrides: str | None
    high: float
    low: float

    def as_case(self) -> dict[str, Any]:
        check = {"type": "contains", "value": self.dock}
        return {"id": self.id, "text": f"Route this one: {self.mark}.", "assert": [check]}


class Marks(NamedTuple):
    """Pairs of a case and a line: those confirmed rightly and wrongly, and all the planted."""

    right: int
    wrong: int
    planted: int


class World:
    """Only with `worded` does a case share words with its rule. `steady` takes out all chance.

    `fade` is the share of passes lost once every rule is cut. `cost` prices the calls so far in
    whole prompts, on a server that caches what prompts begin with.
    """

    def __init__(
        self,
        seed: int,
        rules: int = 120,
        mix: Mapping[str, Kind] = MIX,
        fade: float = 0,
        worded: bool = False,
        steady: bool = False,
    ) -> None:
        self.random, self.fade = Random(seed), fade
        self.calls, self.cost = 0, 0.0
        self._names = iter(self.random.sample(range(16**5), 3 * rules + 1000))
        routes = {}
        self.lines = ["# Dispatch"]
        for at in range(rules):
            if at % _RULES_A_SECTION == 0:
                self.lines += ["", f"## Zone {self._name()}", ""]
            mark, dock = self._name(), self._name()
            self.lines.append(f"- Parcels marked {mark} go to dock {dock}.")
            routes[self.lines[-1]] = mark, dock
        self.rules, self.document = frozenset(routes), "\n".join(self.lines) + "\n"
        free = self.random.sample(list(routes), rules)
        kinds = [name for name, kind in mix.items() for _ in range(kind.cases)]
        self.parcels: dict[str, Parcel] = {}
        for at, name in enumerate(self.random.sample(kinds, len(kinds)), 1):
            own = sorted((free.pop() for _ in range(mix[name].lines)), key=self.lines.index)
            words = routes[own[0]] if worded and own else (self._name(), self._name())
            overrides = free.pop() if name == "exception" else None
            high, low = (round(rate) if steady else rate for rate in mix[name][2:])
            self.parcels[f"p{at}"] = Parcel(f"p{at}", name, *words, own, overrides, high, low)
        self._cache: dict[str, Any] = {}

    def project(self, **keys: Any) -> Project:
        cases = [parcel.as_case() for parcel in self.parcels.values()]
        return Project(**{"text": self.document, "cases": cases, "app": self.app} | keys)

    def app(self, document: str, case: Mapping[str, Any]) -> str:
        lines, parcel = document.splitlines(), self.parcels[case["id"]]
        self.calls += 1
        self.cost += self._price(lines)
        if self.random.random() < self.chance(self.rules.intersection(lines), parcel):
            return f"That goes to dock {parcel.dock}."
        return "I would ask at the front desk."

    def chance(self, kept: frozenset[str], parcel: Parcel) -> float:
        """That the case passes with these rules in the prompt."""
        if parcel.kind == "fragile":
            cut = sorted(self.rules - kept)
            is_upset = cut and Random(f"{parcel.mark} {cut}").random() < _UPSET
            return parcel.low if is_upset else parcel.high
        enough = any if parcel.kind == "backed up" else all
        is_moot = parcel.overrides is not None and parcel.overrides not in kept
        if not (is_moot or enough(rule in kept for rule in parcel.rules)):
            return parcel.low
        lost = self.fade * (1 - len(kept) / len(self.rules)) if parcel.rules else 0
        return parcel.high * (1 - lost)

    def mark(self, result: SweepResult) -> Marks:
        planted = {(case.id, rule) for case in result.cases for rule in self.parcels[case.id].rules}
        named = {
            (case.id, self.lines[line - 1])
            for case in result.cases
            for find in case.confirmed
            for line in find.lines
        }
        counts = Counter(pair in planted for pair in named)
        return Marks(counts[True], counts[False], len(planted))

    def _name(self) -> str:
        return f"k{next(self._names):05x}"

    def _price(self, lines: list[str]) -> float:
        seen, price = self._cache, 0.0
        for line in lines:
            price += (len(line) + 1) * (_CACHED_PRICE if line in seen else 1)
            seen = seen.setdefault(line, {})
        return price / len(self.document)
