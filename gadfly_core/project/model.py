"""What `gadfly.toml`, the flags and a program's arguments all build."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from gadfly_core._support.phrases import counted
from gadfly_core._support.phrases import listed as in_words
from gadfly_core.batteries import never_varies
from gadfly_core.batteries.readers import load_reader
from gadfly_core.documents.cases import Case, cases_of, read_cases
from gadfly_core.documents.deploying import LABELS, MODEL, OWN_CODE, Deployment, case_format
from gadfly_core.documents.drafting import INSTRUCTION, Anchors, Drafter, spans_about, whole_frame
from gadfly_core.documents.placeholders import Placeholders
from gadfly_core.documents.places import Place
from gadfly_core.documents.sources import files_of, read_source
from gadfly_core.documents.spans import PASSAGE, Document, document_of
from gadfly_core.documents.tools import Tools, read_tools, tools_of
from gadfly_core.errors import UsageError, brief
from gadfly_core.execution.code import Code
from gadfly_core.frame import Body, Frame
from gadfly_core.interventions import plan, prompt_of
from gadfly_core.labellers import FAIL, PASS
from gadfly_core.labellers.usual import MEANING, check_outcome, has_check
from gadfly_core.project import keys as project_keys
from gadfly_core.project.keys import ANSWERERS, FILE_NAME, File, Keys, listed
from gadfly_core.providers import battery_for
from gadfly_core.types import Battery, Budget
from gadfly_core.verdict.standing import standing_for

if TYPE_CHECKING:
    from gadfly_core.execution.in_process import InProcess
    from gadfly_core.gate.result import CheckResult
    from gadfly_core.search.covering.result import CoverResult
    from gadfly_core.search.result import SweepResult
    from gadfly_core.search.trimming.result import TrimResult

FUNCTION, LOCK_NAME = "function", "gadfly.lock"
_AS_DEPLOYED = "The app's own request is sent, and the case's checks judge the reply."
_READ_BY_DEPLOYMENT = {
    *("document", "text", "inputs", "cases", "tools"),
    *("grain", "column", "expected", "encoding", "literal"),
}
_CODE = {"app", "command"}
_NEEDS_NO_LABELS = ("app", "command", "tools", "outcome")


class Project:
    """A document, its cases, and who answers them. Files are read when first needed, and once.

    The keys are those of `gadfly.toml`, and their paths start from `folder`. `file` is the
    project file that they came from, if any.
    """

    def __init__(self, *, folder: File = ".", **keys: Unpack[Keys]) -> None:
        self.folder, self.keys = Path(folder), project_keys.given(keys)
        self.file: Path | None = None
        self._code_folder = self.folder
        self._check_keys()

    @classmethod
    def load(cls, path: File | None = None, **keys: Unpack[Keys]) -> "Project":
        """From a project file or its folder: by default `gadfly.toml` here, if there is one.

        `keys` win over the file's, and their paths start from the current folder.
        """
        file = Path(path or ".")
        file = file / FILE_NAME if file.is_dir() else file
        if path is None and not file.exists():
            return cls(**keys)
        over = project_keys.starting_from(file.parent, project_keys.given(keys), Path())
        both = project_keys.overridden(project_keys.read_keys(file), over)
        project = cls(folder=file.parent, **both)
        project.file = file
        project._code_folder = Path() if over.keys() & _CODE else file.parent
        return project

    def with_(self, **keys: Unpack[Keys]) -> "Project":
        """The project with these keys in place of its own."""
        both = project_keys.overridden(self.keys, project_keys.given(keys))
        project = Project(folder=self.folder, **both)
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
    def lock_path(self) -> Path:
        return self.folder / LOCK_NAME

    @property
    def wants_lock(self) -> bool:
        """Whether it is the one in a project file, with no key changed, and has no lock yet."""
        if self.file is None or self.lock_path.exists():
            return False
        return all(
            self.keys.get(key) == one for key, one in project_keys.read_keys(self.file).items()
        )

    @property
    def files(self) -> list[Path]:
        """Those that it reads, which no output may replace."""
        documents = files_of(self.keys["document"], self.folder) if "document" in self.keys else []
        named = [*listed(self.keys.get("inputs")), self.keys.get("tools")]
        others = [
            self.folder / one for one in named if isinstance(one, str | PathLike) and one != "-"
        ]
        return [*documents, *others, *filter(None, [self.file])]

    @cached_property
    def battery(self) -> dict[str, Any]:
        """Who answers, as a frame names it."""
        keys = self.keys
        if "model" in keys:
            return battery_for(keys["model"], keys.get("options"))
        if "reader" in keys:
            return self._battery_object(keys["reader"])
        if kinds := [key for key in ("app", "command") if key in keys]:
            return {"kind": kinds[0]}
        match listed(keys.get("battery")):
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
        is_model = self.battery["kind"] in ("chat", "embedded")
        return (
            {key: one for key, one in self.battery.items() if key != "options"}
            if is_model
            else None
        )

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
        return Code(self.keys.get("app"), self.keys.get("command"), checks, self._code_folder)

    def frame(self) -> Frame:
        """The whole document with every case. Each probe and each drafted frame comes from it."""
        return self._frame

    def request(self, case: int = 0) -> dict[str, Any]:
        """What is sent for the case at this place, with nothing cut."""
        frame = self.frame()
        prompt = prompt_of(frame, plan(frame)[0], case)
        if (request := prompt.request) is None:
            return frame.observe | {"document": prompt.body, "case": prompt.input}
        if request.case is not None:
            return {"document": request.document, "case": request.case}
        tools = [{"type": "function", "function": tool} for tool in request.tools]
        sent = {"model": self.battery.get("model"), "messages": request.messages, "tools": tools}
        return {**{key: one for key, one in sent.items() if one}, **self.battery.get("options", {})}

    def draft(self, anchors: Anchors | None = None) -> list[Frame]:
        """A checked frame for each of `anchors`, or for every span if there are none.

        An anchor is a line number, an id, words that only one span has, or a list of those.
        """
        return [make() for make in Drafter(self.frame()).frames(anchors).values()]

    def sweep(
        self, budget: Budget | int, *, exhaustive: bool = False, **running: Any
    ) -> "SweepResult":
        """Find the lines that each case's answer rests on, and confirm them on fresh calls.

        `budget` may be a number of calls. The other arguments are those of `executor`. A whole
        sweep of a project file writes its lock, if there is none.
        """
        from gadfly_core.gate.locking import write_first_lock
        from gadfly_core.search.kept import KeptCalls
        from gadfly_core.search.sweeping import Sweep

        whole = self.frame()
        with self.executor(budget, **running) as executor:
            result = Sweep(whole, executor, name=self.document.name, exhaustive=exhaustive).run()
            if self.wants_lock:
                write_first_lock(result, whole, executor, KeptCalls(), self.lock_path)
        replace(executor.account, stopped=result.stopped).warn()
        return result

    def check(
        self,
        budget: Budget | int | None = None,
        *,
        update: bool = False,
        lock: File | None = None,
        shard: str = "1/1",
        **running: Any,
    ) -> "CheckResult":
        """Hold every case to the lock, or `update` that. By default it takes the calls it needs.

        The other arguments are those of `executor`.
        """
        from gadfly_core.gate.checking import Check, Gating

        asked = Gating.of(Path(lock or self.lock_path), update, shard)
        with self.executor(sys.maxsize if budget is None else budget, **running) as executor:
            result = Check(self.frame(), asked, executor).run()
        replace(executor.account, stopped=result.stopped).warn()
        return result

    def cover(
        self,
        budget: Budget | int,
        *,
        tries: int | None = None,
        after: "SweepResult | CoverResult | None" = None,
        **running: Any,
    ) -> "CoverResult":
        """Have a model write cases for the untested lines, and keep those that prove something.

        `after` is a result to go on from, whose calls are not made again. The other arguments are
        those of `executor`.
        """
        from gadfly_core.project.subject import paid_before, subject_of
        from gadfly_core.search.covering.waves import Covering

        subject = subject_of(self, tries)
        with self.executor(budget, **running) as executor:
            result = Covering(subject, executor, paid_before(after)).run()
        replace(executor.account, stopped=result.stopped).warn()
        return result

    def trim(
        self,
        budget: Budget | int,
        *,
        untested: bool = False,
        keep: Place | Iterable[Place] = (),
        after: "SweepResult | CoverResult | TrimResult | None" = None,
        **running: Any,
    ) -> "TrimResult":
        """Cut the lines that are not needed, as far as every case holds. No file is written.

        `keep` names lines as `draft`'s anchors do. The other arguments are as for `cover`.
        """
        from gadfly_core.project.subject import cutting_of, paid_before
        from gadfly_core.search.trimming.shortening import Trimming

        cutting, whole = cutting_of(self, untested, keep), self.frame()
        with self.executor(budget, **running) as executor:
            result = Trimming(whole, executor, paid_before(after), cutting).run()
        replace(executor.account, stopped=result.stopped).warn()
        return result

    def executor(self, budget: Budget | int, **running: Any) -> "InProcess":
        """One that makes the calls in this process. It takes `parallel`, `patience`, `cancelled`
        and `config`, as `run` does."""
        from gadfly_core.execution.in_process import InProcess

        own = listed(self.keys.get("battery"))
        if any(isinstance(one, str) for one in own) or len(own) > 1:
            raise UsageError(
                "the library loads no battery by name", "Pass the object: battery=Reader()."
            )
        budget = Budget(budget) if isinstance(budget, int) else budget
        others = [
            one for one in map(self.keys.get, ("grader", "writer")) if isinstance(one, Battery)
        ]
        running.setdefault("parallel_if_unset", "auto")
        return InProcess(budget, *own, code=self.code, others=others, **running)

    def notes(self) -> list[str]:
        """What is given and has no effect, which is most often a slip."""
        notes = []
        if unused := self._deployment.unused_keys:
            notes.append(f"Nothing uses the cases' {in_words(unused)}.")
        found = spans_about(self.frame())
        lost = [
            one.id for at, one in enumerate(self.cases) if "about" in one.keys and at not in found
        ]
        if lost:
            notes.append(f"The `about` of {in_words(lost)} quotes no line, or more than one.")
        if self._tools and self._sender == OWN_CODE:
            notes.append("An app sends its own tools, so their descriptions are not cut.")
        named = dict.fromkeys(check["value"] for check in self._checks("tool"))
        known = self.tool_names
        if self._sender == MODEL and (unknown := [name for name in named if name not in known]):
            notes.append(f"A check names {in_words(unknown)}, but the model has no such tool.")
        return notes

    @cached_property
    def _frame(self) -> Frame:
        keys, battery = self.keys, self.battery
        if not self.cases:
            raise UsageError(
                "no cases are named", "Give --inputs FILE, or `inputs` in gadfly.toml."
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
        cases = () if self._sender == LABELS else self.cases
        checks = (check for case in cases for check in case.keys.get("assert", ()))
        return [check for check in checks if check["type"].removeprefix("not-") == kind]

    @cached_property
    def _deployment(self) -> Deployment:
        keys, sender, document = self.keys, self._sender, self._written_document
        placeholders = Placeholders("" if keys.get("literal") else document.text)
        own = {key: keys.get(key) for key in ("column", "expected", "encoding")}
        form = case_format(placeholders, sender, **own)
        files = [one if one == "-" else self.folder / one for one in listed(keys.get("inputs"))]
        cases = cases_of(keys["cases"], form) if "cases" in keys else read_cases(files, form)
        if not (document.spans or any(case.passages for case in cases)):
            raise UsageError(
                "no document is named",
                "Name the prompt's file, or run this where there is a gadfly.toml.",
            )
        tools = self._tools if sender == MODEL else None
        return Deployment(document, placeholders, cases, sender, form.text_key, tools)

    @cached_property
    def _written_document(self) -> Document:
        keys, grain = self.keys, self.keys.get("grain", "line").lower()
        if "text" in keys:
            return document_of(keys["text"], grain)
        if "document" in keys:
            return read_source(keys["document"], grain, keys.get("encoding"), self.folder)
        return Document(PASSAGE, Body((), ""), "the cases' passages")

    @cached_property
    def _tools(self) -> Tools | None:
        if isinstance(tools := self.keys.get("tools"), str | PathLike):
            return read_tools(self.folder / tools, str(tools), self.keys.get("encoding"))
        return None if tools is None else tools_of(tools)

    @property
    def _sender(self) -> str:
        if "labels" in self.keys:
            return LABELS
        return OWN_CODE if self.keys.keys() & _CODE else MODEL

    def _helper(self, named: str | Mapping[str, Any] | Battery) -> dict[str, Any]:
        if isinstance(named, str) and not named.startswith("{"):
            return battery_for(named)
        return {"kind": named.name} if isinstance(named, Battery) else self._battery_object(named)

    def _battery_object(self, given: str | Mapping[str, Any]) -> dict[str, Any]:
        return load_reader(given, self.folder) if isinstance(given, str) else dict(given)

    def _check_keys(self) -> None:
        keys = self.keys
        for rivals in (ANSWERERS, ("document", "text"), ("inputs", "cases")):
            if len(both := [key for key in rivals if key in keys]) > 1:
                raise UsageError(f"both `{both[0]}` and `{both[1]}` are given", "Keep one.")
        if "labels" in keys and (other := [key for key in _NEEDS_NO_LABELS if key in keys]):
            raise UsageError(
                f"both `labels` and `{other[0]}` are given",
                "With labels Gadfly asks a question of its own. Leave them out to test your app.",
            )
        if "instruction" in keys and "labels" not in keys:
            raise UsageError(
                "an instruction is given, and no labels", "Add --labels, or remove it."
            )
        if keys.get("options") and "model" not in keys:
            raise UsageError("options are given, and no model to send them to", "Add --model.")
        if [*listed(keys.get("document")), *listed(keys.get("inputs"))].count("-") > 1:
            raise UsageError("the document and --inputs are both standard input", "Name a file.")
        try:
            check_outcome(keys.get("outcome", MEANING))
        except ValueError as error:
            raise UsageError(f"--outcome: {error.args[0]}", error.args[1]) from None
