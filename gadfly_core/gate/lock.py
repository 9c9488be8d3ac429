"""`gadfly.lock`: what each case answered, how often, and the lines that it rested on."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec

from gadfly_core._support.files import parse_json, read_capped, write_whole
from gadfly_core._support.hashing import canonical, digest
from gadfly_core._support.phrases import points
from gadfly_core._support.text import decoded
from gadfly_core.errors import RecordsError, UsageError
from gadfly_core.frame import Frame, Span
from gadfly_core.gate.expectation import Counts
from gadfly_core.gate.suite import shard_of
from gadfly_core.verdict.drift import FALL

VERSION = 1
UPDATE = "gadfly check --update"
_COUNTS = re.compile(r'\{\n +("usual": \d+),\n +("of": \d+)\n +\}')
_RESTORE = f"Restore it from version control, or delete it and run `{UPDATE}`."


class _Locked(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True): ...


class Resting(_Locked, frozen=True):
    """Lines that the answer needs, of which any one is enough."""

    lines: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    without: Counts

    @classmethod
    def on(cls, spans: Iterable[Span], without: Counts) -> "Resting":
        """A text stands for every line that has it, so it is listed once."""
        return cls(tuple(dict.fromkeys(span.text for span in spans)), without)


class LockedCase(_Locked, frozen=True):
    """`usual` is the check that a case with none was given. `asked` is its `case_mark`."""

    answer: str
    rate: Counts
    asked: str
    rests_on: tuple[Resting, ...] = ()
    usual: dict[str, Any] | None = None
    reply: str = ""

    def __post_init__(self) -> None:
        if not self.rate.usual:
            raise ValueError("no call gave the case's answer")


class Lock(_Locked, frozen=True):
    """`document` has the `line_mark` of each span in order, which tells what was edited since.

    Its cases were asked often enough for a check to show a fall of `effect`.
    """

    version: int
    model: str
    served: tuple[str, ...]
    cases: dict[str, LockedCase]
    document: str
    effect: float = FALL

    @classmethod
    def of(
        cls, whole: Frame, served: list[str], cases: Mapping[str, LockedCase], effect: float
    ) -> "Lock":
        marks = " ".join(line_mark(span.text) for span in whole.spans)
        in_order = dict(sorted(cases.items()))
        return cls(VERSION, model_name(whole), tuple(served), in_order, marks, effect)

    def write(self, path: Path) -> None:
        """Whole or not at all, with a line for each thing that may change alone."""
        text = json.dumps(msgspec.to_builtins(self), indent=2, ensure_ascii=False)
        text = _COUNTS.sub(r"{\1, \2}", text) + "\n"
        write_whole(path, text.encode(errors="backslashreplace"))


class Gating(NamedTuple):
    """What a check is to do, read before any call. `part` is the K and N of a shard of the cases.

    To `update` is to accept every change, and write the lock if all could be scored. With no
    `lock` every case is then new, which is how the first one is made.
    """

    path: Path
    lock: Lock | None
    update: bool
    part: tuple[int, int]
    effect: float

    @classmethod
    def of(cls, path: Path, update: bool, shard: str, effect: float | None) -> "Gating":
        if (part := shard_of(shard))[1] > 1 and update:
            raise UsageError("a lock is of every case, and a shard has only some", "Leave it out.")
        lock, effect = None if update and not path.exists() else _read(path), effect or FALL
        if lock and not update and effect < lock.effect:
            raise UsageError(
                f"{path} has too few calls to show a fall of {points(effect)}",
                f"Run `{UPDATE} --effect {effect}`, or give --effect {lock.effect}.",
            )
        return cls(path, lock, update, part, effect)


def _read(path: Path) -> Lock:
    if not path.exists():
        raise UsageError(
            f"there is no {path} to check against",
            f"Make it with `{UPDATE}`, or in Python with `check(update=True)`.",
        )
    with path.open("rb") as stream:
        text = decoded(read_capped(stream, str(path), RecordsError), str(path), RecordsError)
    if "\n<<<<<<< " in f"\n{text}":
        raise RecordsError(f"{path} has a merge conflict", f"Keep either side, and run `{UPDATE}`.")
    raw = parse_json(text, str(path), RecordsError)
    if isinstance(raw, dict) and type(version := raw.get("version")) is int and version > VERSION:
        raise RecordsError(f"{path} is of version {version}, from a later Gadfly", "Upgrade.")
    try:
        return msgspec.convert(raw, Lock)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise RecordsError(f"{path}: not a lock ({error})", _RESTORE) from None


def line_mark(text: str) -> str:
    """The same however the line is wrapped."""
    return digest("".join(text.split()))[:8]


def case_mark(whole: Frame, at: int) -> str:
    """Of what the case sends and what it checks, and not of its id or its `about`."""
    own = {key: value for key, value in whole.cases[at].items() if key != "about"}
    return digest([whole.input_texts[at], own])[:12]


def model_name(whole: Frame) -> str:
    """Such as "openai/gpt-6 temperature=0". An address may differ by machine, so it is left out."""
    battery = whole.battery
    parts = battery.get("server", battery["kind"]), battery.get("model")
    name = "/".join(str(part) for part in parts if part)
    options = battery.get("options")
    pairs = options.items() if isinstance(options, dict) else ()
    return " ".join([name, *(f"{key}={canonical(value)}" for key, value in pairs)])
