"""From a project's keys to its document, its cases and its frame."""

from collections.abc import Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self, Unpack

from gadfly_core._support.members import as_list
from gadfly_core._support.phrases import counted, listed
from gadfly_core.batteries import never_varies
from gadfly_core.batteries.readers import load_reader
from gadfly_core.documents.cases import Case, cases_of, read_cases
from gadfly_core.documents.deploying import Deployment, Sender, case_format
from gadfly_core.documents.drafting import INSTRUCTION, spans_about, whole_frame
from gadfly_core.documents.placeholders import Placeholders
from gadfly_core.documents.sources import files_of, read_source
from gadfly_core.documents.spans import Document, document_of
from gadfly_core.documents.tools import Tools, read_tools, tools_of
from gadfly_core.errors import GadflyError, UsageError, brief
from gadfly_core.execution.code import Code
from gadfly_core.frame import Body, Frame
from gadfly_core.frame.app import PASSAGE
from gadfly_core.interventions import plan, prompt_of
from gadfly_core.interventions.rendering import OWN_CODE, request_as_dict
from gadfly_core.labellers import FAIL, PASS
from gadfly_core.labellers.usual import MEANING, has_check
from gadfly_core.project import keys as project_keys
from gadfly_core.project.keys import FILE_NAME, File, Keys
from gadfly_core.providers import as_sent, battery_for
from gadfly_core.types import Battery
from gadfly_core.verdict.standing import standing_for

FUNCTION = "function"
_AS_DEPLOYED = "The app's own request is sent, and the case's checks judge the reply."
_READ_BY_DEPLOYMENT = {
    *("document", "text", "inputs", "cases", "tools"),
    *("grain", "column", "expected", "encoding", "literal"),
}


