"""`trim`."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

from gadfly_coord.options import PoolOptions, flag
from gadfly_coord.project_options import ProjectOptions, say_notes
from gadfly_coord.render.trim_text import trim_text
from gadfly_coord.shortening import JobOptions, session_for, show_estimate
from gadfly_core.documents.places import Place
from gadfly_core.documents.sources import Spec, specs_of
from gadfly_core.errors import UsageError
from gadfly_core.execution.forecast import Workload
from gadfly_core.project import Project
from gadfly_core.project.subject import cutting_of
from gadfly_core.search.trimming.shortening import Trimming, trim_estimate

Out = Annotated[Path | None, flag("--out -o", "FILE", "A new file for the shorter text.")]
Untested = Annotated[bool, flag("--untested", None, "Also cut the lines that no case tests.")]
Keep = Annotated[
    list[str] | None, flag("--keep", "LINE", "Never cut this: its number or its words. Repeatable.")
]


def command(
    flags: ProjectOptions,
    out: Out = None,
    untested: Untested = False,
    keep: Keep = None,
    *,
    job: JobOptions,
    pool: PoolOptions,
) -> int:
    """Write the document less the lines that are not needed, once every case holds without them.

    \b
    Example:
      gadfly trim --out shorter.md --spend 2
    """
    project = flags.load(pool)
    cutting = cutting_of(project, untested, _places(keep or ()))
    say_notes(project)
    calls = trim_estimate(project.frame())
    if not job.has_budget(pool):
        work = [Workload(project.frame(), calls.sweep + calls.fresh, is_uncut=True)]
        said = "It takes about {} calls. Most are a sweep's, which --from can reuse."
        show_estimate(said, calls._asdict(), work, pool, job.as_json)
        return 0
    if out is None or (Spec(out).format and not out.exists()):
        fault = "the shorter text needs a file" if out is None else f"--out {out} is no text file"
        raise UsageError(fault, "Name a new one for plain text, such as --out shorter.md.")
    from gadfly_coord.render.page import trim_page

    with session_for("trim", project, out, job, pool, project.files, calls.budget) as session:
        folder = session.folder
        result = session.run(Trimming(session.whole, session.executor, folder.paid, cutting))
        page, text = partial(trim_page, result), partial(trim_text, result)
        if result.text is None:
            folder.withdraw(out)
            return session.conclude(result, None, page, text, [f"{out} was not written."])
        session.write(out, result.text)
        return session.conclude(result, out, page, text, [f"Wrote {out}. {_what_it_is(project)}"])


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
