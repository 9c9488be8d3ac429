"""The flags that stand for the keys of `gadfly.toml`, and the Project that they build."""

import shlex
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from gadfly_coord.console import terminal
from gadfly_coord.console.flags import argument, flag
from gadfly_coord.console.help import Section
from gadfly_coord.options import PoolOptions
from gadfly_core._support.members import as_list
from gadfly_core.batteries.readers import load_reader
from gadfly_core.execution.code import Code
from gadfly_core.project import Project
from gadfly_core.project.keys import FILE_NAME, starting_from
from gadfly_core.providers import parse_options

Text = str | None
Texts = list[str] | None


@dataclass(frozen=True)
class ProjectOptions:
    """Each wins over the key of its name in the project file."""

    documents: Texts = argument(
        "[DOCUMENT]...", "The prompt: prompt.md, app.py:NAME or app.yaml#/key."
    )
    inputs: Texts = flag(
        "--inputs --cases FILE", "YAML, JSON, CSV, TSV or text. Repeatable.", Section.APP
    )
    model: Text = flag(
        "--model SERVER/MODEL", "The model that answers, such as ollama/granite4.", Section.APP
    )
    options: Texts = flag(
        "--option NAME=VALUE", "Sent to the model as it is. Repeatable.", Section.APP
    )
    tools: Text = flag("--tools FILE", "The model's tools, in JSON or YAML.", Section.APP)
    app: Text = flag(
        "--app module:function", "Or your function of (document, case) answers.", Section.APP
    )
    command: Text = flag(
        "--command PROGRAM", "Or your program does. It gets JSON on standard input.", Section.APP
    )
    file: Path | None = flag(
        "--project FILE", "The project file. Default: gadfly.toml.", Section.APP
    )

    grader: Text = flag(
        "--grader SERVER/MODEL", "Grades rubrics and meaning. Default: the model.", Section.JUDGING
    )
    expected: Text = flag(
        "--expected COLUMN", "Words that a case's reply must hold.", Section.JUDGING
    )
    outcome: Text = flag(
        "--outcome KIND",
        "What must stay in a case with no check: meaning, tool, reply, regex:PATTERN or "
        "json:POINTER. Default: tool with --tools, else meaning.",
        Section.JUDGING,
    )
    effect: float | None = flag(
        "--effect SHARE",
        "The fall in a pass rate to rule out. Default: 0.3; in a check, 0.4.",
        Section.JUDGING,
    )
    quorum: int | None = flag(
        "--quorum N", "Ask each prompt N times, and not as often as it needs.", Section.JUDGING
    )
    agree: int | None = flag(
        "--agree N", "How many must agree. Default: two thirds.", Section.JUDGING
    )

    document: Texts = flag("--document FILE", "The same as DOCUMENT. Repeatable.", Section.READING)
    column: Text = flag("--column NAME", "Where a case's text is.", Section.READING)
    grain: Text = flag(
        "--grain GRAIN",
        "What is cut: line (default), sentence, paragraph or section.",
        Section.READING,
    )
    literal: bool = flag("--literal", "The document's braces are only text.", Section.READING)
    encoding: Text = flag("--encoding NAME", "Of the files. Default: UTF-8.", Section.READING)

    labels: Text = flag("--labels a,b,c", "The answers to choose from.", Section.LABELS)
    instruction: Text = flag("--instruction TEXT", "What is asked about each case.", Section.LABELS)
    reader: Text = flag(
        "--reader JSON|FILE", "Who answers, written as in a frame file.", Section.OTHER
    )

    def load(self, pool: PoolOptions | None = None) -> Project:
        return Project.load(self.file, **self.keys(pool))

    def keys(self, pool: PoolOptions | None = None) -> dict[str, Any]:
        keys = {key: value for key, value in vars(self).items() if key not in ("documents", "file")}
        keys |= {
            "document": [*as_list(self.documents), *as_list(self.document)] or None,
            "inputs": self.inputs or None,
            "options": parse_options(self.options) if self.options else None,
            "reader": load_reader(self.reader) if self.reader else None,
            "literal": self.literal or None,
            "battery": pool.specs if pool and pool.specs else None,
        }
        return keys


def say_notes(project: Project) -> None:
    terminal.say_lines(project.notes())


def command_for(project: Project, *words: str) -> str:
    """What to type for a command on this project's file."""
    elsewhere = ["--project", str(project.file)] * (project.file != Path(FILE_NAME))
    return shlex.join([terminal.program(), *words, *elsewhere])


def run_flags(project: Project, pool: PoolOptions, with_document: bool = True) -> list[str]:
    """Those with which `run` reads the same document, and reaches the same model or code."""
    documents = starting_from(Path(), project.keys, project.folder).get("document")
    documents = documents if with_document else None
    pairs: list[tuple[str, object]] = [("--document", one) for one in as_list(documents)]
    code, batteries = project.code, as_list(project.keys.get("battery"))
    answerers = [("--app", code.app), ("--command", code.command)]
    answerers += product(["--battery"], batteries)
    checks = list(product(["--python-check"], code.checks))
    for own, folder in (answerers, code.folder), (checks, project.folder):
        is_elsewhere = folder.resolve() != Path.cwd() and any(value for _, value in own)
        pairs += [("--project", project.file)] if is_elsewhere else own
    pairs += [("--encoding", project.keys.get("encoding"))]
    pairs += [("--listen", pool.listen), ("--config", pool.config), ("--rate", pool.rate)]
    pairs += [("--output-tokens", pool.output_tokens)]
    return [word for name, value in dict.fromkeys(pairs) if value for word in (name, str(value))]


def code_of(file: Path, given: Code, pool: PoolOptions) -> tuple[Code, PoolOptions]:
    """For `run`: the code and the batteries of a project, unless flags give others."""
    app, battery = given.app, pool.specs or None
    project = Project.load(file, app=app, command=given.command, battery=battery)
    code = replace(project.code, checks={*project.code.checks, *given.checks})
    return code, replace(pool, batteries=as_list(project.keys.get("battery")))
