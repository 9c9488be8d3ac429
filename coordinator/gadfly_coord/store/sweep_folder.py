"""A sweep's folder: what it holds from before a resume, and what goes into it."""

import errno
import json
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from gadfly_coord.store.frame_files import frame_bytes, frame_path
from gadfly_coord.store.records_file import RecordsFile, new_path
from gadfly_core._support.files import write_whole
from gadfly_core.errors import RecordsError, UsageError, noted
from gadfly_core.frame import Frame, load
from gadfly_core.report import Report
from gadfly_core.search.finished import finished_in_0_1
from gadfly_core.search.kept import Kept, KeptCalls
from gadfly_core.search.result import SweepResult

# A frame is easier to read and move with its own copy of the document, until that gets long.
_LONGEST_OWN_BODY = 32 * 1024


class Folder:
    """Until `open`, nothing is made or changed.

    A frame that no case was confirmed to rest on goes in `unconfirmed/`, so that `frames/` can
    serve as a gate.
    """

    def __init__(self, out: Path | None, resume: bool, ending: str = "-sweep") -> None:
        if str(out) == "-" or (resume and not out):
            fault = "--resume needs a folder to go on with" if resume else "--out must be a folder"
            raise UsageError(fault, "Name it with --out DIR.")
        self.path = path = out or new_path(ending)
        self.frames, self._unconfirmed = path / "frames", path / "unconfirmed"
        self.expected, self.page = path / "expected.jsonl", path / "report.html"
        if not (resume and (path / "search.jsonl").exists()):
            self._refuse_if_taken()
        self.search = RecordsFile(path / "search.jsonl", resume)
        self.records = RecordsFile(path / "records.jsonl", resume)
        self.kept = Kept(
            KeptCalls(self.search.existing or (), self.search.write),
            KeptCalls(self.records.existing or (), self.records.write),
        )
        self._files = {file: self._load(file) for file in self._frame_files()}

    def open(self) -> None:
        self.search.open()
        self.records.open()

    def finished(self, whole: Frame, name: str, exhaustive: bool) -> SweepResult | None:
        """The result, if Gadfly 0.1 finished this sweep. One of today is replayed instead."""
        return finished_in_0_1(whole, self.kept, self._files.values(), name, exhaustive)

    def conclude(self, result: SweepResult, others: Report | None, resume: str) -> None:
        """Put each frame in its place, and write the reports. `others` is of cases with no line."""
        from gadfly_coord.render.page import sweep_page

        confirmed = {(find.frame, case.id) for case in result.cases for find in case.confirmed}
        frames: dict[Path, Frame] = {}
        expected: dict[Path, str] = {}
        if others and not others.partial:
            answered = (one for one in others.findings if one.levels["baseline"])
            confirmed |= {(others.frame.name, one.input) for one in answered}
        for report in [*result.reports, *filter(None, [others])]:
            frame, whole = report.frame, report.as_dict()
            # To expect `unresolved` of a case would fail the gate whenever that case did better.
            findings = [one for one in whole["findings"] if (frame.name, one["input"]) in confirmed]
            path = frame_path(self.frames if findings else self._unconfirmed, frame.name)
            frames[path] = frame
            if findings:
                expected[path] = json.dumps(whole | {"findings": findings}) + "\n"
        if result.partial:  # what was confirmed before stays a gate, until the sweep is whole again
            for path, line in self._expected_before().items():
                if path not in expected:
                    frames[path], expected[path] = self._files[path], line
        self._write_frames(frames)
        write_whole(self.expected, "".join(expected[path] for path in sorted(expected)).encode())
        write_whole(self.page, sweep_page(result, resume).encode(errors="backslashreplace"))

    def close(self) -> None:
        self.search.close()
        self.records.close()

    def _expected_before(self) -> dict[Path, str]:
        if not self.expected.exists():
            return {}
        lines = self.expected.read_text(errors="replace").splitlines()
        gated = [path for path in self._files if path.parent == self.frames]
        return {
            path: f"{line}\n" for path in gated for line in lines if self._files[path].hash in line
        }

    def _write_frames(self, frames: dict[Path, Frame]) -> None:
        self.frames.mkdir(exist_ok=True)
        bodies: dict[Path, str] = {}
        for path, frame in frames.items():
            name = _body_name(frame) if len(frame.body.canonical) > _LONGEST_OWN_BODY else None
            if name and (shared := path.with_name(name)) not in bodies:
                write_whole(shared, bodies.setdefault(shared, frame.body.canonical).encode())
            if self._files.get(path) != frame:
                write_whole(path, frame_bytes(frame, name))
        old_bodies = (
            one for home in (self.frames, self._unconfirmed) for one in home.glob("*.body")
        )
        for path in {*self._files, *old_bodies} - {*frames, *bodies}:
            path.unlink()
        with suppress(OSError):  # it stays unless it is empty
            self._unconfirmed.rmdir()

    def _frame_files(self) -> list[Path]:
        return sorted([*self.frames.glob("*.json"), *self._unconfirmed.glob("*.json")])

    def _load(self, file: Path) -> Frame:
        """Going on may replace a frame, so none that holds a person's work is accepted."""
        frame = load(file)
        if file.parent == self.frames and frame.hash not in self.kept.frames.by_frame:
            raise RecordsError(
                f"{file} has no records here: it was edited, or is not of this sweep",
                "Move it to another folder, and resume again.",
            )
        return frame

    def _refuse_if_taken(self) -> None:
        if self.path.is_file():
            raise NotADirectoryError(errno.ENOTDIR, "--out is a file, not a folder", str(self.path))
        own = [self.path / "search.jsonl", self.path / "records.jsonl", self.expected, self.page]
        for path in [*own, *self._frame_files()]:
            if path.exists():
                error = FileExistsError(
                    errno.EEXIST, "exists, and is never written over", str(path)
                )
                resume = "Add --resume to go on with it." if path == own[0] else ""
                raise noted(error, resume, "To start anew, name another folder with --out.")


def _body_name(frame: Frame) -> str:
    return f"{sha256(frame.body.canonical.encode()).hexdigest()[:12]}.body"
