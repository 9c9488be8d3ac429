"""Which document a drafted frame is held to, and the frame rebuilt from it."""

import filecmp
from collections.abc import Sequence
from functools import cache
from itertools import product
from pathlib import Path

from gadfly_core.documents.grains import GRAINS
from gadfly_core.documents.rebuild import rebuild
from gadfly_core.documents.sources import Spec, homes_of, read_document, specs_of
from gadfly_core.documents.spans import Document
from gadfly_core.documents.tools import read_tools
from gadfly_core.errors import FrameError, UsageError, brief, quoted, raise_together
from gadfly_core.frame import Frame
from gadfly_core.gate.lines import Live, Revision, is_drafted

_NAME_IT = "Add --document FILE (`document=` in Python), so that the gate reads it as it is now."
_RESTORE_IT = "The gate reads the tools as they are now. Keep one such file, or draft again."


def revisions(frames: Sequence[tuple[Frame, Path | None]], live: Live) -> list[Revision | None]:
    """For each frame, given with its file. None where it has no document but its own text."""
    named = specs_of(live.documents) if live.documents else ()
    if named and frames and all(frame.head["grain"] not in GRAINS for frame, _ in frames):
        frame = frames[0][0]
        raise FrameError(
            f"{frame.name}: was not drafted from a document "
            f"(its grain is {brief(frame.head['grain'])})",
            f"Make it with `draft` or `sweep`, or set its grain to one of {', '.join(GRAINS)}.",
        )
    read = cache(_read)  # each document is split once

    def revision(frame: Frame, file: Path | None) -> Revision | None:
        head = frame.head
        if not (head["grain"] in GRAINS if named else _has_source(frame, file, live.is_needed)):
            return None
        source = head.get("source", {})
        specs = named or specs_of(source["document"])
        folder = Path() if named else _home(frame, specs, file, _NAME_IT)
        files, tools = [folder / spec.path for spec in specs], None
        if name := source.get("tools"):
            files.append(_home(frame, [Spec(Path(name))], file, _RESTORE_IT) / name)
            tools = files[-1], name
        encoding = live.encoding or source.get("encoding")
        document, as_json = read(specs, head["grain"], encoding, folder, tools)
        return Revision(document.name, rebuild(frame, document, as_json), tuple(files))

    found, errors = [], []
    for frame, file in frames:
        try:
            found.append(revision(frame, file))
        except FrameError as error:
            errors.append(error)
    raise_together(errors)
    return found


def _has_source(frame: Frame, file: Path | None, is_needed: bool) -> bool:
    if "source" in frame.head:
        return True
    is_just_drafted = file is None and frame.body.end is not None  # from a text that is live
    if is_needed and is_drafted(frame) and not is_just_drafted:
        raise UsageError(
            f"{frame.name} does not say where its document is, "
            "so the gate would pass whatever became of that",
            _NAME_IT,
        )
    return False


def _read(
    specs: Sequence[Spec],
    grain: str,
    encoding: str | None,
    folder: Path,
    tools_file: tuple[Path, str] | None,
) -> tuple[Document, str | None]:
    """The document with its tools' descriptions, and those tools as a frame keeps them."""
    document = read_document(specs, grain, encoding, folder)
    if not tools_file:
        return document, None
    tools = read_tools(*tools_file, encoding)
    return document.with_parts(list(tools.spans(grain))), tools.as_json()


def _home(frame: Frame, specs: Sequence[Spec], file: Path | None, remedy: str) -> Path:
    homes, names = homes_of(specs, file), quoted(map(str, specs))
    if not homes:
        raise UsageError(f"{frame.name} is of {names}, which is not found", remedy)
    for spec, other in product(specs, homes[1:]):
        if not filecmp.cmp(homes[0] / spec.path, other / spec.path, shallow=False):
            fault = f"{frame.name} is of {names}, which differs in {quoted(map(str, homes))}"
            raise UsageError(fault, remedy)
    return homes[0]
