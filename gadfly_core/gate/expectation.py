"""What is expected: one category of every input, or what a kept report says of each."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike, fspath
from typing import Annotated, Any, BinaryIO, NamedTuple

import msgspec

from gadfly_core.errors import RecordsError, UsageError, brief, quoted, suggestion
from gadfly_core.gate.reports import REMEDY, read_reports
from gadfly_core.verdict.rules import CATEGORIES
from gadfly_core.verdict.statistics import Rate


class Wanted(NamedTuple):
    """An input's category and baseline answer. The answer counts only if `pins_answer`.

    `rates` has how often each trial gave that answer, where a kept report says.
    """

    category: str
    answer: str | None = None
    pins_answer: bool = False
    rates: Mapping[str, Rate] = {}


@dataclass(frozen=True)
class Expectation:
    """Either `every` input is held to one thing, or `kept` has each by frame name and reader.

    `models` are those that gave the kept reports' labels.
    """

    source: str
    every: Wanted | None = None
    kept: Mapping[str, Mapping[str, Mapping[str, Wanted]]] = field(default_factory=dict)
    models: frozenset[str] = frozenset()

    def inputs_of(self, frame: str, reader: str) -> Mapping[str, Wanted]:
        """A report kept from a lone reader holds for every reader."""
        by_reader = self.kept.get(frame, {})
        return by_reader.get(reader, by_reader.get("", {}))

    def check_matching(self, frames: Iterable[tuple[str, str]]) -> None:
        """Refuse frames, given by name and reader, that cannot be matched with the kept ones."""
        seen = set()
        for name, reader in frames if self.kept else ():
            if (name, reader) in seen:
                raise UsageError(
                    f"two frames are named {brief(name)}, and {self.source} is matched by name",
                    "Rename one of them.",
                )
            seen.add((name, reader))
            if not reader and name in self.kept and "" not in self.kept[name]:
                raise UsageError(
                    f"{self.source} has {brief(name)} by reader: {quoted(self.kept[name])}",
                    "Give the same readers, or keep a report of one reader alone.",
                )


class Counts(msgspec.Struct, frozen=True):
    """A `Rate`, as a file holds it."""

    usual: Annotated[int, msgspec.Meta(ge=0)]
    of: Annotated[int, msgspec.Meta(ge=0, le=10_000)]

    def __post_init__(self) -> None:
        if self.usual > self.of:
            raise ValueError("`usual` is more than `of`")

    @property
    def rate(self) -> Rate:
        return Rate(self.usual, self.of)


class _KeptFinding(msgspec.Struct):
    input: str
    category: str
    levels: dict[str, str | None]
    rates: dict[str, Counts] = {}

    def wanted(self) -> Wanted:
        rates = {trial: counts.rate for trial, counts in self.rates.items()}
        return Wanted(self.category, self.levels["baseline"], True, rates)


class _KeptReport(msgspec.Struct):
    frame: str
    findings: list[_KeptFinding]
    reader: str = ""
    models: tuple[str, ...] = ()


def expectation_of(given: str | PathLike[str]) -> Expectation:
    """From a category, in any letter case and with hyphens for spaces, or from a file's path."""
    name = fspath(given)
    category = re.sub(r"[\s_-]+", " ", name).strip().casefold()
    if isinstance(given, str) and category in CATEGORIES:
        return Expectation(category, every=Wanted(category))
    try:
        with open(name, "rb") as stream:
            return read_expectation(stream, name)
    except FileNotFoundError:
        if isinstance(given, str) and not re.search(r"[./\\]", name):
            raise UsageError(
                f"expected {brief(name)}, which is neither a category nor a file",
                suggestion(category, CATEGORIES),
            ) from None
        raise


def read_expectation(stream: BinaryIO, name: str) -> Expectation:
    """From what `report --json` printed."""
    kept: dict[str, dict[str, dict[str, Wanted]]] = {}
    models: set[str] = set()
    for number, document in enumerate(read_reports(stream, name), 1):
        where = f"{name}, report {number}"
        report = _checked(document, where)
        models.update(report.models)
        inputs = {one.input: one.wanted() for one in report.findings}
        if kept.setdefault(report.frame, {}).setdefault(report.reader, inputs) != inputs:
            raise RecordsError(
                f"{where}: a second, different report of {brief(report.frame)}",
                "Frames are matched by name. Keep one report of each, or rename one frame.",
            )
    return Expectation(name, kept=kept, models=frozenset(models))


def _checked(document: Mapping[str, Any], where: str) -> _KeptReport:
    try:
        report = msgspec.convert(document, _KeptReport)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise RecordsError(f"{where}: not a report ({error})", REMEDY) from None
    if not report.findings:
        raise RecordsError(f"{where}: it has no finding", REMEDY)
    if len({one.input for one in report.findings}) < len(report.findings):
        raise RecordsError(f"{where}: an input has two findings", "Keep one of them.")
    for one in report.findings:
        if one.category not in CATEGORIES:
            fault = f"{where}: {brief(one.category)} is not a category"
            raise RecordsError(fault, suggestion(one.category, CATEGORIES))
        if "baseline" not in one.levels:
            raise RecordsError(f"{where}: input {brief(one.input)} has no levels.baseline", REMEDY)
    return report
