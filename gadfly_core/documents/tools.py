"""An app's tools, and the spans of their descriptions."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from jsonpointer import escape

from gadfly_core._support.files import parse_json
from gadfly_core._support.text import file_text
from gadfly_core._support.yaml_files import parse_yaml
from gadfly_core.documents.spans import split
from gadfly_core.errors import UsageError, brief, quoted
from gadfly_core.frame.app import PASSAGE
from gadfly_core.frame.body import FIXED, Span

TOOL = "tool"  # the kind of a description's spans
_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema")
_KEYS = ("name", "description", "strict", "type", "cache_control", *_SCHEMA_KEYS)
_DATA = ("default", "enum", "const", "examples")  # a `description` in these is not the schema's
_BY_NAME = ("properties", "patternProperties", "$defs", "definitions")
_FORM = "Give a list of functions, in OpenAI's or Anthropic's form."

Steps = tuple[str | int, ...]


@dataclass(frozen=True)
class Tools:
    """Each has a `name`, and perhaps a `description`, `parameters` and `strict`.

    `text` is the file's, and `places` lead to each tool in it.
    """

    tools: Sequence[Mapping[str, Any]]
    file: str = ""
    text: str = ""
    places: Sequence[Steps] = ()

    @property
    def names(self) -> list[str]:
        return [tool["name"] for tool in self.tools]

    def as_json(self) -> str:
        return json.dumps(self.tools, ensure_ascii=False)

    def spans(self, grain: str) -> Iterator[Span]:
        """Those of each description in turn. Their texts stand in for their ids."""
        root = _tree(self.text, self.file)
        for at, tool in enumerate(self.tools):
            for steps, description in _descriptions(tool, ()):
                part = "".join(f"/{escape(str(step))}" for step in (at, *steps))
                start, end = _extent(root, (*self.places[at], *steps)) if root else (0, 0)
                for span in _split(description, "line" if grain == PASSAGE else grain):
                    start = _place_of(span.text, self.text, start, end)
                    line = self.text.count("\n", 0, start) + 1 if root else at + 1
                    file = self.file or "tools"
                    yield replace(span, id=span.text, part=part, file=file, line=line)


def read_tools(path: Path, name: str, encoding: str | None = None) -> Tools:
    text = file_text(path, encoding, name)
    is_json = path.suffix.lower() == ".json"
    value = parse_json(text, name, UsageError) if is_json else parse_yaml(text, name)
    return replace(tools_of(value, name), file=name, text=text)


def tools_of(value: Any, name: str = "`tools`") -> Tools:
    top: Steps = ("tools",) if isinstance(value, Mapping) and "tools" in value else ()
    listed = value["tools"] if top else value
    if not (isinstance(listed, list | tuple) and listed):
        raise UsageError(f"{name} holds no list of tools", _FORM)
    tools, places = list[Any](), []
    for at, written in enumerate(listed):
        is_wrapped = isinstance(written, Mapping) and "function" in written
        tool = _tool(written["function"] if is_wrapped else written, f"{name}, tool {at + 1}")
        if any(other["name"] == tool["name"] for other in tools):
            raise UsageError(f"{name} has two tools named {brief(tool['name'])}", "Rename one.")
        tools.append(tool)
        places.append((*top, at, *["function"] * is_wrapped))
    return Tools(tools, places=places)


def _tool(written: object, where: str) -> dict[str, Any]:
    if not (isinstance(written, Mapping) and isinstance(written.get("name"), str)):
        raise UsageError(f"{where}: has no `name`", _FORM)
    if written.get("type") not in (None, "function", "custom"):
        raise UsageError(
            f"{where}: its type is {brief(written['type'])}, and not a function", _FORM
        )
    if unknown := [key for key in written if key not in _KEYS]:
        raise UsageError(f"{where}: has {quoted(unknown)}, which would not be sent", "Remove it.")
    schema = next((written[key] for key in _SCHEMA_KEYS if key in written), None)
    tool = {"name": written["name"], "description": written.get("description")}
    tool |= {"parameters": schema, "strict": written.get("strict")}
    for key, kind in (("description", str), ("parameters", dict), ("strict", bool)):
        if not isinstance(tool[key], kind | None):
            raise UsageError(f"{where}: its {key} is {brief(tool[key])}", _FORM)
    return {key: value for key, value in tool.items() if value is not None}


def _descriptions(value: object, steps: Steps) -> Iterator[tuple[Steps, str]]:
    if isinstance(value, list):
        for at, member in enumerate(value):
            yield from _descriptions(member, (*steps, at))
    elif isinstance(value, Mapping):
        for key, member in value.items():
            if key == "description" and isinstance(member, str) and member.strip():
                yield (*steps, key), member
            elif key in _BY_NAME and isinstance(member, Mapping):
                for name, schema in member.items():
                    yield from _descriptions(schema, (*steps, key, name))
            elif key not in _DATA:
                yield from _descriptions(member, (*steps, key))


def _split(description: str, grain: str) -> list[Span]:
    try:
        document = split(description, grain)
    except UsageError:  # it is only structure, such as a dash
        return []
    spans = [replace(span, kind=FIXED if span.kind == FIXED else TOOL) for span in document.spans]
    return [*spans[:-1], replace(spans[-1], close=spans[-1].close + (document.end or ""))]


def _tree(text: str, name: str) -> Any:
    """The file's nodes, which know their places. JSON is YAML too, but for tabs and escapes."""
    import yaml

    if name.lower().endswith(".json"):
        text = re.sub(r"\\.|[^\n -~]", lambda odd: " " * len(odd[0]), text)
    try:
        return yaml.compose(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except yaml.YAMLError:
        return None


def _extent(node: Any, steps: Steps) -> tuple[int, int]:
    """The offsets in the file of what the steps lead to, or of the nearest thing around it."""
    for step in steps:
        if node.id == "sequence" and isinstance(step, int):
            node = node.value[step]
        elif node.id == "mapping":
            members = {key.value: member for key, member in node.value if key.id == "scalar"}
            names = _SCHEMA_KEYS if step == "parameters" else (step,)
            node = next((members[name] for name in names if name in members), node)
    return node.start_mark.index, node.end_mark.index


def _place_of(words: str, text: str, start: int, end: int) -> int:
    first = re.compile(r"\s+".join(map(re.escape, words.split()[:3])))
    return found.start() if (found := first.search(text, start, end)) else start
