"""`trim`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from gadfly_coord import options
from gadfly_coord.console import terminal
from gadfly_coord.console.flags import flag
from gadfly_coord.estimate import show_trim_estimate
from gadfly_coord.project_options import ProjectOptions, say_notes
from gadfly_coord.render.trim_text import trim_text
from gadfly_coord.session import open_session
from gadfly_coord.shortening import FolderOptions, conclude, encoded
from gadfly_core.documents.places import Place
from gadfly_core.documents.sources import Spec, specs_of
from gadfly_core.errors import UsageError
from gadfly_core.project import Project
from gadfly_core.project.subject import cutting_of
from gadfly_core.search.trimming.shortening import Trimming, trim_estimate


def command(
    *,
    flags: ProjectOptions,
    calls: str | None = options.CALLS,
    out: Path | None = flag("--out -o FILE", "A new file for the shorter text."),
    untested: bool = flag("--untested", "Also cut the lines that no case tests."),
    keep: list[str] | None = flag(
        "--keep LINE", "Never cut this: its number or its words. Repeatable."
    ),
    records: FolderOptions,
    pool: options.PoolOptions,
    as_json: bool = options.JSON,
) -> int:
    """Write the document less the lines that are not needed, once every case holds without them.

    \b
    Example:
      gadfly trim --out shorter.md --spend 2
    """
    project = flags.load(pool)
    cutting = cutting_of(project, untested, _places(keep or ()))
    say_notes(project)
    if not pool.has_budget(calls):
        show_trim_estimate(project.frame(), pool, as_json)
        return 0
    if out is None or (Spec(out).format and not out.exists()):
        fault = "the shorter text needs a file" if out is None else f"--out {out} is no text file"
        raise UsageError(fault, "Name a new one for plain text, such as --out shorter.md.")
    from gadfly_coord.render.page import trim_page

    folder = records.folder_for("trim", project, out)
    with open_session(project, pool, calls, folder, "--folder") as session:
        session.limit_auto(trim_estimate(session.whole).budget)
        trimming = Trimming(session.whole, session.executor, folder.paid, cutting)
        with session.calling(trimming):
            result = trimming.run()
        if result.text is None:
            folder.withdraw()
        else:
            folder.write(encoded(result.text, project))
        is_written = result.text is not None
        status = conclude(session, folder, result, trim_page, trim_text, is_written, as_json)
    said = f"Wrote {out}. {_what_it_is(project)}" if is_written else f"{out} was not written."
    terminal.say_lines([said])
    return status


def _places(written: Iterable[str]) -> Iterator[Place]:
    """Numbers may have commas between them."""
    for one in written:
        parts = [part.strip() for part in one.split(",")]
        yield from map(int, parts) if all(map(str.isdecimal, parts)) else [one]


def _what_it_is(project: Project) -> str:
    match specs_of(project.keys["document"]):
        case [spec] if spec.selector is not None:
            return f"It is the string's plain text: put it in {spec} yourself."
        case [_]:
            return "Your document is unchanged."
    return "It has the documents joined, as the model is sent them. Each is unchanged."
