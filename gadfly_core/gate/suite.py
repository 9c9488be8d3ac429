"""From the frames that are given, and the options that change or choose among them, to a suite."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from gadfly_core._support import limits
from gadfly_core._support.files import frame_files, name_of, opened, read_capped
from gadfly_core.errors import FrameError, UsageError, brief, noted, notes_of, raise_together
from gadfly_core.frame import Frame, loads, parse
from gadfly_core.gate.lines import Live, Revision
from gadfly_core.interventions import plan, variant_of
from gadfly_core.report import Report
from gadfly_core.verdict.quorum import two_thirds
from gadfly_core.verdict.tally import Tally

Given: TypeAlias = Frame | Mapping[str, Any] | str | PathLike[str]
_FROM_A_DOCUMENT = "If this is a prompt or a policy, `sweep` and `draft` make frames from it."


@dataclass(frozen=True)
class SuiteFrame:
    """`title` tells the frame from others of its name. `reader` is set where there are several.

    `in_0_1` is the frame that Gadfly 0.1 made from the same file and options, if that differs.
    """

    frame: Frame
    path: Path | None
    title: str
    reader: str = ""
    revision: Revision | None = field(default=None, compare=False)
    in_0_1: Frame | None = None

    @property
    def is_gone(self) -> bool:
        return self.revision is not None and self.revision.rebuilt.frame is None

    @property
    def why_gone(self) -> list[str]:
        lines = self.revision.gone_lines if self.revision else []
        return [f"{self.title} is left out. A span it needs is {line}" for line in lines]


class Suite:
    """This shard's `frames`, those of it whose anchor is `gone`, and the `whole` of all shards.

    `names` has the name and the reader of each in the whole.
    """

    def __init__(self, ours: list[SuiteFrame], whole: list[SuiteFrame]) -> None:
        self.frames = [one for one in ours if not one.is_gone]
        self.gone = [one for one in ours if one.is_gone]
        self.whole, self.names = whole, [(one.frame.name, one.reader) for one in whole]
        self._places = {
            frame.hash: (at, frame)
            for at, one in enumerate(self.frames)
            for frame in filter(None, (one.in_0_1, one.frame))
        }

    @cached_property
    def tallies(self) -> list[Tally]:
        return [Tally(one.frame) for one in self.frames]

    def tally_of(self, frame_hash: str) -> Tally | None:
        """The tally for a kept record. A frame's first record decides which form it takes."""
        if not (place := self._places.get(frame_hash)):
            return None
        at, frame = place
        if self.tallies[at].frame is not frame and not self.tallies[at].records:
            self.tallies[at] = Tally(frame)
        return self.tallies[at] if self.tallies[at].frame is frame else None

    def reports(self) -> list[Report]:
        pairs = zip(self.frames, self.tallies, strict=True)
        return [Report(tally, one.title, one.reader) for one, tally in pairs]


def load_suite(
    given: Given | Iterable[Given],
    readers: Sequence[tuple[Mapping[str, Any], str]] = (),
    shard: str | None = None,
    live: Live | None = None,
    quorum: int | None = None,
) -> Suite:
    """Each distinct frame once for each reader, a `battery` and its name, in the order given."""
    part = None if shard is None else shard_of(shard)
    loaded, errors = read_frames(given)
    raise_together(errors)
    if live:
        loaded = _revised(loaded, live)
    if quorum is not None and not 1 <= quorum <= limits.QUORUM:
        raise UsageError(f"--quorum is {quorum}", f"Give a number from 1 to {limits.QUORUM:,}.")
    variants: dict[Frame, tuple[SuiteFrame, list[SuiteFrame]]] = {}
    for source in loaded:
        own = [_variant(source, quorum, *reader) for reader in readers or [({}, "")]]
        own = own if len(own) > 1 else [replace(own[0], reader="")]
        variants.setdefault(own[0].in_0_1 or own[0].frame, (source, own))
    groups = list(variants.values())
    ours = _shard(groups, *part, quorum) if part else groups
    return Suite(
        told_apart([one for _, own in ours for one in own]),
        [one for _, own in groups for one in own],
    )


