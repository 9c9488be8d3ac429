"""`draft`."""

import errno
import re
import shlex
import sys
from pathlib import Path
from typing import Any

from gadfly_coord import options
from gadfly_coord.console import terminal
from gadfly_coord.console.flags import flag
from gadfly_coord.options import PoolOptions
from gadfly_coord.project_options import ProjectOptions, run_flags, say_notes
from gadfly_coord.render.draft_text import draft_text
from gadfly_coord.render.layout import Layout
from gadfly_coord.store.frame_files import frame_bytes, frame_path
from gadfly_core._support.files import write_whole
from gadfly_core.batteries import SHIPPED
from gadfly_core.documents.drafting import Drafter, Drafts
from gadfly_core.documents.places import Place
from gadfly_core.errors import UsageError, noted
from gadfly_core.execution.routing import Router
from gadfly_core.frame import Frame
from gadfly_core.interventions.rendering import OWN_CODE
from gadfly_core.pipeline import calls_needed

_NUMBERS = re.compile(r"\s*\d{1,9}(\s*[+,]\s*\d{1,9})*\s*")


def command(
    flags: ProjectOptions,
    anchors: list[str] | None = flag(
        "--anchor LINE",
        "The line to test, by its number or some of its words; 3+7 cuts two together. Repeatable.",
    ),
    each: bool = flag("--each", "Write a frame for every line."),
    out: Path = flag("--out -o DIR", "For the frames. Default: frames.", default=Path("frames")),
    config: Path | None = options.CONFIG,
    as_json: bool = options.JSON,
) -> None:
    """Write frames that test whether the answers rest on the lines you name. It makes no call.

    \b
    Example:
      gadfly draft prompt.md --inputs cases.yaml --model ollama/llama3.2 --anchor 8 --out frames
    """
    if each == bool(anchors):
        raise UsageError(
            "--anchor and --each are both given" if each else "no line is named",
            "Give --anchor LINE, or --each for every line. `sweep` finds the lines that matter.",
        )
    project = flags.load()
    say_notes(project)
    whole = project.frame()
    drafts = Drafter(whole).frames(list(map(_places, anchors)) if anchors else None)
    _refuse_to_overwrite(out, drafts)
    router, lines = Router(config), {span.id: span.line for span in whole.spans}
    written = []
    for name, make in drafts.items():
        router.service(frame := make())
        write_whole(path := frame_path(out, name), frame_bytes(frame))
        written.append(_summary(frame, path, lines))
        if as_json:
            terminal.show_json(written[-1])
    if not as_json:
        run = [terminal.program(), "run", str(out), "--calls", "auto"]
        run += run_flags(project, PoolOptions(config=config), with_document=False)
        is_unnamed = (
            whole.battery_kind not in (*SHIPPED, *OWN_CODE) and "battery" not in project.keys
        )
        run += ["--battery", "module:Class"] if is_unnamed else []
        terminal.show(draft_text(written, whole, shlex.join(run), Layout.of(sys.stdout)))


def _places(anchor: str) -> Place | list[Place]:
    return list(map(int, re.findall(r"\d+", anchor))) if _NUMBERS.fullmatch(anchor) else anchor


def _refuse_to_overwrite(out: Path, drafts: Drafts) -> None:
    """A frame that is there may have been edited by hand."""
    for name, make in drafts.items():
        if (path := frame_path(out, name)).exists() and path.read_bytes() != frame_bytes(make()):
            error = FileExistsError(errno.EEXIST, "exists, and differs from this draft", str(path))
            raise noted(error, "Remove it, or name another folder with --out.")


def _summary(frame: Frame, path: Path, lines: dict[str, int]) -> dict[str, Any]:
    return {
        "frame": frame.name,
        "hash": frame.hash,
        "path": str(path),
        "lines": [lines[anchor] for anchor in frame.anchors],
        "calls": calls_needed(frame),
    }
