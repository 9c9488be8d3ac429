"""Starting a project: writing its `gadfly.toml`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from gadfly_core._support.members import as_list
from gadfly_core.documents.sources import Spec
from gadfly_core.errors import BatteryError, UsageError, notes_of
from gadfly_core.execution.routing import Router
from gadfly_core.project import keys as project_keys
from gadfly_core.project import promptfoo
from gadfly_core.project.keys import ANSWERERS, FILE_NAME, File, Keys
from gadfly_core.project.model import Project
from gadfly_core.providers.servers import Server

_ASK_FOR = {
    "document": 'Name your prompt\'s file in {}, as: document = "prompt.md"',
    "model": 'Name who answers in {}, as: model = "SERVER/MODEL". It goes above any [table].',
    "inputs": 'Name your cases in {}, as: inputs = "cases.yaml". Or `gadfly cover` writes some.',
}
_ASK_FOR_WRITER = 'For `gadfly cover`, name a model in {}, as: grader = "SERVER/MODEL"'


@dataclass(frozen=True)
class Started:
    """A new project, and the files `written` for it.

    `left` is what a promptfoo configuration has and the project lacks. `to_do` is what the user
    must see to before the first sweep.
    """

    project: Project
    written: list[Path]
    left: list[str]
    to_do: list[str]


def init(
    file: File = FILE_NAME, *, force: bool = False, config: File | None = None, **keys: Unpack[Keys]
) -> Started:
    """Write a project file with these keys, whose paths start from the current folder.

    `document` may be a promptfoo configuration, which is carried over under the other keys. The
    files are read and checked, and no call is made. Only with `force` is a file written over.
    """
    file = Path(file) / FILE_NAME if Path(file).is_dir() else Path(file)
    own, source = _apart(project_keys.that_are_set(keys))
    own = project_keys.starting_from(file.parent, own, Path())
    texts, left, to_do = dict[Path, str](), list[str](), list[str]()
    if source:
        carried = promptfoo.carry_over(source, file.parent, own.keys())
        own = project_keys.overridden(carried.keys, own)
        left, to_do = carried.left, carried.to_check
        texts = {file.parent / name: text for name, text in carried.files.items()}
    texts = {file: _toml(own)} | texts
    if not force and (there := next((path for path in texts if path.exists()), None)):
        raise UsageError(f"{there} is there already", "Edit it, or add --force to write over it.")
    with _on_trial(texts):
        project = Project.load(file)
        to_do += _checked(project, config)
    return Started(project, list(texts), left, to_do)


def _apart(keys: dict[str, Any]) -> tuple[dict[str, Any], Path | None]:
    """The keys less any promptfoo configuration that they name as a document, and that."""
    named = as_list(keys.get("document"))
    if not named:
        named = [name for name in promptfoo.USUAL_NAMES if Path(name).exists()][:1]
    if not named:
        raise UsageError("no document is named", "Name your prompt's file, or a promptfoo config.")
    if "-" in map(str, [*named, *as_list(keys.get("inputs"))]):
        raise UsageError("a project cannot read standard input again", "Name a file.")
    source = next((one for one in named if promptfoo.is_config(Spec.of(one))), None)
    rest = {"document": [one for one in named if one is not source] or None}
    return project_keys.that_are_set(keys | rest), Path(source) if source else None


def _toml(keys: Mapping[str, Any]) -> str:
    import tomli_w

    def plainly(key: str, value: Any) -> Any:
        if key in ("document", "inputs") or isinstance(value, Path):
            paths = [one.as_posix() if isinstance(one, Path) else one for one in as_list(value)]
            return paths[0] if len(paths) == 1 else paths
        return value

    try:
        return tomli_w.dumps(
            {key: plainly(key, keys[key]) for key in Keys.__annotations__ if key in keys}
        )
    except TypeError as error:
        raise UsageError(
            f"{FILE_NAME} cannot hold what is given ({error})",
            "Name code as module:function, and leave out an option that is null.",
        ) from None


@contextmanager
def _on_trial(texts: Mapping[Path, str]) -> Iterator[None]:
    """The files are written, and put back as they were if the project is then refused."""
    before = {path: path.read_bytes() if path.exists() else None for path in texts}
    try:
        for path, text in texts.items():
            path.write_text(text, "utf-8")
        yield
    except BaseException as error:
        for copy in (path.name for path in list(texts)[1:] if path.name in str(error)):
            error.add_note(f"{copy} was copied from the configuration, so correct it there.")
        for path, old in before.items():
            if old is not None:
                path.write_bytes(old)
            elif path.exists():
                path.unlink()
        raise


def _checked(project: Project, config: File | None) -> list[str]:
    """What the project still lacks. Whatever it has must be sound."""
    keys = project.keys.keys()
    has = keys | ({"model"} if keys & {*ANSWERERS, "battery", "labels"} else set())
    to_do = [ask.format(project.file) for key, ask in _ASK_FOR.items() if key not in has]
    if "model" in has and not (keys & {"inputs", "labels"} or project.writer):
        to_do.append(_ASK_FOR_WRITER.format(project.file))
    router = Router(config)
    if not to_do:
        router.inspect(project.frame())
    elif "document" in keys:
        _ = project.document
    for battery in filter(None, [project.battery, project.grader] if "model" in has else []):
        if server := "server" in battery and Server.named(battery["server"], router.settings):
            try:
                server.key()
            except BatteryError as error:
                to_do.append(" ".join([f"So far {error}.", *notes_of(error)]))
    return list(dict.fromkeys(to_do))