def read_frames(given: Given | Iterable[Given]) -> tuple[list[SuiteFrame], list[Exception]]:
    """The frames that can be read, and the errors of the files that cannot."""
    found: dict[Frame, SuiteFrame] = {}
    errors: list[Exception] = []
    for source in dict.fromkeys(_sources(given)):
        if isinstance(source, Frame):
            found.setdefault(source, SuiteFrame(source, None, source.name))
            continue
        try:
            with opened(source) as stream:
                frame = loads(read_capped(stream, name_of(source), FrameError), name_of(source))
            found.setdefault(frame, SuiteFrame(frame, source, frame.name))
        except (FrameError, OSError) as error:
            is_prose = isinstance(error, FrameError) and source.suffix.lower() in (".md", ".txt")
            errors.append(noted(error, _FROM_A_DOCUMENT if is_prose else ""))
    return list(found.values()), errors


def told_apart(frames: list[SuiteFrame]) -> list[SuiteFrame]:
    alike = Counter((one.frame.name, one.reader) for one in frames)
    titled = []
    for one in frames:
        file = name_of(one.path) if one.path and alike[one.frame.name, one.reader] > 1 else ""
        marks = ", ".join(filter(None, [file, one.reader]))
        titled.append(replace(one, title=f"{one.frame.name} ({marks})") if marks else one)
    return titled


def _sources(given: Given | Iterable[Given]) -> Iterator[Frame | Path]:
    if isinstance(given, str | PathLike):
        yield from frame_files(Path(given))
    elif isinstance(given, Mapping) or not isinstance(given, Iterable):
        yield given if isinstance(given, Frame) else parse(given)
    else:
        for one in given:
            yield from _sources(one)


def _revised(frames: list[SuiteFrame], live: Live) -> list[SuiteFrame]:
    """Each frame on its document as it is now. One whose anchor is gone stays as it was."""
    from gadfly_core.gate.revising import revisions  # most runs need no document

    found = revisions([(one.frame, one.path) for one in frames], live)
    return [
        replace(one, frame=now.rebuilt.frame or one.frame, revision=now, in_0_1=now.rebuilt.in_0_1)
        if now
        else one
        for one, now in zip(frames, found, strict=True)
    ]


def _variant(
    source: SuiteFrame, quorum: int | None, battery: Mapping[str, Any], reader: str
) -> SuiteFrame:
    keys: dict[str, object] = {"battery": battery} if battery else {}
    if quorum:
        own = source.frame.standing
        keys["standing"] = (own if "quorum" in own else {}) | two_thirds(quorum)
    if not keys:
        return source
    try:
        frame = variant_of(source.frame, **keys)
    except FrameError as error:
        flag = f"--reader {reader}" if reader else f"--quorum {quorum}"
        where = f"{name_of(source.path) if source.path else source.title} with {flag}"
        raise FrameError(f"{where}: {error}", *notes_of(error)) from None
    is_seeded = frame.interventions != source.frame.interventions
    in_0_1 = (source.in_0_1 or source.frame).with_(**keys) if is_seeded or source.in_0_1 else None
    return replace(source, frame=frame, reader=reader, in_0_1=in_0_1)


def shard_of(shard: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", shard)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise UsageError(f"--shard is {brief(shard)}", "Write K/N with K from 1 to N, such as 2/8.")
    return int(match[1]), int(match[2])


_Group: TypeAlias = tuple[SuiteFrame, list[SuiteFrame]]


def _shard(groups: list[_Group], part: int, parts: int, quorum: int | None) -> list[_Group]:
    """Dealt out largest first, back and forth. The order given and the readers change nothing."""

    def rank(at: int) -> tuple[int, str, str]:
        frame = groups[at][0].frame
        calls = len(frame.input_ids) * len(plan(frame)) * (quorum or frame.quorum)
        return -calls, frame.name, frame.hash

    order, turns = sorted(range(len(groups)), key=rank), (part - 1, 2 * parts - part)
    return [groups[at] for at in sorted(one for turn in turns for one in order[turn :: 2 * parts])]
