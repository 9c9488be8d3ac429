"""From a command's FRAMES, and the flags that change or choose among them, to its frames."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from gadfly_coord.console.refusals import raise_together
from gadfly_coord.inputs import name_of, opened
from gadfly_coord.readers import NamedBattery, load_readers
from gadfly_core._support import limits
from gadfly_core._support.files import frame_files, read_capped
from gadfly_core.errors import FrameError, UsageError, brief, noted, notes_of
from gadfly_core.frame import Frame, loads, parse
from gadfly_core.interventions import plan
from gadfly_core.verdict.quorum import two_thirds

if TYPE_CHECKING:
    from gadfly_core.gate.lines import Revision

_FROM_A_DOCUMENT = "If this is a prompt or a policy, `sweep` and `draft` make frames from it."


@dataclass(frozen=True)
class SuiteFrame:
    """`title` tells the frame from others of its name. `reader` is set where there are several."""

    frame: Frame
    path: Path
    title: str
    reader: str = ""
    revision: "Revision | None" = field(default=None, compare=False)

    @property
    def is_gone(self) -> bool:
        return self.revision is not None and self.revision.rebuilt.frame is None

    @property
    def why_gone(self) -> list[str]:
        lines = self.revision.gone_lines if self.revision else []
        return [f"{self.title} is left out. A span it needs is {line}" for line in lines]


class Suite(NamedTuple):
    """This shard's `frames`, those of it whose anchor is `gone`, and the `whole` of all shards."""

    frames: list[SuiteFrame]
    gone: list[SuiteFrame]
    whole: list[SuiteFrame]


def load_suite(
    paths: Sequence[Path],
    readers: Sequence[str] | None = None,
    shard: str | None = None,
    document: Path | None = None,
    quorum: int | None = None,
) -> Suite:
    """Each distinct frame once, in the order given. All problems are raised together."""
    part = None if shard is None else _part(shard)
    loaded, errors = read_frames(paths)
    raise_together(errors)
    if document:
        from gadfly_coord.revising import revised  # the Markdown parser is slow to import

        loaded = revised(loaded, document)
    if quorum is not None:
        loaded = _at_quorum(loaded, quorum)
    wanted = load_readers(readers or ())
    versions: dict[Frame, tuple[SuiteFrame, list[SuiteFrame]]] = {}
    for given in loaded:
        own = [_read_by(given, reader, len(wanted) > 1) for reader in wanted] or [given]
        versions.setdefault(own[0].frame, (given, own))
    chosen = _shard([given for given, _ in versions.values()], *part) if part else None
    pairs = [(given, one) for given, own in versions.values() for one in own]
    whole = [one for _, one in pairs]
    ours = told_apart([one for given, one in pairs if chosen is None or given in chosen])
    return Suite(
        [one for one in ours if not one.is_gone], [one for one in ours if one.is_gone], whole
    )


def read_frames(paths: Sequence[Path]) -> tuple[list[SuiteFrame], list[Exception]]:
    """The frames that can be read, and the errors of the rest."""
    found: dict[Frame, SuiteFrame] = {}
    errors: list[Exception] = []
    for path in dict.fromkeys(file for given in paths for file in frame_files(given)):
        try:
            with opened(path) as stream:
                frame = loads(read_capped(stream, name_of(path), FrameError), name_of(path))
            found.setdefault(frame, SuiteFrame(frame, path, frame.name))
        except (FrameError, OSError) as error:
            is_prose = isinstance(error, FrameError) and path.suffix.lower() in (".md", ".txt")
            errors.append(noted(error, _FROM_A_DOCUMENT if is_prose else ""))
    return list(found.values()), errors


def _at_quorum(frames: list[SuiteFrame], quorum: int) -> list[SuiteFrame]:
    if not 1 <= quorum <= limits.QUORUM:
        raise UsageError(f"--quorum is {quorum}", f"Give a number from 1 to {limits.QUORUM:,}.")
    standing = two_thirds(quorum)
    raws = (one.frame.raw for one in frames)
    changed = (parse(raw | {"standing": raw["standing"] | standing}) for raw in raws)
    return [replace(one, frame=frame) for one, frame in zip(frames, changed, strict=True)]


def _read_by(given: SuiteFrame, reader: NamedBattery, is_compared: bool) -> SuiteFrame:
    try:
        frame = parse(given.frame.raw | {"battery": reader.battery})
    except FrameError as error:
        where = f"{name_of(given.path)} with --reader {reader.name}"
        raise FrameError(f"{where}: {error}", *notes_of(error)) from None
    return replace(given, frame=frame, reader=reader.name if is_compared else "")


def told_apart(frames: list[SuiteFrame]) -> list[SuiteFrame]:
    alike = Counter((one.frame.name, one.reader) for one in frames)
    titled = []
    for one in frames:
        file = name_of(one.path) if alike[one.frame.name, one.reader] > 1 else ""
        marks = ", ".join(filter(None, [file, one.reader]))
        titled.append(replace(one, title=f"{one.frame.name} ({marks})") if marks else one)
    return titled


def _part(shard: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", shard)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise UsageError(f"--shard is {brief(shard)}", "Write K/N with K from 1 to N, such as 2/8.")
    return int(match[1]), int(match[2])


def _shard(frames: list[SuiteFrame], part: int, parts: int) -> set[SuiteFrame]:
    """Dealt out largest first, back and forth. The order given and the readers change nothing."""

    def rank(one: SuiteFrame) -> tuple[int, str, str]:
        frame = one.frame
        return -len(frame.input_ids) * len(plan(frame)) * frame.quorum, frame.name, frame.hash

    turns = (part - 1, 2 * parts - part)
    return {one for at, one in enumerate(sorted(frames, key=rank)) if at % (2 * parts) in turns}