class Definition:
    """The half of a Project that reads its files, once and when first needed. It makes no call."""

    def __init__(self, *, folder: File = ".", **keys: Unpack[Keys]) -> None:
        self.folder, self.keys = Path(folder), project_keys.that_are_set(keys)
        self.file: Path | None = None
        self._code_folder = self.folder
        project_keys.check_keys(self.keys)

    @classmethod
    def load(cls, path: File | None = None, **keys: Unpack[Keys]) -> Self:
        """From a project file or its folder: by default `gadfly.toml` here, if there is one.

        `keys` win over the file's, and their paths start from the current folder.
        """
        file = Path(path or ".")
        file = file / FILE_NAME if file.is_dir() else file
        if path is None and not file.exists():
            return cls(**keys)
        over = project_keys.starting_from(file.parent, project_keys.that_are_set(keys), Path())
        both = project_keys.overridden(project_keys.read_keys(file), over)
        project = cls(folder=file.parent, **both)
        project.file = file
        project._code_folder = Path() if over.keys() & OWN_CODE else file.parent
        return project

    def with_(self, **keys: Unpack[Keys]) -> Self:
        """The project with these keys in place of its own."""
        both = project_keys.overridden(self.keys, project_keys.that_are_set(keys))
        project = type(self)(folder=self.folder, **both)
        project.file, project._code_folder = self.file, self._code_folder
        if project._sender == self._sender and not keys.keys() & _READ_BY_DEPLOYMENT:
            project._written_document = self._written_document
            project._deployment = self._deployment  # standard input cannot be read again
        elif keys.keys() == {"cases"}:
            project._written_document, project._tools = self._written_document, self._tools
        return project

    @property
    def document(self) -> Document:
        """Its spans, and after them those of the tools' descriptions and the cases' passages."""
        return self._deployment.document

    @property
    def cases(self) -> list[Case]:
        return self._deployment.cases

    @property
    def files(self) -> list[Path]:
        """Those that it reads, which no output may replace."""
        documents = files_of(self.keys["document"], self.folder) if "document" in self.keys else []
        named = [*as_list(self.keys.get("inputs")), *as_list(self._tools_file)]
        others = [self.folder / one for one in named if one != "-"]
        return [*documents, *others, *filter(None, [self.file])]

    @cached_property
    def battery(self) -> dict[str, Any]:
        """Who answers, as a frame names it."""
        keys = self.keys
        if "model" in keys:
            return battery_for(keys["model"], keys.get("options"))
        if "reader" in keys:
            return self._battery_object(keys["reader"])
        if kinds := [key for key in OWN_CODE if key in keys]:
            return {"kind": kinds[0]}
        match as_list(keys.get("battery")):
            case [own]:
                return {"kind": own if isinstance(own, str) else getattr(own, "name", FUNCTION)}
            case [_, *_]:
                raise UsageError("a sweep has one reader", "Give one --battery, or add --reader.")
        if "labels" in keys:
            return {"kind": "embedded"}
        raise UsageError(
            "nothing says who answers the cases",
            "Give --model SERVER/MODEL, --app module:function or --command PROGRAM.",
        )

    @cached_property
    def grader(self) -> dict[str, Any] | None:
        """Who grades: by default the model, with none of its options."""
        if "grader" in self.keys:
            return self._helper(self.keys["grader"])
        if self.battery["kind"] not in ("chat", "embedded"):
            return None
        return {key: one for key, one in self.battery.items() if key != "options"}

    @property
    def writer(self) -> dict[str, Any] | None:
        """Who writes cases for `cover`: by default the grader."""
        return self._helper(self.keys["writer"]) if "writer" in self.keys else self.grader

    @property
    def tool_names(self) -> list[str]:
        return self._tools.names if self._tools else []

    @property
    def code(self) -> Code:
        """The user's own code that may be run. A frame can name none that this does not."""
        checks = sorted({check["value"] for check in self._checks("python")})
        app, command = self.keys.get("app"), self.keys.get("command")
        return Code(app, command, checks, self._code_folder, self.folder)

    def frame(self) -> Frame:
        """The whole document with every case. Each probe and each drafted frame comes from it."""
        return self._frame

    def request(
        self, case: int = 0, *, output_tokens: int | None = None, config: File | None = None
    ) -> dict[str, Any]:
        """What is sent for the case at this place, with nothing cut, in the model's own form."""
        from gadfly_core.batteries.chat import Chat
        from gadfly_core.execution.routing import Router, default_cap

        frame = self.frame()
        prompt = prompt_of(frame, plan(frame)[0], case)
        if frame.battery_kind == Chat.name and "battery" not in self.keys:
            chat = Chat()
            chat.settings = Router(config).settings
            try:
                return chat.first_body(frame, prompt, output_tokens or default_cap(frame))
            except GadflyError:
                raise
            except ValueError as error:
                raise UsageError(f"the case cannot be put in this model's form: {error}") from None
        if prompt.request is None:
            return frame.observe | {"document": prompt.body, "case": prompt.input}
        model = {"model": self.battery["model"]} if "model" in self.battery else {}
        return model | request_as_dict(prompt.request) | as_sent(self.battery.get("options", {}))

    def notes(self) -> list[str]:
        """What has no effect, or one that may not be meant. It is most often a slip."""
        notes, found = list(self._deployment.notes()), spans_about(self.frame())
        lost = [
            one.id for at, one in enumerate(self.cases) if "about" in one.keys and at not in found
        ]
        if lost:
            notes.append(f"The `about` of {listed(lost)} quotes no line, or more than one.")
        if self._tools and self._sender == Sender.CODE:
            notes.append("An app sends its own tools, so their descriptions are not cut.")
        named = dict.fromkeys(check["value"] for check in self._checks("tool"))
        unknown = [name for name in named if name not in self.tool_names]
        if unknown and self._sender == Sender.MODEL:
            notes.append(f"A check names {listed(unknown)}, but the model has no such tool.")
        return notes

    @cached_property
    def _frame(self) -> Frame:
        keys, battery = self.keys, self.battery
        if not self.cases:
            raise UsageError(
                "no cases are named",
                "Give --inputs FILE, or `inputs` in gadfly.toml. `gadfly cover` can write some.",
            )
        own: dict[str, Any] = {"battery": battery}
        if "labels" in keys:
            labels = project_keys.labels_of(keys["labels"])
            own["observe"] = {
                "labels": labels,
                "instruction": keys.get("instruction") or INSTRUCTION,
            }
            cases = [case.as_text() for case in self.cases]
        else:
            own["observe"] = {"labels": [PASS, FAIL], "instruction": _AS_DEPLOYED}
            own["app"], cases = self._deployment.app | self._judging(), self.cases
        is_steady = all(map(never_varies, [battery, own.get("app", {}).get("grader", battery)]))
        standing = standing_for(
            keys.get("quorum"), keys.get("agree"), keys.get("effect"), is_steady
        )
        return whole_frame(self.document, cases, standing=standing, **own)

    def _judging(self) -> dict[str, Any]:
        """The `outcome` and the `grader` of a frame's `app`, each only if some case needs it."""
        unchecked = [case for case in self.cases if not has_check(case.keys)]
        outcome = self.keys.get("outcome", "tool" if self._tools else MEANING)
        keys: dict[str, Any] = {"outcome": outcome} if unchecked else {}
        if keys.get("outcome") != MEANING and not self._checks("llm-rubric"):
            return keys
        if self.grader:
            return keys | {"grader": self.grader}
        if keys.get("outcome") != MEANING:
            raise UsageError("a rubric needs a model to grade it", "Give --grader SERVER/MODEL.")
        raise UsageError(
            f"{counted(len(unchecked), 'case')} with no check, such as {brief(unchecked[0].id)}, "
            "would be judged by meaning, and there is no grader",
            "Give --grader SERVER/MODEL, or say what must stay the same: "
            "--outcome reply, tool, regex:PATTERN or json:POINTER.",
        )

    def _checks(self, kind: str) -> list[Mapping[str, Any]]:
        cases = () if self._sender == Sender.LABELS else self.cases
        checks = (check for case in cases for check in case.keys.get("assert", ()))
        return [check for check in checks if check["type"].removeprefix("not-") == kind]

    @cached_property
    def _deployment(self) -> Deployment:
        keys, sender, document = self.keys, self._sender, self._written_document
        placeholders = Placeholders("" if keys.get("literal") else document.text)
        own = {key: keys.get(key) for key in ("column", "expected", "encoding")}
        form = case_format(placeholders, sender, **own)
        files = [one if one == "-" else self.folder / one for one in as_list(keys.get("inputs"))]
        cases = cases_of(keys["cases"], form) if "cases" in keys else read_cases(files, form)
        if not (document.spans or any(case.passages for case in cases)):
            raise UsageError(
                "no document is named",
                "Name the prompt's file, or run this where there is a gadfly.toml.",
            )
        tools = self._tools if sender == Sender.MODEL else None
        return Deployment(document, placeholders, cases, sender, form.text_key, tools)

    @cached_property
    def _written_document(self) -> Document:
        keys, grain = self.keys, self.keys.get("grain", "line").lower()
        if "text" in keys:
            return document_of(keys["text"], grain)
        if "document" in keys:
            tools = self._tools_file if self._sender == Sender.MODEL else None
            return read_source(keys["document"], grain, keys.get("encoding"), self.folder, tools)
        return Document(PASSAGE, Body((), ""), "the cases' passages")

    @cached_property
    def _tools(self) -> Tools | None:
        if file := self._tools_file:
            return read_tools(self.folder / file, str(file), self.keys.get("encoding"))
        return tools_of(self.keys["tools"]) if "tools" in self.keys else None

    @property
    def _tools_file(self) -> Path | None:
        return Path(tools) if isinstance(tools := self.keys.get("tools"), str | PathLike) else None

    @property
    def _sender(self) -> Sender:
        if "labels" in self.keys:
            return Sender.LABELS
        return Sender.CODE if self.keys.keys() & OWN_CODE else Sender.MODEL

    def _helper(self, named: str | Mapping[str, Any] | Battery) -> dict[str, Any]:
        if isinstance(named, str) and not named.startswith("{"):
            return battery_for(named)
        return {"kind": named.name} if isinstance(named, Battery) else self._battery_object(named)

    def _battery_object(self, given: str | Mapping[str, Any]) -> dict[str, Any]:
        return load_reader(given, self.folder) if isinstance(given, str) else dict(given)
