"""Which document a drafted frame is held to, and the frame rebuilt from it."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from gadfly_core.documents.grains import GRAINS
from gadfly_core.documents.rebuild import rebuild
from gadfly_core.documents.sources import Spec, homes_of, read_texts, specs_of
from gadfly_core.documents.spans import Document, split_all
from gadfly_core.errors import FrameError, UsageError, brief, quoted, raise_together
from gadfly_core.frame import Frame
from gadfly_core.gate.lines import Live, Revision, is_drafted

_NAME_IT = "Add --document FILE (`document=` in Python), so that the gate reads it as it is now."


def revisions(frames: Sequence[tuple[Frame, Path | None]], live: Live) -> list[Revision | None]:
    """For each frame, given with its file. None where it has no document but its own text."""
    if live.documents:
        wanted = [frame.head["grain"] in GRAINS for frame, _ in frames]
        if frames and not any(wanted):
            frame = frames[0][0]
            raise FrameError(
                f"{frame.name}: was not drafted from a document "
                f"(its grain is {brief(frame.head['grain'])})",
                f"Make it with `draft` or `sweep`, or set its grain to one of {', '.join(GRAINS)}.",
            )
    else:
        wanted = [_has_source(frame, file, live.is_needed) for frame, file in frames]
    reviser, errors = _Reviser(live), []
    found: list[Revision | None] = []
    for (frame, file), is_wanted in zip(frames, wanted, strict=True):
        try:
            found.append(reviser.revision(frame, file) if is_wanted else None)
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


class _Reviser:
    """Reads and splits each document once."""

    def __init__(self, live: Live) -> None:
        self._named = specs_of(live.documents) if live.documents else ()
        self._encoding = live.encoding
        self._texts, self._document = cache(read_texts), cache(self._split)

    def revision(self, frame: Frame, file: Path | None) -> Revision:
        head = frame.head
        grain, source = head["grain"], head.get("source", {})
        encoding = self._encoding or source.get("encoding")
        specs = self._named or specs_of(source["document"])
        folder = Path() if self._named else self._home(frame, specs, encoding, file)
        document = self._document(specs, encoding, folder, grain)
        files = tuple(folder / spec.path for spec in specs)
        return Revision(document.name, rebuild(frame, document), files)

    def _home(
        self, frame: Frame, specs: tuple[Spec, ...], encoding: str | None, file: Path | None
    ) -> Path:
        homes, names = homes_of(specs, file), quoted(map(str, specs))
        if not homes:
            raise UsageError(f"{frame.name} is of {names}, which is not found", _NAME_IT)
        if any(
            self._texts(specs, encoding, one) != self._texts(specs, encoding, homes[0])
            for one in homes
        ):
            fault = f"{frame.name} is of {names}, which differs in {quoted(map(str, homes))}"
            raise UsageError(fault, _NAME_IT)
        return homes[0]

    def _split(
        self, specs: tuple[Spec, ...], encoding: str | None, folder: Path, grain: str
    ) -> Document:
        return split_all(self._texts(specs, encoding, folder), grain)
